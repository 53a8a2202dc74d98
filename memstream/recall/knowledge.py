"""Searches the tenant's knowledge graph: the nearest nodes, and two hops from them.

Support is counted again at every read. So an erasure hides an edge at once, whenever the edge itself is removed.
"""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from memstream import metrics
from memstream.backends.ports import UserMemory
from memstream.consolidate.upkeep import Knowledge
from memstream.errors import StoreMismatchError, UnavailableError
from memstream.filters import Selection, name_tags
from memstream.knowledge import RANKS, Edge, Link, Node, NodeKind, Relation, ends_of, node_id, tenant_key
from memstream.language.tokens import terms, words
from memstream.models.embedder import Embedder, Vectors
from memstream.recall.general import Inquiry, inquiry_of, labels_in
from memstream.recall.plan import Intent
from memstream.records import Hit, PlannedQuery
from memstream.rows import Episode, Scope, digest

_log = logging.getLogger(__name__)
_NEAREST = 4
_SEED_COSINE = 0.6
_HOP_LINKS = 64
_CHECKED = 24  # Counting an edge's support is the dear part.
_INWARD, _SECOND_HOP = 0.6, 0.4
_BACKGROUND_HITS = 2
_PLACES = ("is in", "is from", "lives in", "grows in")
_UNANSWERABLE = frozenset({"who", "when", "why", "how"})
_STEP = 1e-2


@dataclass(frozen=True, slots=True)
class NodeView:
    id: str
    label: str
    kind: NodeKind


@dataclass(frozen=True, slots=True)
class EdgeView:
    source: str
    target: str
    relation: Relation
    wording: str
    text: str
    weight: float


@dataclass(frozen=True, slots=True)
class GraphView:
    nodes: list[NodeView]
    edges: list[EdgeView]
    truncated: bool


class Findings(NamedTuple):
    """`hits` are in order, and not scored yet. `defines` says that the query asks what their subject is."""

    hits: Sequence[Hit] = ()
    queries: tuple[PlannedQuery, ...] = ()
    has_answer: bool = False
    defines: bool = False
    degraded: bool = False

    def scored(self, others: Sequence[float], *, is_settled: bool, has_answer: bool) -> list[Hit]:
        """Among the scores of the user's own hits, best first. Knowledge leads only where it has the better answer."""
        leads = self.has_answer and not is_settled and (self.defines or not has_answer)
        ahead = others[: 0 if leads else 1 if self.has_answer else 3]
        floor = others[0] if others else 0.0
        start = ahead[-1] - _STEP if ahead else floor + _STEP * len(self.hits)
        return [replace(hit, score=start - _STEP * rank) for rank, hit in enumerate(self.hits)]


class KnowledgeReader:
    def __init__(self, knowledge: Knowledge, store: UserMemory, embedder: Embedder) -> None:
        self._evidence, self._graph, self._index = knowledge
        self._store = store
        self._embedder = embedder

    def find(self, scope: Scope, intent: Intent, selection: Selection, vector: Vectors) -> Findings:
        """`vector` is the query's. An outage is no error here: the search goes on with user memory."""
        if not self._evidence.is_shared_in(scope.tenant) or not (inquiry := inquiry_of(intent, selection)):
            return Findings()
        try:
            return self._find(scope, inquiry, selection, vector)
        except (UnavailableError, StoreMismatchError) as error:
            _log.debug("searching without the graph: %s", error)
            metrics.GRAPH_FAILURES.inc()
            return Findings(degraded=True)

    def view(self, tenant: str, limit: int) -> GraphView:
        key = tenant_key(tenant)
        ids = self._index.some(key, limit + 1) if self._evidence.is_shared_in(tenant) else []
        nodes = self._nodes(key, ids[:limit])
        links = [link for link in self._graph.links(nodes, 4 * limit + 1) if link.target in nodes]
        weights = self._evidence.weights(links[: 4 * limit])
        edges = [
            EdgeView(
                link.source, link.target, link.relation, RANKS[link.rank], _edge(link, nodes).text, round(weight, 2)
            )
            for link, weight in sorted(weights.items())
        ]
        ends = ends_of(weights)
        shown = [NodeView(node.id, node.label, node.kind) for _, node in sorted(nodes.items()) if node.id in ends]
        return GraphView(shown, edges, len(ids) > limit or len(links) > 4 * limit)

    def _find(self, scope: Scope, inquiry: Inquiry, selection: Selection, vector: Vectors) -> Findings:
        tenant = tenant_key(scope.tenant)
        if not (seeds := self._seeds(tenant, inquiry, vector)):
            return Findings()
        first = {link: seeds[link.target] * _INWARD for link in self._graph.links(seeds, _HOP_LINKS, inward=True)}
        first |= {link: seeds[link.source] for link in self._graph.links(seeds, _HOP_LINKS)}
        onward = {link.target for link in first if link.source in seeds} - seeds.keys()
        reach = dict.fromkeys(self._graph.links(onward, _HOP_LINKS), _SECOND_HOP) | first
        nodes = self._nodes(tenant, ends_of(reach))
        edges = {link: _edge(link, nodes) for link in reach if link.source in nodes and link.target in nodes}

        asked = set(words(inquiry.queries[0].text))
        scores = {
            link: reach[link] + _fit(edge, inquiry.wanted, asked)
            for link, edge in edges.items()
            if selection.admits(_tags(edge), 0.0)
        }
        weights = self._evidence.weights(sorted(scores, key=lambda link: (-scores[link], link))[:_CHECKED])
        reached = {link.target for link in weights if link in first}
        visible = [link for link in weights if link in first or link.source in reached]
        ranked = sorted(visible, key=lambda link: (-scores[link], -weights[link], link))
        shown = _distinct([edges[link] for link in ranked])[: inquiry.quota]
        if not shown:
            return Findings()

        subject = frozenset(terms(shown[0].source.label))
        has_answer = (
            bool(inquiry.wanted)
            and inquiry.wanted <= {term for edge in shown for term in terms(edge.text)}
            and (len(inquiry.wanted) > 1 or shown[0].source.id in seeds)
            and asked.isdisjoint(_UNANSWERABLE)
            and ("where" not in asked or shown[0].wording in _PLACES)
        )
        if not has_answer and selection.kinds != {"knowledge"}:
            shown = [edge for edge in shown if edge.link in first][:_BACKGROUND_HITS]
        defines = inquiry.wanted == subject and "the" not in asked
        return Findings(self._hits(scope, shown), inquiry.queries, has_answer, defines)

    def _seeds(self, tenant: str, inquiry: Inquiry, vector: Vectors) -> dict[str, float]:
        """The nodes that the query names or is close to, with how sure each is."""
        texts = [query.text for query in inquiry.queries]
        vectors = [vector, *(self._embedder.embed_queries(texts[1:]) if texts[1:] else ())]
        seeds = {
            node: 0.9 * cosine
            for item in vectors
            for node, cosine in self._index.nearest(tenant, item, _NEAREST).items()
            if cosine >= _SEED_COSINE
        }
        named = [node_id(tenant, label) for text in texts for label in labels_in(text)]
        return seeds | dict.fromkeys(self._nodes(tenant, named), 1.0)

    def _nodes(self, tenant: str, ids: Collection[str]) -> dict[str, Node]:
        return {key: node for key, node in self._graph.nodes(ids).items() if node.tenant == tenant} if ids else {}

    def _hits(self, scope: Scope, edges: Sequence[Edge]) -> list[Hit]:
        """Each with the caller's own sources, and nobody else's."""
        own = self._evidence.store.of(self._evidence.supporter(scope), [edge.link for edge in edges]) if edges else []
        rows = self._store.lookup({scope.key: [item.source for item in own]}, ["episode"])[scope.key] if own else {}
        hits = []
        for edge in edges:
            episodes = (
                rows.get(item.source) for item in sorted(own, key=lambda item: -item.seq) if item.link == edge.link
            )
            sources = dict.fromkeys(row.origin.message_id for row in episodes if isinstance(row, Episode))
            hits.append(
                Hit(digest(edge.link.key), edge.text, 0.0, "knowledge", None, None, None, [*sources], None, None, {})
            )
        return hits


def _edge(link: Link, nodes: Mapping[str, Node]) -> Edge:
    return Edge(nodes[link.source], RANKS[link.rank], nodes[link.target])


def _fit(edge: Edge, wanted: frozenset[str], asked: Collection[str]) -> float:
    """The share of the query's terms that it has, and a little for the kind of edge that is asked for."""
    share = len(wanted.intersection(terms(edge.text))) / max(1, len(wanted))
    is_of_kind = edge.wording in _PLACES if "where" in asked else edge.link.relation == "IsA"
    return share + 0.1 * is_of_kind


def _distinct(edges: Sequence[Edge]) -> list[Edge]:
    """Where "is a cold soup" can be shown, it stands for "is a soup"."""
    said = [frozenset(words(edge.target.label)) for edge in edges]
    kept: dict[Edge, None] = {}
    for edge, own in zip(edges, said, strict=True):
        fuller = (
            (len(more), -at)
            for at, (other, more) in enumerate(zip(edges, said, strict=True))
            if other.source == edge.source and other.link.relation == edge.link.relation == "IsA" and more > own
        )
        best = max(fuller, default=None)
        kept[edges[-best[1]] if best else edge] = None
    return list(kept)


def _tags(edge: Edge) -> set[str]:
    return {"kind:knowledge"} | name_tags("name", [edge.source.label, edge.target.label])
