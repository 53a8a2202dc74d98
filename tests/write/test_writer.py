import random

import pytest

from memstream import Settings, UnavailableError
from memstream.backends.ports import Delivery
from memstream.backends.sqlite.database import Database
from memstream.backends.sqlite.memory import SqliteMemory
from memstream.events import UseEvent, encode
from memstream.rows import Scope, refusal_id
from memstream.write.writer import Writer
from tests.doubles import DIMENSION, HashingEmbedder, delivered, minute, turn

LINES = [
    "Do you keep bees?",
    "Yes.",
    "Thanks!",
    "I had lunch with Marta yesterday.",
    "She plays the cello.",
    "The hive needs a new roof before winter. " * 30,
]


@pytest.fixture
def store(database):
    return SqliteMemory(database, DIMENSION, 1 << 24)


def writer_of(store, **settings):
    return Writer(store, HashingEmbedder(), Settings(**settings))


def kept(store, scope):
    return [row.origin.message_id for row in store.scan(scope.key, "episode")]


def use(scope, memory_id, at):
    return UseEvent(tenant=scope.tenant, user_id=scope.user_id, accepted_at=minute(at), memory_ids=(memory_id,))


def lockers(scope, numbers):
    return [turn(scope, f"m{n}", f"I rent locker {n}.", at=n) for n in numbers]


@pytest.mark.parametrize("seed", range(6))
def test_rows_do_not_depend_on_batches_or_redelivery(store, tmp_path, seed):
    chance = random.Random(seed)
    scopes = [Scope("acme", "ada"), Scope("acme", "ben")]
    deliveries = delivered(
        use(chance.choice(scopes), "x", at)
        if chance.random() < 0.1
        else turn(
            chance.choice(scopes),
            f"m{chance.randrange(100)}",
            chance.choice(LINES),
            at=at,
            role=chance.choice(["user", "assistant"]),
            session_id=f"s{chance.randrange(25 if seed % 2 else 2)}",
        )
        for at in range(120)
    )
    writer_of(store).apply(deliveries)

    database = Database(tmp_path / "cut")
    cut, done = SqliteMemory(database, DIMENSION, 1 << 24), 0
    while done < len(deliveries):
        start, done = max(0, done - chance.choice([0, 0, 3, 20])), done + chance.randint(1, 9)
        writer_of(cut).apply(deliveries[start:done])
    for scope in scopes:
        assert len(kept(store, scope)) > 20
        for kind in ("episode", "entry", "usage", "head"):
            assert cut.scan(scope.key, kind) == store.scan(scope.key, kind)
    database.close()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda payload: b"",
        lambda payload: b"\xff" + payload,
        lambda payload: payload.replace(b'"turn"', b'"unknown"'),
        lambda payload: payload.replace(b'"format":1', b'"format":99'),
        lambda payload: payload.replace(b'"role":"user"', b'"role":"4417"'),
        lambda payload: payload.replace(b'"acme"', b'"another tenant"'),
    ],
)
def test_an_invalid_event_fails_without_blocking_the_next(store, scope, spoil):
    bad = Delivery(scope.key, 1, spoil(encode(turn(scope, "bad", "My PIN is 4417."))))
    writer_of(store).apply([bad, *delivered(lockers(scope, [2]), 2)])
    [entry] = store.lookup({scope.key: [refusal_id(1)]})[scope.key].values()
    assert (entry.status, entry.reason[:14], "4417" in entry.reason) == ("failed", "invalid event:", False)
    assert kept(store, scope) == ["m2"]


def test_a_failed_batch_can_be_applied_again(store, scope, monkeypatch):
    def refuse(changes):
        raise UnavailableError("down")

    writer, deliveries = writer_of(store), delivered(lockers(scope, [1, 2]))
    with monkeypatch.context() as patch:
        patch.setattr(store, "commit", refuse)
        with pytest.raises(UnavailableError):
            writer.apply(deliveries)
    writer.apply(deliveries)
    assert kept(store, scope) == ["m1", "m2"]


def test_a_turn_that_cannot_be_restated_is_kept_verbatim(store, scope, monkeypatch, caplog):
    def fail(origin, text, window):
        raise RuntimeError(text)

    monkeypatch.setattr("memstream.write.compose.restate", fail)
    writer_of(store).apply(delivered([turn(scope, "m1", "I bought bees yesterday.")]))
    [row] = store.scan(scope.key, "episode")
    assert [sentence.shown for sentence in row.sentences] == ["I bought bees yesterday."]
    assert ("RuntimeError" in caplog.text, "bees" in caplog.text) == (True, False)


def test_an_opening_pronoun_borrows_its_name(store, scope):
    writer_of(store).apply(delivered([turn(scope, "m1", LINES[3]), turn(scope, "m2", LINES[4])]))
    borrowed = store.scan(scope.key, "episode")[1].borrowed
    assert (borrowed.text, borrowed.message_id) == ("Marta", "m1")


def test_a_question_is_not_answered_from_another_session(store, scope):
    events = [turn(scope, "q", LINES[0], role="assistant", session_id="s1"), turn(scope, "a", "Yes.", session_id="s2")]
    writer_of(store).apply(delivered(events))
    assert kept(store, scope) == ["q"]


@pytest.mark.parametrize("batch", [1, 8])
def test_past_capacity_the_oldest_go(store, scope, batch):
    deliveries = delivered(lockers(scope, [8, 1, 2, 3, 4, 5, 6, 7]))
    for start in range(0, 8, batch):
        writer_of(store, capacity=4).apply(deliveries[start : start + batch])
    assert kept(store, scope) == ["m8", "m5", "m6", "m7"]


def test_use_protects_an_old_memory(store, scope):
    writer = writer_of(store, capacity=4)
    writer.apply(delivered(lockers(scope, [1, 2, 3, 4])))
    oldest = store.scan(scope.key, "episode")[0].memory_id
    writer.apply(delivered([use(scope, oldest, 5), *lockers(scope, [6, 7])], 5))
    assert kept(store, scope) == ["m1", "m4", "m6", "m7"]


def test_an_evicted_message_does_not_return_when_sent_again(store, scope):
    writer_of(store, capacity=2).apply(delivered(lockers(scope, [1, 2, 3])))
    writer_of(store).apply(delivered(lockers(scope, [1]), 4))
    assert kept(store, scope) == ["m2", "m3"]
