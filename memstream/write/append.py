"""The events that only add to memory: turns, restored records and use."""

from dataclasses import replace

from memstream.events import RestoreEvent, TurnEvent, UseEvent
from memstream.portable import InsightRecord, LedgerRecord
from memstream.rows import Borrowed, Entry, Origin, Usage, anchor, entry_id, insight_entry_id, usage_id
from memstream.scene.claims import Claim
from memstream.scene.relations import Relations
from memstream.validation import localise
from memstream.write.compose import episode_row, episodes_of, fact_row, facts_of, statement_of
from memstream.write.draft import Draft, thread_key
from memstream.write.insight import restore_insight
from memstream.write.refine import Written, restated
from memstream.write.window import window_of

_ORIGIN_FIELDS = {"role", "name", "timezone", "session_id", "agent_id", "metadata"}


def rows_needed(event: object) -> list[str]:
    """The ids of the stored rows that a draft must know to apply the event."""
    match event:
        case TurnEvent():
            return [entry_id(event.id)]
        case RestoreEvent(record=InsightRecord(id=memory_id)):
            return [insight_entry_id(memory_id)]
        case RestoreEvent(record=record):
            return [record.id if isinstance(record, LedgerRecord) else entry_id(record.id)]
        case UseEvent():
            return [usage_id(memory_id) for memory_id in event.memory_ids]
    return []


def thread_needed(event: object) -> str | None:
    return thread_key(event.session_id, event.agent_id) if isinstance(event, TurnEvent) else None


def write_turn(draft: Draft, seq: int, event: TurnEvent, relations: Relations) -> Written | None:
    if not draft.is_first(entry_id(event.id), event.digest):
        return None
    said_at = localise(event.said_at or event.accepted_at, event.timezone)
    origin = Origin(message_id=event.id, said_at=said_at, **event.model_dump(include=_ORIGIN_FIELDS))
    window = window_of(draft.tail(origin), event.recent)
    episodes = [
        draft.apart_from_corrections(item) for item in episodes_of(draft.scope, seq, origin, event.text, window)
    ]
    draft.place(episodes)
    facts = facts_of(draft.scope, episodes, window, relations)
    draft.add(*facts)
    entry = _stored(seq, origin, event.digest)
    draft.enter(
        entry if episodes else replace(entry, status="skipped", reason="small talk, with nothing new to remember")
    )
    return Written(draft, [episode.id for episode in episodes], [fact.claim for fact in facts], window)


def restore_record(draft: Draft, seq: int, event: RestoreEvent) -> None:
    """Public ids are kept, so that those which an application holds stay good."""
    record = event.record
    if isinstance(record, InsightRecord):
        restore_insight(draft, seq, record)
        return
    if not draft.is_first(rows_needed(event)[0], record.digest):
        return
    if isinstance(record, LedgerRecord):
        draft.add(Entry(id=record.id, seq=seq, digest=record.digest, status="stored", anchors=record.anchors))
        return
    origin = Origin(message_id=record.id, said_at=record.said_at, **record.model_dump(include=_ORIGIN_FIELDS))
    episodes = []
    for item in record.episodes:
        borrowed = Borrowed(**item.borrowed.model_dump()) if item.borrowed else None
        statement = replace(statement_of(origin, item.text), borrowed=borrowed)
        episode = replace(episode_row(draft.scope, seq, origin, item.part, statement), memory_id=item.id)
        episodes.append(restated(episode, item.restated or (), item.leans_on or ()))
    draft.place(episodes)
    for index, fact in enumerate(record.facts):
        claim = Claim(**fact.model_dump(exclude={"id", "episode_id", "leans_on"}))
        row = fact_row(draft.scope, seq, origin, index, claim, fact.episode_id, fact.leans_on)
        draft.add(replace(row, memory_id=fact.id))
    draft.enter(_stored(seq, origin, record.digest))


def count_use(draft: Draft, seq: int, event: UseEvent) -> None:
    for memory_id in event.memory_ids:
        before = draft.known.get(usage_id(memory_id))
        uses = 1 + (before.uses if isinstance(before, Usage) else 0)
        anchors = (anchor("memory", memory_id),)
        draft.add(
            Usage(
                id=usage_id(memory_id), seq=seq, uses=uses, used_at=localise(event.accepted_at, None), anchors=anchors
            )
        )


def _stored(seq: int, origin: Origin, content: str) -> Entry:
    anchors = tuple(sorted(origin.anchors))
    return Entry(id=entry_id(origin.message_id), seq=seq, digest=content, status="stored", anchors=anchors)
