"""Writes the insights that come back from the consolidator, or from an export."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from memstream.backends.ports import UserMemory
from memstream.events import InsightEvent
from memstream.language.names import find_names
from memstream.portable import MAX_INSIGHT_SOURCES, InsightRecord
from memstream.rows import Entry, Episode, Insight, Origin, Source, anchor, digest, insight_entry_id
from memstream.write.draft import Draft
from memstream.write.restate import MAX_NAMES, verbatim

_MARKS = re.compile(r" \(\d+ messages?, [\w ]+\)( \[superseded: [^\]]*\])?$")


def write_insight(draft: Draft, seq: int, event: InsightEvent, store: UserMemory) -> None:
    """It takes the place of every insight whose sources it has, and gives way to any other that shares one."""
    memory_id = digest(draft.scope, sorted(event.rows.items()))
    entry = insight_entry_id(memory_id)
    known = store.lookup({draft.scope: [entry, *event.rows]})[draft.scope]
    # A row past the head is from a commit that was cut short.
    known = {row_id: row for row_id, row in known.items() if row.seq <= draft.committed} | draft.rows
    members = [
        row
        for row_id, written in event.rows.items()
        if isinstance(row := known.get(row_id), Episode) and row.seq == written and row_id not in draft.dropped
    ]
    if entry in known or len(members) < len(event.rows):
        return
    members.sort(key=lambda row: (row.origin.said_at, row.seq), reverse=True)
    sources = dict.fromkeys(source for row in members for source in sources_of(row))
    stored = [row for row in store.scan(draft.scope, "insight") if row.seq <= draft.committed]
    others = [
        row for row in (*stored, *draft.rows.values()) if isinstance(row, Insight) and row.id not in draft.dropped
    ]
    rivals = [row for row in others if not sources.keys().isdisjoint(row.sources)]
    if len(sources) > MAX_INSIGHT_SOURCES or any(
        row.is_edited or not sources.keys() > set(row.sources) for row in rivals
    ):
        return
    replaced = [row.id for row in rivals]
    draft.dropped += replaced
    draft.head = replace(draft.head, episodes=draft.head.episodes - len(replaced))
    inherited = {item for row in members for item in (row.inherited if isinstance(row, Insight) else row.anchors)}
    _add(
        draft,
        seq,
        event.text,
        _shared_origin(memory_id, [row.origin for row in members]),
        sources=tuple(sources),
        first_said_at=min(row.first_said_at if isinstance(row, Insight) else row.origin.said_at for row in members),
        inherited=inherited,
    )


def restore_insight(draft: Draft, seq: int, record: InsightRecord) -> None:
    if insight_entry_id(record.id) in draft.known:
        return
    shared = record.model_dump(include={"name", "said_at", "session_id", "agent_id", "metadata"})
    _add(
        draft,
        seq,
        record.text,
        Origin(message_id=record.id, role="user", **shared),
        sources=tuple(Source(item.message_id, item.memory_id) for item in record.sources),
        first_said_at=record.first_said_at,
        inherited=record.anchors,
        is_edited=record.is_edited,
    )


def edited(old: Insight, seq: int, text: str) -> Insight:
    return replace(old, id=digest(old.id, seq), seq=seq, is_edited=True, **_worded(_MARKS.sub("", text) or text))


def sources_of(row: Episode) -> Sequence[Source]:
    return row.sources if isinstance(row, Insight) else [Source(row.origin.message_id, row.memory_id)]


def _add(
    draft: Draft, seq: int, text: str, origin: Origin, sources: Sequence[Source], inherited: Iterable[str], **rest: Any
) -> None:
    """The origin's `message_id` is the insight's public id."""
    memory_id = origin.message_id
    messages = {anchor("message", source.message_id) for source in sources}
    episodes = {anchor(kind, source.memory_id) for source in sources for kind in ("memory", "gist")}
    anchors = tuple(sorted({*inherited, *messages, *episodes}))
    fields: dict[str, Any] = {
        "id": digest(draft.scope, memory_id),
        "seq": seq,
        "memory_id": memory_id,
        "thread": 0,
        "turn": 0,
    }
    draft.add(
        Insight(**fields | _worded(text) | rest, part=0, origin=origin, sources=tuple(sources), inherited=anchors),
        # As a message's does, the ledger row outlives `delete` and `update`, and goes with `forget`.
        Entry(id=insight_entry_id(memory_id), seq=seq, status="skipped", anchors=tuple(sorted({*anchors} - episodes))),
    )


def _worded(text: str) -> dict[str, Any]:
    """Its dates are resolved already, each against the day of its own message."""
    sentences = tuple(sentence for statement in verbatim(text) for sentence in statement.sentences)
    names = dict.fromkeys(name.text for sentence in sentences for name in find_names(sentence.said) if name.after)
    return {"sentences": sentences, "names": tuple(names)[:MAX_NAMES]}


def _shared_origin(memory_id: str, origins: Sequence[Origin]) -> Origin:
    """So a filter admits an insight only if it admits all of its sources. The first origin is the latest."""
    latest = origins[0]
    shared = {
        field: getattr(latest, field)
        for field in ("name", "session_id", "agent_id")
        if all(getattr(origin, field) == getattr(latest, field) for origin in origins)
    }
    metadata = {
        key: value
        for key, value in latest.metadata.items()
        if all(key in origin.metadata and repr(origin.metadata[key]) == repr(value) for origin in origins)
    }
    return Origin(message_id=memory_id, role="user", said_at=latest.said_at, metadata=metadata, **shared)
