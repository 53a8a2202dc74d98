"""The search indexes of the users who were queried last, within a bound on their memory."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from memstream.backends.index import EpisodeIndex
from memstream.backends.ports import Overview

_BYTES_PER_USER = 4096
_BYTES_PER_FACT = 2500  # With its share of the scene that is folded from it.


class Version(NamedTuple):
    """A row of `users`. Another process may have moved it on, so it is read before every use of the cache."""

    seq: int = -1
    removals: int = 0
    erasures: int = 0


@dataclass(slots=True)
class CachedUser:
    index: EpisodeIndex
    insights: EpisodeIndex
    version: Version = field(default_factory=Version)
    last_row: int = 0
    overview: Overview = field(default_factory=Overview)
    lock: threading.Lock = field(default_factory=threading.Lock)
    counted: int = 0

    def reset(self, dimension: int) -> None:
        self.index, self.insights = EpisodeIndex(dimension), EpisodeIndex(dimension)
        self.version, self.last_row, self.overview = Version(), 0, Overview()


class UserCache:
    """Least recently used first out. The user in hand stays, even one who alone passes the bound."""

    def __init__(self, max_bytes: int, dimension: int) -> None:
        self._max_bytes = max_bytes
        self._dimension = dimension
        self._users: OrderedDict[str, CachedUser] = OrderedDict()
        self._lock = threading.Lock()
        self.nbytes = 0

    @contextmanager
    def hold(self, scope: str) -> Iterator[CachedUser]:
        """Gives one thread at a time the user's entry, which may be empty or stale."""
        with self._lock:
            if (user := self._users.get(scope)) is None:
                user = self._users[scope] = CachedUser(EpisodeIndex(self._dimension), EpisodeIndex(self._dimension))
            self._users.move_to_end(scope)
        try:
            with user.lock:
                yield user
                indexes = user.index.nbytes + user.insights.nbytes
                size = _BYTES_PER_USER + indexes + _BYTES_PER_FACT * len(user.overview.facts)
        except BaseException:
            self.discard(scope)  # It may be half brought up to date.
            raise
        with self._lock:
            if self._users.get(scope) is user:
                self.nbytes += size - user.counted
                user.counted = size
            while self.nbytes > self._max_bytes and len(self._users) > 1:
                self.nbytes -= self._users.popitem(last=False)[1].counted

    def discard(self, scope: str) -> None:
        with self._lock:
            if (user := self._users.pop(scope, None)) is not None:
                self.nbytes -= user.counted
