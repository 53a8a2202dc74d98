from pathlib import Path

import pytest

from memstream.errors import InvalidInputError
from memstream.scene.relations import load_relations


@pytest.mark.parametrize(
    ("phrase", "name"),
    [
        ("my city", "location"),
        ("Current Residence", "location"),
        ("home town", "origin"),
        ("allergies", "allergy"),
        ("boss", "manager"),
        ("favourite colour", "favorite color"),
        ("my new Locker Number", "locker number"),
    ],
)
def test_canonical_names(phrase: str, name: str) -> None:
    assert load_relations().canonical(phrase) == name


def test_an_unlisted_relation_holds_one_value() -> None:
    assert not load_relations().get("locker number").many


def test_a_deployment_adds_paraphrases(tmp_path: Path) -> None:
    path = tmp_path / "relations.toml"
    path.write_text('[relations.location]\nnouns = ["duty station"]\n')
    relations = load_relations(path)
    assert relations.canonical("duty station") == relations.canonical("city") == "location"
    assert load_relations().canonical("duty station") == "duty station"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "cannot read"),
        ("[relations", "cannot read"),
        ("[bank]", "not a .relations.NAME. table"),
        ("[relations.Bank]", "lower-case"),
        ("[relations]\nbank = 1", "must be a table"),
        ("[relations.bank]\nnoun = []", "unknown key 'noun'"),
        ("[relations.bank]\nmany = 1", "true or false"),
        ("[relations.bank]\nkind = 'place'", "kind must be"),
        ("[relations.bank]\nverbs = [1]", "list of strings"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path: Path, text: str | None, cause: str) -> None:
    path = tmp_path / "relations.toml"
    if text is not None:
        path.write_text(text)
    with pytest.raises(InvalidInputError, match=cause):
        load_relations(path)


def test_a_bar_gives_either_word(tmp_path):
    path = tmp_path / "relations.toml"
    path.write_text('[relations.insurer]\nverbs = "be insured|covered by|with"\n')
    verbs = {"be insured by", "be insured with", "be covered by", "be covered with"}
    assert set(load_relations(path).get("insurer").verbs) == verbs
