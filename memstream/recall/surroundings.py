"""Features of the turns around a candidate. An answer often shares no word with the query, while they do.

A burst is a run of one speaker's turns, and a sitting one day of one thread. Only turns in the pool are seen.
"""

import numpy as np
from numpy.typing import NDArray

from memstream.models.embedder import Vectors

_REACH = 8
_OFFSETS = np.arange(-_REACH, _REACH + 1)
_FADING = np.array([np.exp(-abs(_OFFSETS) / 4) * side for side in (_OFFSETS < 0, _OFFSETS > 0)], np.float32)
_NEIGHBOURS = {"before2": -2, "before": -1, "after": 1, "after2": 2}
_BURST_GAP = 3
_TERM_BITS = 62


def surroundings(
    columns: NDArray[np.void], dense: Vectors, keyword: Vectors, has_term: NDArray[np.bool_], shares: Vectors
) -> dict[str, Vectors]:
    """`shares` holds each term's part of the query, and a coverage is the sum of the shares of the terms held."""
    order = np.lexsort((columns["part"], columns["place"]))
    ordered = columns.take(order)
    fused = (dense + keyword)[order] / 2
    scores = np.array([dense[order], keyword[order], fused * ordered["ends_asking"], fused * (ordered["asking"] > 0)])
    bits = 1 << np.arange(len(shares)) % _TERM_BITS
    held = (has_term @ bits)[order]
    steps = _steps(ordered["place"], _REACH + 1)

    found, terms = _turns(steps, scores, held)
    for name, opens in (
        ("sitting", _steps(ordered["sitting"], 1) != 0),
        ("burst", (_steps(ordered["speaker"], 1) != 0) | (steps > _BURST_GAP)),
    ):
        starts, group = opens.nonzero()[0], opens.cumsum() - 1
        best, all_held = np.maximum.reduceat(scores, starts, axis=1), np.bitwise_or.reduceat(held, starts)
        found[f"{name}_dense"], found[f"{name}_keyword"] = best[:2].take(group, axis=1)
        terms[f"{name}_coverage"] = all_held[group]
        if name == "burst":
            follows = (steps[starts] <= _BURST_GAP)[group]
            before = best.take(group - 1, axis=1) * follows
            found["prompt_dense"], found["prompt_keyword"], _, found["prompt_question"] = before
            terms["prompt_coverage"] = all_held[group] | all_held[group - 1] * follows

    masks = np.array(list(terms.values()))
    coverages = shares @ (masks.ravel() & bits[:, None] != 0)
    table = np.empty((len(found) + len(terms), len(order)), np.float32)
    table[:, order] = np.concatenate([list(found.values()), coverages.reshape(masks.shape)])
    return dict(zip([*found, *terms], table, strict=True))


def _turns(
    steps: NDArray[np.int64], scores: Vectors, held: NDArray[np.int64]
) -> tuple[dict[str, Vectors], dict[str, NDArray[np.int64]]]:
    """Lays the turns out on a line, with long gaps shortened, and reads each candidate's window from it."""
    spots, starts = np.minimum(steps, _REACH + 1).cumsum(), steps.nonzero()[0]
    line = np.zeros((len(scores), spots[-1] + _REACH + 1), np.float32)
    line[:, spots[starts]] = np.maximum.reduceat(scores, starts, axis=1)
    line_held = np.zeros(line.shape[1], np.int64)
    line_held[spots[starts]] = np.bitwise_or.reduceat(held, starts)
    window = spots + _OFFSETS[:, None]
    near = line.take(window[_REACH - 2 : _REACH + 3], axis=1)
    found = {"turn_dense": near[0, 2], "turn_keyword": near[1, 2]}
    for name, offset in _NEIGHBOURS.items():
        found[f"{name}_dense"], found[f"{name}_keyword"] = near[0, 2 + offset], near[1, 2 + offset]
    found["after_closing_question"], found["after_question"] = near[2, 1], near[3, 1]
    strength = np.maximum(line[0] + line[1], 0) ** 2 / 4
    found["topic_before"], found["topic_after"] = _FADING @ strength.take(window)

    around = line_held.take(window)
    return found, {
        "turn_coverage": around[_REACH],
        "exchange_coverage": around[_REACH] | around[_REACH - 1],
        "nearby_coverage": np.bitwise_or.reduce(around[_REACH - 2 : _REACH + 3]),
        "topic_coverage": np.bitwise_or.reduce(around[_REACH - 5 : _REACH + 6]),
        "introduces": held & ~np.bitwise_or.reduce(around[:_REACH]),
    }


def _steps(values: NDArray[np.int64], first: int) -> NDArray[np.int64]:
    steps = np.empty_like(values)
    steps[0] = first
    np.subtract(values[1:], values[:-1], out=steps[1:])
    return steps
