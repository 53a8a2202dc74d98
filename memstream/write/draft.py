"""One user's memory as a run of events changes it, before any of it is committed. No I/O happens here."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from memstream import metrics
from memstream.events import TurnEvent, UseEvent
from memstream.language.tokens import fold
from memstream.records import Status
from memstream.rows import (
    HEAD_ID,
    Entry,
    Episode,
    Head,
    Origin,
    Row,
    Thread,
    Usage,
    anchor,
    digest,
    entry_id,
    refusal_id,
    usage_id,
)
from memstream.validation import localise
from memstream.write.restate import Statement, restate, verbatim
from memstream.write.window import WINDOW_TURNS, Turn, window_of

_log = logging.getLogger(__name__)
_MAX_THREADS = 16
_MAX_SPEAKERS = 32


def thread_key(session_id: str | None, agent_id: str | None) -> str:
    return digest(session_id, agent_id)[:16]


class Draft:
    """`known` holds the stored rows that the events need, and `rows` what they add."""

    def __init__(self, scope: str, stored: dict[str, Row]) -> None:
        head = stored.get(HEAD_ID)
        self.scope = scope
        self.head = head if isinstance(head, Head) else Head()
        self.committed = self.head.seq
        self.known: dict[str, Row] = {}
        self.rows: dict[str, Row] = {}
        self.dropped: list[str] = []
        self.outcomes: Counter[str] = Counter()
        self.learn(stored)

    def learn(self, stored: dict[str, Row]) -> None:
        # Rows past the head are from a commit that was cut short. Their events are about to write them again.
        self.known |= {row.id: row for row in stored.values() if row.seq <= self.committed}

    def add(self, row: Row) -> None:
        self.rows[row.id] = self.known[row.id] = row

    def advance(self, seq: int) -> None:
        self.head = replace(self.head, seq=seq)

    def refuse(self, seq: int, status: Status, reason: str) -> None:
        self.add(Entry(id=refusal_id(seq), seq=seq, status=status, reason=reason))
        self.outcomes[status] += 1

    def write_turn(self, seq: int, event: TurnEvent) -> None:
        if not self.is_first(event.id, event.digest):
            return
        origin = Origin(
            message_id=event.id,
            role=event.role,
            name=event.name,
            said_at=localise(event.said_at or event.accepted_at, event.timezone),
            timezone=event.timezone,
            session_id=event.session_id,
            agent_id=event.agent_id,
            metadata=event.metadata,
        )
        tail = [row for row_id in self._thread(origin).tail if isinstance(row := self.known.get(row_id), Episode)]
        statements = _restated(origin, event.text, window_of(tail, event.recent))
        self.place([self.episode(seq, origin, part, statement) for part, statement in enumerate(statements)])
        status: Status = "stored" if statements else "skipped"
        self.add(
            Entry(
                id=entry_id(event.id),
                seq=seq,
                digest=event.digest,
                status=status,
                reason=None if statements else "small talk, with nothing new to remember",
                anchors=tuple(sorted(origin.anchors)),
            )
        )
        self.outcomes[status] += 1

    def count_use(self, seq: int, event: UseEvent) -> None:
        for memory_id in event.memory_ids:
            before = self.known.get(usage_id(memory_id))
            self.add(
                Usage(
                    id=usage_id(memory_id),
                    seq=seq,
                    uses=1 + (before.uses if isinstance(before, Usage) else 0),
                    used_at=event.accepted_at,
                    anchors=(anchor("memory", memory_id),),
                )
            )

    def is_first(self, message_id: str, content: str) -> bool:
        first = self.known.get(entry_id(message_id))
        if isinstance(first, Entry):
            self.outcomes["duplicate" if first.digest == content else "conflict"] += 1
        return first is None

    def episode(self, seq: int, origin: Origin, part: int, statement: Statement) -> Episode:
        """Its `memory_id` ignores case, spacing and the final stop, so that repeats fall into one group."""
        shown = "".join(sentence.shown for sentence in statement.sentences)
        context = statement.borrowed.text if statement.borrowed else None
        plain = " ".join(fold(shown).split()).rstrip(".!")
        return Episode(
            id=digest(self.scope, origin.message_id, part, shown, context),
            seq=seq,
            memory_id=digest(self.scope, origin.role, origin.name, plain, context),
            origin=origin,
            thread=0,
            turn=0,
            part=part,
            sentences=statement.sentences,
            borrowed=statement.borrowed,
            names=statement.names,
            periods=statement.periods,
        )

    def place(self, episodes: Sequence[Episode]) -> None:
        """Adds the episodes of one message as the next turn of their thread."""
        if not episodes:
            return
        origin = episodes[0].origin
        thread = self._thread(origin)
        for episode in episodes:
            self.add(replace(episode, thread=thread.number, turn=thread.turns))
        thread = replace(thread, turns=thread.turns + 1, tail=(*thread.tail, episodes[-1].id)[-WINDOW_TURNS:])
        threads = [other for other in self.head.threads if other.key != thread.key]
        speakers = [other for other in self.head.speakers if other != origin.name]
        self.head = replace(
            self.head,
            threads=(*threads, thread)[-_MAX_THREADS:],
            last_thread=max(self.head.last_thread, thread.number),
            speakers=(*speakers, origin.name)[-_MAX_SPEAKERS:] if origin.name else self.head.speakers,
            episodes=self.head.episodes + len(episodes),
        )

    def _thread(self, origin: Origin) -> Thread:
        key = thread_key(origin.session_id, origin.agent_id)
        found = (thread for thread in self.head.threads if thread.key == key)
        return next(found, Thread(key=key, number=self.head.last_thread + 1))


def _restated(origin: Origin, text: str, window: Sequence[Turn]) -> list[Statement]:
    try:
        return restate(origin, text, window)
    except Exception as error:  # noqa: BLE001 - a turn that always raised would block all of its user's later ones.
        _log.error("kept a turn verbatim, since restating it raised %s", type(error).__name__)
        metrics.FALLBACKS.labels("writer").inc()
        return verbatim(text)
