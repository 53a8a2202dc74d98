"""A small tenant's chat whose graph is known, and a way to read a graph raw."""

from memstream.knowledge import RANKS, WITHDRAWN, Edge, ends_of, tenant_key

USERS = [f"user-{number}" for number in range(8)]
# Each statement, and how many of the users make it.
STATEMENTS = {
    "Gazpacho is a cold soup.": 5,
    "Kimchi is a fermented dish.": 6,
    "Whales are mammals.": 8,
    "Caffeine causes insomnia.": 4,
    "Marta Kowalska is a dentist.": 8,
}
KEPT = {"Kimchi is a fermented dish.": 5, "Kimchi is a dish.": 5, "Whale is a mammal.": 7}
WHOLE = {"Gazpacho is a cold soup.": 5, "Gazpacho is a soup.": 5} | {text: users + 1 for text, users in KEPT.items()}


def chat_of(user):
    """With the first user erased, `KEPT` is left of `WHOLE`."""
    return [text for text, users in STATEMENTS.items() if USERS.index(user) < users]


def graph_of(knowledge, tenant):
    """Each stored edge with the count of its supporters, visible or not. No node or vector may be left over."""
    evidence, graph, index = knowledge
    ids = index.some(tenant_key(tenant), 10_000)
    nodes, links = graph.nodes(ids), graph.links(ids, 10_000)
    assert set(ids) == set(nodes) == ends_of(links)
    return {
        Edge(nodes[link.source], RANKS[link.rank], nodes[link.target]).text: len(users)
        for link, users in evidence.store.supporters(links, WITHDRAWN, 1000).items()
    }
