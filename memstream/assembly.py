"""Builds the roles that the settings ask for. Both profiles start here.

The generative forms are imported only when used, which spares every other start an HTTP client.
"""

from typing import TYPE_CHECKING

from memstream.backends.ports import UserMemory
from memstream.models.embedder import Embedder
from memstream.models.settings import ModelRole, endpoint_of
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

    return GenerativePlanner(chat, base)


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
) -> Reader:
    """A `planner` or `selector` that is given is used as it is."""
    answerer: Answerer | None = None
    if chat := build_chat(settings, "reader"):
        from memstream.recall.generative_answerer import GenerativeAnswerer

        answerer = GenerativeAnswerer(chat)
    planner, selector = planner or build_planner(settings), selector or build_selector(settings)
    return Reader(store, embedder, planner, selector, load_relations(settings.relations), answerer)


def build_writer(store: UserMemory, embedder: Embedder, settings: Settings) -> Writer:
    if (chat := build_chat(settings, "writer")) is None:
        return Writer(store, embedder, settings)
    from memstream.write.generative_restater import GenerativeRestater

    return Writer(store, embedder, settings, GenerativeRestater(chat, load_relations(settings.relations)))
