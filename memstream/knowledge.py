"""What the knowledge graph stores. These classes and hashes, and the order of `WORDINGS`, are the stored format."""

import hmac
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from memstream.rows import digest

NodeKind = Literal["Entity", "Concept"]
Relation = Literal["IsA", "HasProperty", "RelatedTo", "Implies"]

# Every way in which an edge can read. Stores keep a wording's position, so new ones go at the end.
WORDINGS: dict[str, Relation] = {
    "is a": "IsA",
    "is the": "IsA",
    "is": "HasProperty",
    "has": "HasProperty",
    "contains": "HasProperty",
    "is made of": "HasProperty",
    "is related to": "RelatedTo",
    "is part of": "RelatedTo",
    "is in": "RelatedTo",
    "is from": "RelatedTo",
    "is used for": "RelatedTo",
    "is served with": "RelatedTo",
    "is good for": "RelatedTo",
    "is bad for": "RelatedTo",
    "lives in": "RelatedTo",
    "grows in": "RelatedTo",
    "eats": "RelatedTo",
    "produces": "RelatedTo",
    "causes": "Implies",
    "requires": "Implies",
    "prevents": "Implies",
    "reduces": "Implies",
    "increases": "Implies",
    "improves": "Implies",
    "implies": "Implies",
}
RANKS = tuple(WORDINGS)
WITHDRAWN = 0.0


def tenant_key(tenant: str) -> str:
    return digest("tenant", tenant)


def node_id(tenant: str, label: str) -> str:
    """`tenant` is a tenant's key. Case does not tell labels apart."""
    return digest(tenant, label.lower())


def supporter_of(secret: bytes, scope: str) -> str:
    """A user as the graph knows them. Without the store's secret, nobody can tell who it is."""
    return hmac.digest(secret, scope.encode(), "sha256").hex()[:32]


@dataclass(frozen=True, slots=True)
class Node:
    """`tenant` is a tenant's key. `label` is canonical: it follows from the node, not from who wrote it."""

    id: str
    tenant: str
    label: str
    kind: NodeKind


class Link(NamedTuple):
    """An edge by its ids, which show no text. `rank` is the position of its wording."""

    source: str
    rank: int
    target: str

    @property
    def relation(self) -> Relation:
        return WORDINGS[RANKS[self.rank]]

    @property
    def key(self) -> str:
        return f"{self.source}:{self.rank}:{self.target}"

    @classmethod
    def of(cls, key: str) -> "Link":
        source, rank, target = key.split(":")
        return cls(source, int(rank), target)


class Edge(NamedTuple):
    source: Node
    wording: str
    target: Node

    @property
    def link(self) -> Link:
        return Link(self.source.id, RANKS.index(self.wording), self.target.id)

    @property
    def text(self) -> str:
        subject, target = self.source.label, self.target.label
        wording = "is an" if self.wording == "is a" and _opens_with_vowel(target.lower()) else self.wording
        return f"{subject[0].upper()}{subject[1:]} {wording} {target}."


@dataclass(frozen=True, slots=True)
class Support:
    """One episode's evidence for an edge, and so for both of its nodes. It holds no text.

    `source`, `seq` and `anchors` are the episode's. `at` is when it was last said or used, in seconds, or `WITHDRAWN`.
    """

    link: Link
    supporter: str
    source: str
    seq: int
    anchors: tuple[str, ...]
    at: float

    @property
    def id(self) -> str:
        return digest(self.link.key, self.supporter, self.source, self.seq)


def ends_of(links: Iterable[Link]) -> set[str]:
    return {end for link in links for end in (link.source, link.target)}


def _opens_with_vowel(label: str) -> bool:
    return label[0] in "aeiou" and not label.startswith(("eu", "uni", "use", "uti", "ute", "one"))
