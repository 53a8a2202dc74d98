import sqlite3
from contextlib import closing

import pytest

from memstream import InvalidInputError, LimitExceededError, Memory, Settings, StoreMismatchError, UnavailableError
from memstream.embedded import Embedded
from memstream.models.hub import model_files
from memstream.write.writer import Writer
from tests.doubles import HashingEmbedder, said, sources_of

BEES = said("m1", "I keep bees.")


def execute(folder, statement):
    with closing(sqlite3.connect(folder / "memstream.db")) as sql:
        sql.execute(statement)


def test_closing_writes_what_is_pending_and_ends_the_object(tmp_path):
    with Memory(tmp_path / "new" / "store") as memory:
        memory.add(BEES, user_id="ada", wait=False)
    memory.close()
    with pytest.raises(InvalidInputError, match="closed"):
        memory.search("bees", user_id="ada")
    with Memory(tmp_path / "new" / "store") as memory:
        assert sources_of(memory.search("bees", user_id="ada")) == ["m1"]


def test_a_held_up_write_says_why_until_it_is_written(tmp_path, monkeypatch):
    def refuse(self, deliveries):
        raise UnavailableError("the disk is full")

    note = "replaced a lone surrogate with U+FFFD"
    with Memory(tmp_path) as memory:
        with monkeypatch.context() as patch:
            patch.setattr(Writer, "apply", refuse)
            receipt = memory.add("I keep \ud800 bees.", user_id="ada")
            [message] = receipt.messages
            assert (message.status, message.reason) == ("pending", f"{note}; not written yet: the disk is full")
            with pytest.raises(UnavailableError, match="the disk is full"):
                memory.flush()
        memory.flush()
        assert [(item.status, item.reason) for item in memory.status(receipt).messages] == [("stored", note)]


def test_a_store_from_another_embedder_is_refused_and_unharmed(tmp_path):
    Embedded(tmp_path, Settings(embedder="hashing"), HashingEmbedder()).close()
    with pytest.raises(StoreMismatchError, match=r"embedder hashing.*MEMSTREAM_EMBEDDER"):
        Memory(tmp_path)
    Embedded(tmp_path, Settings(), HashingEmbedder()).close()


def test_a_newer_format_is_refused(tmp_path):
    Memory(tmp_path).close()
    execute(tmp_path, "PRAGMA user_version = 99")
    with pytest.raises(StoreMismatchError, match=r"format 99.*Upgrade"):
        Memory(tmp_path)


def test_another_programs_database_is_refused(tmp_path):
    execute(tmp_path, "CREATE TABLE invoices (total)")
    with pytest.raises(StoreMismatchError, match="not a memstream store"):
        Memory(tmp_path)


def test_a_corrupt_file_is_refused_and_left_as_it_is(tmp_path):
    (tmp_path / "memstream.db").write_bytes(b"not SQLite " * 100)
    with pytest.raises(UnavailableError, match="not a database"):
        Memory(tmp_path)
    assert (tmp_path / "memstream.db").read_bytes() == b"not SQLite " * 100


@pytest.mark.parametrize("path", ["file", "file/below", "x" * 300])
def test_a_path_that_cannot_be_a_folder_is_refused(tmp_path, path):
    (tmp_path / "file").touch()
    with pytest.raises(UnavailableError, match="cannot use"):
        Memory(tmp_path / path)


@pytest.mark.parametrize("path", [None, 7, "", b"x", "a\0b", "\ud800", "~no-such-account/store"], ids=ascii)
def test_what_is_no_path_is_refused(path):
    with pytest.raises(InvalidInputError, match="path"):
        Memory(path)


@pytest.mark.parametrize("options", [{"tenant": ""}, {"tenant": None}, {"settings": "x"}, {"settings": {1: 2}}])
def test_bad_options_are_refused(tmp_path, options):
    with pytest.raises(InvalidInputError, match=next(iter(options))):
        Memory(tmp_path, **options)


@pytest.mark.parametrize("values", [{"capacity": 0}, {"capacity": "many"}, {"capacty": 5}, {"ranker": "absent.json"}])
def test_a_bad_setting_is_named(values):
    with pytest.raises(InvalidInputError, match=next(iter(values))):
        Settings(**values)


def test_a_keyword_wins_over_its_variable(monkeypatch):
    monkeypatch.setenv("MEMSTREAM_CAPACITY", "7")
    assert (Settings().capacity, Settings(capacity=9).capacity) == (7, 9)


def test_the_embedder_in_a_folder_opens_a_store_made_with_the_hubs(tmp_path):
    defaults = Settings()
    for file in model_files(defaults.embedder, [defaults.embedder_file, "tokenizer.json"]):
        (tmp_path / file.name).symlink_to(file)
    with Memory(tmp_path / "store") as memory:
        memory.add(BEES, user_id="ada")
    with Memory(tmp_path / "store", settings=Settings(embedder=str(tmp_path))) as memory:
        assert sources_of(memory.search("bees", user_id="ada")) == ["m1"]


def test_an_unusable_embedder_folder_is_refused(tmp_path):
    for folder in (tmp_path, tmp_path / "absent", tmp_path / ("x" * 300), "~no-such-account/model"):
        with pytest.raises(UnavailableError, match="embedder folder"):
            Memory(tmp_path / "store", settings=Settings(embedder=str(folder)))
    for name in ("model_quantized.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("cut short")
    with pytest.raises(UnavailableError, match="cannot load the embedder"):
        Memory(tmp_path / "store", settings=Settings(embedder=str(tmp_path)))


def test_a_wrong_dimension_is_refused(tmp_path):
    with pytest.raises(InvalidInputError, match="embedder_dimension is 128"):
        Memory(tmp_path, settings=Settings(embedder_dimension=128))


def test_a_call_that_can_never_fit_the_log_is_past_a_limit(tmp_path):
    with (
        Memory(tmp_path, settings=Settings(max_pending=1)) as memory,
        pytest.raises(LimitExceededError, match="max_pending"),
    ):
        memory.add(["I keep bees.", "I keep goats."], user_id="ada")
