"""The built-in selector: orders the pool. It neither rewrites nor adds."""

from dataclasses import dataclass, field
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from memstream.backends.index import Pool
from memstream.models.embedder import Vectors
from memstream.recall.plan import Intent
from memstream.rows import Episode

_SAME_MESSAGE_PENALTY = 2.5
_QUOTA_COSINE = 0.3
_RARE_EPISODES = 2
_RELATED_COSINE = 0.25
_RELATED_COVERAGE = 0.3
_RELATED_TURNS = 2


@dataclass(slots=True)
class Candidate:
    """An episode, with the other sayings of the same statement that the pool held.

    Some candidate always scores well. `is_related` says that a view found something in this one, or next to it.
    """

    episode: Episode
    score: float
    repeats: list[Episode] = field(default_factory=list)
    is_related: bool = True


def select(pool: Pool, scores: Vectors, intent: Intent, limit: int) -> list[Candidate]:
    """At most `limit` candidates, best first."""
    scores, columns = _with_claims(pool, scores, intent), pool.columns
    # Of equals the later comes first, whatever order the store returned them in.
    order = np.lexsort((-columns["part"], columns["place"], columns["said_at"], scores))[::-1]
    groups: dict[int, list[int]] = {}
    parts_seen: dict[int, int] = {}
    ranked: list[tuple[float, list[int]]] = []
    rows = (column[order].tolist() for column in (scores, columns["saying"], columns["message"]))
    for at, score, saying, message in zip(order.tolist(), *rows, strict=True):
        if saying in groups:
            groups[saying].append(at)
        elif len(groups) < 2 * limit + 20:
            seen = parts_seen[message] = parts_seen.get(message, -1) + 1
            group = groups[saying] = [at]
            ranked.append((score - _SAME_MESSAGE_PENALTY * min(2, seen) if seen else score, group))
    ranked.sort(key=itemgetter(0), reverse=True)
    episodes, related = pool.episodes, _related(pool, intent).tolist()
    return [
        Candidate(episodes[at], score, [episodes[other] for other in others] if others else [], related[at])
        for score, (at, *others) in ranked[:limit]
    ]


def _related(pool: Pool, intent: Intent) -> NDArray[np.bool_]:
    """A query of a time, a person or no subject at all is about whatever was said."""
    if intent.periods or intent.plan.persons or not intent.terms:
        return np.ones(len(pool.dense), np.bool_)
    is_covered = (pool.matches > 0) @ pool.weights >= _RELATED_COVERAGE * pool.weights.sum()
    found = (pool.dense.max(axis=1) >= _RELATED_COSINE) | is_covered
    places = pool.columns["place"]
    anchors = np.sort(places[found])
    first, last = anchors.searchsorted(places - _RELATED_TURNS), anchors.searchsorted(places + 1, side="right")
    return np.asarray(last > first)


def _with_claims(pool: Pool, scores: Vectors, intent: Intent) -> Vectors:
    """Lifts what must not be lost to the middle of the planned depth.

    That is the best hit of each further query, and a hit that alone has a rare term of a short query: a code or
    a name, which the embedder does not know.
    """
    claimed: list[int] = []
    for cosines, query in zip(pool.dense.T[1:], intent.plan.queries[1:], strict=False):
        own = np.where(pool.columns["assistant"] > 0, -1, cosines)
        claimed += [at for at in np.argsort(-own)[: query.quota].tolist() if own[at] >= _QUOTA_COSINE]
    if pool.matches.any():
        best = int(pool.matches.sum(axis=1).argmax())
        held = pool.matches[best] > 0
        is_rare = (pool.frequencies[held] <= _RARE_EPISODES).any()
        if is_rare and 2 * pool.weights[held].sum() >= pool.weights[pool.frequencies > 0].sum():
            claimed.append(best)
    if not claimed:
        return scores
    rank = min(len(scores) - 1, max(0, min(intent.plan.top_k, 10) - len(claimed) - 1), 4)
    lifted = scores.copy()
    lifted[claimed] = np.maximum(scores[claimed], np.sort(scores)[::-1][rank] - 1e-3)
    return lifted
