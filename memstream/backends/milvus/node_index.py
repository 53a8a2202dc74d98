"""The vectors of the graph's nodes in Milvus, since NebulaGraph has no vector search."""

from collections.abc import Collection, Sequence

import numpy as np

from memstream.backends.milvus.layout import literal
from memstream.backends.milvus.server import Server
from memstream.knowledge import Node
from memstream.models.embedder import Vectors
from memstream.rows import digest
from memstream.settings import Settings


def nodes_collection(settings: Settings, embedder: str) -> str:
    return f"{settings.cluster_name}_nodes_{digest(embedder)[:8]}"


class MilvusNodeIndex:
    def __init__(self, server: Server, settings: Settings, embedder: str) -> None:
        self.collection = nodes_collection(settings, embedder)
        self._server = server
        self._reads = settings.milvus_reads.title()

    def put(self, nodes: Sequence[Node], vectors: Vectors) -> None:
        pairs = zip(nodes, vectors.tolist(), strict=True)
        self._server.upsert(
            self.collection, [{"pk": node.id, "tenant": node.tenant, "dense": row} for node, row in pairs]
        )

    def remove(self, ids: Collection[str]) -> None:
        self._server.delete(self.collection, [f"pk in {literal(ids)}"] if ids else [])

    def nearest(self, tenant: str, vector: Vectors, limit: int) -> dict[str, float]:
        where, fields = f"tenant == {literal(tenant)}", ("pk", "dense")
        found = self._server.search(self.collection, "dense", [vector.tolist()], where, limit, fields, self._reads)
        cosines = {entity["pk"]: float(np.dot(entity["dense"], vector)) for entity in found}
        return dict(sorted(cosines.items(), key=lambda item: -item[1]))

    def some(self, tenant: str, limit: int) -> list[str]:
        found = self._server.first(self.collection, f"tenant == {literal(tenant)}", ("pk",), limit)
        return [entity["pk"] for entity in found]
