"""The offline model's role as a port, and its built-in form. The generative form falls back to that."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Protocol

from memstream.consolidate.statements import Proposal, statements_of
from memstream.consolidate.vocabulary import parts_of_speech, tokens_of
from memstream.language.tokens import fold, term_set, terms
from memstream.rows import Episode, Insight, Sentence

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
        """What most of them speak of, their most typical sentence, and the names that it lacks."""
        counts = Counter(term for row in members for term in {*terms(row.said)} - term_set("pleasantries"))
        shared = {term for term, count in counts.items() if count > max(1, len(members) // 2)}

        def typicality(sentence: Sentence) -> tuple[int, int]:
            return sum(counts[term] for term in shared.intersection(sentence.terms.split())), -sentence.tokens

        stated = [item for row in members if not isinstance(row, Insight) for item in row.sentences]
        example = max((item for item in stated if item.tone == "statement"), key=typicality)
        spelt = {found[0]: token for token in tokens_of(example.said) if (found := terms(token)) and found[0] in shared}
        if not spelt:
            return None
        ranked = sorted(spelt, key=lambda term: (not _is_noun(spelt[term]), -counts[term]))[:_TOPICS]
        topics = ", ".join(word for term, word in spelt.items() if term in ranked)
        quote = example.shown.strip()
        text = f'Often speaks of {topics}, as in "{quote}"'
        names = [name for row in members for name in row.names if name not in quote and _is_name(name)]
        return f"{text} Also named: {', '.join([*dict.fromkeys(names)][:_OTHER_NAMES])}." if names else text


def _is_noun(word: str) -> bool:
    return "NOUN" in (parts_of_speech(fold(word)) or ("NOUN",))


def _is_name(name: str) -> bool:
    """A common word that only opens a sentence is none."""
    return " " in name or not parts_of_speech(fold(name))
