"""The generative planner: a model adds queries, routes, filters and a depth to the built-in plan.

The built-in plan's main query always stays, so a poor reply can cost some hits their place but cannot lose the search.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from memstream import metrics
from memstream.language.dates import find_times
from memstream.language.tokens import fold, terms
from memstream.models.chat import Chat, ModelError
from memstream.models.grounding import invents, is_quote
from memstream.models.prompts import planner
from memstream.models.prompts.prompt import quoted
from memstream.recall.plan import Intent
from memstream.recall.rewrite import in_first_person
from memstream.recall.roles import Asking, Planner
from memstream.records import PlannedQuery
from memstream.scene.relations import Relations

_QUERY_TOKENS = 40
_MAX_NAMES = 8
_NAME_WEIGHT = 0.6
_EXAMPLE_NAMES = frozenset(term for _, reply in planner.EXAMPLES for name in reply.names for term in terms(name))


class GenerativePlanner:
    def __init__(self, chat: Chat, base: Planner, relations: Relations) -> None:
        self._chat = chat
        self._base = base
        self._relations = relations

    def plan(self, asking: Asking) -> Intent:
        intent = self._base.plan(asking)
        messages = planner.PROMPT.messages(planner.case(asking.query, asking.recent))
        try:
            reply = self._chat.complete(messages, planner.Reply, planner.REPLY_TOKENS)
        except ModelError:
            return _fall_back(intent)
        source = "\n".join(
            [*(f"{turn.name or ''} {turn.text}" for turn in asking.recent[-planner.TURNS :]), asking.query]
        )
        searches = [item for item in reply.queries[: planner.MAX_QUERIES] if _fits(item, source, intent)]
        names = [name.strip() for name in reply.names[:_MAX_NAMES] if is_quote(name, source)]
        metrics.MODEL_DROPPED.labels("planner").inc(len(reply.queries) + len(reply.names) - len(searches) - len(names))
        if not searches:
            return _fall_back(intent)
        depth = asking.top_k or min(max(reply.k, planner.DEPTHS[0]), planner.DEPTHS[-1])
        intent = _with_names(self._with_searches(intent, searches, depth, asking), names, asking)
        return _with_time(intent, reply.time, asking.now) if reply.time and is_quote(reply.time, source) else intent

    def _with_searches(self, intent: Intent, searches: Sequence[planner.Search], depth: int, asking: Asking) -> Intent:
        """A search of the scene names a relation, whose values then come before the episodes."""
        main, *others = intent.plan.queries
        queries = {(item.route, fold(item.text)): item for item in (replace(main, quota=depth), *others)}
        relations = []
        for search in searches:
            text = quoted(search.text, _QUERY_TOKENS)
            if search.route == "scene":
                relations.append(self._relations.canonical(text))
            else:
                if search.route == "episodes":
                    text = in_first_person(text, asking.speakers, asking.aliases)[0]
                queries.setdefault((search.route, fold(text)), PlannedQuery(text, search.route, 1 + depth // 15))
        ordered = tuple(sorted(queries.values(), key=lambda item: item.route != "episodes"))
        constraints = tuple(dict.fromkeys((*intent.constraints, *relations)))
        return replace(intent, plan=replace(intent.plan, queries=ordered, top_k=depth), constraints=constraints)


def _fall_back(intent: Intent) -> Intent:
    metrics.FALLBACKS.labels("planner").inc()
    return replace(intent, degraded=True)


def _fits(search: planner.Search, source: str, intent: Intent) -> bool:
    """A small model repeats an example's query whatever it is asked. That is right only for a like request."""
    is_copied = any(search in reply.queries for _, reply in planner.EXAMPLES)
    own = terms(search.text)
    if not own or (is_copied and "advice" not in intent.cues and set(terms(source)).isdisjoint(own)):
        return False
    return not invents(search.text, source) and not _EXAMPLE_NAMES.intersection(own).difference(terms(source))


def _with_names(intent: Intent, names: Sequence[str], asking: Asking) -> Intent:
    persons, entities = list(intent.plan.persons), list(intent.plan.entities)
    for name in names:
        if called := in_first_person(name, asking.speakers, asking.aliases)[1]:
            persons += called
        else:
            entities.append(name)
    weights = dict.fromkeys(terms(" ".join(entities)), _NAME_WEIGHT) | intent.terms
    plan = replace(
        intent.plan, persons=tuple(dict.fromkeys(persons)), entities=tuple(dict.fromkeys(entities))[:_MAX_NAMES]
    )
    return replace(intent, plan=plan, terms=weights)


def _with_time(intent: Intent, phrase: str, now: datetime) -> Intent:
    """The model only points at the words, which may be those of an earlier turn."""
    if intent.periods or not (times := find_times(phrase, now)):
        return intent
    time = times[0]
    plan = replace(intent.plan, since=time.start, until=time.end)
    return replace(intent, plan=plan, periods=((time.start.timestamp(), time.end.timestamp()),))
