"""What the reader of any format is given, and what it yields."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from memstream.importers.options import Options
from memstream.importers.scratch import Scratch
from memstream.importers.times import Calendar

Role = Literal["user", "assistant"]


@dataclass(frozen=True, slots=True)
class Reading:
    options: Options
    calendar: Calendar
    scratch: Scratch


@dataclass(slots=True)
class Record:
    """A message. Its `id` is the same whenever the file is read; `said_at` is naive if the file gives no offset."""

    place: str
    id: str
    role: Role
    text: str
    said_at: datetime | None
    name: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    user_id: str | None = None
    handles: tuple[str, ...] = ()  # What else the speaker goes by, the account's id first.
    account: tuple[str, str] | None = None  # A column that seems to name the user, and its value.
    is_row: bool = False  # It stands in a flat list, which may run newest first.
    is_exported: bool = False  # An app gave it its id, so other words under that id are an edit.
    repair: str | None = None


@dataclass(frozen=True, slots=True)
class Skip:
    """Entries that are well formed but hold nothing to remember. Skips are counted by `reason`."""

    reason: str
    count: int = 1


@dataclass(frozen=True, slots=True)
class Problem:
    """An entry that cannot be read, after which reading goes on. A reader that cannot go on raises instead."""

    place: str
    cause: str
    is_foreign: bool = False  # It is no message at all, rather than a bad one.

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


@dataclass(frozen=True, slots=True)
class Note:
    """A choice that the reader made, for the person to check."""

    text: str


Item = Record | Skip | Problem | Note

NO_TEXT = Skip("the message has no text")
