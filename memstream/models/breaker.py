"""A circuit breaker: after a run of failures, calls are refused at once, but for one trial now and then."""

import threading
import time
from collections.abc import Callable

FAILURES = 5
REST_SECONDS = 10.0
_REST_PER_SECOND_LOST = 5  # Or trials of an endpoint that hangs would take most of a writer's time.


class Breaker:
    """Thread-safe."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._failures = 0
        self._next_trial = 0.0

    @property
    def is_open(self) -> bool:
        return self._failures >= FAILURES

    def admits(self) -> bool:
        with self._lock:
            if not self.is_open:
                return True
            if self._clock() < self._next_trial:
                return False
            self._next_trial = self._clock() + REST_SECONDS
            return True

    def note(self, *, is_up: bool, seconds_lost: float = 0.0) -> None:
        with self._lock:
            self._failures = 0 if is_up else self._failures + 1
            self._next_trial = self._clock() + max(REST_SECONDS, _REST_PER_SECOND_LOST * seconds_lost)
