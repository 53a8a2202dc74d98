"""The measures of retrieval. They share no word list with the engine, so that tuning it cannot move them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import Stemmer

from memstream.evaluate.corpora import Question

TOP_K = 10
MAX_TOKENS = 550
MAX_WORDS = 423

_STEMMER = Stemmer.Stemmer("porter")
_FUNCTION_WORDS = """
a an the and or but if so as of in on at to for from by with about is are was were be been am has have had do does
did it its this that these those i me my we our you your he him his she her they them their what which who when
where why how not no s t
"""
_STOP = frozenset(_FUNCTION_WORDS.split())


@dataclass(frozen=True)
class Retrieved:
    """What a system gave for one question: the sources of its search in order, and its context."""

    ranked: Sequence[str]
    sources: frozenset[str]
    text: str


def content_stems(text: str) -> list[str]:
    return list(_STEMMER.stemWords([word for word in re.findall(r"[^\W_]+", text.lower()) if word not in _STOP]))


def measure(question: Question, retrieved: Retrieved) -> dict[str, float]:
    top = list(dict.fromkeys(retrieved.ranked))[:TOP_K]
    found = {
        "recall_at_10": len(question.evidence.intersection(top)) / len(question.evidence),
        "recall_at_550": len(question.evidence & retrieved.sources) / len(question.evidence),
        "words": float(len(retrieved.text.split())),
    }
    if wanted := set(content_stems(question.answer)) - set(content_stems(question.text)):
        found["answer_words"] = len(wanted.intersection(content_stems(retrieved.text))) / len(wanted)
    if question.newest:
        found["newest_in_context"] = float(not question.newest.isdisjoint(retrieved.sources))
    return found


def by_category(results: Iterable[tuple[Question, dict[str, float]]]) -> dict[str, dict[str, float]]:
    """Each measure's mean over the questions that have it, for each category and for `all`."""
    values: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for question, measures in results:
        for name, value in measures.items():
            values[question.category][name].append(value)
            values["all"][name].append(value)
    return {
        category: {"questions": len(lists["words"])} | {name: round(fmean(found), 4) for name, found in lists.items()}
        for category, lists in sorted(values.items(), key=lambda item: (item[0] == "all", item[0]))
    }
