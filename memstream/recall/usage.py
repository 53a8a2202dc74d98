"""Coalesces which memories queries returned, so that reading costs the log little. Best effort."""

import threading
from datetime import datetime

from memstream.events import UseEvent
from memstream.records import Results
from memstream.rows import Scope

USAGE_SECONDS = 60.0  # How often a profile logs the tally.
_COUNTED_HITS = 3
_MAX_USERS = 10_000
_MAX_IDS = 64


class UsageTally:
    def __init__(self) -> None:
        self._used: dict[Scope, dict[str, None]] = {}
        self._lock = threading.Lock()

    def note(self, scope: Scope, results: Results) -> None:
        ids = [hit.id for hit in results[:_COUNTED_HITS] if hit.kind in ("episode", "insight")]
        with self._lock:
            if ids and (scope in self._used or len(self._used) < _MAX_USERS):
                used = self._used.setdefault(scope, {})
                used.update(dict.fromkeys(ids[: _MAX_IDS - len(used)]))

    def drain(self, now: datetime, scope: Scope | None = None) -> list[UseEvent]:
        """The events for what was noted since the last call, of one user or all."""
        with self._lock:
            scopes = list(self._used) if scope is None else [scope] * (scope in self._used)
            taken = [(user, self._used.pop(user)) for user in scopes]
        return [
            UseEvent(tenant=user.tenant, user_id=user.user_id, accepted_at=now, memory_ids=tuple(ids))
            for user, ids in taken
        ]
