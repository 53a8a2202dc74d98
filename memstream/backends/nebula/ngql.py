"""Every nGQL statement that memstream sends. It needs no client.

Ids are hex hashes and every name is quoted, so that only labels need escaping. An edge's rank is its wording.
"""

import re
from collections.abc import Collection, Iterable
from typing import get_args

from memstream.knowledge import RANKS, Link, Node, NodeKind, Relation

KINDS: tuple[NodeKind, ...] = get_args(NodeKind)
RELATIONS: tuple[Relation, ...] = get_args(Relation)

_ID = re.compile(r"[0-9a-f]{32}")
_EDGE_COLUMNS = "YIELD src(edge) AS src, dst(edge) AS dst, rank(edge) AS rank"
_ESCAPES = {ord("\\"): "\\\\", ord('"'): '\\"'} | {code: f"\\{code:03o}" for code in range(32)}


def create_space(space: str, partitions: int, replicas: int) -> str:
    options = f"partition_num = {partitions}, replica_factor = {replicas}, vid_type = FIXED_STRING(32)"
    return f"CREATE SPACE IF NOT EXISTS `{space}` ({options})"


def use(space: str) -> str:
    return f"USE `{space}`"


def create_schema() -> list[str]:
    """No statement needs an index."""
    tags = [f"CREATE TAG IF NOT EXISTS `{kind}` (`tenant` string, `label` string)" for kind in KINDS]
    return tags + [f"CREATE EDGE IF NOT EXISTS `{relation}` (`wording` string)" for relation in RELATIONS]


def insert_nodes(kind: NodeKind, nodes: Iterable[Node]) -> str:
    rows = ", ".join(f"{_id(node.id)}:({_text(node.tenant)}, {_text(node.label)})" for node in nodes)
    return f"INSERT VERTEX `{kind}` (`tenant`, `label`) VALUES {rows}"


def insert_links(relation: Relation, links: Iterable[Link]) -> str:
    rows = ", ".join(f"{_key(link)}:({_text(RANKS[link.rank])})" for link in links)
    return f"INSERT EDGE `{relation}` (`wording`) VALUES {rows}"


def delete_nodes(ids: Iterable[str]) -> str:
    """Without `WITH EDGE`, their edges stay."""
    return f"DELETE VERTEX {', '.join(map(_id, ids))}"


def delete_links(relation: Relation, links: Iterable[Link]) -> str:
    return f"DELETE EDGE `{relation}` {', '.join(map(_key, links))}"


def fetch_nodes(ids: Iterable[str]) -> str:
    """A row has the id, and then a tenant and a label for each kind: empty but for the node's own."""
    columns = ", ".join(f"`{kind}`.`{name}` AS {kind.lower()}_{name}" for kind in KINDS for name in ("tenant", "label"))
    return f"FETCH PROP ON {_names(KINDS)} {', '.join(map(_id, ids))} YIELD id(vertex) AS id, {columns}"


def fetch_links(relation: Relation, links: Iterable[Link]) -> str:
    return f"FETCH PROP ON `{relation}` {', '.join(map(_key, links))} {_EDGE_COLUMNS}"


def go(ids: Iterable[str], limit: int, *, inward: bool) -> str:
    """`src` and `dst` are those of the edge as it was inserted, whichever way it is walked."""
    over = _names(RELATIONS) + " REVERSELY" * inward
    return f"GO FROM {', '.join(map(_id, ids))} OVER {over} {_EDGE_COLUMNS} | LIMIT {limit}"


def _names(names: Collection[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _id(value: str) -> str:
    if not _ID.fullmatch(value):
        raise ValueError("a node's id must be 32 hex digits")
    return f'"{value}"'


def _key(link: Link) -> str:
    return f"{_id(link.source)}->{_id(link.target)}@{link.rank:d}"


def _text(value: str) -> str:
    """Raw UTF-8, since nGQL has no escape for a code point."""
    return f'"{value.translate(_ESCAPES)}"'
