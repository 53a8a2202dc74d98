"""The relations that facts are filed under, and the phrases that name them."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, Literal, get_args

from memstream.errors import InvalidInputError
from memstream.language.lexicon import table, word_set
from memstream.language.tokens import words

Kind = Literal["any", "name", "make", "thing", "listed", "number", "age", "date", "email"]

LISTED_ONLY = " *"
_FLAGS = ("many", "kin")
_LISTS = ("nouns", "verbs", "starts", "ends", "values")
_POSSESSIVE = re.compile(r"'s$")


@dataclass(frozen=True, slots=True)
class Relation:
    """`nouns` name it, and `verbs` are the lemma phrases that say it holds or begins.

    With `kin`, the value names a person or pet who is then "X's <relation>". `kind` is what a value must look like.
    `states`, `starts` and `ends` are the verb phrases as the file gives them, and `values` its well-known values.
    """

    name: str
    many: bool = False
    nouns: tuple[str, ...] = ()
    verbs: tuple[str, ...] = ()
    kin: bool = False
    kind: Kind = "any"
    states: tuple[str, ...] = ()
    starts: tuple[str, ...] = ()
    ends: tuple[str, ...] = ()
    values: frozenset[str] = frozenset()


class Relations:
    """Where two relations share a noun, the later one has it."""

    def __init__(self, relations: Iterable[Relation]) -> None:
        self._by_name = {relation.name: relation for relation in relations}
        self._by_noun = {_normal(noun): it.name for it in self for noun in it.nouns}
        self._by_noun |= {_normal(name): name for name in self._by_name}

    def __iter__(self) -> Iterator[Relation]:
        return iter(self._by_name.values())

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def get(self, name: str) -> Relation:
        """An unlisted name gives a relation of one value."""
        return self._by_name.get(name) or Relation(name, nouns=(name,))

    def canonical(self, phrase: str) -> str:
        """The name of the relation that a noun phrase means; the phrase's normal form if none is listed."""
        normal = _normal(phrase)
        return self._by_noun.get(normal) or self._by_noun.get(normal.removesuffix("s"), normal)


@cache
def load_relations(extra: Path | None = None) -> Relations:
    """The built-in relations. The tables of `extra` add relations, or add to the lists of those with their name."""
    entries = dict(table("relations")["relations"])
    if extra is not None:
        for name, entry in _read(extra).items():
            base = entries.pop(name, {})
            entries[name] = base | entry | {key: _items(base, key) + _items(entry, key) for key in _LISTS}
    return Relations(_relation(name, entry) for name, entry in entries.items())


def _normal(phrase: str) -> str:
    spellings, dropped = table("relations")["spellings"], word_set("relations", "dropped")
    found = [_POSSESSIVE.sub("", word) for word in words(phrase)]
    kept = [word for word in found[:-1] if word not in dropped] + found[-1:]
    return " ".join(spellings.get(word, word) for word in kept)


def _items(entry: Mapping[str, Any], key: str) -> list[str]:
    given = entry.get(key, [])
    parts = given.split(",") if isinstance(given, str) else given
    choices = ([word.split("|") for word in part.lower().split()] for part in parts if part.strip())
    return [" ".join(phrase) for choice in choices for phrase in product(*choice)]


def _relation(name: str, entry: Mapping[str, Any]) -> Relation:
    nouns, states, starts, ends, values = (tuple(_items(entry, key)) for key in _LISTS)
    return Relation(
        name=name,
        many=entry.get("many", False),
        nouns=tuple(dict.fromkeys((name, *nouns))),
        verbs=tuple(verb for verb in states + starts if not verb.endswith(LISTED_ONLY)),
        kin=entry.get("kin", False),
        kind=entry.get("kind", "name" if entry.get("kin") else "any"),
        states=states,
        starts=starts,
        ends=ends,
        values=frozenset(values),
    )


def _read(path: Path) -> dict[str, dict[str, Any]]:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"cannot read the relations in {path}: {error}") from error
    entries = document.pop("relations", {})
    if document or not isinstance(entries, dict):
        raise InvalidInputError(f"{path}: {next(iter(document), 'relations')!r} is not a [relations.NAME] table")
    for name, entry in entries.items():
        if fault := _fault(name, entry):
            raise InvalidInputError(f"{path}: relation {name!r}: {fault}")
    return entries


def _fault(name: str, entry: object) -> str | None:
    if not name or name != " ".join(words(name)):
        return "a name is lower-case words with single spaces"
    if not isinstance(entry, dict):
        return "it must be a table"
    for key, value in entry.items():
        if key not in (*_FLAGS, *_LISTS, "kind"):
            return f"unknown key {key!r}; the keys are {', '.join((*_FLAGS, *_LISTS, 'kind'))}"
        if key in _FLAGS and not isinstance(value, bool):
            return f"{key} must be true or false"
        if key == "kind" and value not in get_args(Kind):
            return f"kind must be one of {', '.join(get_args(Kind))}"
        if key in _LISTS and not (isinstance(value, str | list) and all(isinstance(item, str) for item in value)):
            return f"{key} must be a list of strings, or one string with commas"
    return None
