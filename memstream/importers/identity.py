"""Ids for messages that have none, the same on every import of a file and of a longer copy of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from memstream.importers.reading import Record
from memstream.rows import digest


def _content(record: Record) -> str:
    # The same parts as in `add`, so that a dated message has one id by either way in.
    moment = record.said_at.timestamp() if record.said_at else None
    return digest(record.session_id, record.role, record.name, moment, record.text)


class Sequenced:
    """For messages that are each listed once: a second copy of a text is a second message."""

    def __init__(self) -> None:
        self._copies: Counter[str] = Counter()
        self._openings: dict[str | None, str] = {}

    def identify(self, record: Record) -> Record:
        content = _content(record)
        # The opening keeps an undated "Yes" in one file apart from the "Yes" in another.
        opening = self._openings.setdefault(record.session_id, content)
        if record.id:
            return record
        self._copies[content] += 1
        copy = self._copies[content]
        if record.said_at is None:
            return replace(record, id=digest(opening, content, copy))
        return replace(record, id=content if copy == 1 else digest(content, copy))


class Threaded:
    """For conversations, which may repeat each other: an undated message is known by all that led up to it."""

    def __init__(self) -> None:
        self._before_pair: dict[tuple[str, ...], str] = {}
        self._first_sent: dict[str, datetime | None] = {}

    def identify(self, records: Sequence[Record], sent_at: datetime | None) -> list[Record]:
        """`sent_at` is the time of the whole conversation. It dates the messages that have no time."""
        links = self._links([_content(record) for record in records])
        if links and self._first_sent.get(links[-1], sent_at) != sent_at:
            # No new turn, but a new time: the last exchange took place again.
            last = self._first_sent[links[-1]]
            links = [digest(link, str(sent_at)) if self._first_sent.get(link) == last else link for link in links]
        dated = Sequenced()
        identified = []
        for record, link in zip(records, links, strict=True):
            self._first_sent.setdefault(link, sent_at)
            if record.said_at:
                identified.append(dated.identify(record))
            else:
                identified.append(replace(record, id=record.id or link, said_at=sent_at))
        return identified

    def _links(self, contents: list[str]) -> list[str]:
        # A log that keeps only the last turns starts in the middle of a history that was seen before.
        link = self._before_pair.get(tuple(contents[:2]), "")
        links = []
        for at, content in enumerate(contents):
            if at + 1 < len(contents):
                self._before_pair[content, contents[at + 1]] = link
            link = digest(link, content)
            links.append(link)
        return links
