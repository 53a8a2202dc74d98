"""Checks a model's statements against the sentence that they restate.

They are shown in its place, so they must say all that it says, in its order, and add only words of its own message
or, where it points back, of the turns before. That also keeps them in its language.
"""

import re
from collections.abc import Sequence

from memstream.language.dates import find_times
from memstream.language.lexicon import table, word_set
from memstream.language.tokens import UNSPACED, words
from memstream.models.prompts.prompt import quoted
from memstream.validation import localise
from memstream.write.refine import Passage

_SELF = "I"
_SINGULAR = frozenset(("i", "me", "my", "mine", "myself"))
_GLUE = frozenset(("a", "an", "the", "and", "also", "'s"))
_FORMS = {"am": "be", "is": "be", "are": "be", "were": "was", "has": "have", "does": "do"}
_ENDING = re.compile(r"(?<=..)(?:(?:ie|e)?s|[ey])$")
_CLITIC = re.compile(r"(.+?)(n't|'[a-z]{1,2})?")
_CHARACTER = re.compile(f"([{UNSPACED}])")
_EXACT = re.compile(r"""[$€£+-]?[0-9][0-9.,:/%-]*(?<![.,:])|\S+[@/]\S*\w|["“”«»`]""")
_MAX_BORROWED = 8
_MAX_TOKENS = 240


def supported_wording(statements: Sequence[str], passage: Passage, at: int) -> str | None:
    """The statements as one text; empty if they only repeat the sentence, and None if they are not faithful to it."""
    episode = passage.episode
    speaker, said = episode.origin.speaker, episode.sentences[at].said
    parts = [quoted(statement, _MAX_TOKENS) for statement in statements]
    wording = " ".join(f"{part}." if len(parts) > 1 and part[-1:].isalnum() else part for part in parts)
    own, given = _units(said, speaker), _units(wording, speaker)
    rest = iter(given)
    if not given or not all(unit in rest for unit in own) or len(given) > 2 * len(own) + _MAX_BORROWED:
        return None

    added = set(given) - set(own)
    spoken = set(plain_words(said))
    allowed = set() if spoken & _pronouns() - word_set("words", "first_person") else {_SELF}
    if spoken & _pronouns() or episode.borrowed:
        earlier = [text for turn in passage.window for text in (turn.speaker, *turn.sentences)]
        allowed |= {"be", *_units(" ".join([episode.said, *earlier]), speaker)} - {_SELF}
    if len(added) > _MAX_BORROWED or not added <= allowed - set(_units(" ".join(denials()), "")):
        return None

    # A time that is borrowed would be counted from the wrong day.
    now = localise(episode.origin.said_at, episode.origin.timezone)
    periods = [{(time.start, time.end) for time in find_times(text, now)} for text in (said, wording)]
    if periods[0] != periods[1] or not set(_EXACT.findall(said)) <= set(_EXACT.findall(wording)) or "?" in wording:
        return None
    return wording if added - {_SELF, "be"} or len(parts) > 1 else ""


def denials() -> frozenset[str]:
    return frozenset(("not", "never")) | word_set("function_words", "denials", "any")


def plain_words(text: str) -> list[str]:
    """Folded, with contractions written out, and a word for each character of an unspaced script."""
    grammar = table("grammar")
    found: list[str] = []
    for word in words(_CHARACTER.sub(r" \1 ", text)):
        if word in grammar["contractions"]:
            found += grammar["contractions"][word].split()
        elif (split := _CLITIC.fullmatch(word)) and split[2] in grammar["clitics"]:
            found += [split[1], grammar["clitics"][split[2]]]
        else:
            found.append(word)
    return found


def _pronouns() -> frozenset[str]:
    lists = (word_set("words", key) for key in ("first_person", "second_person", "personal_pronouns", "other_pronouns"))
    return word_set("function_words", "pronouns", "any").union(*lists) - _SINGULAR


def _units(text: str, speaker: str) -> list[str]:
    """The words that carry the meaning, in a form that a change of person leaves alone. A change of tense does not."""
    selves, free = _SINGULAR.union(plain_words(speaker)), _GLUE | _pronouns()
    found = [
        _SELF if word in selves else _ENDING.sub("", _FORMS.get(word, word))
        for word in plain_words(text)
        if word in selves or word not in free
    ]
    return [unit for unit, before in zip(found, ["", *found], strict=False) if not unit == before == _SELF]
