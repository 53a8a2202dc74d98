"""Chooses what a user at capacity loses."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from memstream.rows import Assertion, Episode, Insight, Usage, usage_id
from memstream.scene.fold import Scene
from memstream.scene.spans import in_valid_order

_USE_WEIGHT = 0.1
_REPEAT_PENALTY = 0.5
_ASSISTANT_PENALTY = 0.15
_INSIGHT_BONUS = 0.5


def room_after_eviction(capacity: int) -> int:
    """A little under the capacity, so that a full user is not ranked again for every turn."""
    return capacity - capacity // 100


def least_valuable(episodes: Sequence[Episode], usage: Mapping[str, Usage], keep: int) -> list[Episode]:
    """All but `keep`, the least first. Value is the rank by when one was last said or used, from 0 to 1, plus its use.

    An earlier saying of a repeated statement goes sooner, and so does what the assistant said. An insight stays
    longer than the episodes that it stands for.
    """

    def last_touched(episode: Episode) -> tuple[float, int, int]:
        used = usage.get(usage_id(episode.memory_id))
        said_at = episode.origin.said_at.timestamp()
        return max(said_at, used.used_at.timestamp()) if used else said_at, episode.seq, episode.part

    by_recency = sorted(episodes, key=last_touched)
    latest = {episode.memory_id: episode.id for episode in by_recency}
    values = {}
    for rank, episode in enumerate(by_recency):
        used = usage.get(usage_id(episode.memory_id))
        values[episode.id] = (
            rank / len(episodes)
            + _USE_WEIGHT * math.log2(1 + (used.uses if used else 0))
            - _REPEAT_PENALTY * (latest[episode.memory_id] != episode.id)
            - _ASSISTANT_PENALTY * (episode.origin.role == "assistant")
            + _INSIGHT_BONUS * isinstance(episode, Insight)
        )
    return sorted(by_recency, key=lambda episode: values[episode.id])[: max(0, len(episodes) - keep)]


def least_valuable_facts(facts: Sequence[Assertion], scene: Scene, keep: int) -> list[Assertion]:
    """All but `keep` facts: history first, then repeats of current values, and current values last.

    History goes oldest first, so no denial goes before the value that it ended, which would bring that back.
    """
    current = [span for spans in scene.slots.values() for span in spans if span.end is None]
    rank = {fact.id: 1 for span in current for fact in span.support}
    rank |= {span.support[0].id: 2 for span in current}  # It gives the value its id and its start.
    rank |= {span.support[-1].id: 3 for span in current}
    by_relation: defaultdict[str, list[Assertion]] = defaultdict(list)
    for fact in facts:
        by_relation[fact.claim.relation].append(fact)
    timed = [item for found in by_relation.values() for item in in_valid_order(found)]
    timed.sort(key=lambda item: (rank.get(item[1].id, 0), item[0]))
    return [fact for _, fact in timed[: max(0, len(facts) - keep)]]
