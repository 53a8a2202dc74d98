"""Events that could not be applied. A dead letter only points into the turn log, so it holds nothing to erase."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime

from pydantic import BaseModel, ValidationError

from memstream import metrics
from memstream.backends.kafka.broker import Record
from memstream.backends.milvus.sweep import tombstones
from memstream.cluster.stores import Stores
from memstream.errors import UnavailableError
from memstream.events import EVENTS, RestoreEvent, TurnEvent, decode, encode
from memstream.rows import anchor


class DeadLetter(BaseModel):
    partition: int
    offset: int
    logged_at: datetime
    reason: str
    replayed: bool = False

    @property
    def id(self) -> str:
        return f"{self.partition}:{self.offset}"


class DeadLetters:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._broker = stores.broker

    def add(self, invalid: Sequence[tuple[Record, str]]) -> None:
        self._write(
            [
                DeadLetter(
                    partition=record.partition,
                    offset=record.offset,
                    logged_at=datetime.fromtimestamp(record.timestamp, UTC),
                    reason=reason,
                )
                for record, reason in invalid
            ]
        )
        metrics.DEAD_LETTERS.inc(len(invalid))

    def waiting(self) -> list[DeadLetter]:
        """Those not yet replayed, each once, oldest first."""
        topic = self._broker.names.dead_letters
        records = self._broker.read(topic, 0, *self._broker.bounds(topic, [0])[0])
        letters = [DeadLetter.model_validate_json(record.value) for record in records]
        replayed = {letter.id for letter in letters if letter.replayed}
        return list({letter.id: letter for letter in letters if letter.id not in replayed}.values())

    def replay(self, letter: DeadLetter) -> str | None:
        """Logs the event anew under its right key. Returns why not, if it cannot.

        That helps an event from a producer with the wrong key or partitioner, or one that a newer release can read.
        """
        found = self._broker.read(self._broker.names.turns, letter.partition, letter.offset, letter.offset + 1)
        if not found:
            return "the turn log no longer has it"
        try:
            scope = EVENTS.validate_json(found[0].value).scope
        except ValidationError:
            return "it is still invalid"
        event = decode(found[0].value, scope.key)
        if isinstance(event, str):
            return "it is still invalid"
        if not isinstance(event, TurnEvent | RestoreEvent):
            return f"a late {event.type} event would act on newer memories; send the change again"
        if self._was_erased(event, found[0].timestamp):
            return "an erasure has covered it since"
        self._broker.produce(self._broker.names.turns, [(scope.key, encode(event))])
        self._write([letter.model_copy(update={"replayed": True})])
        return None

    def _was_erased(self, event: TurnEvent | RestoreEvent, logged_at: float) -> bool:
        """By time, since an offset in the wrong partition orders nothing. Erasures still in the log count too."""
        applied, deadline = self._stores.log.barrier(event.scope), time.monotonic() + self._stores.settings.timeout
        while not applied():
            if time.monotonic() > deadline:
                raise UnavailableError("the writers are behind, so it is not known whether the event was erased")
            time.sleep(0.1)
        message = event.record if isinstance(event, RestoreEvent) else event
        anchors = {anchor("message", message.id), *getattr(message, "anchors", ())}
        anchors |= {
            anchor(kind, value) for kind in ("session", "agent") if (value := getattr(message, f"{kind}_id", None))
        }
        found = tombstones(self._stores.memory, [event.scope.key])
        return any(written_at >= logged_at and tombstone.covers(-1, anchors) for _, tombstone, written_at in found)

    def _write(self, letters: Sequence[DeadLetter]) -> None:
        records = [(letter.id, letter.model_dump_json().encode()) for letter in letters]
        self._broker.produce(self._broker.names.dead_letters, records)
