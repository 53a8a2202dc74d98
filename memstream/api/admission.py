"""Refuses work before it queues: each tenant's rates and quota, and the room for requests in flight.

It runs on the event loop alone, so it takes no locks. Every count is of this process.
"""

import json
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from memstream.errors import OverloadedError, RateLimitedError
from memstream.settings import Settings, TenantLimits

_log = logging.getLogger(__name__)
_DAY = 86_400
_BURST_SECONDS = 2


@dataclass(slots=True)
class _Bucket:
    """A large request may overdraw it, and is then paid off before the next."""

    rate: float
    level: float
    at: float

    def wait(self, now: float) -> float:
        """Seconds until it has a token."""
        self.level = min(max(1.0, self.rate * _BURST_SECONDS), self.level + max(0.0, now - self.at) * self.rate)
        self.at = now
        return max(0.0, 1 - self.level) / self.rate


class Allowances:
    """`ledger` is the file in which the day's use outlives a restart."""

    def __init__(self, settings: Settings, ledger: Path | None, clock: Callable[[], float] = time.time) -> None:
        self._settings = settings
        self._ledger = ledger
        self._clock = clock
        self._buckets: dict[tuple[str, str], _Bucket] = {}
        self._day = int(clock() // _DAY)
        self._used: Counter[str] = Counter()
        if ledger and ledger.is_file():
            try:
                self._used.update(
                    {
                        str(key): int(value)
                        for key, value in json.loads(ledger.read_bytes()).get(str(self._day), {}).items()
                    }
                )
            except (OSError, ValueError, TypeError, AttributeError):
                _log.warning("cannot read %s, so today's quotas start again", ledger)

    def take_request(self, tenant: str) -> None:
        self._draw(tenant, "requests_per_second", 1)

    def take_messages(self, tenant: str, count: int) -> None:
        now = self._clock()
        if (day := int(now // _DAY)) != self._day:
            self._day, self._used = day, Counter()
        if self._used[tenant] + count > (quota := self._limit(tenant, "messages_per_day")):
            raise RateLimitedError(
                f"the tenant would pass its quota messages_per_day of {quota:,.0f}", _DAY - now % _DAY
            )
        self._draw(tenant, "messages_per_second", count)
        self._used[tenant] += count

    def return_messages(self, tenant: str, count: int) -> None:
        """For a request that was not accepted after all."""
        self._used[tenant] = max(0, self._used[tenant] - count)
        self._buckets[tenant, "messages_per_second"].level += count

    def save(self) -> None:
        """Safe to call from another thread."""
        if self._ledger and (used := dict(self._used)):
            draft = self._ledger.with_name(f"{self._ledger.name}.new")
            try:
                draft.write_text(json.dumps({self._day: used}))
                draft.replace(self._ledger)
            except OSError as error:
                _log.warning("cannot save the use of quotas: %s", error.strerror)

    def _limit(self, tenant: str, name: str) -> float:
        own: float | None = getattr(self._settings.tenant_limits.get(tenant, TenantLimits()), name)
        return own if own is not None else float(getattr(self._settings, name))

    def _draw(self, tenant: str, name: str, count: int) -> None:
        if (bucket := self._buckets.get((tenant, name))) is None:
            bucket = self._buckets[tenant, name] = _Bucket(self._limit(tenant, name), float("inf"), self._clock())
        if wait := bucket.wait(self._clock()):
            raise RateLimitedError(f"the tenant is past its rate {name} of {bucket.rate:g}", wait)
        bucket.level -= count


class Room:
    """A bound on requests in flight, of which no tenant may fill more than three quarters."""

    def __init__(self, size: int, limit_name: str) -> None:
        self._size = size
        self._limit_name = limit_name
        self._inside: Counter[str] = Counter()
        self._total = 0

    @contextmanager
    def enter(self, tenant: str) -> Iterator[None]:
        if self._total >= self._size or self._inside[tenant] >= max(1, self._size * 3 // 4):
            raise OverloadedError(f"the server has no room under its limit {self._limit_name} of {self._size}")
        self._inside[tenant] += 1
        self._total += 1
        try:
            yield
        finally:
            self._inside[tenant] -= 1
            self._total -= 1
