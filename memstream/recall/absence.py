"""The absence gate: whether the best candidates answer the query at all.

The ranker's features compare candidates with each other, so some candidate always looks good. These signs are
absolute, and mean the same in a memory of three turns as in one of ten thousand.
"""

from collections.abc import Mapping

import numpy as np

from memstream.backends.index import Pool
from memstream.language.tokens import terms
from memstream.models.embedder import Vectors
from memstream.recall.features import Column
from memstream.recall.plan import Intent

_LEADERS = 3


def signs(pool: Pool, intent: Intent, features: Mapping[str, Column], scores: Vectors) -> dict[str, float]:
    leaders = np.argsort(-scores, kind="stable")[:_LEADERS]
    best = leaders[0]
    weights = np.array(list(intent.terms.values()), np.float32)
    is_known = pool.frequencies > 0
    known = float(weights[is_known].sum() / weights.sum()) if len(weights) else 1.0
    unknown = {term for term, found in zip(intent.terms, is_known, strict=True) if not found}
    match = features["cosine"] + 0.5 * known * features["coverage"]
    by_named, by_others = (
        float((match * features[key] * features["stating"]).max()) for key in ("named_speaker", "other_speaker")
    )
    return {
        "constant": 1.0,
        "cosine": float(features["cosine"][best]),
        "leading_cosine": float(features["cosine"][leaders].max()),
        "coverage": known * float(features["turn_coverage"][best]),
        "exchange_coverage": known * float(features["exchange_coverage"][leaders].max()),
        "known_terms": known,
        "unknown_name": float(any(unknown.intersection(terms(name)) for name in intent.plan.entities)),
        "someone_else_said_it": max(0.0, by_others - by_named),
        "best_by_someone_else": float(features["other_speaker"][best]),
        "on_the_date": float(features["said_near"][best]),
    }


def has_answer(found: Mapping[str, float], weights: Mapping[str, float]) -> bool:
    return sum(found[name] * weight for name, weight in weights.items()) >= 0
