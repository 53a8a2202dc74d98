import asyncio
from types import SimpleNamespace

import pytest

from streams import worker


def sweeps_over(rounds, monkeypatch):
    """Each round is the clock's reading and the partitions held. Returns what was swept, by round."""
    swept, clock, remaining = [], SimpleNamespace(now=0.0), iter(rounds)

    async def next_round(_):
        try:
            clock.now, clock.held = next(remaining)
        except StopIteration:
            raise asyncio.CancelledError from None
        swept.append(set())

    async def run():
        await next_round(0)
        intake = SimpleNamespace(lag=lambda partitions: {}, sweep=lambda due: swept[-1].update(due))
        await worker.Worker(intake, watch=None).keep_house(lambda: clock.held)

    with monkeypatch.context() as patch, pytest.raises(asyncio.CancelledError):
        patch.setattr(worker, "time", SimpleNamespace(monotonic=lambda: clock.now))
        patch.setattr(worker, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": next_round}))
        asyncio.run(run())
    return swept


# The clock counts from the host's boot. 200.3 - 3600 + 3600 rounds to more than 200.3.
@pytest.mark.parametrize("start", [0.0, 200.3, 1e7])
def test_a_partition_is_swept_when_it_is_gained_and_every_hour(start, monkeypatch, caplog):
    rounds = [(0, {0}), (2, {0, 1}), (4, {0, 1}), (3601, {0, 1}), (3603, {1}), (3605, {0, 1})]
    swept = sweeps_over([(start + seconds, held) for seconds, held in rounds], monkeypatch)
    assert swept == [{0}, {1}, set(), {0}, {1}, {0}]
    assert "failed" not in caplog.text
