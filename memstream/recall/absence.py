"""The absence gate: whether the best candidates answer the query at all.

The ranker's features compare candidates with each other, so some candidate always looks good. These signs are
absolute, and mean the same in a memory of three turns as in one of ten thousand.
"""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from memstream.backends.index import Pool
from memstream.language.lexicon import word_set
from memstream.language.tokens import stem, term_set, terms, words
from memstream.models.embedder import Vectors
from memstream.recall.features import Column
from memstream.recall.plan import Intent
from memstream.rows import Episode
from memstream.scene.fold import Scene

_LEADERS = 3
_SHORT_QUERY_TERMS = 2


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


def is_near_miss(intent: Intent, best: Episode, scene: Scene, *, asks_for_vacant_slot: bool) -> bool:
    """Whether the best episode is about the thing next door, which an embedder takes for the thing itself.

    Either it fills another slot than the empty one that is asked for ("my dog" for "my cat"), or it has another
    kind of the thing ("wifi password" for "my bank password").
    """
    if asks_for_vacant_slot and any(fact.episode_id == best.memory_id for span in scene.spans for fact in span.support):
        return True
    asked, said = words(intent.query), words(best.said)
    stop, held = word_set("words", "stop"), set(terms(best.said))
    for owner, kind, thing in zip(asked, asked[1:], asked[2:], strict=False):
        if owner in word_set("words", "determiners") and stop.isdisjoint((kind, thing)) and stem(kind) not in held:
            kinds = [before for before, word in pairwise(said) if word == thing]
            if (
                kinds
                and stop.isdisjoint(kinds)
                and len(intent.terms) <= _SHORT_QUERY_TERMS
                and stem(kind) not in term_set("vague")
            ):
                return True
    return False
