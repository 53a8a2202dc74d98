"""One user's memory as a run of events changes it, before any of it is committed. No I/O happens here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from memstream.records import Status
from memstream.rows import (
    HEAD_ID,
    Assertion,
    Entry,
    Episode,
    Head,
    Insight,
    Origin,
    Row,
    Thread,
    Tombstone,
    digest,
    refusal_id,
)
from memstream.write.window import WINDOW_TURNS

_MAX_THREADS = 16
_MAX_CORRECTIONS = 64
_MAX_SPEAKERS = 32


def thread_key(session_id: str | None, agent_id: str | None) -> str:
    return digest(session_id, agent_id)[:16]


class Draft:
    """`known` holds the stored rows that the events need, and `rows` what they add.

    `fading` holds the ids of the episodes that the next eviction would take.
    """

    def __init__(self, scope: str, stored: dict[str, Row]) -> None:
        head = stored.get(HEAD_ID)
        self.scope = scope
        self.head = head if isinstance(head, Head) else Head()
        self.committed = self.head.seq
        self.known: dict[str, Row] = {}
        self.rows: dict[str, Row] = {}
        self.dropped: list[str] = []
        self.fading: list[str] = []
        self.tombstone: Tombstone | None = None
        self.outcomes: Counter[str] = Counter()
        self.learn(stored)

    def learn(self, stored: dict[str, Row]) -> None:
        # Rows past the head are from a commit that was cut short. Their events are about to write them again.
        self.known |= {row.id: row for row in stored.values() if row.seq <= self.committed}

    def add(self, *rows: Row) -> None:
        for row in rows:
            self.rows[row.id] = self.known[row.id] = row
        self.head = replace(
            self.head,
            episodes=self.head.episodes + sum(isinstance(row, Episode) for row in rows),
            facts=self.head.facts + sum(isinstance(row, Assertion) for row in rows),
            has_insights=self.head.has_insights or any(isinstance(row, Insight) for row in rows),
        )

    def advance(self, seq: int) -> None:
        self.head = replace(self.head, seq=seq)

    def refuse(self, seq: int, status: Status, reason: str) -> None:
        self.add(Entry(id=refusal_id(seq), seq=seq, status=status, reason=reason))
        self.outcomes[status] += 1

    def is_first(self, entry_id: str, content: str) -> bool:
        """Whether the ledger has no message with this id yet."""
        first = self.known.get(entry_id)
        if isinstance(first, Entry):
            self.outcomes["duplicate" if first.digest == content else "conflict"] += 1
        return first is None

    def enter(self, entry: Entry) -> None:
        self.add(entry)
        self.outcomes[entry.status] += 1

    def note_correction(self, memory_id: str) -> None:
        others = [other for other in self.head.corrected if other != memory_id]
        self.head = replace(self.head, corrected=(*others, memory_id)[-_MAX_CORRECTIONS:])

    def apart_from_corrections(self, episode: Episode) -> Episode:
        """Words that were corrected and are now said again must not join, and so hide, their correction."""
        while episode.memory_id in self.head.corrected:
            episode = replace(episode, memory_id=digest(episode.memory_id, "again"))
        return episode

    def tail(self, origin: Origin) -> list[Episode]:
        """The ends of the last turns in the message's chat session."""
        return [row for row_id in self._thread(origin).tail if isinstance(row := self.known.get(row_id), Episode)]

    def place(self, episodes: Sequence[Episode]) -> None:
        """Adds the episodes of one message as the next turn of their thread."""
        if not episodes:
            return
        origin = episodes[0].origin
        thread = self._thread(origin)
        self.add(*(replace(episode, thread=thread.number, turn=thread.turns) for episode in episodes))
        thread = replace(thread, turns=thread.turns + 1, tail=(*thread.tail, episodes[-1].id)[-WINDOW_TURNS:])
        threads = [other for other in self.head.threads if other.key != thread.key]
        speakers = [other for other in self.head.speakers if other != origin.name]
        self.head = replace(
            self.head,
            threads=(*threads, thread)[-_MAX_THREADS:],
            last_thread=max(self.head.last_thread, thread.number),
            speakers=(*speakers, origin.name)[-_MAX_SPEAKERS:] if origin.name else self.head.speakers,
        )

    def _thread(self, origin: Origin) -> Thread:
        key = thread_key(origin.session_id, origin.agent_id)
        found = (thread for thread in self.head.threads if thread.key == key)
        return next(found, Thread(key=key, number=self.head.last_thread + 1))
