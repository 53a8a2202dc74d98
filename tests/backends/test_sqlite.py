import pytest

from memstream import OverloadedError
from memstream.backends.sqlite import vault
from memstream.backends.sqlite.log import SqliteLog
from memstream.backends.sqlite.memory import SqliteMemory
from memstream.rows import Scope
from tests.backends.mixins import TurnLogContract, UserMemoryContract, ids
from tests.doubles import DIMENSION, change, episode, turn


@pytest.fixture
def log(database):
    return SqliteLog(database, max_pending=200)


@pytest.fixture
def store(database):
    return SqliteMemory(database, DIMENSION, cache_bytes=200_000)


class TestSqliteLog(TurnLogContract):
    def receive(self, log, scope, count):
        return [delivery for delivery in log.take() if delivery.scope == scope.key]

    def acknowledge(self, log, deliveries):
        log.acknowledge(deliveries)

    def test_users_are_served_in_rotation(self, log):
        scopes = [Scope("acme", f"u{n}") for n in range(6)]
        log.append([turn(owner, f"m{n}", "x") for owner in scopes for n in range(20)])
        served = [{delivery.scope for delivery in log.take(users=2)} for _ in range(4)]
        assert set().union(*served[:3]) == {owner.key for owner in scopes}
        assert served[3] == served[0]

    def test_an_import_does_not_hold_up_another_user(self, log, scope):
        log.append([*(turn(Scope("acme", "bulk"), f"m{n}", "x") for n in range(150)), turn(scope, "m1", "x")])
        assert [delivery.seq for delivery in log.take() if delivery.scope == scope.key] == [151]

    def test_a_full_log_refuses_a_whole_append_until_it_drains(self, log, scope):
        events = [turn(scope, f"m{n}", "x") for n in range(201)]
        log.append(events[:199])
        with pytest.raises(OverloadedError, match="max_pending"):
            log.append(events[199:])
        log.acknowledge(log.take())
        assert log.append(events[199:]) == [200, 201]


class TestSqliteMemory(UserMemoryContract):
    def test_the_cache_stays_in_its_bound_and_loses_nothing(self, store):
        scopes = [Scope("acme", f"u{n}") for n in range(30)]
        store.commit([change(owner, [episode(1, owner.user_id)]) for owner in scopes])
        for owner in scopes * 2:
            assert [row.said for row in store.scan(owner.key, "episode")] == [owner.user_id]
            assert 0 < store.cache.nbytes <= 200_000

    def test_a_cache_follows_commits_made_elsewhere(self, store, database, scope):
        other = SqliteMemory(database, DIMENSION, cache_bytes=200_000)
        other.commit([change(scope, [episode(1, "bees"), episode(2, "goats")])])
        assert ids(store.scan(scope.key, "episode")) == ["e1", "e2"]
        other.commit([change(scope, [episode(3, "hens")], dropped=["e1"])])
        assert ids(store.scan(scope.key, "episode")) == ["e2", "e3"]


def test_a_wiped_slot_is_zeroed_and_used_again_for_its_size(database):
    with database.write() as sql:
        slot = vault.put(sql, b"the first secret")
        vault.wipe(sql, [(slot,)])
        assert sql.execute("SELECT body FROM vault").fetchall() == [(bytes(64),)]
        assert [vault.put(sql, payload) for payload in (b"x" * 500, b"next\0", b"last")] == [2, 1, 3]
        assert vault.payload_of(sql.execute("SELECT body FROM vault WHERE slot = 1").fetchone()[0]) == b"next\0"
