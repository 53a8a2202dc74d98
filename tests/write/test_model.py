"""Random events go to the writer and to a model of a few dicts, and the two must agree after each."""

import itertools
import random
from dataclasses import dataclass

import pytest

from memstream import Settings
from memstream.backends.sqlite.memory import SqliteMemory
from memstream.events import EraseEvent, UpdateEvent
from memstream.rows import Scope
from memstream.scene.fold import Scene
from memstream.scene.relations import load_relations
from memstream.write.writer import Writer
from tests.doubles import DIMENSION, START, HashingEmbedder, delivered, turn

RELATIONS = ("locker number", "seat number", "room number")


def sentence(relation, value):
    return f"My {relation} is {value}."


@dataclass
class Message:
    relation: str
    at: int
    session: str
    sent: str


class Model:
    """One user. `episodes` and `facts` hold a value by message id, and each value belongs to one relation."""

    def __init__(self, scope, chance):
        self.scope, self.chance = scope, chance
        self.ledger, self.episodes, self.facts = {}, {}, {}
        self.fresh = map(str, itertools.count(100))
        self.choices = {next(self.fresh): relation for relation in RELATIONS * 3}
        self.times = chance.sample(range(10_000), 500)
        self.envelope = {"tenant": scope.tenant, "user_id": scope.user_id, "accepted_at": START}

    def add(self):
        message_id, (value, relation) = f"m{self.chance.randrange(30)}", self.chance.choice([*self.choices.items()])
        message = Message(relation, self.times.pop(), self.chance.choice("abcd"), sentence(relation, value))
        if message_id not in self.ledger:
            self.ledger[message_id] = message
            self.episodes[message_id] = self.facts[message_id] = value
        elif self.chance.random() < 0.5:
            message = self.ledger[message_id]
        return turn(self.scope, message_id, message.sent, at=message.at, session_id=message.session)

    def forget(self):
        target, ids = self.chance.choice(
            [("everything", ()), *(("session", (name,)) for name in "abcd")]
            + [("message", (name,)) for name in self.ledger]
        )
        for name, message in list(self.ledger.items()):
            if not ids or (name if target == "message" else message.session) in ids:
                for table in (self.ledger, self.episodes, self.facts):
                    table.pop(name, None)
        return EraseEvent(**self.envelope, target=target, ids=ids)

    def delete(self, row):
        told = row.origin.message_id
        if row.kind == "episode":
            self._remove(self.episodes[told], [self.episodes, self.facts])
        else:
            slot = sorted((name for name in self.facts if self._relation(name) == self._relation(told)), key=self._time)
            stretches = [list(names) for _, names in itertools.groupby(slot, self.facts.get)]
            for name in next(names for names in stretches if told in names):
                del self.facts[name]
        return EraseEvent(**self.envelope, target="memory", ids=(row.memory_id,))

    def update(self, row):
        old = (self.episodes if row.kind == "episode" else self.facts)[row.origin.message_id]
        new, relation = next(self.fresh), self.ledger[row.origin.message_id].relation
        if self.choices.pop(old, None):  # The old words keep the corrected memory's id, so nobody says them again.
            self.choices[next(self.fresh)] = relation
        if row.kind == "episode":
            latest = max((name for name in self.episodes if self.episodes[name] == old), key=self._time)
            self._remove(old, [self.episodes, self.facts])
            self.episodes[latest] = self.facts[latest] = new
        else:
            for table in (self.episodes, self.facts):
                table.update({name: new for name in table if table[name] == old})
        return UpdateEvent(**self.envelope, memory_id=row.memory_id, text=sentence(relation, new))

    def current(self):
        return {self.ledger[name].relation: self.facts[name] for name in sorted(self.facts, key=self._time)}

    def check(self, store, settings):
        """Which rows an eviction takes is the writer's choice. How many, and that no current value goes, is not."""
        episodes, facts = store.scan(self.scope.key, "episode"), store.overview(self.scope.key).facts
        scene = Scene(facts, load_relations(), self.scope.user_id)
        assert {span.relation: span.value for span in scene.spans if span.end is None} == self.current()
        assert len(episodes) == min(len(self.episodes), settings.capacity)
        assert len(facts) == min(len(self.facts), settings.fact_capacity)
        self.episodes = {row.origin.message_id: self.episodes[row.origin.message_id] for row in episodes}
        self.facts = {row.origin.message_id: self.facts[row.origin.message_id] for row in facts}
        assert [row.claim.value for row in facts] == list(self.facts.values())
        assert [row.said for row in episodes] == [
            sentence(self.ledger[name].relation, value) for name, value in self.episodes.items()
        ]

    def _relation(self, name):
        return self.ledger[name].relation

    def _time(self, name):
        return self.ledger[name].at

    def _remove(self, value, tables):
        for table in tables:
            for name in [name for name in table if table[name] == value]:
                del table[name]


@pytest.mark.parametrize("seed", range(8))
def test_the_writer_agrees_with_the_model(database, seed):
    chance = random.Random(seed)
    settings = Settings(**[{}, {"capacity": 5}, {"fact_capacity": 5}, {"capacity": 7, "fact_capacity": 4}][seed % 4])
    models = [Model(Scope("acme", name), chance) for name in ("ada", "*")]
    log = []
    for seq in range(1, 200):
        if seq == 1 or chance.random() < 0.05:
            store = SqliteMemory(database, DIMENSION, 1 << 24)
            writer = Writer(store, HashingEmbedder(), settings)
        model, roll = chance.choice(models), chance.random()
        rows = store.scan(model.scope.key, chance.choice(["episode", "fact"]))
        if roll < 0.7 or not rows:
            event = model.add()
        elif roll < 0.8:
            event = model.forget()
        else:
            event = chance.choice([model.update, model.delete])(chance.choice(rows))
        log += delivered([event], seq)
        writer.apply(log[-chance.choice([1, 1, 1, 1, 3, 12]) :])
        for each in models:
            each.check(store, settings)


def test_a_fault_in_reading_a_correction_does_not_block_the_user(database, scope, monkeypatch):
    store = SqliteMemory(database, DIMENSION, 1 << 24)
    writer = Writer(store, HashingEmbedder(), Settings())
    writer.apply(delivered([turn(scope, "m1", "I keep bees.")]))
    [row] = store.scan(scope.key, "episode")
    monkeypatch.setattr("memstream.write.compose.restate_whole", lambda origin, text: 1 / 0)
    event = UpdateEvent(**scope._asdict(), accepted_at=START, memory_id=row.memory_id, text="I keep goats.")
    writer.apply(delivered([event], 2))
    assert [row.said for row in store.scan(scope.key, "episode")] == ["I keep goats."]
