"""Finds the episodes that are close enough, in meaning and in time, to become one insight."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from memstream.backends.index import Pool
from memstream.language.lexicon import word_set
from memstream.language.tokens import words
from memstream.models.embedder import Vectors
from memstream.portable import MAX_INSIGHT_SOURCES
from memstream.rows import Episode, Insight, Source
from memstream.write.insight import sources_of

# SimpleMem's affinity. Its threshold of 0.85 is for an embedder whose cosines run higher than MiniLM's.
_MEANING, _DECAY_PER_DAY, _THRESHOLD = 0.8, 0.1, 0.72
_DAY = 86_400.0
_MIN_STATEMENTS = 3
_MIN_FADING_STATEMENTS = 2


def affinity(cosine: float, one: Episode, other: Episode) -> float:
    days = abs((one.origin.said_at - other.origin.said_at).total_seconds()) / _DAY
    return _MEANING * cosine + (1 - _MEANING) * math.exp(-_DECAY_PER_DAY * days)


def can_join(episode: Episode) -> bool:
    """A user's own statement. An answer that leans on its question says too little."""
    is_stated = any(sentence.tone == "statement" for sentence in episode.sentences)
    return episode.origin.role == "user" and is_stated and episode.borrowed is None


def groups_of(
    seeds: Sequence[Episode], vectors: Mapping[str, Vectors], episodes: Pool, insights: Pool, fading: Collection[str]
) -> Iterator[list[Episode]]:
    """The members of each new insight, its seed first. No source is in two.

    An episode that is in an insight already brings that insight in its place.
    """
    holders = {source: row for row in insights.episodes for source in sources_of(row)}
    taken: set[Source] = set()
    for seed in seeds:
        [own] = sources_of(seed)
        if own in holders or own in taken:
            continue
        near = [*_near(seed, vectors[seed.id], episodes), *_near(seed, vectors[seed.id], insights)]
        members, sources = [seed], {own}
        for row in near:
            row = row if isinstance(row, Insight) else holders.get(sources_of(row)[0], row)
            more = set(sources_of(row))
            is_free = (
                taken.isdisjoint(more) and not more <= sources and not (isinstance(row, Insight) and row.is_edited)
            )
            if is_free and len(sources | more) <= MAX_INSIGHT_SOURCES:
                members.append(row)
                sources |= more
        # Repeats of one statement are shown as one already, and so are the parts of one message.
        distinct = min(len({item.memory_id for item in sources}), len({item.message_id for item in sources}))
        if distinct >= (_MIN_FADING_STATEMENTS if seed.id in fading else _MIN_STATEMENTS):
            taken |= sources
            yield members


def denies(text: str) -> bool:
    return not word_set("words", "denials").isdisjoint(words(text))


def _near(seed: Episode, vector: Vectors, pool: Pool) -> list[Episode]:
    """The closest first. An embedder hardly sees a denial or who is speaking, so those are checked apart."""
    cosines = np.vecdot(pool.vectors, vector)
    hopeful = (cosines >= (_THRESHOLD - (1 - _MEANING)) / _MEANING).nonzero()[0]
    scored = [(affinity(float(cosines[at]), seed, pool.episodes[at]), pool.episodes[at]) for at in hopeful]
    return [
        row
        for score, row in sorted(scored, key=lambda item: (-item[0], item[1].id))
        if score >= _THRESHOLD
        and can_join(row)
        and row.origin.name == seed.origin.name
        and denies(row.said) == denies(seed.said)
    ]
