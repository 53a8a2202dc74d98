"""Finds proper names by their capitals."""

import re
from typing import NamedTuple

from memstream.language.lexicon import word_set
from memstream.language.tokens import fold, stem, term_set

_TOKEN = re.compile(r"[^\W_][\w&+#-]*(?:['’]\w+)?|[^\w\s]")
_POSSESSIVE = re.compile(r"['’]s$")


class Name(NamedTuple):
    """`after` is the word before it, folded; empty where a capital proves nothing, as at a sentence's start."""

    text: str
    after: str


def find_names(sentence: str) -> list[Name]:
    """Runs of capitalised words, less the common words that only start a sentence."""
    names: list[Name] = []
    before, extends = "", False
    for token in _TOKEN.findall(sentence):
        word = _POSSESSIVE.sub("", token)
        is_name = word[0].isupper() and (
            not _is_common(fold(word), at_start=not before) or (_is_acronym(word, before) and not sentence.isupper())
        )
        if is_name and extends:
            names[-1] = Name(f"{names[-1].text} {word}", names[-1].after)
        elif is_name:
            names.append(Name(word, before))
        extends = is_name and word == token
        before = fold(token) if token[0].isalnum() or token == "," else ""
    return names


def is_personal(name: Name) -> bool:
    """Whether a name may be a person's, as far as the word before it tells."""
    return name.after not in word_set("words", "before_places")


def _is_acronym(word: str, before: str) -> bool:
    """As in "the US" and "in IT". Elsewhere, a common word in capitals is only stressed."""
    return len(word) > 1 and word.isalpha() and word.isupper() and before in word_set("words", "before_places")


def _is_common(word: str, *, at_start: bool) -> bool:
    if word in word_set("words", "stop") or word in word_set("words", "calendar"):
        return True
    return at_start and (stem(word) in term_set("pleasantries") or word.endswith(("ing", "ally", "ntly", "ely")))
