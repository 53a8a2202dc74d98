"""What the selector sees of each candidate. Everything comes from the pool, so any store can supply it."""

import numpy as np
from numpy.typing import NDArray

from memstream.backends.columns import speaker_code
from memstream.backends.index import Pool
from memstream.models.embedder import Vectors
from memstream.recall.plan import Intent
from memstream.recall.surroundings import surroundings

_DAY = 86_400.0
_FEEDBACK_HITS = 5
_FLOOR_RANK = 60
_LONG_QUERY_TERMS = 8

Column = NDArray[np.floating] | NDArray[np.bool_]


def features(pool: Pool, intent: Intent) -> dict[str, Column]:
    """A column for each feature, with a value of about 0 to 1 for each candidate. The pool must not be empty."""
    cosine = pool.dense[:, 0]
    dense = _stretched(cosine)
    keyword = pool.matches.sum(axis=1)
    keyword /= max(float(keyword.max()), 1e-6)
    has_term = pool.matches > 0
    shares = pool.weights / max(float(pool.weights[(pool.frequencies > 0) | has_term.any(axis=0)].sum()), 1e-6)
    named = np.zeros(len(cosine), np.bool_)
    for person in intent.plan.persons:
        named |= pool.columns["speaker"] == speaker_code(person)

    found: dict[str, Column] = {
        "cosine": cosine,
        "dense": dense,
        "dense_rank": _reciprocal_rank(dense),
        "keyword": keyword,
        "keyword_rank": _reciprocal_rank(keyword) * (keyword > 0),
        "coverage": has_term @ shares,
        "rarest_term": (has_term.T * (pool.frequencies[:, None] + 1.0) ** -0.5).max(axis=0, initial=0),
        "other_queries": _stretched(pool.dense[:, 1:].max(axis=1)) if pool.dense.shape[1] > 1 else dense,
        "named_speaker": named,
        "other_speaker": ~named & bool(intent.plan.persons),
    }
    found |= _likeness(pool.vectors, dense + keyword + 0.4 * named)
    found |= surroundings(pool.columns, dense, keyword, has_term, shares)
    found |= _time(pool, intent)
    found |= _form(pool, intent)
    # These are the same for all candidates, and so act only through the hidden layer.
    whole = [len(intent.terms) / _LONG_QUERY_TERMS, found["coverage"].max(), cosine.max(), "list" in intent.cues]
    constants = np.array(whole, np.float32).clip(max=1)[:, None].repeat(len(cosine), axis=1)
    return found | dict(zip(("query_length", "best_coverage", "best_cosine", "list_wanted"), constants, strict=True))


def _time(pool: Pool, intent: Intent) -> dict[str, Column]:
    columns = pool.columns
    said_at = columns["said_at"]
    said_near, about = np.zeros(len(said_at)), np.zeros(len(said_at), np.bool_)
    said_during = about.copy()
    for start, end in intent.periods:
        # People tell of a thing in the days after it, more than before.
        distance = np.maximum(3 * (start - said_at), said_at - end).clip(0)
        said_near = np.maximum(said_near, np.exp(-distance / (7 * _DAY)))
        said_during |= distance == 0
        is_as_precise = columns["event_end"] - columns["event_start"] <= 8 * (end - start)
        about |= (columns["event_start"] < end) & (columns["event_end"] > start) & is_as_precise
    is_dated = ~np.isnan(columns["event_start"])
    return {
        "said_during": said_during,
        "said_near": said_near,
        "about_period": about,
        "dated": is_dated,
        "when_dated": is_dated & ("when" in intent.cues),
    }


def _form(pool: Pool, intent: Intent) -> dict[str, Column]:
    columns, cues = pool.columns, intent.cues
    names = np.minimum(columns["names"], 3) / 3
    return {
        "length": np.log1p(columns["terms"]) / 4,
        "opening": 1 / (1 + columns["turn"] / 2),
        "later_part": np.minimum(columns["part"], 4) / 4,
        "stating": columns["stating"],
        "asking": columns["asking"],
        "ends_asking": columns["ends_asking"],
        "first_person": np.minimum(columns["first_person"], 4) / 4,
        "second_person": np.minimum(columns["second_person"], 3) / 3,
        "names": names,
        "name_wanted": names * ("name" in cues),
        "digits": columns["digits"],
        "number_wanted": columns["digits"] * ("number" in cues or "when" in cues),
        "assistant": columns["assistant"] * ("assistant" not in cues),
    }


def _stretched(cosines: Vectors) -> Vectors:
    """1 for the best, and 0 from the rank at which likeness is chance."""
    top = float(cosines.max())
    floor = float(np.partition(cosines, -_FLOOR_RANK)[-_FLOOR_RANK]) if len(cosines) >= _FLOOR_RANK else 0.0
    floor = min(floor, top - 0.15)
    return ((cosines - floor) / (top - floor)).clip(-0.5)


def _reciprocal_rank(scores: Vectors) -> Column:
    """Equal scores share a rank, so that no result depends on the order of the pool."""
    better = len(scores) - np.searchsorted(np.sort(scores), scores, side="right")
    return 5 / (5 + better)


def _likeness(vectors: Vectors, scores: NDArray[np.floating]) -> dict[str, Column]:
    """To the best few others, and to the pool as a whole: what is like everything is seldom evidence."""
    best = np.argsort(-scores, kind="stable")[:_FEEDBACK_HITS]
    centre = np.ones(len(vectors), np.float32) @ vectors
    feedback, central = vectors @ vectors[best].sum(axis=0), vectors @ centre
    feedback[best] = (feedback[best] - 1) * len(best) / max(1, len(best) - 1)
    central /= max(float(centre @ centre) ** 0.5, 1e-6)
    return {"feedback": feedback / len(best), "central": 3 * (central - central.sum() / len(central))}
