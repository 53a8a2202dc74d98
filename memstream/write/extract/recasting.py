"""Puts a marked construction into the plain order that the clause grammar reads: "Globex hired me"."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from memstream.language.lexicon import table
from memstream.language.tagging import Token
from memstream.write.extract.values import leading_name

_MAX_SLOT_TOKENS = 4
_OPENS = frozenset({"mark", "coordinator", "filler", "adverb", "factive"})

Slots = dict[str, slice]


@dataclass(frozen=True, slots=True)
class _Element:
    words: frozenset[str]
    classes: frozenset[str]
    slot: str
    is_optional: bool


@dataclass(frozen=True, slots=True)
class _Construction:
    elements: tuple[_Element, ...]
    needs: tuple[frozenset[str], ...]
    plain: str


def recast(text: str, masked: str, tokens: Sequence[Token], *, caseless: bool) -> tuple[str, str] | None:
    """The sentence and its masked form, with the first construction that opens a clause put plainly."""
    said = {token.word for token in tokens}
    for construction in _constructions():
        if said.isdisjoint(construction.needs[0]) or any(map(said.isdisjoint, construction.needs)):
            continue
        for at, token in enumerate(tokens):
            slots: Slots = {}
            if at and tokens[at - 1].tags.isdisjoint(_OPENS):
                continue
            if end := _match(construction.elements, tokens, at, slots, caseless=caseless):
                whole = slice(token.start, tokens[end - 1].end)
                plain = construction.plain.lower() if caseless else construction.plain
                return _rewritten(text, whole, plain, slots), _rewritten(masked, whole, plain, slots)
    return None


def _rewritten(text: str, whole: slice, plain: str, slots: Slots) -> str:
    filled = plain.format_map({name: text[span] for name, span in slots.items()})
    return f"{text[: whole.start]}{filled} {text[whole.stop :].lstrip()}"


def _match(elements: Sequence[_Element], tokens: Sequence[Token], at: int, slots: Slots, *, caseless: bool) -> int:
    """The index after the match, or 0."""
    if not elements:
        return at
    element = elements[0]
    for size in _sizes(element, tokens[at : at + _MAX_SLOT_TOKENS], caseless=caseless):
        if end := _match(elements[1:], tokens, at + size, slots, caseless=caseless):
            if element.slot:
                slots[element.slot] = slice(tokens[at].start, tokens[at + size - 1].end)
            return end
    return 0


def _sizes(element: _Element, ahead: Sequence[Token], *, caseless: bool) -> list[int]:
    if not element.slot:
        fits = ahead and (ahead[0].word in element.words or ahead[0].tags & element.classes)
        return [1] * bool(fits) + [0] * element.is_optional
    run = next((at for at, token in enumerate(ahead) if token.tags & {"closed", "mark"}), len(ahead))
    if element.slot == "name":
        return [size for size in range(run, 0, -1) if len(leading_name(ahead[:size], caseless=caseless)) == size]
    return [size for size in range(run, 0, -1) if element.slot == "words" or element.slot in ahead[size - 1].tags]


def _element(written: str) -> _Element:
    if written.startswith("{"):
        return _Element(frozenset(), frozenset(), written.strip("{}"), is_optional=False)
    choices = written.removesuffix("?").split("|")
    classes = frozenset(choice.strip("<>") for choice in choices if choice.startswith("<"))
    return _Element(frozenset(choices), classes, "", written.endswith("?"))


@cache
def _constructions() -> list[_Construction]:
    found = []
    for written, plain in table("grammar")["constructions"].items():
        elements = tuple(map(_element, written.split()))
        needs = tuple(it.words for it in reversed(elements) if it.words and not (it.classes or it.is_optional))
        found.append(_Construction(elements, needs, plain))
    return found
