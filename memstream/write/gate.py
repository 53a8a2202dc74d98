"""Tells what is worth remembering from small talk. When in doubt it keeps: a lost turn cannot be found again."""

from collections.abc import Sequence
from itertools import pairwise

from memstream.language.lexicon import word_set
from memstream.language.names import find_names
from memstream.language.sentences import ends_as_question
from memstream.language.tokens import term_set, terms, words
from memstream.rows import Origin, Role, Tone
from memstream.write.window import Turn

_SHORT_ANSWER_WORDS = 8
_ECHO_TERMS = 3


def tone_of(sentence: str, role: Role) -> Tone:
    """A remark speaks of the listener only. Filler says nothing."""
    spoken = set(words(sentence))
    if not informative(sentence, role) and (role == "assistant" or not _says_something(sentence, spoken)):
        return "filler"
    if ends_as_question(sentence):
        return "question"
    is_remark = spoken & word_set("words", "second_person") and not spoken & word_set("words", "first_person")
    return "remark" if is_remark and role == "user" else "statement"


def informative(sentence: str, role: Role) -> set[str]:
    """The terms that are neither pleasantries nor the name in "Thanks, Ada!"."""
    every = set(terms(sentence))
    found = every - term_set("pleasantries")
    if role == "assistant":
        found -= term_set("offers")
    if len(found) == 1 and len(every) > 1:
        for name in find_names(sentence):
            is_addressed = name.after == "," or name.after in word_set("words", "greetings")
            if is_addressed and f"{name.text} here" not in sentence:
                found.difference_update(terms(name.text))
    return found


def question_answered(origin: Origin, text: str, window: Sequence[Turn]) -> str | None:
    """The last turn's question, if the text is too short to be understood without it."""
    if not window or window[-1].speaker == origin.speaker or ends_as_question(text):
        return None
    spoken = words(text)
    if len(spoken) > _SHORT_ANSWER_WORDS or (spoken and word_set("words", "courtesies").issuperset(spoken)):
        return None
    asked = [sentence for sentence in window[-1].sentences if tone_of(sentence, window[-1].role) == "question"]
    return asked[-1].strip() if asked else None


def is_novel(origin: Origin, sentences: Sequence[str], window: Sequence[Turn]) -> bool:
    """False for pleasantries, and for an echo such as "Porto, nice!" of what a person has just said."""
    if all(tone_of(sentence, origin.role) == "filler" for sentence in sentences):
        return False
    if not window or window[-1].role != "user" or window[-1].speaker == origin.speaker:
        return True
    text = "".join(sentences)
    found = informative(text, origin.role)
    spoken = set(words(text))
    return not (
        0 < len(found) <= _ECHO_TERMS
        and found < set(terms(text))
        and found <= set(terms(" ".join(window[-1].sentences)))
        and spoken.isdisjoint(word_set("words", "first_person") | word_set("words", "denials"))
        and not ends_as_question(text)
    )


def _says_something(sentence: str, spoken: set[str]) -> bool:
    """A denial does, and so can the commonest words about oneself: "I'm Will", "I do nights now"."""
    if not spoken.isdisjoint(word_set("words", "denials")):
        return True
    if spoken.isdisjoint(word_set("words", "first_person")):
        return False
    tokens = sentence.split()
    return not term_set("plain_nouns").isdisjoint(terms(sentence)) or any(
        token[0].isupper() and before[-1].isalpha() and words(token)[0].partition("'")[0] != "i"
        for before, token in pairwise(tokens)
    )
