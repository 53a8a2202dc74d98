"""What an import found, and what became of it."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from memstream.importers.reading import Record

LISTED = 20


@dataclass(slots=True)
class Summary:
    """`messages` counts what is fit to send, and `formats` counts files. The last four counters go by reason.

    `speakers`, `by_user`, `notes` and `problems` hold at most about `LISTED` each.
    """

    formats: Counter[str] = field(default_factory=Counter)
    messages: int = 0
    undated: int = 0
    earliest: datetime | None = None
    latest: datetime | None = None
    speakers: Counter[str] = field(default_factory=Counter)
    users: int = 0
    by_user: Counter[str] = field(default_factory=Counter)
    stored: int = 0
    bad: int = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    repaired: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    conflict: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)

    def count(self, record: Record) -> None:
        self.messages += 1
        if record.repair:
            self.repaired[record.repair] += 1
        if (said_at := record.said_at) is None:
            self.undated += 1
        else:
            self.earliest = min(self.earliest or said_at, said_at)
            self.latest = max(self.latest or said_at, said_at)
