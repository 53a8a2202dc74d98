"""The support of the graph's edges in Milvus. So a writer can withdraw it while NebulaGraph is down."""

import secrets
from collections.abc import Collection, Iterable
from functools import partial

from memstream.backends.milvus.layout import NO_VECTOR, Entity, literal
from memstream.backends.milvus.server import Server
from memstream.errors import StoreMismatchError
from memstream.knowledge import Link, Support
from memstream.settings import Settings

_FIELDS = ("link", "supporter", "source", "seq", "anchors", "said_at")
_COUNTED = ("link", "supporter", "said_at")
_SECRET = "secret"
_NEVER = 1e15
_PAGE = 4096


class MilvusSupport:
    def __init__(self, server: Server, settings: Settings, page: int = _PAGE) -> None:
        self.collection = f"{settings.cluster_name}_support"
        self._server = server
        self._page = page

    def make_secret(self) -> None:
        """Unless there is one. It is a row of the collection, so that the two are never restored apart."""
        if not self._secret_rows():
            row = {"pk": _SECRET, "link": _SECRET, "supporter": _SECRET, "source": secrets.token_hex(32), "seq": 0}
            self._server.upsert(self.collection, [row | {"anchors": ["none"], "said_at": _NEVER, "unused": NO_VECTOR}])

    def secret(self) -> bytes:
        if not self._server.has(self.collection) or not (found := self._secret_rows()):
            raise StoreMismatchError(
                f"Milvus has no store of support named {self.collection}; run `memstream cluster init`"
            )
        return bytes.fromhex(found[0]["source"])

    def put(self, supports: Collection[Support]) -> None:
        self._server.upsert(self.collection, list({support.id: _entity(support) for support in supports}.values()))

    def of(self, supporter: str, links: Collection[Link] | None = None) -> list[Support]:
        if links is not None and not links:
            return []
        where = f"supporter == {literal(supporter)}" + (f" and {_any_of(links)}" if links else "")
        return list(map(_support, self._server.query(self.collection, where, _FIELDS)))

    def supporters(self, links: Collection[Link], after: float, limit: int) -> dict[Link, dict[str, float]]:
        """One round trip, unless the edges have more than a page of support among them."""
        found: dict[Link, dict[str, float]] = {link: {} for link in links}
        if links and self._count(found, f"{_any_of(links)} and said_at > {after:f}", limit):
            short = [link for link in links if len(found[link]) < limit]
            self._server.together(*(partial(self._count_on, found, link, after, limit) for link in short))
        return found

    def expired(self, until: float, limit: int) -> list[Support]:
        return list(map(_support, self._server.first(self.collection, f"said_at <= {until:f}", _FIELDS, limit)))

    def prune(self, supports: Collection[Support], until: float) -> None:
        clause = f"pk in {literal(support.id for support in supports)} and said_at <= {until:f}"
        self._server.delete(self.collection, [clause] if supports else [])

    def _count_on(self, found: dict[Link, dict[str, float]], link: Link, after: float, limit: int) -> None:
        """A page may hold one talkative user alone, so each next one leaves out those who are counted."""
        is_full = True
        while is_full and len(found[link]) < limit:
            others = f" and supporter not in {literal(found[link])}" if found[link] else ""
            is_full = self._count(found, f"link == {literal(link.key)} and said_at > {after:f}{others}", limit)

    def _count(self, found: dict[Link, dict[str, float]], where: str, limit: int) -> bool:
        """Adds one page to `found`, and returns whether that was full."""
        entities = self._server.first(self.collection, where, _COUNTED, self._page)
        for entity in entities:
            users, supporter = found[Link.of(entity["link"])], entity["supporter"]
            if supporter in users or len(users) < limit:
                users[supporter] = max(users.get(supporter, 0.0), entity["said_at"])
        return len(entities) == self._page

    def _secret_rows(self) -> list[Entity]:
        return self._server.query(self.collection, f"link == {literal(_SECRET)}", ("source",))


def _any_of(links: Iterable[Link]) -> str:
    return f"link in {literal(link.key for link in links)}"


def _entity(support: Support) -> Entity:
    return {
        "pk": support.id,
        "link": support.link.key,
        "supporter": support.supporter,
        "source": support.source,
        "seq": support.seq,
        "anchors": list(support.anchors),
        "said_at": support.at,
        "unused": NO_VECTOR,
    }


def _support(entity: Entity) -> Support:
    link, anchors = Link.of(entity["link"]), tuple(entity["anchors"])
    return Support(link, entity["supporter"], entity["source"], entity["seq"], anchors, entity["said_at"])
