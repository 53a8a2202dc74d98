import pytest

from memstream import Memory, Settings, StoreMismatchError
from memstream.embedded import reembed
from tests.doubles import HashingEmbedder, said, sources_of

FIRST, SECOND = {"embedder": "first"}, {"embedder": "second", "embedder_dimension": 128}
TEXTS = {"m1": "I live in Lisbon.", "m2": "The hive needs a new roof.", "m3": "Marta plays the cello."}


class ShortEmbedder:
    identity = "short/128"

    def embed_passages(self, texts):
        return HashingEmbedder().embed_passages(texts).reshape(len(texts), 3, 128).sum(axis=1)

    embed_queries = embed_passages


@pytest.fixture
def before(tmp_path, monkeypatch):
    embedders = {"first": HashingEmbedder(), "second": ShortEmbedder()}
    monkeypatch.setattr("memstream.embedded.load_embedder", lambda settings: embedders[settings.embedder])
    with Memory(tmp_path, settings=Settings(**FIRST)) as memory:
        for user in ("ada", "ben"):
            memory.add([said(*item) for item in TEXTS.items()], user_id=user)
        return view(memory)


def view(memory):
    best = [sources_of(memory.search(text, user_id=user))[0] for user in ("ada", "ben") for text in TEXTS.values()]
    assert best == ["m1", "m2", "m3"] * 2
    return memory.memories(user_id="ada").items, list(memory.export(user_id="ada"))


def test_another_embedder_is_refused_with_the_command(tmp_path, before):
    with pytest.raises(StoreMismatchError, match="memstream reembed --data"):
        Memory(tmp_path, settings=Settings(**SECOND))


def test_after_reembedding_everything_is_found_by_the_new_embedder_only(tmp_path, before):
    steps = []
    assert reembed(tmp_path, Settings(**SECOND), steps.append) == sum(steps) == 6
    with Memory(tmp_path, settings=Settings(**SECOND)) as memory:
        assert view(memory) == before
    with pytest.raises(StoreMismatchError, match="second"):
        Memory(tmp_path, settings=Settings(**FIRST))


def test_an_interruption_leaves_the_store_as_it_was(tmp_path, before):
    steps = []

    def interrupt(count):
        steps.append(count)
        if len(steps) == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        reembed(tmp_path, Settings(**SECOND), interrupt)
    with Memory(tmp_path, settings=Settings(**FIRST)) as memory:
        assert view(memory) == before


def test_a_memory_that_was_open_meanwhile_refuses_to_mix_vectors(tmp_path, before):
    with Memory(tmp_path, settings=Settings(**FIRST)) as memory:
        memory.memories(user_id="ada")
        reembed(tmp_path, Settings(**SECOND), lambda count: None)
        with pytest.raises(StoreMismatchError, match="open it again"):
            memory.search("hive", user_id="ada")
