"""Whether a model's names and numbers come from what it was shown."""

import re

from memstream.language.lexicon import word_set
from memstream.language.names import find_names
from memstream.language.tokens import terms, words

_MAX_PHRASE_CHARS = 80
_NUMBER = re.compile(r"\d+")
_GROUPED = re.compile(r"(?<=\d)[,.](?=\d{3}\b)")


def invents(text: str, source: str, *, counts_up_to: int = 0) -> bool:
    """`counts_up_to` admits small numbers, which a model may have worked out."""
    known = set(terms(source))
    named = [term for name in find_names(text) if name.after for term in terms(name.text)]
    numbers = {number for number in _numbers(text) if len(number) > 9 or int(number) > counts_up_to}
    return not (known.issuperset(named) and numbers <= _numbers(source))


def is_quote(phrase: str, source: str) -> bool:
    """Whether the source has these words in a row, in any case and with or without a possessive."""
    return spelling_in(source, phrase) is not None


def spelling_in(source: str, phrase: str) -> re.Match[str] | None:
    if len(phrase) > _MAX_PHRASE_CHARS or word_set("words", "stop").issuperset(words(phrase)):
        return None
    pattern = r"\s+".join(map(re.escape, phrase.split()))
    # Only Latin letters and digits make a boundary, since some scripts have no spaces.
    return re.search(rf"(?<![a-z0-9à-ž]){pattern}(?![a-z0-9à-ž])", source, re.IGNORECASE)


def _numbers(text: str) -> set[str]:
    return {number.lstrip("0") or "0" for number in _NUMBER.findall(_GROUPED.sub("", text))}
