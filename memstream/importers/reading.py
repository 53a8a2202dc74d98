"""What the reader of any format is given, and what it yields."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel

from memstream.validation import Id, Zone


class Defaults(BaseModel):
    """What holds where the file does not say, and the longest message that the store takes."""

    session_id: Id | None = None
    agent_id: Id | None = None
    timezone: Zone | None = None
    max_chars: int = 100_000


@dataclass(frozen=True, slots=True)
class Record:
    """A valid message. Its `id` is the same whenever the file is read. `repair` says what was changed in it."""

    id: str
    role: str
    text: str
    name: str | None
    said_at: datetime | None
    session_id: str | None
    agent_id: str | None
    repair: str | None = None


@dataclass(frozen=True, slots=True)
class Skip:
    """An entry that is well formed but holds nothing to remember. Skips are counted by `reason`."""

    reason: str


@dataclass(frozen=True, slots=True)
class Problem:
    """An entry that cannot be read, after which reading goes on. A reader that cannot go on raises instead."""

    line: int
    cause: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}"


Item = Record | Skip | Problem
