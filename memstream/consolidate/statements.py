"""The built-in abstraction: finds general statements, such as "Gazpacho is a cold soup from Spain".

It reads only a few shapes of sentence. What it finds is a proposal, for `privacy` to judge.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from memstream.consolidate.vocabulary import function_words, is_thing, listed, parts_of_speech, singular, tokens_of
from memstream.language.lexicon import table, word_set
from memstream.language.tokens import fold
from memstream.rows import Episode

_MAX_SUBJECT_WORDS = 3
_MAX_PHRASE_WORDS = 5
_MAX_PROPOSALS = 16
_ARTICLES = ("a", "an", "the")
_COPULAS = ("is", "are")
_BREAKS = frozenset(',;:()"“”')
_JOINS = (",", "and")
_CONTRACTED = re.compile(r"['’]s(?= an? )")
_TAILS = {"from": "is from", "in": "is in"}
_PARTICIPLES = ("made", "used", "served", "eaten", "found", "located", "grown", "called", "known", "native", "like")


class Proposal(NamedTuple):
    """A statement in its source's words. `wording` is one of `WORDINGS`."""

    subject: str
    wording: str
    target: str
    is_plural: bool = False


def statements_of(episode: Episode) -> list[Proposal]:
    """Only what a user states counts: an assistant may be repeating the graph, or a prompt."""
    if episode.origin.role != "user":
        return []
    found = [
        proposal
        for sentence in episode.sentences
        if sentence.tone == "statement" or sentence.said.lower().startswith("did you know")
        for proposal in read(sentence.said)
    ]
    return list(dict.fromkeys(found))[:_MAX_PROPOSALS]


def appositions_of(episode: Episode) -> Iterator[Proposal]:
    """As in "we had gazpacho, a cold soup". A list looks the same, so these can only bear out a model's reading."""
    for sentence in episode.sentences:
        words = [fold(token) for token in tokens_of(sentence.said)]
        for at in range(len(words) - 3):
            if words[at + 1] in (",", "(") and words[at + 2] in ("a", "an"):
                yield from (Proposal(words[at], *found) for found in _complement(words[at + 2 :], is_plural=False))


def read(sentence: str) -> Iterator[Proposal]:
    words = _without_opener([fold(token) for token in tokens_of(_CONTRACTED.sub(" is", sentence))])
    if not _doubts().isdisjoint(words):
        return
    words = [word for word in words if word not in listed("dropped")]
    yield from _clause(words)
    for at in range(1, len(words) - 3):  # "I made gazpacho, which is a cold soup."
        if words[at + 1 : at + 3] == [",", "which"] and "VERB" in parts_of_speech(words[at - 1]):
            yield from (item for item in _clause([words[at], *words[at + 3 :]]) if _is_kind(item.target))


def _clause(words: Sequence[str]) -> Iterator[Proposal]:
    article = words[0] if words and words[0] in _ARTICLES else None
    words = words[bool(article) :]
    for size in range(1, _MAX_SUBJECT_WORDS + 1):
        if size >= len(words) or words[size - 1] in _BREAKS or words[size - 1] in function_words():
            return
        if found := [item for item in _predicates(words[size:]) if _is_specific(words[size - 1], *item)]:
            is_plural = words[size] == "are" or words[size] in _plural_verbs()
            # "The kitchen is small" is about one kitchen. "The whale is a mammal" is about them all.
            if article != "the" or (found[0][0] in ("is a", "is the") and _is_kind(found[0][1])):
                yield from (Proposal(" ".join(words[:size]), *predicate, is_plural) for predicate in found)
            return


def _is_specific(head: str, wording: str, target: str) -> bool:
    """Not "yoga is a way", "a ton has gone" or "tea makes life sweet"."""
    words = target.partition(" of ")[0].split()
    found = parts_of_speech(words[-1])
    is_noun = not found or "NOUN" in found
    return listed("vague").isdisjoint(map(singular, [head, *words])) and (is_noun or wording == "is")


def _without_opener(words: list[str]) -> list[str]:
    for size in (3, 2, 1):
        if words and (" ".join(words[:size]) in listed("openers") or words[0] in (",", ":")):
            return _without_opener(words[1 if words[0] in (",", ":") else size :])
    return words


def _predicates(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each wording and target of what follows a subject."""
    if verb := _verb(words):
        wording, rest = verb
        yield from ((wording, target) for target in _targets(rest))
    elif words[0] in _COPULAS and len(words) > 1:
        yield from _complement(words[1:], is_plural=words[0] == "are")


def _verb(words: Sequence[str]) -> tuple[str, Sequence[str]] | None:
    for size in (4, 3, 2, 1):
        if len(words) > size and (wording := _wordings().get(tuple(words[:size]))):
            return wording, words[size:]
    return None


def _complement(words: Sequence[str], *, is_plural: bool) -> Iterator[tuple[str, str]]:
    article = words[0] if words[0] in _ARTICLES else None
    words = words[bool(article) :]
    if len(words) > 2 and singular(words[0]) in listed("classifiers") and words[1] == "of":
        article, words = "a", words[2:]
    phrase, rest = _phrase(words)
    if not phrase or phrase[0] == "like":
        return
    head = singular(phrase[-1], is_plural=is_plural)
    if not article and not (is_plural and head != phrase[-1]):
        if not rest or rest[0] in (*_JOINS, "but"):  # "Good at chess" is not "good".
            yield from (("is", word) for word in _targets(words) if "ADJ" in parts_of_speech(word))
        return
    *modifiers, _ = phrase
    whole = " ".join([*modifiers, head])
    if rest[:1] == ["of"]:
        if owner := _targets(rest[1:])[:1]:
            yield "is the" if article == "the" else "is a", f"{whole} of {owner[0]}"
    elif article != "the":
        yield "is a", whole
    # Users word a thing differently, and agree on its parts.
    if listed("privative").isdisjoint(modifiers) and (is_thing(head) or (rest[:1] != ["of"] and article != "the")):
        if article != "the" and len(modifiers) > 1:
            yield from (("is a", f"{modifier} {head}") for modifier in modifiers)
        if rest[:1] == ["served"] and rest[1:2] and "ADJ" in parts_of_speech(rest[1]):
            yield "is a", f"{rest[1]} {head}"
        yield "is a", head
    yield from _tail(rest)


def _tail(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """What follows a noun: "from Spain", "made of tomatoes", "that contains garlic"."""
    while words and words[0] in (",", "that", "which"):
        words = words[1:]
    if words and words[0] in _TAILS:
        yield from ((_TAILS[words[0]], target) for target in _targets(words[1:]))
    elif verb := _verb(words) or _verb(["is", *words]):
        yield from ((verb[0], target) for target in _targets(verb[1]))


def _targets(words: Sequence[str]) -> list[str]:
    """The items of a list of noun phrases. A new clause ends it."""
    found: list[str] = []
    while words:
        phrase, words = _phrase(words[words[0] in _ARTICLES :], skips_commas=False)
        if not phrase or (words and (words[0] == "of" or (found and words[0] not in _JOINS))):
            break
        found.append(" ".join(phrase))
        if not words or words[0] not in _JOINS:
            break
        words = words[1 + (words[:2] == [",", "and"]) :]
    return found


def _phrase(words: Sequence[str], *, skips_commas: bool = True) -> tuple[list[str], list[str]]:
    """The noun phrase at the start, and the rest. A comma between adjectives is part of it."""
    phrase: list[str] = []
    for at, word in enumerate(words):
        if skips_commas and word == "," and phrase and not is_thing(phrase[-1]) and _is_modifier(phrase[-1]):
            continue
        ends_noun = bool(phrase) and (word in _PARTICIPLES or (is_thing(phrase[-1]) and _is_verb(word)))
        if word in _BREAKS or word in function_words() or ends_noun:
            return (phrase if len(phrase) <= _MAX_PHRASE_WORDS else []), list(words[at:])
        phrase.append(word)
    return (phrase if len(phrase) <= _MAX_PHRASE_WORDS else []), []


def _is_modifier(word: str) -> bool:
    return "ADJ" in parts_of_speech(word) or word.endswith("ed")


def _is_verb(word: str) -> bool:
    found = parts_of_speech(word)
    return bool(found) and "NOUN" not in found and not word.endswith("ing")


def _is_kind(target: str) -> bool:
    return is_thing(target.partition(" of ")[0].split()[-1])


@cache
def _doubts() -> frozenset[str]:
    """With any of these words, a sentence denies, supposes or jokes."""
    grammar = table("grammar")
    lists = [grammar["open"]["doubt"], grammar["closed"]["negation"], "if unless whether pretend imagine suppose"]
    return frozenset(" ".join(lists).split()) | word_set("words", "denials") | {"aren't", "doesn't", "isnt", "arent"}


@cache
def _wordings() -> dict[tuple[str, ...], str]:
    found: dict[tuple[str, ...], str] = {}
    for wording, phrases in table("knowledge")["wordings"].items():
        for phrase in phrases:
            verb, *rest = phrase.split()
            found |= {(form, *rest): wording for form in (_COPULAS if verb == "be" else verb.split("|"))}
    return found


@cache
def _plural_verbs() -> frozenset[str]:
    phrases = (phrase for phrases in table("knowledge")["wordings"].values() for phrase in phrases)
    return frozenset(phrase.partition("|")[0] for phrase in phrases if "|" in phrase)
