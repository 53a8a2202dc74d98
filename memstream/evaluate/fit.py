"""Fits the ranker to labelled questions, with a listwise loss."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memstream.engine import system_clock
from memstream.errors import InvalidInputError
from memstream.evaluate.corpora import Conversation, read_corpus
from memstream.evaluate.perturb import in_bursts
from memstream.models.embedder import Vectors
from memstream.recall.features import features
from memstream.recall.ranker import Ranker
from memstream.recall.reader import Query, Reader
from memstream.rows import Scope

_WEIGHTS = {"locomo": 1.0, "beam": 3.0}  # BEAM has few questions, and is the only data with an assistant in it.
_BURST_WEIGHT = 0.5


@dataclass(frozen=True)
class Sample:
    """A question's pool. Each of `evidence` holds the candidates from one evidence message."""

    names: tuple[str, ...]
    matrix: Vectors
    evidence: list[NDArray[np.intp]]
    weight: float


@dataclass(frozen=True)
class Recipe:
    """Chosen by leaving one tuning conversation out at a time."""

    hidden: int = 32
    epochs: int = 15
    batch: int = 32
    rate: float = 0.02
    linear_decay: float = 3e-4
    hidden_decay: float = 1e-3
    seed: int = 0


def training_set(corpora: Mapping[str, Path | None]) -> list[tuple[Conversation, float]]:
    """The tuning conversations with their weights. Those between people are also taken as bursts of messages."""
    found = [(chat, name) for name, path in corpora.items() if path for chat in read_corpus(name, path, "tune")]
    bursts = [(in_bursts(chat), _BURST_WEIGHT) for chat, name in found if name == "locomo"]
    return [(chat, _WEIGHTS[name]) for chat, name in found] + bursts


def samples(reader: Reader, tenant: str, conversation: Conversation, weight: float = 1.0) -> Iterator[Sample]:
    for question in conversation.questions:
        intent, pool, _ = reader.gather(Query(Scope(tenant, conversation.id), question.text, system_clock()))
        sources = np.array([episode.origin.message_id for episode in pool.episodes])
        evidence = [found for cited in sorted(question.evidence) if len(found := np.flatnonzero(sources == cited))]
        if evidence:
            columns = features(pool, intent)
            matrix = np.array(list(columns.values()), np.float32).T.copy()
            yield Sample(tuple(columns), matrix, evidence, weight / len(question.evidence))


def fit(data: Sequence[Sample], recipe: Recipe) -> Ranker:
    """Adam, with a rate that falls to zero. The same samples and recipe give the same weights."""
    if not data:
        raise InvalidInputError("no question has its evidence among the candidates, so there is nothing to fit")
    random = np.random.default_rng(recipe.seed)
    width = len(data[0].names)
    shapes = [(width,), (width, recipe.hidden), (recipe.hidden,), (recipe.hidden,)]
    weights = [random.normal(0, 0.2, shape).astype(np.float32) for shape in shapes]
    ranker = Ranker(data[0].names, weights[0], weights[1], weights[2], weights[3])
    decays = [recipe.linear_decay, recipe.hidden_decay, 0.0, recipe.hidden_decay]
    means, squares = ([np.zeros_like(weight) for weight in weights] for _ in range(2))
    batches = [
        order[at : at + recipe.batch]
        for order in (random.permutation(len(data)) for _ in range(recipe.epochs))
        for at in range(0, len(data), recipe.batch)
    ]
    for step, batch in enumerate(batches, 1):
        rate = recipe.rate * (1 - step / (len(batches) + 1))
        each = [_gradients(ranker, data[at]) for at in batch]
        for weight, gradients, decay, mean, square in zip(
            weights, zip(*each, strict=True), decays, means, squares, strict=True
        ):
            gradient = np.mean(gradients, axis=0) + decay * weight
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weight -= rate * (mean / (1 - 0.9**step)) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return ranker


def _gradients(ranker: Ranker, sample: Sample) -> list[Vectors]:
    """Of the loss: for each evidence message, minus the log of its share of the softmax against all non-evidence."""
    hidden = np.tanh(sample.matrix @ ranker.hidden + ranker.bias)
    scores = sample.matrix @ ranker.linear + hidden @ ranker.output
    odds = np.exp((scores - scores.max()).clip(-60))
    others = odds.copy()
    others[np.concatenate(sample.evidence)] = 0
    slope = np.zeros_like(odds)
    for found in sample.evidence:
        own = odds[found].sum()
        total = own + others.sum()
        slope += others / total
        slope[found] += odds[found] / total - odds[found] / own
    slope *= sample.weight
    inner = slope[:, None] * ranker.output * (1 - hidden**2)
    return [slope @ sample.matrix, sample.matrix.T @ inner, inner.sum(axis=0), slope @ hidden]
