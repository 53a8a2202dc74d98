"""Ids for messages, the same on every import of a file and of a later, longer copy of it."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from memstream.importers.reading import Record
from memstream.importers.scratch import Scratch
from memstream.rows import digest


def _content(record: Record) -> str:
    # The same parts as in `add`, so that a dated message has one id by either way in.
    said_at = record.said_at
    moment = said_at and (said_at.timestamp() if said_at.tzinfo else said_at.isoformat())
    return digest(record.session_id, record.role, record.name, moment, record.text)


def within(session_id: str | None, message_id: str) -> str:
    """For an id that may be unique only in its conversation."""
    return f"{session_id}/{message_id}" if session_id else message_id


class Sequenced:
    """For messages that are each listed once: a second copy of a text is a second message."""

    def __init__(self, scratch: Scratch) -> None:
        self._copies = scratch.map()
        self._openings = scratch.map()

    def restart(self) -> None:
        self._copies.clear()
        self._openings.clear()

    def identify(self, record: Record) -> Record:
        content = _content(record)
        # The opening keeps an undated "Yes" in one file apart from the "Yes" in another.
        opening = self._openings.setdefault(repr((record.user_id, record.session_id)), content)
        if not record.id:
            copy = self._copies.count(f"{content}{record.user_id}")
            if record.said_at is None:
                record.id = digest(opening, content, copy)
            else:
                record.id = content if copy == 1 else digest(content, copy)
        return record


class Threaded:
    """For conversations, which may repeat each other: an undated message is known by all that led up to it."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._before_pair = scratch.map()
        self._first_sent = scratch.map()
        self._dated = Sequenced(scratch)

    def identify(self, records: Iterable[Record], sent_at: datetime | None) -> Iterator[Record]:
        """`sent_at` is the time of the whole conversation. It dates the messages that have no time."""
        linked, now, last = self._scratch.shelf(), str(sent_at), ""
        for record, link in self._links(records):
            self._scratch.append(linked, (record, link))
            last = f"{link}{record.user_id}"
        earlier = self._first_sent.get(last, now)
        self._dated.restart()
        for record, link in self._scratch.values(linked):
            # No new turn, but a new time: the last exchange took place again.
            if earlier != now and self._first_sent.get(f"{link}{record.user_id}") == earlier:
                link = digest(link, now)
            self._first_sent.setdefault(f"{link}{record.user_id}", now)
            if record.said_at:
                self._dated.identify(record)
            else:
                record.id, record.said_at = record.id or link, sent_at
            yield record

    def _links(self, records: Iterable[Record]) -> Iterator[tuple[Record, str]]:
        held: tuple[Record, str] | None = None
        link: str | None = None
        for record in records:
            content = _content(record)
            if held:
                pair = f"{held[1]}{content}{record.user_id}"
                # A log that keeps only the last turns starts in the middle of a history that was seen before.
                link = self._before_pair.get(pair, "") if link is None else link
                self._before_pair.put(pair, link or "")
                link = digest(link, held[1])
                yield held[0], link
            held = record, content
        if held:
            yield held[0], digest(link or "", held[1])
