"""What the writer tells the consolidator of a change."""

from collections.abc import Mapping, Sequence

from memstream.events import Event, Notice, RestoreEvent, UseEvent
from memstream.rows import Episode, Row
from memstream.write.draft import Draft


def notice_of(draft: Draft, rows: Sequence[Row], events: Mapping[int, Event], *, consolidates: bool) -> Notice | None:
    """`events` go by `seq`. An erasure is told even with consolidation off, since earlier support must go."""
    tombstone = draft.tombstone
    if not events or not (consolidates or tombstone):
        return None
    episodes = [row for row in rows if isinstance(row, Episode) and row.kind == "episode" and consolidates]
    restored = {seq for seq, event in events.items() if isinstance(event, RestoreEvent)}
    new = tuple(row.id for row in episodes if row.seq not in restored)
    used = [item for event in events.values() if isinstance(event, UseEvent) for item in event.memory_ids]
    last = events[max(events)]
    notice = Notice(
        tenant=last.tenant,
        user_id=last.user_id,
        seq=draft.head.seq,
        accepted_at=last.accepted_at,
        turns=len({row.seq for row in episodes}),
        episode_ids=new,
        restored_ids=tuple(row.id for row in episodes if row.seq in restored),
        # An eviction that an insight causes names none, or consolidation would feed itself.
        fading_ids=tuple(draft.fading) if new else (),
        used_ids=tuple(dict.fromkeys(used)),
        erased=tombstone is not None,
        anchors=tuple(sorted(tombstone.anchors)) if tombstone and tombstone.anchors is not None else None,
    )
    return notice if notice.erased or notice.names_episodes else None
