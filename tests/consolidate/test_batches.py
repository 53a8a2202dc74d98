import pytest

from memstream import Settings
from memstream.consolidate.batches import Batches
from memstream.events import Notice
from tests.doubles import START


def notice(user="ada", turns=1, **fields):
    return Notice(tenant="acme", user_id=user, seq=1, accepted_at=START, turns=turns, **fields)


@pytest.fixture
def batches():
    return Batches(Settings(consolidation_buffer=20))


def test_a_batch_closes_with_its_twelfth_turn(batches):
    for offset in range(12):
        assert batches.start(0) is None
        batches.add(0, offset, notice(), 0)
    assert list(batches.start(0).notices) == list(range(12))


def test_it_closes_after_the_quiet_time_and_at_last_without_one(batches):
    batches.add(0, 0, notice(), 0)
    batches.add(0, 1, notice(), 20)
    assert batches.start(49) is None
    batches.finish(batches.start(50))
    for offset, now in enumerate(range(100, 400, 20), 2):
        batches.add(0, offset, notice(turns=0), now)
        assert batches.start(now) is None
    assert batches.start(400)


@pytest.mark.parametrize("fields", [{"erased": True}, {"fading_ids": ("e1",)}])
def test_an_erasure_or_an_eviction_closes_it_at_once(batches, fields):
    batches.add(0, 0, notice(**fields), 0)
    batches.add(0, 1, notice(), 1)
    assert list(batches.start(1).notices) == [0, 1]


def test_a_full_buffer_starts_the_oldest(batches):
    for offset in range(20):
        batches.add(0, offset, notice(f"u{offset}"), offset / 100)
    assert (batches.room, batches.start(1).scope.user_id) == (0, "u0")


def test_an_offset_waits_for_every_batch_before_it(batches):
    for offset, item in enumerate([notice("ada"), notice("ben", 12), None, notice("cy"), notice("ada")]):
        batches.add(3, offset, item, 0)
    batches.finish(batches.start(0))
    assert batches.offsets() == {3: 0}
    batches.close(0, scope=notice("ada").scope)
    started = batches.start(0)
    assert batches.offsets() == {3: 0}
    batches.finish(started)
    assert batches.offsets() == {3: 3}
    batches.close(0, partition=2)
    assert batches.start(0) is None
    batches.close(0, partition=3)
    batches.finish(batches.start(0))
    assert (batches.offsets(), len(batches)) == ({3: 5}, 0)


def test_a_user_has_one_batch_under_way_and_a_failed_one_keeps_its_place(batches):
    batches.add(0, 0, notice(turns=12), 0)
    first = batches.start(0)
    batches.add(0, 1, notice(turns=12), 0)
    assert batches.start(0) is None
    batches.fail(first, 0)
    batches.add(0, 2, notice(erased=True), 0)
    assert (batches.start(0), batches.offsets()) == (None, {0: 0})
    again = batches.start(1)
    assert list(again.notices) == [0, 1, 2]
    batches.add(0, 3, notice(turns=12), 1)
    assert batches.start(1) is None
    batches.finish(again)
    assert list(batches.start(1).notices) == [3]


def test_a_batch_from_before_a_rebalance_commits_nothing(batches):
    batches.add(0, 7, notice(turns=12), 0)
    stale = batches.start(0)
    batches.revoke({0})
    assert (batches.offsets(), len(batches)) == ({}, 0)
    batches.add(0, 7, notice(turns=12), 0)
    assert batches.start(0) is None
    batches.finish(stale)
    assert batches.offsets() == {0: 7}
    batches.finish(batches.start(0))
    assert batches.offsets() == {0: 8}
