import warnings

import numpy as np
import pytest

from memstream.backends.index import EpisodeIndex, Probe
from memstream.recall.features import features
from memstream.recall.plan import plan_query
from memstream.recall.select import select
from tests.doubles import DIMENSION, START, HashingEmbedder, episode

TEXTS = ["We saw the aqarium.", "I collect stamps.", "I bought a house.", "The code is AB12345.", "I like gardens."]


def searched(query, texts=TEXTS):
    index, embedder = EpisodeIndex(DIMENSION), HashingEmbedder()
    index.add([episode(seq, text) for seq, text in enumerate(texts)], embedder.embed_passages(texts))
    intent = plan_query(query, (), (), START, None)
    return index.search(Probe(embedder.embed_queries([query]), intent.terms)), intent


@pytest.mark.parametrize(
    ("query", "matched"),
    [("stmaps", [1]), ("colect", [1]), ("gardden", [4]), ("aquarium", [0]), ("horse", []), ("AB12354", [])],
)
def test_a_term_matches_through_a_slip_but_does_not_count_as_known(query, matched):
    pool, _ = searched(query)
    assert np.flatnonzero(pool.matches.any(axis=1)).tolist() == matched
    assert pool.frequencies.tolist() == [0]


def test_the_right_spelling_outscores_a_slip():
    pool, _ = searched("aquarium", ["We saw the aqarium.", "We saw the aquarium."])
    assert 0 < pool.matches[0, 0] < pool.matches[1, 0]


def test_only_what_a_view_found_is_related():
    pool, intent = searched("stamps")
    candidates = select(pool, np.zeros(len(TEXTS), np.float32), intent, 10)
    assert [item.episode.said for item in candidates if item.is_related] == ["I collect stamps."]


@pytest.mark.parametrize("query", ["the", "stamps", " ".join(f"word{n}" for n in range(100))])
@pytest.mark.parametrize("count", [1, 5])
def test_features_are_finite_for_any_query_and_pool(query, count):
    with warnings.catch_warnings(action="error"):
        table = np.array(list(features(*searched(query, TEXTS[:count])).values()), np.float32)
    assert table.shape[1] == count
    assert np.isfinite(table).all()
