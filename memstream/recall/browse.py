"""Lists a user's memories and finds one by its id."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from memstream.backends.columns import tags_of
from memstream.backends.ports import UserMemory
from memstream.errors import InvalidInputError, NotFoundError
from memstream.filters import Selection
from memstream.recall.hits import episode_hit
from memstream.records import Hit, Page
from memstream.rows import Episode, anchor

_CURSOR = re.compile(r"(\d{1,20})\.(\d{1,20})\.(\d{1,9})\.(\w{1,64})")
_DAWN = datetime(1, 1, 2, tzinfo=UTC)

_Position = tuple[int, int, int, str]


def page(store: UserMemory, scope: str, selection: Selection, cursor: str | None, limit: int) -> Page:
    """A cursor is a position in time, so it stays good when memories come and go."""
    after = _parse(cursor) if cursor else None
    groups: defaultdict[str, list[Episode]] = defaultdict(list)
    for row in store.scan(scope, "episode"):
        if isinstance(row, Episode) and (
            selection == Selection() or selection.admits(tags_of(row), row.origin.said_at.timestamp())
        ):
            groups[row.memory_id].append(row)
    positions = sorted(min(map(_position, group)) for group in groups.values())
    remaining = [position for position in positions if after is None or position > after]
    items = [_grouped(groups[position[-1]]) for position in remaining[:limit]]
    return Page(items, ".".join(map(str, remaining[limit - 1])) if len(remaining) > limit else None)


def find(store: UserMemory, scope: str, memory_id: str) -> Hit:
    rows = store.anchored(scope, [anchor("memory", memory_id)])
    if episodes := [row for row in rows if isinstance(row, Episode) and row.memory_id == memory_id]:
        return _grouped(episodes)
    raise NotFoundError("this user has no memory with that id")


def _grouped(episodes: Iterable[Episode]) -> Hit:
    latest, *earlier = sorted(episodes, key=lambda episode: -episode.seq)
    return episode_hit(latest, 0.0, earlier)


def _position(episode: Episode) -> _Position:
    said_at = (episode.origin.said_at - _DAWN) // timedelta(microseconds=1)
    return said_at, (episode.thread << 24) + episode.turn, episode.part, episode.memory_id


def _parse(cursor: str) -> _Position:
    if not (found := _CURSOR.fullmatch(cursor)):
        raise InvalidInputError("cursor: it is not the `next_cursor` of a page")
    return int(found[1]), int(found[2]), int(found[3]), found[4]
