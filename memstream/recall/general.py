"""Tells a general question from a personal one, and says what to ask of the knowledge graph."""

import re
from functools import cache
from typing import NamedTuple

from memstream.filters import Selection
from memstream.language.lexicon import table, word_set
from memstream.language.tokens import fold, stem, terms, words
from memstream.recall.plan import Intent
from memstream.records import PlannedQuery

_GENERAL_QUOTA = 4
_ADVICE_QUOTA = 2
_LABEL_WORDS = 3
_READ_WORDS = 32
_PLURALS = (("ies", "y"), ("ves", "f"), ("es", ""), ("s", ""))


class Inquiry(NamedTuple):
    """`wanted` are the terms that an answer must have. Advice has none, since knowledge is only its background."""

    queries: tuple[PlannedQuery, ...]
    wanted: frozenset[str]

    @property
    def quota(self) -> int:
        return sum(query.quota for query in self.queries)


def inquiry_of(intent: Intent, selection: Selection) -> Inquiry | None:
    """None for a purely personal question, whatever a generative planner says, and where filters leave no room."""
    is_dated = selection.since is not None or selection.until is not None
    if is_dated or not all(
        "kind:knowledge" in group or any(tag.startswith("name:") for tag in group) for group in selection.groups
    ):
        return None
    bare = _pattern("frames").sub(" ", fold(intent.query))
    is_only_kind, is_advice = selection.kinds == {"knowledge"}, "advice" in intent.cues
    if (intent.plan.persons or _pattern("personal").search(bare)) and not (is_advice or is_only_kind):
        return None
    quota = intent.plan.top_k if is_only_kind else _ADVICE_QUOTA if is_advice else _GENERAL_QUOTA
    planned = [PlannedQuery(item.text, item.route, 1) for item in intent.plan.queries if item.route == "knowledge"]
    own = PlannedQuery(intent.query, "knowledge", quota)
    return Inquiry((own, *planned[:2]), frozenset() if is_advice else frozenset(terms(bare)) - _framing())


def labels_in(text: str) -> set[str]:
    """The labels that runs of its words might be, with every guess at a singular. It needs no dictionary."""
    stop, said = word_set("words", "stop"), [word.removesuffix("'s") for word in words(text)[-_READ_WORDS:]]
    found = set()
    for start in range(len(said)):
        for end in range(start + 1, min(len(said), start + _LABEL_WORDS) + 1):
            if said[end - 1] in stop:
                break
            label = " ".join(said[start:end])
            found |= {label, *(label.removesuffix(many) + one for many, one in _PLURALS if label.endswith(many))}
    return found


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(table("knowledge")["questions"][name])


@cache
def _framing() -> frozenset[str]:
    return frozenset(map(stem, table("knowledge")["questions"]["framing"].split()))
