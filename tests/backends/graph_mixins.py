"""The contracts of the knowledge graph's three ports. Each test has a tenant of its own, so a store may be shared."""

import uuid
from dataclasses import replace

import pytest

from memstream.knowledge import RANKS, WITHDRAWN, Link, Node, Support, node_id, tenant_key
from memstream.rows import digest
from tests.doubles import HashingEmbedder


def node(tenant, label, kind="Concept"):
    return Node(node_id(tenant, label), tenant, label, kind)


class OwnTenant:
    @pytest.fixture
    def tenant(self):
        return tenant_key(uuid.uuid4().hex)


class GraphContract(OwnTenant):
    """Needs the fixture `graph`."""

    def test_nodes_come_back_as_they_went_in(self, graph, tenant):
        labels = [
            "cold soup",
            'a"); DELETE VERTEX "x',
            "back\\slash\\",
            "two\nlines\t\x01",
            "芒果 🐝 `$-.x` \\u00e9",
            "# /*",
        ]
        nodes = [node(tenant, label, ("Entity", "Concept")[at % 2]) for at, label in enumerate(labels)]
        graph.put(nodes, [])
        assert graph.nodes([*(item.id for item in nodes), node_id(tenant, "absent")]) == {
            item.id: item for item in nodes
        }

    def test_nothing_in_is_nothing_out(self, graph):
        graph.put([], [])
        graph.remove([], [])
        assert (graph.nodes([]), graph.holds([]), graph.links([], 5)) == ({}, set(), [])

    def test_every_wording_is_an_edge_of_its_own_and_is_walked_both_ways(self, graph, tenant):
        one, other = node(tenant, "one"), node(tenant, "other")
        links = [Link(one.id, rank, other.id) for rank in range(len(RANKS))]
        graph.put([one, other], links)
        assert sorted(graph.links([one.id], 100)) == sorted(graph.links([other.id], 100, inward=True)) == links
        assert graph.links([other.id], 100) == graph.links([one.id], 100, inward=True) == []
        assert graph.holds([*links, Link(other.id, 0, one.id)]) == set(links)
        assert len(graph.links([one.id], 3)) == 3

    def test_twice_is_once(self, graph, tenant):
        one, other = node(tenant, "one"), node(tenant, "other")
        link = Link(one.id, 0, other.id)
        for _ in range(2):
            graph.put([one, other, one], [link, link])
        assert graph.links([one.id, one.id], 10) == [link]
        for _ in range(2):
            graph.remove([one.id], [link])
        assert (graph.nodes([one.id, other.id]), graph.holds([link])) == ({other.id: other}, set())
        assert graph.links([other.id], 10, inward=True) == []

    def test_an_edge_does_not_need_its_nodes(self, graph, tenant):
        one, other = node(tenant, "one"), node(tenant, "other")
        kept, removed = Link(one.id, 0, other.id), Link(one.id, 1, other.id)
        graph.put([one], [kept, removed])
        graph.remove([one.id], [removed])
        assert graph.links([one.id], 10) == graph.links([other.id], 10, inward=True) == [kept]

    def test_more_than_one_statement_holds(self, graph, tenant):
        hub, *rim = nodes = [node(tenant, f"n{number}") for number in range(600)]
        ids, links = [item.id for item in nodes], [Link(item.id, 0, hub.id) for item in rim]
        graph.put(nodes, links)
        assert (len(graph.nodes(ids)), graph.holds(links)) == (600, set(links))
        assert (len(graph.links(ids, 1000)), len(graph.links(ids, 300))) == (599, 300)
        graph.remove(ids, links)
        assert (graph.nodes(ids), graph.links(ids, 1000)) == ({}, [])


class NodeIndexContract(OwnTenant):
    """Needs the fixture `index`."""

    def put(self, index, tenant, *labels):
        index.put([node(tenant, label) for label in labels], HashingEmbedder().embed_passages(labels))

    def nearest(self, index, tenant, text, limit=5):
        return index.nearest(tenant, HashingEmbedder().embed_queries([text])[0], limit)

    def test_the_nearest_come_first_and_from_one_tenant(self, index, tenant):
        self.put(index, tenant, "bee", "soup", "cold soup")
        self.put(index, digest(tenant), "soup")
        found = self.nearest(index, tenant, "soup", 2)
        assert list(found) == [node_id(tenant, "soup"), node_id(tenant, "cold soup")]
        assert list(found.values()) == pytest.approx([1, 0.707], abs=0.01)
        assert len(index.some(tenant, 2)) == 2

    def test_it_follows_every_change(self, index, tenant):
        assert self.nearest(index, tenant, "soup") == {}
        self.put(index, tenant, "soup")
        assert len(self.nearest(index, tenant, "soup")) == 1
        self.put(index, tenant, "soup", "bee")
        assert len(self.nearest(index, tenant, "soup")) == 2
        index.remove([node_id(tenant, "soup")])
        assert list(self.nearest(index, tenant, "soup")) == index.some(tenant, 5) == [node_id(tenant, "bee")]


class SupportContract(OwnTenant):
    """Needs the fixture `supports`."""

    def row(self, tenant, user, source="e1", at=100.0, rank=0, seq=1):
        link = Link(node_id(tenant, "one"), rank, node_id(tenant, "other"))
        return Support(link, digest(tenant, user), source, seq, (digest("a"), digest("b")), at)

    def test_the_secret_stays(self, supports):
        assert len(supports.secret()) == 32
        assert supports.secret() == supports.secret()

    def test_rows_are_idempotent_and_belong_to_one_user(self, supports, tenant):
        first, second = self.row(tenant, "ada"), self.row(tenant, "ada", rank=1)
        supports.put([first, second, self.row(tenant, "ben")])
        supports.put([first := replace(first, at=200.0)])
        assert set(supports.of(first.supporter)) == {first, second}
        assert (supports.of(first.supporter, [second.link]), supports.of(first.supporter, [])) == ([second], [])

    def test_a_user_counts_once_however_much_they_say(self, supports, tenant):
        talkative = [self.row(tenant, "ada", f"e{number}") for number in range(40)]
        others = [self.row(tenant, "ben", at=300.0), self.row(tenant, "ben", "e2"), self.row(tenant, "cy", at=50.0)]
        lone, unsupported = self.row(tenant, "ben", rank=1), self.row(tenant, "ben", rank=2).link
        supports.put([*talkative, *others, lone, self.row(tenant, "di", at=WITHDRAWN)])
        link, ada, ben = talkative[0].link, talkative[0].supporter, lone.supporter
        found = supports.supporters([link, lone.link, unsupported], 50.0, 10)
        assert (set(found[link]), found[lone.link], found[unsupported]) == ({ada, ben}, {ben: 100.0}, {})
        assert supports.supporters([link], 100.0, 10) == {link: {ben: 300.0}}
        assert len(supports.supporters([link], WITHDRAWN, 2)[link]) == 2

    def test_pruning_spares_what_was_renewed(self, supports, tenant):
        old, renewed = self.row(tenant, "ada", at=1.0), self.row(tenant, "ada", "e2", at=2.0)
        supports.put([old, renewed, fresh := self.row(tenant, "ada", "e3")])
        due = [item for item in supports.expired(2.0, 1000) if item.supporter == old.supporter]
        assert (set(due), len(supports.expired(2.0, 1))) == ({old, renewed}, 1)
        supports.put([renewed := replace(renewed, at=100.0)])
        supports.prune(due, 2.0)
        assert set(supports.of(old.supporter)) == {renewed, fresh}
