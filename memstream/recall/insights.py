"""How insights meet a query: a simple one gets the compact insight, and a complex one its episodes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from memstream.backends.index import Pool
from memstream.filters import Selection
from memstream.language.tokens import terms
from memstream.models.embedder import Vectors
from memstream.recall.hits import insight_hit, superseded_in
from memstream.recall.plan import Intent
from memstream.recall.select import Candidate
from memstream.records import Hit
from memstream.rows import Episode, Insight
from memstream.scene.fold import Scene

_RELATED_COSINE = 0.3
_ANSWER_COSINE = 0.45
_STAND_IN_MARGIN = 0.1
_LEADERS = 3
_LOST_TERMS = 4
_PULL = 0.25
_STEP = 1e-3
_DETAIL_CUES = frozenset({"when", "date", "number", "name", "list", "reason", "before", "after", "assistant"})


class Nearby(NamedTuple):
    """`has_terms` says that it has every term of the query."""

    insight: Insight
    cosine: float
    has_terms: bool

    @property
    def episode_ids(self) -> set[str]:
        return {source.memory_id for source in self.insight.sources}


class Woven(NamedTuple):
    hits: list[Hit]
    candidates: list[Candidate]
    has_answer: bool


def is_admitted(insight: Insight, selection: Selection) -> bool:
    """A store filters by the time of its latest source, and its earliest must be in range too."""
    return selection.since is None or insight.first_said_at.timestamp() >= selection.since


def nearby(pool: Pool, selection: Selection) -> list[Nearby]:
    """The closest first."""
    has_terms = np.count_nonzero(pool.matches, axis=1) >= max(1, pool.matches.shape[1])
    found = [
        Nearby(row, cosine, whole)
        for row, cosine, whole in zip(pool.episodes, pool.dense[:, 0].tolist(), has_terms.tolist(), strict=True)
        if isinstance(row, Insight) and is_admitted(row, selection)
    ]
    return sorted(found, key=lambda item: (-item.cosine, item.insight.id))


def _is_simple(intent: Intent) -> bool:
    searches = sum(query.route == "episodes" for query in intent.plan.queries)
    return intent.cues.isdisjoint(_DETAIL_CUES) and not intent.periods and searches == 1


def expanded(pool: Pool, scores: Vectors, insights: Sequence[Nearby], intent: Intent) -> Vectors:
    """For a survey, an insight that holds one of the best episodes draws its others towards that."""
    related = [item for item in insights if item.cosine >= _RELATED_COSINE]
    if not related or intent.cues.isdisjoint(("list", "reason", "number")):
        return scores
    lifted, leaders = scores.copy(), np.argsort(-scores)[:_LEADERS].tolist()
    for item in related:
        ids = item.episode_ids
        if held := [at for at in leaders if pool.episodes[at].memory_id in ids]:
            members = [at for at, episode in enumerate(pool.episodes) if episode.memory_id in ids]
            lifted[members] = scores[members] + _PULL * np.maximum(0, scores[held[0]] - scores[members])
    return lifted


def weave(
    insights: Sequence[Nearby],
    candidates: list[Candidate],
    pool: Pool,
    intent: Intent,
    scene: Scene,
    *,
    keeps_all: bool,
) -> Woven:
    """An insight follows its best episode in place of the others, or stands in for episodes that are gone.

    With `keeps_all`, the episodes that it replaces go last instead, so that a fixed depth is still filled.
    """
    if not insights:
        return Woven([], candidates, False)
    if not candidates:
        hits = [insight_hit(item.insight, scene, item.cosine + item.has_terms) for item in insights]
        return Woven(hits, [], any(item.has_terms or item.cosine >= _ANSWER_COSINE for item in insights))
    hits, folded, has_answer = [], set(), False
    best_cosine, is_simple = float(pool.dense[:, 0].max()), _is_simple(intent)
    for item in insights:
        ids = item.episode_ids
        leading = [candidate for candidate in candidates[:_LEADERS] if candidate.episode.memory_id in ids]
        is_close = item.has_terms or item.cosine >= max(_RELATED_COSINE, best_cosine - _STAND_IN_MARGIN)
        if is_close and (item.insight.is_edited or 2 * _present(ids, pool) < len(ids)):
            leads = item.cosine > best_cosine
            hits.append(insight_hit(item.insight, scene, candidates[0].score + (_STEP if leads else -_STEP)))
            has_answer |= item.has_terms or item.cosine >= _ANSWER_COSINE
        elif is_simple and len(leading) > 1 and not superseded_in(item.insight, scene):
            members = [candidate for candidate in candidates if candidate.episode.memory_id in ids]
            hits.append(insight_hit(item.insight, scene, members[0].score - _STEP))
            folded |= {row.episode.id for row in members[1:] if _is_carried(row.episode, item.insight, intent)}
    kept = [candidate for candidate in candidates if candidate.episode.id not in folded]
    if keeps_all:
        last = [candidate for candidate in candidates if candidate.episode.id in folded]
        floor = candidates[-1].score - 2 * _STEP
        kept += [replace(candidate, score=floor - _STEP * rank) for rank, candidate in enumerate(last)]
    return Woven(hits, kept, has_answer)


def _present(ids: set[str], pool: Pool) -> int:
    return len(ids.intersection(episode.memory_id for episode in pool.episodes))


def _is_carried(episode: Episode, insight: Insight, intent: Intent) -> bool:
    """Whether the insight has each term of the episode that is a number or is asked for, and lacks few others."""
    own = {term for sentence in episode.sentences for term in sentence.terms.split()}
    lost = own.difference(terms(insight.said))
    return len(lost) <= _LOST_TERMS and not any(term in intent.terms or not term.isalpha() for term in lost)
