"""Writes a user's rows as the records of an export."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

from memstream.backends.ports import UserMemory
from memstream.portable import BorrowedRecord, EpisodeRecord, FactRecord, InsightRecord, LedgerRecord, MessageRecord
from memstream.rows import Assertion, Entry, Episode, Insight, entry_id


def export_records(store: UserMemory, scope: str) -> Iterator[dict[str, Any]]:
    """In log order, with the insights last. The rows are read at once, so a slow consumer holds nothing open."""
    # The ledger is written last and read first, so each message that it lists is whole.
    entries = store.scan(scope, "entry")
    rows: defaultdict[str, list[Episode | Assertion]] = defaultdict(list)
    for row in (*store.scan(scope, "episode"), *store.scan(scope, "fact")):
        if isinstance(row, Episode | Assertion):
            rows[entry_id(row.origin.message_id)].append(row)
    insights = [_insight(row) for row in store.scan(scope, "insight") if isinstance(row, Insight)]
    messages = (_record(item, rows[item.id]) for item in entries if isinstance(item, Entry) and item.status == "stored")
    return (record.model_dump(mode="json", exclude_none=True) for record in chain(messages, insights))


def _record(entry: Entry, rows: Sequence[Episode | Assertion]) -> MessageRecord | LedgerRecord:
    if not rows:
        return LedgerRecord(format=1, type="ledger", id=entry.id, digest=entry.digest, anchors=entry.anchors)
    origin = asdict(rows[0].origin)
    episodes = sorted((row for row in rows if isinstance(row, Episode)), key=lambda row: row.part)
    facts = sorted((row for row in rows if isinstance(row, Assertion)), key=lambda row: (row.order, row.index))
    return MessageRecord(
        format=1,
        type="message",
        id=origin.pop("message_id"),
        digest=entry.digest,
        **origin,
        episodes=tuple(map(_episode, episodes)),
        facts=tuple(map(_fact, facts)),
    )


def _episode(row: Episode) -> EpisodeRecord:
    restated = tuple(sentence.restated for sentence in row.sentences)
    return EpisodeRecord(
        id=row.memory_id,
        part=row.part,
        text=row.said,
        borrowed=BorrowedRecord(**asdict(row.borrowed)) if row.borrowed else None,
        restated=restated if any(restated) else None,
        leans_on=row.leans_on if any(restated) else None,
    )


def _insight(row: Insight) -> InsightRecord:
    own = {"format": 1, "type": "insight", "id": row.memory_id, "text": row.said, "anchors": row.inherited}
    return InsightRecord.model_validate(asdict(row) | asdict(row.origin) | own)


def _fact(row: Assertion) -> FactRecord:
    # The claim's own `leans_on` is a place in a window that is gone. The row's holds the anchors.
    own = {"id": row.memory_id, "episode_id": row.episode_id, "leans_on": row.leans_on}
    return FactRecord.model_validate(asdict(row.claim) | own)
