"""The three views over a set of episodes, in memory: dense, keyword and symbolic.

The embedded store keeps one index for each cached user. A remote store builds one over the rows that its own
search returned, so that both give the selector the same scores.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from memstream.backends.columns import COLUMNS, columns_of, tags_of, terms_of
from memstream.filters import Selection
from memstream.language.spelling import intended, slips
from memstream.models.embedder import Vectors
from memstream.rows import Episode

_K1, _B = 1.2, 0.5
_MISSPELT_COUNT = 0.5
_RARE_SLIP = 2
_NEIGHBOURED = 20  # How many of a view's best bring the turns around them.
_REACH = np.array([[-2], [-1], [1], [2]])
_NEIGHBOUR_PARTS = 2
_BYTES_PER_EPISODE = 1200
_BYTES_PER_CHAR = 6
_BYTES_PER_KEY = 220

Mask = NDArray[np.bool_]
Places = NDArray[np.intp]


@dataclass(frozen=True, slots=True)
class Probe:
    """One search. `selection` excludes episodes; `tags` and `periods` (in seconds) are the symbolic view."""

    vectors: Vectors
    terms: dict[str, float]
    selection: Selection = field(default_factory=Selection)
    tags: frozenset[str] = frozenset()
    periods: tuple[tuple[float, float], ...] = ()
    depth: int = 100


@dataclass(frozen=True, slots=True)
class Pool:
    """The candidates of all views, with a row of each array for each.

    `dense` has a column for each of the probe's vectors, and `matches` one for each of its terms: the BM25 score
    of that term. `weights` holds each term's weight times its rarity, and `frequencies` the number of episodes that
    spell it so; `matches` also counts slips of the finger.
    """

    episodes: list[Episode]
    columns: NDArray[np.void]
    vectors: Vectors
    dense: Vectors
    matches: Vectors
    weights: Vectors
    frequencies: NDArray[np.int64]


class EpisodeIndex:
    """Not thread-safe. A `Pool` shares no mutable state with it."""

    def __init__(self, dimension: int) -> None:
        self._episodes: list[Episode] = []
        self._places: dict[str, int] = {}
        self._vectors = np.empty((0, dimension), np.float32)
        self._columns = np.empty(0, COLUMNS)
        self._alive = np.empty(0, np.bool_)
        self._terms: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self._tags: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self._turns: defaultdict[int, list[int]] = defaultdict(list)
        self._chars = 0
        self._damping: Vectors | None = None

    def __len__(self) -> int:
        return len(self._places)

    @property
    def episodes(self) -> list[Episode]:
        return [self._episodes[at] for at in self._places.values()]

    @property
    def nbytes(self) -> int:
        """An estimate of the memory held, Python objects included."""
        objects = _BYTES_PER_EPISODE * len(self._episodes) + _BYTES_PER_CHAR * self._chars
        keys = _BYTES_PER_KEY * (len(self._terms) + len(self._tags))
        return self._vectors.nbytes + self._columns.nbytes + objects + keys

    def add(self, episodes: Sequence[Episode], vectors: Vectors) -> None:
        start, end = len(self._episodes), len(self._episodes) + len(episodes)
        if end > len(self._alive):
            self._grow(max(end, start + start // 4 + 16))
        self._vectors[start:end] = vectors
        self._alive[start:end] = True
        self._columns[start:end] = [columns_of(episode) for episode in episodes]
        for at, (episode, place) in enumerate(zip(episodes, self._columns["place"][start:end], strict=True), start):
            if episode.id in self._places:
                self._alive[self._places.pop(episode.id)] = False
            self._places[episode.id] = at
            if len(parts := self._turns[int(place)]) < _NEIGHBOUR_PARTS:
                parts.append(at)
            self._chars += sum(len(sentence.said) for sentence in episode.sentences)
            self._chars += len(str(episode.origin.metadata))
            for term in terms_of(episode):
                self._terms[term].append(at)
            for tag in tags_of(episode):
                self._tags[tag].append(at)
        self._episodes += episodes
        self._damping = None

    def without(self, ids: Iterable[str]) -> "EpisodeIndex":
        """Hides episodes, and returns an index to use from now on: a fresh one once many are hidden."""
        for row_id in ids:
            if row_id in self._places:
                self._alive[self._places.pop(row_id)] = False
        self._damping = None
        if len(self) * 1.2 >= len(self._episodes):
            return self
        fresh = EpisodeIndex(self._vectors.shape[1])
        fresh.add(self.episodes, self._vectors[list(self._places.values())])
        return fresh

    def search(self, probe: Probe, total: int | None = None) -> Pool:
        """`total` is the user's episode count, where this index holds only some of them."""
        size = len(self._episodes)
        allowed = self._selected(probe.selection)
        # BLAS would hand a matrix product to its threads, which on a busy machine takes a hundred times as long.
        dense = np.vecdot(self._vectors[:size, None], probe.vectors)
        counts = np.zeros((len(probe.terms), size), np.float32)
        for row, term in zip(counts, probe.terms, strict=True):
            if term in self._terms:
                row += np.bincount(self._terms[term], minlength=size)
        if len(self) < size:
            counts *= self._alive[:size]
        frequencies = np.array([np.count_nonzero(row) for row in counts], np.int64)
        count, weights = max(len(self), total or 0), np.empty(len(counts), np.float32)
        for at, ((term, weight), found) in enumerate(zip(probe.terms.items(), frequencies.tolist(), strict=True)):
            if misspelt := self._misspelt(term, is_known=found > 0):
                counts[at, misspelt] += _MISSPELT_COUNT
                found = int(np.count_nonzero(counts[at]))
            weights[at] = weight * math.log(1 + (count - found + 0.5) / (found + 0.5))
        matches = counts / (counts + self._length_damping())
        matches *= (_K1 + 1) * weights[:, None]

        chosen = self._candidates(probe, allowed, dense, matches.sum(axis=0))
        return Pool(
            episodes=list(map(self._episodes.__getitem__, chosen.tolist())),
            columns=self._columns.take(chosen),
            vectors=self._vectors.take(chosen, axis=0),
            dense=dense.take(chosen, axis=0),
            matches=matches.take(chosen, axis=1).T,
            weights=weights,
            frequencies=frequencies,
        )

    def _misspelt(self, term: str, *, is_known: bool) -> list[int]:
        """The episodes with a rare slip of a term, or with what a term that no episode has may be a slip of."""
        found: list[int] = []
        for other in self._terms.keys() & (slips(term) if is_known else intended(term)):
            if other != term and (not is_known or len(self._terms[other]) <= _RARE_SLIP):
                found += self._terms[other]
        return [at for at in found if self._alive[at]]

    def _length_damping(self) -> Vectors:
        if self._damping is None:
            lengths = self._columns["terms"][: len(self._episodes)]
            mean = max(1.0, float(lengths[self._alive[: len(lengths)]].mean())) if len(self) else 1.0
            self._damping = _K1 * (1 - _B + _B * lengths / mean)
        return self._damping

    def _candidates(self, probe: Probe, allowed: Mask, dense: Vectors, keyword: Vectors) -> Places:
        main = dense[:, 0]
        views = [_best(main, allowed, probe.depth), _best(keyword, allowed & (keyword > 0), probe.depth)]
        leaders = np.concatenate([view[:_NEIGHBOURED] for view in views])
        views += [_best(scores, allowed, probe.depth // 4) for scores in dense.T[1:]]
        if probe.tags:
            views.append(_best(main, allowed & self._tagged(probe.tags), probe.depth // 2))
        if probe.periods:
            views.append(_best(main, allowed & self._during(probe.periods), probe.depth // 2))

        around = (self._columns["place"][leaders] + _REACH).ravel().tolist()
        views.append(np.fromiter(chain.from_iterable(filter(None, map(self._turns.get, around))), np.intp))
        chosen = np.zeros(len(allowed), np.bool_)
        chosen[np.concatenate(views)] = True
        return (chosen & allowed).nonzero()[0]

    def _tagged(self, tags: Collection[str]) -> Mask:
        found = np.zeros(len(self._episodes), np.bool_)
        for tag in tags:
            if tag in self._tags:
                found[np.array(self._tags[tag])] = True
        return found

    def _selected(self, selection: Selection) -> Mask:
        said_at = self._columns["said_at"][: len(self._episodes)]
        found = self._alive[: len(said_at)].copy()
        for group in selection.groups:
            found &= self._tagged(group)
        if selection.since is not None:
            found &= said_at >= selection.since
        if selection.until is not None:
            found &= said_at < selection.until
        return found

    def _during(self, periods: Sequence[tuple[float, float]]) -> Mask:
        columns = self._columns[: len(self._episodes)]
        found = np.zeros(len(columns), np.bool_)
        for start, end in periods:
            found |= (columns["said_at"] >= start) & (columns["said_at"] < end)
            found |= (columns["event_start"] < end) & (columns["event_end"] > start)
        return found

    def _grow(self, rows: int) -> None:
        self._vectors = np.resize(self._vectors, (rows, self._vectors.shape[1]))
        self._columns = np.resize(self._columns, rows)
        self._alive = np.resize(self._alive, rows)


def _best(scores: Vectors, allowed: Mask, count: int) -> Places:
    places = allowed.nonzero()[0]
    if len(places) > count:
        places = places[(-scores[places]).argpartition(count)[:count]]
    return places[(-scores[places]).argsort(kind="stable")]
