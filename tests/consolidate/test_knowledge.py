"""Shared knowledge through the public interface, in the embedded profile."""

import time
from dataclasses import replace

import pytest

from memstream import Settings, UnavailableError
from memstream.backends.sqlite.graph import SqliteGraph
from memstream.consolidate.consolidator import Consolidator
from memstream.consolidate.evidence import Evidence
from memstream.consolidate.upkeep import Upkeep
from memstream.embedded import reembed
from memstream.knowledge import tenant_key
from memstream.models.embedder import load_embedder
from tests.consolidate.world import KEPT, USERS, WHOLE, chat_of, graph_of
from tests.doubles import HashingEmbedder, said
from tests.embedded.test_erasure import marks_in
from tests.serving import serving, until

SOUP = "Gazpacho is a cold soup."
DAY = 86_400


def tell(memory, text=SOUP, users=range(5)):
    for user in users:
        memory.add([said(f"m{user}", text)], user_id=f"u{user}", session_id="s", agent_id="a", wait=False)
    memory.flush()


def known(memory, query="What is gazpacho?", user="newcomer", **options):
    return [hit.text for hit in memory.search(query, user_id=user, **options) if hit.kind == "knowledge"]


def stored(memory, tenant="acme"):
    return graph_of(memory._embedded.knowledge, tenant)


def test_five_users_teach_a_sixth_and_four_do_not(open_memory):
    memory = open_memory(real=True)
    memory.add(["I keep bees.", "What is gazpacho?", "I had gazpacho in Seville."], user_id="newcomer")
    tell(memory, users=range(4))
    memory.add([SOUP] * 3, user_id="u0")
    memory.flush()
    assert (known(memory), stored(memory)) == ([], {})
    tell(memory, users=[4])
    found = memory.search("What is gazpacho?", user_id="newcomer")
    assert (found[0].text, found[0].kind, found[0].sources, found.has_answer) == (SOUP, "knowledge", [], True)
    assert "knowledge" in [query.route for query in found.plan.queries]
    assert memory.ask("Can you tell me what gazpacho is?", user_id="newcomer").text == SOUP
    assert SOUP in memory.context("gazpacho", user_id="stranger").text
    assert known(memory, "Name a chilled soup") == [SOUP]
    assert memory.ask("Who invented gazpacho?", user_id="stranger").abstained
    assert memory.search("What is gazpacho?", user_id="u3")[0].sources == ["m3"]
    memory.forget(user_id="u2", everything=True)
    assert (known(memory), stored(memory)) == ([], {})


@pytest.mark.parametrize("how", ["session_id", "agent_id", "message_ids", "delete", "update"])
def test_every_erasure_withdraws_support_by_the_time_it_returns(memory, how):
    tell(memory)
    [hit] = memory.memories(user_id="u0").items
    if how == "delete":
        memory.delete(hit.id, user_id="u0")
    elif how == "update":
        memory.update(hit.id, "Gazpacho is a warm soup.", user_id="u0")
    else:
        memory.forget(user_id="u0", **{how: {"session_id": "s", "agent_id": "a", "message_ids": ["m0"]}[how]})
    assert SOUP not in known(memory)
    memory.flush()
    assert stored(memory) == ({"Gazpacho is a soup.": 5} if how == "update" else {})


def test_a_user_who_said_it_twice_still_supports_it_and_an_erased_one_can_start_again(memory):
    tell(memory)
    memory.add([said("again", "Yes, gazpacho is a cold soup")], user_id="u0")
    memory.flush()
    memory.forget(user_id="u0", message_ids=["m0"])
    assert known(memory) == [SOUP]
    memory.forget(user_id="u0", everything=True)
    tell(memory, users=[0])
    assert known(memory) == [SOUP]


def test_the_threshold_holds_for_each_edge(memory):
    for user in USERS:
        memory.add(chat_of(user), user_id=user, wait=False)
    tell(memory, "Gazpacho contains garlic.", range(4))
    assert (stored(memory), known(memory)) == (WHOLE, [SOUP])
    memory.forget(user_id=USERS[0], everything=True)
    assert stored(memory) == KEPT
    view = memory._embedded.engine.knowledge_graph("acme")
    assert ({edge.text for edge in view.edges}, len(view.nodes), view.truncated) == (set(KEPT), 5, False)
    assert memory._embedded.engine.knowledge_graph("acme", 2).truncated


def test_a_search_goes_two_hops_and_leaves_a_personal_question_alone(memory):
    tell(memory, "Gazpacho is a soup from Spain. Soups contain water. Water is a liquid.")
    assert known(memory) == ["Gazpacho is a soup.", "Gazpacho is from Spain.", "Soup contains water."]
    assert memory.ask("Where is gazpacho from?", user_id="newcomer").text == "Gazpacho is from Spain."
    for query in ("What is my favourite soup?", "When did I last have gazpacho?", "Do I like gazpacho?"):
        assert known(memory, query) == []
    assert len(known(memory, "Recommend a soup for my dinner")) == 2
    assert known(memory, "What is my gazpacho?", filters={"kinds": ["knowledge"]})
    assert known(memory, filters={"entities": ["spain"]}) == ["Gazpacho is from Spain."]
    for filters in ({"kinds": ["episode"]}, {"session_ids": ["s"]}, {"since": "2020-01-01T00:00:00Z"}):
        assert known(memory, filters=filters) == []


def test_tenants_share_nothing_and_each_can_turn_sharing_off(open_memory, tmp_path):
    with open_memory("acme") as acme, open_memory("other") as other:
        tell(acme)
        tell(other, users=range(5, 9))
        assert (known(acme), known(other)) == ([SOUP], [])
    assert known(open_memory("acme", knowledge_min_users=6, consolidation_quiet_seconds=600)) == []
    assert known(open_memory("acme", knowledge_sharing=False, consolidation_quiet_seconds=600)) == []
    private = open_memory("acme", knowledge_private_tenants=["acme"])
    assert (known(private), private._embedded.engine.knowledge_graph("acme").nodes) == ([], [])
    closed = open_memory("acme", folder=tmp_path / "new", knowledge_private_tenants=["acme"])
    tell(closed)
    assert stored(closed) == {}


def test_with_consolidation_off_nothing_is_made_and_an_erasure_still_withdraws(open_memory):
    with open_memory() as memory:
        tell(memory)
    memory = open_memory(consolidation=False)
    tell(memory, "Kimchi is a dish.", range(5, 10))
    assert (known(memory), len(stored(memory))) == ([], 2)
    memory.forget(user_id="u0", everything=True)
    assert stored(memory) == {}


def test_a_batch_closes_by_itself_and_when_the_store_does(open_memory):
    with open_memory(knowledge_min_users=1) as memory:
        memory.add("Kimchi is a dish.", user_id="ada")
    memory = open_memory(knowledge_min_users=1, consolidation_quiet_seconds=0.01)
    assert known(memory, "kimchi") == ["Kimchi is a dish."]
    memory.add(SOUP, user_id="ada")
    until(lambda: known(memory))


def test_support_outlives_eviction_and_a_restore_brings_it(open_memory):
    memory = open_memory(capacity=2)
    tell(memory)
    records = list(memory.export(user_id="u1"))
    memory.add(["I keep bees.", "My tent leaks.", "The train was late."], user_id="u0")
    memory.forget(user_id="u1", everything=True)
    assert known(memory) == []
    memory.restore(records, user_id="u1")
    memory.flush()
    best = memory.search("gazpacho", user_id="u0")[0]
    assert (best.text, best.sources) == (SOUP, [])
    memory.forget(user_id="u0", message_ids=["m0"])
    assert known(memory) == []


def test_support_decays_and_is_pruned_unless_use_renews_it(open_memory):
    memory = open_memory(knowledge_min_users=2)
    tell(memory, users=range(2))
    tell(memory, "Kimchi is a dish.", range(2, 4))
    knowledge = memory._embedded.knowledge
    evidence = knowledge.evidence

    def later(days):
        return Evidence(evidence.store, Settings(knowledge_min_users=2), lambda: time.time() + days * DAY)

    rows = evidence.store.expired(time.time(), 100)
    assert list(later(180).weights([rows[0].link]).values()) == pytest.approx([1], abs=0.01)
    assert later(721).weights([rows[0].link]) == {}
    evidence.store.put([replace(row, at=row.at - 700 * DAY) for row in rows])
    for user in ("u2", "u3"):
        memory.search("What did I say of kimchi?", user_id=user)
    memory.flush()
    Upkeep(knowledge._replace(evidence=later(30)), HashingEmbedder()).prune_decayed()
    assert (stored(memory), len(evidence.store.expired(time.time(), 100))) == ({"Kimchi is a dish.": 2}, 2)


def test_erased_labels_leave_the_files(open_memory, tmp_path):
    memory = open_memory(knowledge_min_users=1)
    for number, name in enumerate(["one", "two", "three", "four", "five", "six"] * 4):
        memory.add(f"Zq{name}{'x' * (number // 6)}qz is a cold soup.", user_id=name, wait=False)
    memory.flush()
    assert len(stored(memory)) == 48
    for name in ("two", "four", "six"):
        memory.forget(user_id=name, everything=True)
        assert not [mark for mark in marks_in(tmp_path) if mark.startswith(name)]
    assert (len(stored(memory)), len(marks_in(tmp_path))) == (24, 12)


def test_knowledge_travels_over_rest_and_the_key_decides_the_graph(tmp_path):
    with (
        serving(tmp_path) as server,
        server.client(server.key("acme")) as acme,
        server.client(server.key("x")) as other,
    ):
        tell(acme)
        [hit] = acme.search("What is gazpacho?", user_id="newcomer")
        assert (hit.text, hit.kind, hit.said_at, known(other)) == (SOUP, "knowledge", None, [])


def test_a_search_goes_on_without_the_graph(memory, monkeypatch):
    def down(*_):
        raise UnavailableError("the graph is down")

    tell(memory)
    monkeypatch.setattr(SqliteGraph, "nodes", down)
    found = memory.search("What is gazpacho?", user_id="u0")
    assert (found.degraded, [hit.kind for hit in found]) == (True, ["episode"])
    assert not memory.search("What did I say of gazpacho?", user_id="u0").degraded


def test_a_failing_consolidator_holds_up_no_write_and_loses_nothing(memory, monkeypatch):
    def down(*_):
        raise UnavailableError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(Consolidator, "consolidate", down)
        with pytest.raises(UnavailableError, match="not consolidated yet: the disk is full"):
            tell(memory)
        assert not memory.add("I keep bees.", user_id="u0").pending
    memory.flush()
    assert known(memory) == [SOUP]


def test_more_notices_than_the_buffer_holds_are_all_flushed(open_memory):
    memory = open_memory(consolidation_buffer=2, knowledge_min_users=9)
    tell(memory, users=range(9))
    assert known(memory) == [SOUP]


def test_a_new_embedder_gets_new_node_vectors(open_memory, tmp_path):
    with open_memory() as memory:
        tell(memory)
    reembed(tmp_path, Settings(), lambda count: None)
    assert known(open_memory(real=True), "chilled soups") == [SOUP]
    vector = load_embedder(Settings()).embed_passages(["soup"])[0]
    [cosine] = open_memory(real=True)._embedded.knowledge.vectors.nearest(tenant_key("acme"), vector, 1).values()
    assert cosine == pytest.approx(1, abs=0.01)
