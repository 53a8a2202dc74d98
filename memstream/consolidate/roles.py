"""The offline model's role as a port, and its built-in form. The generative form falls back to that."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import Protocol

from memstream.consolidate.statements import Proposal, statements_of
from memstream.consolidate.vocabulary import listed, parts_of_speech, tokens_of
from memstream.language.lexicon import word_set
from memstream.language.names import Name, find_names
from memstream.language.tokens import fold, stem, term_set, terms, words
from memstream.rows import Episode, Sentence

_TOPICS = 3
_OTHER_NAMES = 6


class Abstractor(Protocol):
    def statements(self, episodes: Sequence[Episode], known: Callable[[], Sequence[str]]) -> list[list[Proposal]]:
        """The general statements of each episode. `known` looks up the labels of the nodes near them."""

    def insight(self, members: Sequence[Episode]) -> str | None:
        """One statement over the members, or None if they share no subject. The first is an episode."""


class BuiltInAbstractor:
    def statements(self, episodes: Sequence[Episode], known: Callable[[], Sequence[str]]) -> list[list[Proposal]]:
        """It ignores the known labels, so that the graph does not depend on the order of batches."""
        return [statements_of(episode) for episode in episodes]

    def insight(self, members: Sequence[Episode]) -> str | None:
        """The things that most of them speak of, their most typical sentence, and the names that it lacks."""
        stated = [[item for item in row.sentences if item.tone == "statement"] for row in members]
        counts = Counter(term for own in stated for term in {term for item in own for term in item.terms.split()})
        shared = {term for term, count in counts.items() if count > max(1, len(members) // 2)} - _small_talk()

        def typicality(sentence: Sentence) -> tuple[int, int]:
            return sum(counts[term] for term in shared.intersection(sentence.terms.split())), -sentence.tokens

        quotable = [item for row, own in zip(members, stated, strict=True) if row.kind == "episode" for item in own]
        # What is said to the listener is a courtesy, however often it comes.
        quotable = [item for item in quotable if word_set("words", "second_person").isdisjoint(words(item.said))]
        if not shared or not quotable:
            return None
        example = max(quotable, key=typicality)
        addressed = {name.text for name in find_names(example.said) if name.after and not _is_spoken_of(name)}
        topics = {
            found[0]: token
            for token in tokens_of(example.said)
            if (found := terms(token)) and found[0] in shared and token not in addressed and _is_noun(token)
        }
        if not topics:
            return None
        commonest = sorted(topics, key=lambda term: -counts[term])[:_TOPICS]
        quote = example.shown.strip()
        text = f'Often speaks of {", ".join(topics[term] for term in topics if term in commonest)}, as in "{quote}"'
        names = dict.fromkeys(
            name.text
            for own in stated
            for item in own
            for name in find_names(item.said)
            if _is_spoken_of(name) and name.text not in quote
        )
        return f"{text} Also named: {', '.join([*names][:_OTHER_NAMES])}." if names else text


@cache
def _small_talk() -> frozenset[str]:
    return (term_set("pleasantries") - term_set("plain_nouns")) | frozenset(map(stem, listed("vague")))


def _is_noun(word: str) -> bool:
    return "NOUN" in (parts_of_speech(fold(word)) or ("NOUN",))


def _is_spoken_of(name: Name) -> bool:
    """Not the name in "Thanks, Ada", nor a common word that only opens a sentence."""
    if not name.after:
        return " " in name.text or not parts_of_speech(fold(name.text))
    return name.after != "," and name.after not in word_set("words", "greetings")
