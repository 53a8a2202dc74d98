"""Reads receipts from the ledger.

A status's token says what to look for: the event's `seq` and, for a message, the digest of its content.
"""

import re
from dataclasses import replace

from memstream.backends.ports import UserMemory
from memstream.errors import InvalidInputError
from memstream.records import MessageStatus, Receipt, Status
from memstream.rows import HEAD_ID, Entry, Row, entry_id, refusal_id

_TOKEN = re.compile(r"(\d{1,19})\.(\w{1,32})")
_ENDINGS: dict[str, Status] = {"stored": "stored", "erased": "erased"}


def pending(item_id: str, seq: int, expected: str, note: str | None = None) -> MessageStatus:
    """`expected` is a message's digest, or the status that another kind of change ends in."""
    return MessageStatus(item_id, "pending", note, f"{seq}.{expected}")


def refreshed(store: UserMemory, scope: str, receipt: Receipt) -> Receipt:
    tracked = {at: _parse(item.token) for at, item in enumerate(receipt.messages) if item.token}
    if not tracked:
        return receipt
    ids = [HEAD_ID, *(entry_id(receipt.messages[at].id) for at in tracked)]
    rows = store.lookup({scope: ids + [refusal_id(seq) for seq, _ in tracked.values()]}, ["head", "entry"])[scope]
    items = [_status(item, *tracked[at], rows) if at in tracked else item for at, item in enumerate(receipt.messages)]
    return replace(receipt, messages=tuple(items))


def _parse(token: str) -> tuple[int, str]:
    if not (found := _TOKEN.fullmatch(token)):
        raise InvalidInputError("receipt: it was altered, or is not from memstream")
    return int(found[1]), found[2]


def _status(item: MessageStatus, seq: int, expected: str, rows: dict[str, Row]) -> MessageStatus:
    if HEAD_ID not in rows or rows[HEAD_ID].seq < seq:
        return item
    status: Status
    entry, refusal = rows.get(entry_id(item.id)), rows.get(refusal_id(seq))
    if isinstance(refusal, Entry):
        status, reason = refusal.status, refusal.reason
    elif expected in _ENDINGS:
        status, reason = _ENDINGS[expected], None
    elif not isinstance(entry, Entry) or entry.seq > seq:
        status, reason = "erased", None
    elif entry.digest != expected:
        status, reason = "conflict", "another message has this id, and the first one stands"
    else:
        status, reason = entry.status, entry.reason or item.reason
    return replace(item, status=status, reason=reason)
