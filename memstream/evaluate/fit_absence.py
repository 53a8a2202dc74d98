"""Fits the absence gate, by logistic regression."""

import random
from collections.abc import Iterator, Sequence

import numpy as np

from memstream.engine import system_clock
from memstream.evaluate.corpora import Conversation
from memstream.filters import Filters, selection_of
from memstream.recall.absence import signs
from memstream.recall.features import features
from memstream.recall.ranker import Ranker
from memstream.recall.reader import Query, Reader
from memstream.rows import Scope

_WRONG_ABSTENTION_COST = 1.5
_DECAY = 0.1
_NEWTON_STEPS = 25


def fit_absence(reader: Reader, ranker: Ranker, tenant: str, conversations: Sequence[Conversation]) -> dict[str, float]:
    rows, labels = [], []
    for conversation in conversations:
        for question, session_id, is_answerable in _questions(conversation):
            selection = selection_of(Filters(session_ids=session_id))
            intent, pool, _ = reader.gather(
                Query(Scope(tenant, conversation.id), question, system_clock(), (), selection)
            )
            if pool.episodes:
                found = features(pool, intent)
                rows.append(signs(pool, intent, found, ranker.score(found)))
                labels.append(is_answerable)
    matrix, wanted = np.array([list(row.values()) for row in rows]), np.array(labels)
    costs = np.where(wanted, _WRONG_ABSTENTION_COST, 1.0)
    weights = np.zeros(matrix.shape[1])
    for _ in range(_NEWTON_STEPS):
        chance = 1 / (1 + np.exp(-matrix @ weights))
        curvature = (matrix.T * costs * chance * (1 - chance)) @ matrix + _DECAY * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, matrix.T @ (costs * (chance - wanted)) + _DECAY * weights)
    return {name: round(weight, 3) for name, weight in zip(rows[0], weights.tolist(), strict=True)}


def _questions(conversation: Conversation) -> Iterator[tuple[str, str | None, bool]]:
    """The labelled questions. Each answerable one is also asked of a chat session that lacks its evidence, since
    the labelled unanswerable ones are all near misses, and most that users ask are not.
    """
    choose = random.Random(conversation.id).choice
    ids = {
        session_id: {message["id"] for message in messages} for session_id, messages in conversation.sessions.items()
    }
    for text in conversation.unanswerable:
        yield text, None, False
    for question in conversation.questions:
        yield question.text, None, True
        if lacking := [session_id for session_id in ids if ids[session_id].isdisjoint(question.evidence)]:
            yield question.text, choose(lacking), False
