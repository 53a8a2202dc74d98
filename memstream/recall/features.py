"""What the selector sees of each candidate. Everything comes from the pool, so any store can supply it."""

import numpy as np
from numpy.typing import NDArray

from memstream.backends.columns import speaker_code
from memstream.backends.index import Pool
from memstream.models.embedder import Vectors
from memstream.recall.plan import Intent

_DAY = 86_400.0
_FEEDBACK_HITS = 5
_FLOOR_RANK = 60
_OFFSETS = {"before2": -2, "before": -1, "after": 1, "after2": 2}

Column = NDArray[np.floating] | NDArray[np.bool_]


def features(pool: Pool, intent: Intent) -> dict[str, Column]:
    """A column for each feature, with a value of about 0 to 1 for each candidate. The pool must not be empty."""
    columns = pool.columns
    keyword_raw = pool.matches.sum(axis=1)
    dense = _stretched(pool.dense[:, 0])
    keyword = keyword_raw / max(float(keyword_raw.max()), 1e-6)
    shares = pool.weights / max(float(pool.weights[pool.frequencies > 0].sum()), 1e-6)
    has_term = pool.matches > 0
    coverage = has_term @ shares
    named = np.isin(columns["speaker"], [speaker_code(person) for person in intent.plan.persons])
    fused = (dense + keyword) / 2

    found: dict[str, Column] = {
        "cosine": pool.dense[:, 0],
        "dense": dense,
        "dense_rank": _reciprocal_rank(dense),
        "keyword": keyword,
        "keyword_rank": _reciprocal_rank(keyword) * (keyword > 0),
        "coverage": coverage,
        "rarest_term": (has_term * (pool.frequencies + 1.0) ** -0.5).max(axis=1, initial=0),
        "other_queries": _stretched(pool.dense[:, 1:].max(axis=1)) if pool.dense.shape[1] > 1 else dense,
        "feedback": _feedback(pool.vectors, fused + 0.2 * named),
        "named_speaker": named,
        "other_speaker": ~named & bool(intent.plan.persons),
    }
    found |= _conversation(pool, dense, keyword, has_term, shares)
    found |= _time(pool, intent)
    found |= _form(pool, intent)
    return found


def _conversation(
    pool: Pool, dense: Vectors, keyword: Vectors, has_term: NDArray[np.bool_], shares: Vectors
) -> dict[str, Column]:
    """An answer often shares no word with the query, while the turns around it do."""
    columns = pool.columns
    fused = (dense + keyword) / 2
    values = np.column_stack(
        [dense, keyword, fused * columns["ends_asking"], fused * (columns["asking"] > 0), has_term]
    )
    places, turn_of, by_turn = _grouped_max(columns["place"], values)
    _, sitting_of, by_sitting = _grouped_max(columns["sitting"], values)
    own = by_turn[turn_of]
    found: dict[str, Column] = {
        "turn_dense": own[:, 0],
        "turn_keyword": own[:, 1],
        "turn_coverage": own[:, 4:] @ shares,
        "sitting_dense": by_sitting[sitting_of, 0],
        "sitting_keyword": by_sitting[sitting_of, 1],
        "sitting_coverage": by_sitting[sitting_of, 4:] @ shares,
    }
    nearby = own[:, 4:]
    for name, offset in _OFFSETS.items():
        wanted = columns["place"] + offset
        at = np.minimum(np.searchsorted(places, wanted), len(places) - 1)
        other = by_turn[at] * (places[at] == wanted)[:, None]
        found[f"{name}_dense"], found[f"{name}_keyword"] = other[:, 0], other[:, 1]
        nearby = np.maximum(nearby, other[:, 4:])
        if offset == -1:
            found["after_closing_question"], found["after_question"] = other[:, 2], other[:, 3]
            found["exchange_coverage"] = np.maximum(own[:, 4:], other[:, 4:]) @ shares
    found["nearby_coverage"] = nearby @ shares
    return found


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


def _feedback(vectors: Vectors, scores: NDArray[np.floating]) -> Vectors:
    """Likeness to the best few others, which finds the further items of a list."""
    best = np.argsort(-scores, kind="stable")[:_FEEDBACK_HITS]
    likeness = vectors @ vectors[best].T
    likeness[best, np.arange(len(best))] = 0
    others = np.full(len(vectors), len(best), np.float32)
    others[best] -= 1
    mean: Vectors = likeness.sum(axis=1) / np.maximum(others, 1)
    return mean


def _grouped_max(keys: NDArray[np.int64], values: Vectors) -> tuple[NDArray[np.int64], NDArray[np.intp], Vectors]:
    """The distinct keys, each row's group, and each group's greatest values."""
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))
    distinct = ordered[starts]
    return distinct, np.searchsorted(distinct, keys), np.maximum.reduceat(values[order], starts)
