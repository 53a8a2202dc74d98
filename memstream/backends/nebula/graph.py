"""The graph's port on NebulaGraph. All tenants share one space, and a node's id hashes its tenant."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import TypeVar

from memstream.backends.nebula import ngql
from memstream.backends.nebula.sessions import RefusedError, Row, Sessions
from memstream.errors import StoreMismatchError, UnavailableError
from memstream.knowledge import RANKS, WORDINGS, Link, Node
from memstream.rows import digest
from memstream.settings import Settings

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

_BATCH = 256
_SETUP_SECONDS = 120.0
_POLL_SECONDS = 1.0


class NebulaGraph:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._sessions = Sessions(settings)

    def create(self, seconds: float = _SETUP_SECONDS, poll: float = _POLL_SECONDS) -> None:
        """Makes what is missing, and returns once it works.

        The graph and storage services learn of a space or a tag only with a later heartbeat, so each step is tried
        until it passes. Only a write shows that storage has learnt.
        """
        settings, deadline = self._settings, time.monotonic() + seconds
        space = ngql.create_space(settings.cluster_name, settings.nebula_partitions, settings.nebula_replicas)
        try:
            self._sessions.run(space, in_space=False, insists=True)
        except RefusedError as error:
            raise UnavailableError(f"{error} (a space needs `nebula_replicas` storage hosts: see ADD HOSTS)") from error
        for step in (self._create_schema, self._try_out):
            while True:
                try:
                    step()
                    break
                except RefusedError as error:
                    if error.is_final or time.monotonic() >= deadline:
                        raise UnavailableError(f"the space {settings.cluster_name} is not ready: {error}") from error
                time.sleep(poll)

    def verify(self) -> None:
        """Changes nothing. Raises `StoreMismatchError` or `UnavailableError`."""
        probe = [digest("probe")]
        try:
            for statement in (ngql.fetch_nodes(probe), ngql.go(probe, 1, inward=False)):
                self._sessions.run(statement, insists=True)
        except RefusedError as error:
            if not error.is_unknown:
                raise
            space = self._settings.cluster_name
            raise StoreMismatchError(
                f"NebulaGraph lacks the space {space} or its schema; run `memstream cluster init`"
            ) from error

    def put(self, nodes: Collection[Node], links: Collection[Link]) -> None:
        for kind, batch in _batches(nodes, lambda node: node.kind):
            self._sessions.run(ngql.insert_nodes(kind, batch))
        for relation, edges in _batches(links, lambda link: link.relation):
            self._sessions.run(ngql.insert_links(relation, edges))

    def remove(self, node_ids: Collection[str], links: Collection[Link]) -> None:
        for relation, edges in _batches(links, lambda link: link.relation):
            self._sessions.run(ngql.delete_links(relation, edges))
        for ids in _runs(node_ids):
            self._sessions.run(ngql.delete_nodes(ids))

    def nodes(self, ids: Collection[str]) -> dict[str, Node]:
        return {
            str(key): Node(str(key), str(tenant), str(label), kind)
            for batch in _runs(ids)
            for key, *columns in self._sessions.run(ngql.fetch_nodes(batch))
            for kind, tenant, label in zip(ngql.KINDS, columns[::2], columns[1::2], strict=True)
            if label is not None
        }

    def holds(self, links: Collection[Link]) -> set[Link]:
        return {
            link
            for relation, batch in _batches(links, lambda link: link.relation)
            for link in _links(self._sessions.run(ngql.fetch_links(relation, batch)))
        }

    def links(self, ids: Collection[str], limit: int, *, inward: bool = False) -> list[Link]:
        found: list[Link] = []
        for batch in _runs(ids):
            if len(found) < limit:
                found += _links(self._sessions.run(ngql.go(batch, limit - len(found), inward=inward)))
        return found

    def close(self) -> None:
        self._sessions.close()

    def _create_schema(self) -> None:
        for statement in ngql.create_schema():
            self._sessions.run(statement)

    def _try_out(self) -> None:
        """Writes and deletes one of each, in no tenant."""
        nodes = [Node(digest("probe", kind), "", "probe", kind) for kind in ngql.KINDS]
        ranks = {WORDINGS[wording]: rank for rank, wording in enumerate(RANKS)}
        links = [Link(nodes[0].id, rank, nodes[1].id) for rank in ranks.values()]
        self.put(nodes, links)
        self.remove([node.id for node in nodes], links)


def _runs(items: Iterable[Item]) -> list[list[Item]]:
    """Each item once, in runs that fit one statement."""
    distinct = list(dict.fromkeys(items))
    return [distinct[at : at + _BATCH] for at in range(0, len(distinct), _BATCH)]


def _batches(items: Iterable[Item], key: Callable[[Item], Key]) -> list[tuple[Key, list[Item]]]:
    groups: defaultdict[Key, list[Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return [(name, run) for name, group in groups.items() for run in _runs(group)]


def _links(rows: Iterable[Row]) -> list[Link]:
    """A later release may have written a wording that this one does not know."""
    return [
        Link(source, rank, target)
        for source, target, rank in rows
        if isinstance(source, str) and isinstance(target, str) and isinstance(rank, int) and 0 <= rank < len(RANKS)
    ]
