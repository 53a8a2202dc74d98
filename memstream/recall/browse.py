"""Lists a user's memories and finds one by its id."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

from memstream.backends.columns import is_selected
from memstream.backends.ports import UserMemory
from memstream.errors import InvalidInputError, NotFoundError
from memstream.filters import Selection
from memstream.recall.hits import episode_hit, insight_hit, span_hit
from memstream.recall.insights import is_admitted
from memstream.recall.reader import Reader
from memstream.records import Hit, Page
from memstream.rows import Assertion, Episode, Insight, Scope, anchor
from memstream.scene.fold import Scene

_CURSOR = re.compile(r"(\d{1,20})\.(\d{1,20})\.(\d{1,9})\.(\w{1,64})")
_DAWN = datetime(1, 1, 2, tzinfo=UTC)

_Position = tuple[int, int, int, str]


def page(store: UserMemory, reader: Reader, scope: Scope, selection: Selection, cursor: str | None, limit: int) -> Page:
    """A cursor is a position in time, so it stays good when memories come and go."""
    after = _parse(cursor) if cursor else None
    scene = reader.scene(scope)
    groups: defaultdict[str, list[Episode]] = defaultdict(list)
    for row in store.scan(scope.key, "episode"):
        if isinstance(row, Episode) and is_selected(row, selection):
            groups[row.memory_id].append(row)
    listed: dict[_Position, Callable[[], Hit]] = {
        min(map(_position, group)): partial(_grouped, group, scene) for group in groups.values()
    }
    for span in scene.spans if "fact" in (selection.kinds or ()) else ():
        if support := [fact for fact in span.support if is_selected(fact, selection)]:
            listed[_position(support[0])] = partial(span_hit, span, 0.0, support)
    for row in store.scan(scope.key, "insight") if "insight" in (selection.kinds or ()) else ():
        if isinstance(row, Insight) and is_selected(row, selection) and is_admitted(row, selection):
            listed[_position(row)] = partial(insight_hit, row, scene, 0.0)
    remaining = sorted(position for position in listed if after is None or position > after)
    items = [listed[position]() for position in remaining[:limit]]
    return Page(items, ".".join(map(str, remaining[limit - 1])) if len(remaining) > limit else None)


def find(store: UserMemory, scene: Scene, scope: Scope, memory_id: str) -> Hit:
    rows = store.anchored(scope.key, [anchor("memory", memory_id)])
    if episodes := [row for row in rows if isinstance(row, Episode) and row.memory_id == memory_id]:
        return _grouped(episodes, scene)
    for span in reversed(scene.spans):
        if any(fact.memory_id == memory_id for fact in span.support):
            return replace(span_hit(span, 0.0, span.support), id=memory_id)
    raise NotFoundError("this user has no memory with that id")


def _grouped(episodes: Iterable[Episode], scene: Scene) -> Hit:
    latest, *earlier = sorted(episodes, key=lambda episode: -episode.seq)
    return insight_hit(latest, scene, 0.0) if isinstance(latest, Insight) else episode_hit(latest, scene, 0.0, earlier)


def _position(row: Episode | Assertion) -> _Position:
    said_at = (row.origin.said_at - _DAWN) // timedelta(microseconds=1)
    place = ((row.thread << 24) + row.turn, row.part) if isinstance(row, Episode) else (row.seq, row.index)
    return said_at, *place, row.memory_id


def _parse(cursor: str) -> _Position:
    if not (found := _CURSOR.fullmatch(cursor)):
        raise InvalidInputError("cursor: it is not the `next_cursor` of a page")
    return int(found[1]), int(found[2]), int(found[3]), found[4]
