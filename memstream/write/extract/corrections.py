"""Reads "I meant Boston" and "make that $650" as a new value for what was just claimed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

from memstream.language.dates import find_times
from memstream.language.lexicon import table
from memstream.language.tagging import Token
from memstream.scene.claims import Claim
from memstream.scene.relations import Relation, Relations
from memstream.write.extract.phrases import Words, spelling, split_phrases
from memstream.write.extract.values import is_nationality, is_specific, value_of

_MAX_TOKENS = 16
_FIGURE = re.compile(r"\d[\d.,]*k?")
_LETTER = re.compile(r"(?<=#)[a-z]\b")


def corrected(
    tokens: Sequence[Token], latest: Callable[[], Sequence[Claim]], relations: Relations, now: datetime
) -> list[Claim]:
    """`latest` gives the claims that it may correct. Exactly one of them must have a value of the same shape."""
    if (opened := _after_opener(tokens)) is None:
        return []
    words, takes_names = opened
    # "Make that 37, I forgot."
    words = words[: next((at for at in range(1, len(words) - 1) if _opens_reason(words[at : at + 2])), None)]
    if len(words) > _MAX_TOKENS:
        return []
    cut = next((at for at, token in enumerate(words) if "contrast" in token.tags), len(words))
    said, wrong = _trimmed(words[:cut]), spelling(_trimmed(words[cut + 1 :])).lower()
    if not said or any(token.tags & {"auxiliary", "subject", "doubt", "evasion"} for token in said):
        return []
    fitting = [
        (claim, value)
        for claim in latest()
        if claim.affirmed and claim.mood == "stated" and claim.tense == "present" and wrong in claim.value.lower()
        if (value := _in_place_of(claim.value, said, relations.get(claim.relation), now, takes_names=takes_names))
        if claim.relation == "language" or not is_nationality(said, relations)
    ]
    if len(fitting) != 1 or fitting[0][0].value == fitting[0][1]:
        return []
    old, value = fitting[0]
    return [replace(old, affirmed=False, valid_from=None), replace(old, value=value, valid_from=None)]


def renamed(claims: Sequence[Claim], latest: Sequence[Claim], relations: Relations) -> list[Claim]:
    """The denial that "Sorry, my son is called Leon" makes of the Leo just named. One can have several sons."""
    stated = [claim for claim in claims if claim.affirmed and claim.mood == "stated"]
    if len(stated) != 1 or not relations.get((new := stated[0]).relation).kin:
        return []
    old = [it for it in latest if (it.subject, it.relation, it.affirmed) == (new.subject, new.relation, True)]
    is_slip = len(old) == 1 and old[0].value != new.value and old[0].value[:1] == new.value[:1]
    return [replace(old[0], affirmed=False, valid_from=None)] if is_slip else []


def _opens_reason(pair: Words) -> bool:
    return "mark" in pair[0].tags and "speaker" in pair[1].tags


def _after_opener(tokens: Sequence[Token]) -> tuple[Words, bool] | None:
    """What follows the last opener, and whether that opener can bring a name."""
    openers, found = table("grammar")["corrections"], None
    at = 0
    while at < len(tokens):
        word = tokens[at].word
        phrases = (" ".join(token.word for token in tokens[at : at + size]) for size in (3, 2, 1))
        if opener := next((phrase for phrase in phrases if phrase in openers), ""):
            at += len(opener.split())
            is_contrasted = any("contrast" in token.tags for token in tokens[at + 1 :])
            if openers[opener] == "contrasted" and not is_contrasted:
                break
            found = tokens[at:], openers[opener] != "figure"
        elif tokens[at].tags & {"mark", "filler", "no"} or word in ("actually", "wait"):
            at += 1
        else:
            break
    return found


def _trimmed(words: Words) -> Words:
    kept = [at for at, token in enumerate(words) if not token.tags & {"mark", "filler", "adverb"}]
    return words[kept[0] : kept[-1] + 1] if kept else ()


def _in_place_of(old: str, said: Words, relation: Relation, now: datetime, *, takes_names: bool) -> str | None:
    new = spelling(said)
    old_date, new_date = _as_date(old, now), _as_date(new, now)
    if old_date or new_date:
        return new_date if old_date else None
    if len(split_phrases(said)) > 1 or (relation.kind != "any" and not takes_names):
        return None
    if _FIGURE.search(old) and _FIGURE.search(new):
        return new if _shape(new) in (_shape(old), "#") or _shape(old).startswith(f"{_shape(new)} ") else None
    if _FIGURE.search(old) or _FIGURE.search(new) or not takes_names:
        return None
    if relation.kind in ("any", "thing") and not (is_specific(said) == old[:1].isupper() and len(said) <= 2):
        return None
    return value_of(said, relation, caseless=old.islower())


def _as_date(text: str, now: datetime) -> str | None:
    if text.isdecimal():
        return None
    for time in find_times(text, now)[:1]:
        if time.span[1] == len(text):
            return text[time.span[0] :] if any(map(str.isdigit, text)) else time.label
    return None


def _shape(value: str) -> str:
    """Alike for "14C" and "15A", and not for "$500" and "3 paragraphs"."""
    return _LETTER.sub("a", _FIGURE.sub("#", value.lower()))
