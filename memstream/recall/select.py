"""The built-in selector: orders the pool. It neither rewrites nor adds."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from memstream.backends.index import Pool
from memstream.models.embedder import Vectors
from memstream.recall.plan import Intent
from memstream.rows import Episode

_SAME_MESSAGE_PENALTY = 2.5
_QUOTA_COSINE = 0.3
_RARE_EPISODES = 2


@dataclass(slots=True)
class Candidate:
    """An episode, with the other sayings of the same statement that the pool held."""

    episode: Episode
    score: float
    repeats: list[Episode] = field(default_factory=list)


def select(pool: Pool, scores: Vectors, intent: Intent, limit: int) -> list[Candidate]:
    """At most `limit` candidates, best first."""
    scores = _with_claims(pool, scores, intent)
    groups: dict[tuple[str, str], Candidate] = {}
    parts_seen: Counter[str] = Counter()
    # Of equals the later comes first, whatever order the store returned them in.
    order = np.lexsort((-pool.columns["part"], pool.columns["place"], pool.columns["said_at"], scores))[::-1]
    for at, score in zip(order.tolist(), scores[order].tolist(), strict=True):
        episode = pool.episodes[at]
        key = episode.memory_id, episode.sentences[0].terms
        if key in groups:
            groups[key].repeats.append(episode)
        elif len(groups) < 2 * limit + 20:
            penalty = _SAME_MESSAGE_PENALTY * min(2, parts_seen[episode.origin.message_id])
            parts_seen[episode.origin.message_id] += 1
            groups[key] = Candidate(episode, score - penalty)
    return sorted(groups.values(), key=lambda candidate: -candidate.score)[:limit]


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
