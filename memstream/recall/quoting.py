"""Which sentences of an episode matter to a query."""

import math
import re
from collections.abc import Sequence
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from memstream.language.lexicon import word_set
from memstream.language.tokens import term_set
from memstream.recall.plan import Intent
from memstream.rows import Episode, Sentence

# Log-odds that a sentence holds the answer, from a softmax regression on the tuning data.
_TONES = {"statement": 0.0, "question": -0.3, "remark": -0.5, "filler": -3.0}
_MATCH, _NEW_TERMS, _DETAIL, _DATED, _DATE_WANTED = 0.7, 1.1, 0.8, 0.75, 2.0
_BEST_MATCH = math.exp(0.7)
_FEWEST_TERMS = 3  # Alone, "Last night was great!" tells nothing of its message.
_PLAIN_MATCH, _LEAD = 0.5, 1.1
_HAS_DETAIL = re.compile(r'[0-9"A-Z](?:(?<=[0-9])|(?<=[a-z] .)[a-zA-Z])')  # A number, a name or a title.


class Excerpt(NamedTuple):
    """Sentences that are quoted together. The shares of an episode's excerpts add up to 1."""

    share: float
    tokens: int
    terms: int
    sentences: tuple[Sentence, ...]

    def joined(self, other: "Excerpt") -> "Excerpt":
        return Excerpt(
            self.share + other.share,
            self.tokens + other.tokens,
            self.terms + other.terms,
            self.sentences + other.sentences,
        )


def excerpts(episode: Episode, intent: Intent) -> list[Excerpt]:
    """The likeliest to hold the answer first. Filler is left out, and a sentence keeps one that takes it back."""
    sentences = episode.sentences
    if episode.borrowed or len(sentences) == 1:
        return [Excerpt(1.0, sum([sentence.tokens for sentence in sentences]), _FEWEST_TERMS, sentences)]
    said = [sentence for sentence in sentences if sentence.tone != "filler"] or sentences
    odds, sizes = _odds(said, intent)
    total = sum(odds)
    found: list[Excerpt] = []
    for sentence, own, size in zip(said, odds, sizes, strict=True):
        excerpt = Excerpt(own / total, sentence.tokens, size, (sentence,))
        found.append(found.pop().joined(excerpt) if found and _retraction().match(sentence.said) else excerpt)
    found.sort(key=itemgetter(0), reverse=True)
    if len(found) > 1 and found[0].terms < _FEWEST_TERMS:
        found[:2] = [found[0].joined(found[1])]
    return found


def best_sentence(sentences: Sequence[Sentence], intent: Intent) -> Sentence:
    """The one that is most about the query."""

    def fit(sentence: Sentence) -> tuple[float, bool]:
        return sum(intent.terms.get(term, 0.0) for term in set(sentence.terms.split())), sentence.tone == "statement"

    return max(sentences, key=fit)


def _odds(sentences: Sequence[Sentence], intent: Intent) -> tuple[list[float], list[int]]:
    """With the number of each one's terms that are not pleasantries."""
    asked, pleasantries = intent.terms, term_set("pleasantries")
    whole = max(1.0, sum(asked.values()))
    dated = _DATED + _DATE_WANTED * ("when" in intent.cues)
    odds, matches, sizes = [], [], []
    for sentence in sentences:
        terms = set(sentence.terms.split())
        shared = terms.intersection(asked)
        terms -= pleasantries
        match = sum(map(asked.__getitem__, shared)) / whole
        form = _TONES[sentence.tone] + (dated if sentence.dated else 0.0)
        detail = _DETAIL if _HAS_DETAIL.search(sentence.said) else 0.0
        odds.append((1 + len(terms - shared)) ** _NEW_TERMS * math.exp(_MATCH * match + form + detail))
        matches.append(match)
        sizes.append(len(terms))
    best = max(matches)
    odds = [own * _BEST_MATCH if match == best else own for own, match in zip(odds, matches, strict=True)]
    # A sentence with half of the query is why the episode was found, however little else it says.
    if best >= _PLAIN_MATCH and matches[odds.index(top := max(odds))] < best:
        odds[matches.index(best)] = top * _LEAD
    return odds, sizes


@cache
def _retraction() -> re.Pattern[str]:
    return re.compile(rf"\W*(?:\w+\W+)?(?:{'|'.join(sorted(word_set('words', 'retractions')))})\b", re.IGNORECASE)
