"""The measures of an answer against the gold one, and their intervals."""

import math
import re
import string
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import numpy as np
import Stemmer
from numpy.typing import NDArray

from memstream.evaluate.corpora import Question

_STEMMER = Stemmer.Stemmer("porter")
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_DROPPED = frozenset(("a", "an", "the", "and"))
_RESAMPLES, _AT_ONCE = 10_000, 500


def official_f1(question: Question, answer: str) -> float:
    """LoCoMo's. A multi-hop answer is a list, and an open-domain one gives its reason after a semicolon."""
    if question.category == "multi-hop":
        parts = answer.split(",")
        return fmean(max(_stemmed_f1(part, gold) for part in parts) for gold in question.answer.split(","))
    return _stemmed_f1(answer, question.answer.split(";")[0] if question.category == "open-domain" else question.answer)


def set_f1(question: Question, answer: str) -> float:
    """SimpleMem's: sets of words, not stemmed."""
    given, gold = (Counter(set(re.sub(r"[.,!?]", " ", text.lower()).split())) for text in (answer, question.answer))
    return _f1(given, gold)


def bleu_1(question: Question, answer: str) -> float:
    given, gold = (Counter(re.findall(r"\w+|[^\w\s]", text.lower())) for text in (answer, question.answer))
    if not given:
        return 0.0
    brevity = math.exp(min(0.0, 1 - gold.total() / given.total()))
    return brevity * (given & gold).total() / given.total()


def with_interval(scores: Sequence[float]) -> dict[str, float]:
    """The mean, and its 95% interval by the percentile bootstrap. Given differences, that is the paired bootstrap."""
    values: NDArray[np.float64] = np.array(scores)
    random = np.random.default_rng(0)
    means = [random.choice(values, (_AT_ONCE, len(values))).mean(axis=1) for _ in range(_RESAMPLES // _AT_ONCE)]
    low, high = np.quantile(means, [0.025, 0.975]).tolist()
    return {"mean": round(fmean(scores), 4), "low": round(low, 4), "high": round(high, 4)}


def _stemmed_f1(answer: str, gold: str) -> float:
    return _f1(_stems(answer), _stems(gold))


def _stems(text: str) -> Counter[str]:
    found = text.lower().translate(_NO_PUNCTUATION).split()
    return Counter(_STEMMER.stemWords([word for word in found if word not in _DROPPED]))


def _f1(given: Counter[str], gold: Counter[str]) -> float:
    shared = (given & gold).total()
    return 2 * shared / (given.total() + gold.total()) if shared else 0.0
