"""Keeps the graph equal to the edges that k users support, and their nodes. No other label is ever stored.

Consolidators run side by side without a lock. So each checks again after it has written, and undoes what another's
change has overtaken. Every step may be cut short and done again: a support row goes only after its edge.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from memstream import metrics
from memstream.backends.ports import Graph, NodeIndex
from memstream.consolidate.evidence import Evidence
from memstream.knowledge import Edge, Link, Node, Support, ends_of, tenant_key
from memstream.models.embedder import Embedder, Vectors

_PRUNED_AT_ONCE = 500
_NEAR_COSINE = 0.4
_NEAR_EACH, _NEAR_IN_ALL = 3, 20


class Knowledge(NamedTuple):
    """The three stores of the tenants' shared knowledge."""

    evidence: Evidence
    graph: Graph
    vectors: NodeIndex


class Upkeep:
    def __init__(self, knowledge: Knowledge, embedder: Embedder) -> None:
        self.evidence, self._graph, self._index = knowledge
        self._embedder = embedder

    def publish(self, edges: Collection[Edge]) -> None:
        """Inserts those that have enough support now, and links them to the nodes that exist."""
        strong = self.evidence.weights({edge.link for edge in edges}).keys()
        if not strong:
            return
        nodes = {node.id: node for edge in edges if edge.link in strong for node in (edge.source, edge.target)}
        # Edges go first, so that a node is never taken for an orphan.
        self._insert((), strong - self._graph.holds(strong))
        known = self._graph.nodes(nodes)
        self._insert([node for node in nodes.values() if node.id not in known], ())
        self._retract(strong)

    def prune(self, supports: Sequence[Support]) -> None:
        """Deletes withdrawn or decayed support, and what is too weak without it."""
        for at in range(0, len(supports), _PRUNED_AT_ONCE):
            part = supports[at : at + _PRUNED_AT_ONCE]
            self._retract({support.link for support in part})
            self.evidence.store.prune(part, self.evidence.horizon)

    def has_decayed(self) -> bool:
        return bool(self.evidence.store.expired(self.evidence.horizon, 1))

    def prune_decayed(self) -> None:
        """Some of it, so that no writer waits for long."""
        self.prune(self.evidence.store.expired(self.evidence.horizon, _PRUNED_AT_ONCE))

    def labels_near(self, tenant: str, vectors: Iterable[Vectors]) -> list[str]:
        """The closest first."""
        found = [
            item for vector in vectors for item in self._index.nearest(tenant_key(tenant), vector, _NEAR_EACH).items()
        ]
        ids = [
            *dict.fromkeys(key for key, cosine in sorted(found, key=lambda item: -item[1]) if cosine >= _NEAR_COSINE)
        ]
        nodes = self._graph.nodes(ids[:_NEAR_IN_ALL])
        return [nodes[key].label for key in ids if key in nodes]

    def _retract(self, links: Collection[Link]) -> None:
        weak = set(links) - self.evidence.weights(links).keys()
        if not weak:
            return
        nodes = self._graph.nodes(ends_of(weak))
        if held := self._graph.holds(weak):
            self._graph.remove((), held)
            metrics.GRAPH_CHANGES.labels("edge", "removed").inc(len(held))
            self._insert((), self.evidence.weights(held))
        # An edge whose insertion was cut short may have a vector for a node that it lacks.
        if orphans := [key for key in sorted(nodes.keys() | ends_of(held)) if not self._is_linked(key)]:
            self._index.remove(orphans)
            self._graph.remove(orphans, ())
            metrics.GRAPH_CHANGES.labels("node", "removed").inc(len(nodes.keys() & orphans))
            self._insert([nodes[key] for key in orphans if key in nodes and self._is_linked(key)], ())

    def _insert(self, nodes: Sequence[Node], links: Collection[Link]) -> None:
        if nodes:  # The vector goes first, since a node that exists is not looked at again.
            self._index.put(nodes, self._embedder.embed_passages([node.label for node in nodes]))
        if nodes or links:
            self._graph.put(nodes, links)
        metrics.GRAPH_CHANGES.labels("node", "added").inc(len(nodes))
        metrics.GRAPH_CHANGES.labels("edge", "added").inc(len(links))

    def _is_linked(self, key: str) -> bool:
        return bool(self._graph.links([key], 1) or self._graph.links([key], 1, inward=True))
