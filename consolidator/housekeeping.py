"""What a consolidator does between batches: it reports its lag, and prunes decayed support."""

import logging
import threading
import time
from collections.abc import Callable, Collection

from memstream import metrics
from memstream.consolidate.consolidator import Consolidator
from memstream.errors import cause_of

from .worker import GROUP

_log = logging.getLogger(__name__)
_SECONDS = 2.0
_PRUNE_SECONDS = 3600.0


def keep_house(
    partitions: Callable[[], Collection[int]],
    lag: Callable[[Collection[int]], dict[int, int]],
    consolidator: Consolidator,
    stop: threading.Event,
) -> None:
    """The owner of the first partition prunes for all."""
    reported: set[int] = set()
    prune_due = 0.0
    while not stop.wait(_SECONDS):
        try:
            behind = lag(own := partitions())
            for partition in reported - behind.keys():
                metrics.CONSUMER_LAG.remove(GROUP, str(partition))
            for partition, notices in behind.items():
                metrics.CONSUMER_LAG.labels(GROUP, str(partition)).set(notices)
            reported = set(behind)
            if 0 in own and time.monotonic() >= prune_due and not consolidator.prune_decayed():
                prune_due = time.monotonic() + _PRUNE_SECONDS
        except Exception as error:  # noqa: BLE001 - the next round tries again.
            _log.debug("housekeeping is put off: %s", cause_of(error))
