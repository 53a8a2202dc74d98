"""Builds the roles that the settings ask for. Both profiles start here.

The generative forms are imported only when used, which spares every other start an HTTP client.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from memstream.backends.ports import TurnLog, UserMemory
from memstream.consolidate.consolidator import Consolidator
from memstream.consolidate.roles import Abstractor, BuiltInAbstractor
from memstream.consolidate.upkeep import Knowledge
from memstream.models.embedder import Embedder
from memstream.models.settings import ModelRole, endpoint_of
from memstream.recall.knowledge import KnowledgeReader
from memstream.recall.ranker import load_ranker
from memstream.recall.reader import Reader
from memstream.recall.roles import Answerer, BuiltInPlanner, BuiltInSelector, Planner, Selector
from memstream.scene.relations import load_relations
from memstream.settings import Settings
from memstream.write.writer import Writer

if TYPE_CHECKING:
    from memstream.models.chat import Chat


def build_chat(settings: Settings, role: ModelRole) -> "Chat | None":
    """None for a role in its built-in form."""
    if (endpoint := endpoint_of(settings, role)) is None:
        return None
    from memstream.models.chat import Chat

    return Chat(endpoint)


def build_planner(settings: Settings, base: Planner | None = None) -> Planner:
    """`base` stands for the built-in form, as a deployment of it does. A generative form builds on its plan."""
    base = base or BuiltInPlanner()
    if (chat := build_chat(settings, "planner")) is None:
        return base
    from memstream.recall.generative_planner import GenerativePlanner

    return GenerativePlanner(chat, base, load_relations(settings.relations))


def build_selector(settings: Settings, base: Selector | None = None) -> Selector:
    """A generative form reads the pool's episodes itself, and gives `base` the pool to shortlist."""
    base = base or BuiltInSelector(load_ranker(settings.ranker))
    if (chat := build_chat(settings, "selector")) is None:
        return base
    from memstream.recall.generative_selector import GenerativeSelector

    return GenerativeSelector(chat, base)


def build_reader(
    store: UserMemory,
    embedder: Embedder,
    settings: Settings,
    planner: Planner | None = None,
    selector: Selector | None = None,
    knowledge: Knowledge | None = None,
) -> Reader:
    """A `planner` or `selector` that is given is used as it is."""
    answerer: Answerer | None = None
    if chat := build_chat(settings, "reader"):
        from memstream.recall.generative_answerer import GenerativeAnswerer

        answerer = GenerativeAnswerer(chat)
    planner, selector = planner or build_planner(settings), selector or build_selector(settings)
    relations, general = load_relations(settings.relations), knowledge and KnowledgeReader(knowledge, store, embedder)
    return Reader(
        store, embedder, planner, selector, relations, answerer, general, reads_insights=settings.consolidation
    )


def build_writer(store: UserMemory, embedder: Embedder, settings: Settings) -> Writer:
    if (chat := build_chat(settings, "writer")) is None:
        return Writer(store, embedder, settings)
    from memstream.write.generative_restater import GenerativeRestater

    return Writer(store, embedder, settings, GenerativeRestater(chat, load_relations(settings.relations)))


def build_consolidator(
    store: UserMemory,
    log: TurnLog,
    embedder: Embedder,
    settings: Settings,
    knowledge: Knowledge | None,
    atomic: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> Consolidator:
    abstractor: Abstractor = BuiltInAbstractor()
    if chat := build_chat(settings, "consolidator"):
        from memstream.consolidate.generative import GenerativeAbstractor

        abstractor = GenerativeAbstractor(chat, abstractor)
    return Consolidator(store, log, embedder, abstractor, knowledge, settings, atomic)
