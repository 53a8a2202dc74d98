"""The contract of each port. An adapter's suite subclasses one and supplies its fixture.

Each test has scopes of its own, so the adapter's store may be shared and need not be empty.
"""

from abc import ABC, abstractmethod
from dataclasses import fields, replace

import numpy as np
import pytest

from memstream.backends.index import Probe
from memstream.events import EVENTS, UseEvent
from memstream.filters import Filters, selection_of
from memstream.rows import HEAD_ID, Assertion, Entry, Insight, Source, Tombstone, Usage, anchor
from memstream.scene.claims import Claim
from tests.doubles import START, HashingEmbedder, change, episode, minute, turn


def neighbours(scope):
    return scope._replace(user_id=f"{scope.user_id}*"), scope._replace(tenant="other")


def probe(text, terms=(), **fields):
    return Probe(HashingEmbedder().embed_queries([text]), dict.fromkeys(terms, 1.0), **fields)


def ids(rows):
    return [row.id for row in rows]


def fact(seq, value, **origin):
    """Row `f<seq>`, stated by the episode of that `seq`."""
    source, claim = episode(seq, value, **origin), Claim(subject="user", relation="location", value=value)
    return Assertion(
        id=f"f{seq}", seq=seq, memory_id=value, origin=source.origin, claim=claim, index=0, episode_id=source.memory_id
    )


def erasure(scope, seq, anchors, rows=()):
    return replace(change(scope, rows, seq=seq), tombstone=Tombstone(seq, anchors and frozenset(anchors)))


def visible(store, scope):
    """The ids of the episodes and facts up to `seq` 9, on which every way of reading must agree."""
    scanned = sorted(ids(store.scan(scope.key, "episode") + store.scan(scope.key, "fact")))
    searched = [*store.search(scope.key, probe("bees", ["bee"])).episodes, *store.overview(scope.key).facts]
    anchored = store.anchored(scope.key, [anchor("message", f"m{n}") for n in range(10)])
    looked_up = store.lookup({scope.key: [f"{kind}{n}" for kind in "ef" for n in range(10)]})[scope.key]
    assert sorted(ids(searched)) == sorted(ids(anchored)) == sorted(looked_up) == scanned
    return scanned


class TurnLogContract(ABC):
    """Needs the fixture `log`."""

    @abstractmethod
    def receive(self, log, scope, count):
        """At least `count` of the scope's oldest unacknowledged deliveries, as a writer that starts now gets them."""

    @abstractmethod
    def acknowledge(self, log, deliveries):
        """Marks the deliveries as applied."""

    def test_events_arrive_whole_and_in_order(self, log, scope):
        events = [
            turn(scope, "m1", "a\0'\"\\ 芒果 🐝", metadata={"a": None}, timezone="Asia/Tokyo", said_at=START),
            UseEvent(tenant=scope.tenant, user_id=scope.user_id, accepted_at=START, memory_ids=("x",)),
            turn(scope, "m2", "芒" * 100_000),
        ]
        seqs = log.append(events[:2]) + log.append(events[2:])
        deliveries = self.receive(log, scope, 3)
        assert seqs[0] < seqs[1] < seqs[2]
        assert [(item.scope, item.seq) for item in deliveries] == [(scope.key, seq) for seq in seqs]
        assert [EVENTS.validate_json(item.payload) for item in deliveries] == events

    def test_appending_nothing_is_harmless(self, log):
        assert log.append([]) == []

    def test_one_append_may_hold_many_scopes(self, log, scope):
        scopes = [scope, *neighbours(scope)]
        seqs = log.append([turn(owner, "m1", "x") for owner in scopes])
        assert [[item.seq for item in self.receive(log, owner, 1)] for owner in scopes] == [[seq] for seq in seqs]

    def test_an_event_is_delivered_until_it_is_acknowledged(self, log, scope):
        log.append([turn(scope, "m1", "x"), turn(scope, "m2", "y")])
        first, second = self.receive(log, scope, 2)
        assert self.receive(log, scope, 2) == [first, second]
        self.acknowledge(log, [first])
        self.acknowledge(log, [first])
        assert self.receive(log, scope, 1) == [second]

    def test_seq_keeps_rising_after_the_log_empties(self, log, scope):
        [first] = log.append([turn(scope, "m1", "x")])
        self.acknowledge(log, self.receive(log, scope, 1))
        assert log.append([turn(scope, "m2", "y")])[0] > first

    def test_a_barrier_waits_for_earlier_events_only(self, log, scope):
        log.append([turn(scope, "m1", "x")])
        passed, all_passed = log.barrier(scope), log.barrier(None)
        log.append([turn(scope, "m2", "y")])
        assert (passed(), all_passed()) == (False, False)
        self.acknowledge(log, self.receive(log, scope, 2)[:1])
        assert (passed(), log.barrier(scope)()) == (True, False)


class UserMemoryContract:
    """Needs the fixture `store`."""

    def test_an_unknown_scope_is_empty(self, store, scope):
        assert store.lookup({scope.key: [HEAD_ID]}) == {scope.key: {}}
        assert store.scan(scope.key, "episode") == store.anchored(scope.key, ["x"]) == []
        assert store.overview(scope.key).speakers == ()
        assert store.search(scope.key, probe("bees", ["bee"])).episodes == []

    def test_rows_come_back_as_they_were_written(self, store, scope):
        rows = [
            episode(1, "a\0'\"\\ 芒果", name="Ada", metadata={"a": [None]}, periods=((START, minute(5)),)),
            Entry(id="entry", seq=1, digest="d", status="stored"),
            Usage(id="usage", seq=2, uses=3, used_at=START),
        ]
        written = change(scope, rows, speakers=("Ada",))
        store.commit([written])
        found = store.lookup({scope.key: [*ids(rows), HEAD_ID, "absent"]})
        assert found == {scope.key: {row.id: row for row in [*rows, written.head]}}
        assert [store.scan(scope.key, row.kind) for row in rows] == [[row] for row in rows]
        assert store.overview(scope.key).speakers == ("Ada",)

    def test_an_insight_is_searched_apart_and_goes_with_a_source(self, store, scope):
        source, like = episode(1, "bees swarm"), episode(2, "bees")
        insight = Insight(
            **{item.name: getattr(like, item.name) for item in fields(like) if item.name != "kind"},
            sources=(Source("m1", source.memory_id),),
            first_said_at=START,
            inherited=tuple(sorted(source.anchors)),
        )
        written = change(scope, [source, insight])
        store.commit([replace(written, head=replace(written.head, has_insights=True))])
        asked = probe("bees", ["bee"])
        assert store.search(scope.key, asked).episodes == store.scan(scope.key, "episode") == [source]
        assert [pool.episodes for pool in store.search_with_insights(scope.key, asked)] == [[source], [insight]]
        assert store.scan(scope.key, "insight") == [insight]
        assert store.overview(scope.key).has_insights
        [(row_id, vector)] = store.vectors(scope.key, ["e1", "e2", "e3"]).items()
        assert (row_id, np.allclose(vector, written.vectors["e1"], atol=1e-3)) == ("e1", True)
        store.commit([erasure(scope, 3, [anchor("message", "m1")])])
        assert store.search_with_insights(scope.key, asked)[1].episodes == store.scan(scope.key, "insight") == []

    def test_scopes_share_nothing(self, store, scope):
        rows = {owner: episode(1, f"bees {n}") for n, owner in enumerate([scope, *neighbours(scope)])}
        store.commit([change(owner, [row]) for owner, row in rows.items()])
        store.commit([change(scope, [], seq=2, dropped=["e1"])])
        for owner in neighbours(scope):
            assert store.lookup({owner.key: ["e1"]}) == {owner.key: {"e1": rows[owner]}}
            assert store.anchored(owner.key, [anchor("message", "m1")]) == [rows[owner]]
            assert store.search(owner.key, probe("bees", ["bee"])).episodes == [rows[owner]]

    def test_a_repeated_or_late_commit_does_no_harm(self, store, scope):
        old, new = (change(scope, [Usage(id="usage", seq=n, uses=n, used_at=START), episode(n, "x")]) for n in (1, 2))
        for written in (old, old, new, old):
            store.commit([written])
        assert ids(store.scan(scope.key, "episode")) == ["e1", "e2"]
        assert [row.uses for row in store.scan(scope.key, "usage")] == [2]
        assert store.lookup({scope.key: [HEAD_ID]})[scope.key][HEAD_ID].seq == 2

    def test_of_two_rows_with_one_id_the_later_stands(self, store, scope):
        later = replace(episode(2, "goats"), id="e1")
        for row in (episode(1, "bees"), later):
            store.commit([change(scope, [row])])
            assert store.search(scope.key, probe("bees", ["bee"])).episodes == [row]

    def test_anchors_find_rows_in_log_order(self, store, scope):
        store.commit([change(scope, [episode(n, "x", session_id=f"s{n % 2}") for n in range(8, 13)])])
        found = store.anchored(scope.key, [anchor("session", "s1"), anchor("message", "m8")])
        assert ids(found) == ["e8", "e9", "e11"]
        assert store.anchored(scope.key, []) == []

    @pytest.mark.parametrize("dropped", [1, 9, 10])
    def test_dropped_rows_leave_every_read(self, store, scope, dropped):
        rows = [episode(n, f"bees {n}") for n in range(1, 11)]
        store.commit([change(scope, rows)])
        assert len(store.search(scope.key, probe("bees", ["bee"])).episodes) == 10
        store.commit([change(scope, [], seq=11, dropped=ids(rows[:dropped]))])
        assert store.scan(scope.key, "episode") == rows[dropped:]
        assert set(ids(store.search(scope.key, probe("bees", ["bee"])).episodes)) == set(ids(rows[dropped:]))
        assert store.lookup({scope.key: ["e1"]}) == {scope.key: {}}

    def test_each_view_brings_its_own_candidates(self, store, scope):
        crowd = [episode(n, f"garden supplies {n}") for n in range(1, 41)]
        rare = [
            episode(41, "qx7"),
            episode(42, "cello", names=("Marta",)),
            episode(43, "regatta", periods=((minute(900), minute(960)),)),
            episode(44, "unrelated"),
        ]
        store.commit([change(scope, crowd + rare)])
        period = minute(910).timestamp(), minute(920).timestamp()
        asked = probe("garden supplies", ["qx7"], tags=frozenset({"name:marta"}), periods=(period,), depth=8)
        assert set(ids(store.search(scope.key, asked).episodes)) - set(ids(crowd)) == {"e41", "e42", "e43"}

    def test_a_pool_holds_cosines_and_keyword_scores(self, store, scope):
        store.commit([change(scope, [episode(1, "bees"), episode(2, "goats")])])
        pool = store.search(scope.key, probe("bees", ["goat", "absent"]))
        order = np.argsort(ids(pool.episodes))
        assert pool.dense[order, 0] == pytest.approx([1, 0], abs=0.01)
        assert (pool.matches[order] > 0).tolist() == [[False, False], [True, False]]
        assert pool.frequencies.tolist() == [1, 0]

    @pytest.mark.parametrize(
        ("filters", "expected"),
        [
            ({"session_ids": ['"\\*']}, {"e21"}),
            ({"session_ids": []}, set()),
            ({"since": minute(20), "until": minute(21)}, {"e20"}),
        ],
    )
    def test_a_selection_applies_before_the_depth(self, store, scope, filters, expected):
        rows = [*(episode(n, "bees") for n in range(1, 21)), episode(21, "goats", session_id='"\\*')]
        store.commit([change(scope, rows)])
        asked = probe("bees", ["bee"], selection=selection_of(Filters(**filters)), depth=4)
        assert set(ids(store.search(scope.key, asked).episodes)) == expected

    def test_the_overview_follows_the_facts(self, store, scope):
        first, second = fact(1, "Lisbon"), fact(2, "Porto")
        store.commit([change(scope, [first])])
        assert store.overview(scope.key).facts == (first,)
        store.commit([change(scope, [second])])
        assert store.overview(scope.key).facts == (first, second)
        store.commit([change(scope, [], seq=3, dropped=["f1"])])
        assert store.overview(scope.key).facts == (second,)

    @pytest.mark.parametrize(
        ("anchors", "left"),
        [
            (None, []),
            ([anchor("session", "*")], ["e2", "f2"]),
            ([anchor("message", "m2"), anchor("row", "e1")], ["f1"]),
            ([anchor("agent", "*")], ["e1", "e2", "f1", "f2"]),
        ],
    )
    def test_a_tombstone_hides_what_it_covers_in_its_own_scope(self, store, scope, anchors, left):
        rows = [build(n, "bees", session_id=chat) for n, chat in [(1, "*"), (2, "s")] for build in (episode, fact)]
        store.commit([change(owner, rows) for owner in (scope, *neighbours(scope))])
        assert visible(store, scope) == ["e1", "e2", "f1", "f2"]
        store.commit([erasure(scope, 3, anchors)])
        assert visible(store, scope) == left
        assert [visible(store, owner) for owner in neighbours(scope)] == [["e1", "e2", "f1", "f2"]] * 2

    @pytest.mark.parametrize("anchors", [None, [anchor("session", "s")]])
    def test_rows_at_or_after_a_tombstone_survive_it_and_its_repeat(self, store, scope, anchors):
        old, own, later = (episode(n, "bees", session_id="s") for n in (1, 2, 3))
        erased = erasure(scope, 2, anchors, [own])
        for written in (change(scope, [old]), erased, change(scope, [later]), erased):
            store.commit([written])
        assert visible(store, scope) == ["e2", "e3"]

    def test_a_new_version_survives_under_the_id_of_an_erased_row(self, store, scope):
        version = replace(episode(1, "goats"), seq=2)
        store.commit([change(scope, [episode(1, "bees")])])
        store.commit([erasure(scope, 2, [anchor("row", "e1")], [version])])
        assert store.scan(scope.key, "episode") == [version]

    @pytest.mark.parametrize("anchors", [None, [anchor("message", "m1")]])
    def test_a_late_commit_from_a_paused_writer_stays_invisible(self, store, scope, anchors):
        store.commit([erasure(scope, 2, anchors)])
        store.commit([change(scope, [episode(1, "bees"), fact(1, "Lisbon")], speakers=("Ada",))])
        assert (visible(store, scope), store.overview(scope.key).speakers) == ([], ())
