"""Rewrites a query into the words in which its answer would have been said."""

import re
from collections.abc import Sequence

from memstream.events import RecentTurn
from memstream.language.lexicon import table, word_set
from memstream.language.names import Name, find_names, is_personal
from memstream.language.sentences import split_sentences
from memstream.language.tokens import fold, term_set, terms, words
from memstream.recall.speakers import Aliases, Speakers

_WORD = re.compile(r"([^\W_]+(?:-[^\W_]+)*)(['’]s\b)?")
_ELLIPTICAL_TERMS = 3
_CARRIED_CHARS = 200


def resolve(query: str, recent: Sequence[RecentTurn]) -> tuple[str, str]:
    """The query with a name for its pronoun, and the words of `recent` that it leans on where no name will do."""
    if not recent:
        return query, ""
    spoken = words(query)
    has_name = any(name.after for name in find_names(query))
    personal = word_set("words", "personal_pronouns")
    is_personal_query = not personal.isdisjoint(spoken)
    if is_personal_query and not has_name and (name := _last_person(recent)):
        return _WORD.sub(lambda found: name if fold(found[1]) in personal else found[0], query), ""
    own = set(terms(query)) - term_set("pleasantries")
    points_back = is_personal_query or not word_set("words", "other_pronouns").isdisjoint(spoken)
    continues = " ".join(spoken).startswith(tuple(table("questions")["continuations"]))
    if not own or ((points_back or continues) and len(own) <= _ELLIPTICAL_TERMS):
        return query, _last_topic(query, recent)
    return query, ""


def in_first_person(query: str, speakers: Sequence[str], aliases: Aliases = ()) -> tuple[str, list[str]]:
    """The query with "I" and "my" for the speakers that it names, and those speakers."""
    cast = Speakers(speakers, aliases)
    # Where nothing has a capital, a name shows only by its place, and only in a question about others.
    is_careless = query[1:].islower() and word_set("words", "first_person").isdisjoint(words(query))
    first_person = table("questions")["first_person"]
    named: list[str] = []
    pieces: list[str] = []
    at = 0
    for found in _WORD.finditer(query) if cast.known else ():
        is_name = found[1].istitle() or (is_careless and _stands_as_name(query, found))
        matches = cast.called(fold(found[1]), is_name=is_name)
        if not matches or _is_common_word(query, found):
            continue
        gap = query[at : found.start()]
        if named and gap.isspace() and named[-1] in matches:  # A surname after its first name.
            pieces.pop()
            matches, gap = [named[-1]], ""
        pieces += [gap, first_person["possessive" if found[2] else "subject"]]
        named += matches
        at = found.end()
    return "".join(pieces) + query[at:], list(dict.fromkeys(named))


def _is_common_word(query: str, found: re.Match[str]) -> bool:
    """As in "my bill" and "Will it rain?"."""
    if before := _word_before(query, found):
        return before in word_set("words", "determiners") and found[1].islower()
    return fold(found[1]) in word_set("words", "auxiliaries") and not found[2]


def _stands_as_name(query: str, found: re.Match[str]) -> bool:
    """As in "did mel go" and "mel's job"."""
    is_placed = bool(found[2]) or _word_before(query, found) in word_set("words", "before_subjects")
    return is_placed and found[1] not in word_set("words", "stop")


def _word_before(query: str, found: re.Match[str]) -> str:
    return "".join(words(query[max(0, found.start() - 20) : found.start()])[-1:])


def _last_person(recent: Sequence[RecentTurn]) -> str | None:
    for turn in reversed(recent):
        names: list[Name] = [
            name for said in split_sentences(turn.text) for name in find_names(said) if is_personal(name)
        ]
        if names:
            return ([name for name in names if name.after] or names)[-1].text
    return None


def _last_topic(query: str, recent: Sequence[RecentTurn]) -> str:
    """The user's own last words name a topic better than an assistant's reply to them."""
    turns = [turn for turn in recent if turn.text.strip() != query and set(terms(turn.text)) - term_set("pleasantries")]
    turns = [turn for turn in turns[-2:] if turn.role == "user"] or turns
    return turns[-1].text[-_CARRIED_CHARS:] if turns else ""
