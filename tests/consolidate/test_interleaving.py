"""The cluster has no transactions. Whichever call a crash or another's change comes before, the graph must end right.

These are the cluster's adapters for Milvus on a double, and SQLite for the graph, one call at a time.
"""

import copy
import itertools
import random
import uuid
from datetime import UTC, datetime

import pytest

from memstream import Settings, UnavailableError
from memstream.assembly import build_consolidator, build_writer
from memstream.backends.milvus.memory import MilvusMemory
from memstream.backends.milvus.node_index import MilvusNodeIndex
from memstream.backends.milvus.support import MilvusSupport
from memstream.backends.sqlite.graph import SqliteGraph
from memstream.consolidate.evidence import Evidence
from memstream.consolidate.upkeep import Knowledge
from memstream.events import EraseEvent, TurnEvent
from memstream.recall.knowledge import KnowledgeReader
from memstream.rows import Scope
from tests.backends.milvus_double import MilvusDouble
from tests.consolidate.world import KEPT, USERS, WHOLE, chat_of, graph_of
from tests.doubles import HashingEmbedder, delivered

SETTINGS, EMBEDDER = Settings(), HashingEmbedder()
PAIR = Settings(knowledge_min_users=2)
SOUP = "Gazpacho is a soup."


class Interrupted:
    def __init__(self, inner, server):
        self._inner, self._server = inner, server

    def __getattr__(self, name):
        self._server.before_call()
        return getattr(self._inner, name)


class Parts:
    def __init__(self, database, settings=SETTINGS):
        self.tenant, self.server, self.notices = uuid.uuid4().hex, MilvusDouble(), {}
        self._seqs = itertools.count(1)
        support = MilvusSupport(self.server, settings)
        support.make_secret()
        graph, index = Interrupted(SqliteGraph(database), self.server), MilvusNodeIndex(self.server, settings, "test")
        self.knowledge = Knowledge(Evidence(support, settings), graph, index)
        store = MilvusMemory(self.server, settings, "test", self._announce)
        self._writer = build_writer(store, EMBEDDER, settings)
        self._reader = KnowledgeReader(self.knowledge, store, EMBEDDER)
        self.consolidator = build_consolidator(store, None, EMBEDDER, settings, self.knowledge)

    def _announce(self, notices):
        self.knowledge.evidence.withdraw(notices)
        for notice in notices:
            self.notices.setdefault(notice.user_id, []).append(notice)

    def _write(self, kind, user, **fields):
        event = kind(**Scope(self.tenant, user)._asdict(), accepted_at=datetime.now(UTC), **fields)
        self._writer.apply(delivered([event], next(self._seqs)))

    def say(self, user, text):
        self._write(TurnEvent, user, id=text, role="user", text=text)

    def erase(self, user):
        self._write(EraseEvent, user, target="everything")

    def consolidate(self, user, count=None):
        if batch := copy.copy(self.notices.get(user, [])[:count]):
            self.consolidator.consolidate(batch)
            del self.notices[user][: len(batch)]

    def settled(self):
        for user in self.notices:
            self.consolidate(user)
        return graph_of(self.knowledge, self.tenant)

    def visible(self):
        return [edge.text for edge in self._reader.view(self.tenant, 100).edges]

    def before_call(self, number, action):
        """Returns a list that holds something once the action has run."""
        calls, ran = itertools.count(), []

        def hook():
            if next(calls) == number:
                ran.append(number)
                action()

        self.server.before_call = hook
        return ran

    def quiet(self):
        self.server.before_call = lambda: None


def crash():
    raise UnavailableError("killed")


def at_every_call(database, prepare, interruption, user):
    """Yields the parts after each way of interrupting the user's batch."""
    for number in itertools.count():
        parts = Parts(database, PAIR)
        prepare(parts)
        ran = parts.before_call(number, lambda parts=parts: interruption(parts))
        try:
            parts.consolidate(user)
        except UnavailableError:
            assert ran
        parts.quiet()
        if not ran:
            assert number > 5
            return
        yield parts


def ada_completes_it(parts):
    parts.say("ben", SOUP)
    parts.consolidate("ben")
    parts.say("ada", SOUP)


def ada_is_erased(parts):
    ada_completes_it(parts)
    parts.consolidate("ada")
    parts.erase("ada")
    assert parts.visible() == []


def cy_says_it(parts):
    parts.say("cy", SOUP)
    parts.consolidate("cy")


def ben_is_erased(parts):
    parts.erase("ben")
    parts.consolidate("ben")


@pytest.mark.parametrize(
    ("prepare", "interruption", "graph"),
    [
        (ada_completes_it, lambda parts: crash(), {SOUP: 2}),
        (ada_completes_it, lambda parts: parts.erase("ada"), {}),
        (ada_completes_it, lambda parts: (parts.erase("ada"), crash()), {}),
        (ada_completes_it, ben_is_erased, {}),
        (ada_completes_it, cy_says_it, {SOUP: 3}),
        (ada_completes_it, lambda parts: parts.consolidator.consolidate(parts.notices["ada"]), {SOUP: 2}),
        (ada_is_erased, lambda parts: crash(), {}),
        (ada_is_erased, cy_says_it, {SOUP: 2}),
    ],
    ids=[
        "crash",
        "erasure",
        "erasure and crash",
        "other's erasure",
        "rival",
        "rebalance",
        "crash in pruning",
        "revival",
    ],
)
def test_an_interruption_before_any_call(database, prepare, interruption, graph):
    for parts in at_every_call(database, prepare, interruption, "ada"):
        assert parts.settled() == graph


def test_an_erasure_during_a_batch_needs_no_later_batch_to_stay_hidden(database):
    for parts in at_every_call(database, ada_completes_it, lambda parts: parts.erase("ada"), "ada"):
        assert parts.visible() == []


@pytest.mark.parametrize("seed", range(4))
def test_neither_the_order_nor_the_cut_of_batches_matters(database, seed):
    chance, parts = random.Random(seed), Parts(database)
    turns = [(user, text) for user in USERS for text in chat_of(user)]
    for user, text in chance.sample(turns, len(turns)):
        parts.say(user, text)
        parts.consolidate(chance.choice(USERS), chance.randrange(4))
    if seed % 2:
        assert parts.settled() == WHOLE
    parts.erase(USERS[0])
    assert parts.settled() == KEPT
