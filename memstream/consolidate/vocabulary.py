"""What is known of single words and phrases, for reading statements and for judging their labels."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from memstream.language.lexicon import table, word_set
from memstream.language.tokens import fold

_WORD = re.compile(r"[^\W_](?:[\w'’@./:+#-]*[\w+#])?|[,;:()\"“”]")


def tokens_of(text: str) -> list[str]:
    """Words as written, and the marks that end a phrase. An address or a number stays in one piece."""
    return _WORD.findall(text)


@cache
def listed(key: str) -> frozenset[str]:
    return frozenset(item.replace("_", " ").lower() for item in word_set("knowledge", key))


@cache
def public_names() -> dict[str, str]:
    """As each is written, by its folded form."""
    return {fold(name).replace("_", " "): name.replace("_", " ") for name in word_set("knowledge", "public_names")}


@cache
def function_words() -> frozenset[str]:
    return word_set("words", "stop") | word_set("words", "calendar")


@cache
def number_words() -> frozenset[str]:
    return frozenset([*table("grammar")["open"]["number"].split(), "zero"])


def parts_of_speech(word: str) -> Mapping[str, Sequence[str]]:
    """A folded word's lemmas by part of speech. Empty for a word that the dictionary lacks."""
    # Imported here, so that a process that only reads never pays for the dictionary.
    from lemminflect import getAllLemmas

    return getAllLemmas(word) if word.isalpha() else {}


def is_thing(word: str) -> bool:
    return any(word in listed(key) for key in ("kinds", "places", "things"))


def is_word(word: str) -> bool:
    """Whether a folded word is in the dictionary or in our lists, or is joined from such words."""
    return all(
        is_thing(part) or parts_of_speech(part) or is_thing(part.removesuffix("s")) or part in number_words()
        for part in word.split("-")
    )


def singular(word: str, *, is_plural: bool = False) -> str:
    """`is_plural` says that the grammar shows a plural, so that an unknown word loses its ending too."""
    if is_thing(word):
        return word
    if nouns := parts_of_speech(word).get("NOUN"):
        others = [noun for noun in nouns if noun != word]
        if word in nouns and not (is_plural and others):
            return word
        return next((noun for noun in others if noun.endswith(("f", "fe")) and word.endswith("ves")), others[0])
    if is_thing(word.removesuffix("s")) or (is_plural and not word.endswith(("ss", "us", "is"))):
        return re.sub(r"(?<=[cs]h)es$|(?<=x)es$|s$", "", word)
    return word
