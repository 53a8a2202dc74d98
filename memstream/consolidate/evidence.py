"""Who supports each edge, and how strongly. All of it follows from the support rows and the time."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from memstream.backends.ports import SupportStore
from memstream.consolidate.settings import ConsolidationSettings
from memstream.events import Notice
from memstream.knowledge import WITHDRAWN, Link, Support, supporter_of
from memstream.rows import Episode, Scope, anchor

_DAY = 86_400.0
_HALF_LIVES = 4
_COUNTED_USERS = 32  # Past this, more users make an edge no weightier.


def anchors_of(episode: Episode) -> tuple[str, ...]:
    """Those of its support. By the `gist` anchor, the correction of one of its facts finds that."""
    return tuple(sorted({*episode.own_anchors, anchor("gist", episode.memory_id)}))


class Evidence:
    def __init__(
        self, store: SupportStore, settings: ConsolidationSettings, clock: Callable[[], float] = time.time
    ) -> None:
        self.store = store
        self._settings = settings
        self._half_life = settings.knowledge_half_life_days * _DAY
        self._clock = clock

    @property
    def horizon(self) -> float:
        """Support from this time or before counts for nothing."""
        return max(WITHDRAWN, self._clock() - _HALF_LIVES * self._half_life)

    def is_shared_in(self, tenant: str) -> bool:
        settings = self._settings
        return (
            settings.consolidation and settings.knowledge_sharing and tenant not in settings.knowledge_private_tenants
        )

    def supporter(self, scope: Scope) -> str:
        return supporter_of(self._secret, scope.key)

    def support(self, scope: Scope, episode: Episode, links: Iterable[Link], at: float) -> list[Support]:
        """Its time is cut to the day, so that it does not depend on how events were batched."""
        supporter, anchors = self.supporter(scope), anchors_of(episode)
        return [Support(link, supporter, episode.id, episode.seq, anchors, at - at % _DAY) for link in links]

    def weights(self, links: Collection[Link]) -> dict[Link, float]:
        """Only the edges that k users support: each user counts once, and for half after every half-life."""
        if not links:
            return {}
        least = self._settings.knowledge_min_users
        most, now = max(least + 1, _COUNTED_USERS), self._clock()
        return {
            link: most
            if len(users) >= most
            else sum(0.5 ** (max(0, now - at) / self._half_life) for at in users.values())
            for link, users in self.store.supporters(links, self.horizon, most).items()
            if len(users) >= least
        }

    def withdraw(self, notices: Sequence[Notice]) -> list[Support]:
        """Hides at once what the erasures among the notices leave short of k users. Returns the rows to prune."""
        withdrawn = [
            replace(support, at=WITHDRAWN)
            for notice in notices
            if (tombstone := notice.tombstone)
            for support in self.store.of(self.supporter(notice.scope))
            if tombstone.covers(support.seq, support.anchors)
        ]
        if withdrawn:
            self.store.put(withdrawn)
        return withdrawn

    @cached_property
    def _secret(self) -> bytes:
        return self.store.secret()
