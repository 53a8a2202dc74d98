"""Puts a marked construction into the plain order that the clause grammar reads: "Globex hired me"."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from memstream.language.lexicon import table
from memstream.language.tagging import Token, tag
from memstream.write.extract.clauses import split_clauses
from memstream.write.extract.values import leading_name

_MAX_SLOT_TOKENS = 4
_MAX_RECASTS = 3
_OPENS = frozenset({"mark", "coordinator", "filler", "adverb", "factive", "time", "unit"})
_CLOSERS = {"(": ")", ",": ","}
_UNSETTLING = frozenset({"doubt", "hearsay", "fiction", "negation", "unreal_modifier"})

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
    order: int
    is_initial: bool


def recast(text: str, masked: str, tokens: list[Token], *, caseless: bool) -> tuple[str, list[Token]]:
    """The sentence and its tokens, with the constructions that open its clauses put plainly."""
    for _ in range(_MAX_RECASTS):
        if not (found := _first(tokens, caseless=caseless)):
            break
        plain, whole, slots = found
        plain = plain.lower() if caseless else plain
        text, masked = _rewritten(text, whole, plain, slots), _rewritten(masked, whole, plain, slots)
        tokens = tag(text, masked)
    return text, tokens


def news_in(tokens: list[Token]) -> list[Token]:
    """What "did I tell you (that)" goes on to tell, which is no question. Empty for any other sentence."""
    words = [token.word for token in tokens[:6]]
    for opening in map(str.split, table("grammar")["news"]["openings"]):
        at = len(opening) + (words[len(opening) : len(opening) + 1] == ["that"])
        if words[: len(opening)] == opening and words[at : at + 1] in (["i"], ["we"], ["my"]):
            return [token for token in tokens[at:] if token.word != "?"]
    return []


def without_asides(tokens: list[Token]) -> list[Token]:
    """Drops what is set off between a name and its verb: "Tom, however, drives", "Tom (from work) drives"."""
    for at in range(1, min(len(tokens) - 3, _MAX_SLOT_TOKENS + 1)):
        if not (closer := _CLOSERS.get(tokens[at].word)):
            continue
        end = next((end for end in range(at + 2, len(tokens) - 1) if tokens[end].word == closer), 0)
        follows_subject = tokens[at - 1].is_capitalised or "possessive" in tokens[0].tags
        if end and follows_subject and tokens[end + 1].verb and not tokens[end + 1].is_capitalised:
            inside = tokens[at + 1 : end]
            if not any(token.tags & _UNSETTLING for token in inside) and (
                closer == ")" or all(token.tags & {"adverb", "filler"} for token in inside)
            ):
                return [*tokens[:at], *tokens[end + 1 :]]
    return tokens


def _first(tokens: Sequence[Token], *, caseless: bool) -> tuple[str, slice, Slots] | None:
    said, by_word = {token.word for token in tokens}, _constructions()
    candidates = sorted((it for word in said & by_word.keys() for it in by_word[word]), key=lambda it: it.order)
    for construction in candidates:
        if any(map(said.isdisjoint, construction.needs)):
            continue
        for at, token in enumerate(tokens):
            slots: Slots = {}
            if at and tokens[at - 1].tags.isdisjoint(_OPENS):
                if construction.is_initial and "heading" not in tokens[at - 1].tags:
                    break
                continue
            end = _match(construction.elements, tokens, at, slots, caseless=caseless)
            if end and not (construction.is_initial and _has_other_subject(tokens[end:])):
                return construction.plain, slice(token.start, tokens[end - 1].end), slots
    return None


def _has_other_subject(following: Sequence[Token]) -> bool:
    """ "Based in Berlin, the firm makes shoes" drops no "I am"."""
    comma = next((at for at, token in enumerate(following) if token.word == ","), len(following))
    subject = next((clause.subject for clause in split_clauses(list(following[comma:])) if clause.subject), ())
    return bool(subject) and subject[0].word not in ("i", "we", "my")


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
    if "$" in element.words:
        return [0] if not ahead or ahead[0].tags & {"mark", "filler", "coordinator", "speaker"} else []
    if not element.slot:
        fits = ahead and (ahead[0].word in element.words or ahead[0].tags & element.classes)
        return [1] * bool(fits) + [0] * element.is_optional
    run = next((at for at, token in enumerate(ahead) if token.tags & {"closed", "mark"}), len(ahead))
    kind = element.slot.rstrip("2")
    if kind == "name":
        return [size for size in range(run, 0, -1) if len(leading_name(ahead[:size], caseless=caseless)) == size]
    return [size for size in range(run, 0, -1) if kind == "words" or kind in ahead[size - 1].tags]


def _element(written: str) -> _Element:
    if written.startswith("{"):
        return _Element(frozenset(), frozenset(), written.strip("{}"), is_optional=False)
    choices = written.removesuffix("?").split("|")
    classes = frozenset(choice.strip("<>") for choice in choices if choice.startswith("<"))
    return _Element(frozenset(choices), classes, "", written.endswith("?"))


@cache
def _constructions() -> dict[str, list[_Construction]]:
    """By the words of the element that is likely to be rarest, so that most sentences meet few of them."""
    closed = {word for listed in table("grammar")["closed"].values() for word in listed.split()} | set(",:(")
    found: dict[str, list[_Construction]] = {}
    for order, (written, plain) in enumerate(table("constructions").items()):
        elements = tuple(map(_element, written.removeprefix("^").split()))
        needs = [it.words for it in elements if it.words and not (it.classes or it.is_optional or "$" in it.words)]
        construction = _Construction(elements, tuple(needs), plain, order, is_initial=written.startswith("^"))
        for word in min(reversed(needs), key=lambda words: len(words & closed)):
            found.setdefault(word, []).append(construction)
    return found
