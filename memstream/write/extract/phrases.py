"""Cuts what follows a verb into prepositional phrases, each a list of coordinated noun phrases."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from memstream.language.tagging import Token
from memstream.write.extract.verbs import is_adverb

_MAX_PHRASES = 6
_STOPS = frozenset({"wh", "conditional", "factive", "auxiliary", "modal", "coordinator", "mark"})

Words = Sequence[Token]


@dataclass(slots=True)
class Phrase:
    """`preposition` is empty for a direct object. `denied` holds the X of "not X"."""

    preposition: str
    items: list[list[Token]] = field(default_factory=lambda: [[]])
    denied: list[list[Token]] = field(default_factory=list)

    @property
    def first(self) -> Words:
        return self.items[0]


def split_phrases(rest: Words) -> list[Phrase]:
    """The direct object comes first, though it may be empty. Adverbs and most times are left out."""
    phrases = [Phrase("")]
    item, at = phrases[0].items[0], 0
    while at < len(rest) and len(phrases) <= _MAX_PHRASES:
        token, phrase = rest[at], phrases[-1]
        # In "my daily goal" and "my hourly rate", the word of time is part of the name.
        is_attribute = (
            len(item) == 1 and "possessive" in item[0].tags and token.word.endswith("ly") and "closed" not in token.tags
        )
        if not is_attribute and (skipped := _time_length(rest, at)):
            at += skipped
            item = [] if item else item
            continue
        if is_attribute or (item and _continues_name(rest, at)):
            item.append(token)
        elif "contrast" in token.tags:
            phrase.denied.append(item := [])
            at += at + 1 < len(rest) and rest[at + 1].word == phrase.preposition
        elif "preposition" in token.tags and not (token.word == "over" and (not item or _leads_to_place(rest, at))):
            word = token.word if token.word not in ("up_to", "down_to") else "to"
            if word != phrase.preposition or item or len(phrase.items) == 1:
                phrases.append(Phrase(word.replace("_", " ")))
                item = phrases[-1].items[0]
        elif token.word in (",", "and", "&", "or", "nor", "plus", "+", "as_well_as") or _opens_contrast(rest, at):
            if phrase.items[-1]:
                phrase.items.append([])
            item = phrase.items[-1]
        elif token.tags & _STOPS:
            break
        elif (
            is_adverb(token)
            or token.word == "over"
            or (not item and token.word in ("myself", "ourselves"))
            or _is_particle(rest, at, item)
        ):
            item = [] if item and item[-1].tags.isdisjoint(("determiner", "possessive")) else item
        else:
            item.append(token)
        at += 1
    return phrases


def bare(words: Words) -> Words:
    """Without the determiners and words of degree before it."""
    at = 0
    while at < len(words) - 1 and (
        words[at].tags & {"article", "possessive"}
        or words[at].word in ("some", "both")
        or ("degree" in words[at].tags and at and not words[at].is_capitalised)
    ):
        at += 1
    return words[at:]


def spelling(words: Words) -> str:
    """The words as the speaker wrote them."""
    pieces, end = [], None
    for token in words:
        pieces.append(token.text if end in (None, token.start) else f" {token.text}")
        end = token.end
    return "".join(pieces)


def _leads_to_place(rest: Words, at: int) -> bool:
    return at + 1 < len(rest) and rest[at + 1].word in ("to", "at", "in")


def _is_particle(rest: Words, at: int, item: Words) -> bool:
    token = rest[at]
    if "particle" not in token.tags or token.is_capitalised:
        return False
    ends_phrase = at + 1 == len(rest) or not rest[at + 1].tags.isdisjoint(("closed", "mark"))
    # "Working out" keeps its particle, and "the wedding" takes none.
    is_activity = bool(item) and item[-1].is_gerund and item[0].tags.isdisjoint(("determiner", "possessive"))
    return not item or (ends_phrase and not is_activity)


def _opens_contrast(rest: Words, at: int) -> bool:
    return rest[at].word in ("but", "-", "—", "(") and at + 1 < len(rest) and "contrast" in rest[at + 1].tags


def _continues_name(rest: Words, at: int) -> bool:
    if at + 1 == len(rest) or not rest[at - 1].is_capitalised:
        return False
    token, following = rest[at], rest[at + 1]
    if token.word == "of" and following.word == "the" and at + 2 < len(rest):
        following = rest[at + 2]
    if token.word == ".":
        return "title" in rest[at - 1].tags
    return following.is_capitalised and following.word != "i" and ("name_link" in token.tags or token.word == "&")


def _time_length(rest: Words, at: int) -> int:
    """The tokens in a time that has no preposition: "yesterday", "last week", "two years ago"."""
    token, ahead = rest[at], rest[at + 1 : at + 5]
    if "time" in token.tags:
        return 1
    if "time_lead" in token.tags and ahead and ahead[0].tags & {"unit", "time", "month"}:
        return 2
    if "number" in token.tags or token.word in ("a", "an", "several", "some", "many") or "unit" in token.tags:
        for count, following in enumerate(ahead, 2):
            if following.word in ("ago", "back"):
                return count if "unit" in rest[at + count - 2].tags else 0
            if not (following.tags & {"unit", "number"} or following.word in ("few", "couple", "of")):
                break
    return 0
