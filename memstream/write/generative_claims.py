"""Checks a model's fact against the sentence that it is said to come from.

A wrong fact overwrites the truth, while a dropped one is still found as an episode, so doubt gives no claim. In any
language, the subject and the value must be quoted. In English, the grammar's word classes must agree as well.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from memstream.language.dates import find_times
from memstream.language.lexicon import word_set
from memstream.language.tagging import Token, tag, verb_class
from memstream.language.tokens import fold, terms, words
from memstream.models.grounding import spelling_in
from memstream.models.prompts.writer import Fact
from memstream.scene.claims import USER, Claim
from memstream.scene.relations import Relation, Relations
from memstream.validation import localise
from memstream.write.extract.masking import mask
from memstream.write.extract.pretence import is_joke, own_words_end
from memstream.write.extract.values import value_of
from memstream.write.generative_wording import denials, plain_words
from memstream.write.refine import Passage

_MAX_CHARS = 80
_MAX_RELATION_WORDS = 3
_ENGLISH_SHARE = 0.6
_UNREAL = frozenset(("modal", "conditional", "doubt", "hearsay", "fiction", "joking", "unreal_modifier"))
_OTHERS = frozenset(("he", "she", "they", "you", "his", "her", "their", "your"))
_ENDED = frozenset(("negation", "ceased", "former", "past_modifier"))


def supported_claim(
    fact: Fact, passage: Passage, at: int, relations: Relations
) -> tuple[Claim, tuple[str, ...]] | None:
    """The claim in the source's own spelling, and the anchors of the turn that named its subject."""
    episode = passage.episode
    # A quotation or a game may have begun in an earlier passage of the message.
    earlier = [
        said for turn in passage.window if turn.message_id == episode.origin.message_id for said in turn.sentences
    ]
    sentences = [*earlier, *(sentence.said for sentence in episode.sentences)]
    said, speaker = mask(sentences)[len(earlier) + at], episode.origin.name or USER
    name = relations.canonical(fact.relation[:_MAX_CHARS].replace("_", " "))
    value = spelling_in(said, fact.value.strip(" ."))
    subject = _subject(fact.subject[:_MAX_CHARS], speaker, said, passage)
    if (
        not value
        or not subject
        or not 0 < len(name.split()) <= _MAX_RELATION_WORDS
        or fold(value[0]) == fold(subject[0])
    ):
        return None
    relation, tokens = relations.get(name), tag(said)
    if relation.kind == "name" and value[0].islower() and not said.islower():
        return None
    if _is_english(tokens, value):
        asked = episode.borrowed.text if episode.borrowed and episode.borrowed.kind == "question" else ""
        before = [token for token in tokens if token.end <= value.start()]
        if not (
            _is_earnest(sentences, len(earlier) + at, speaker, tokens)
            and _is_value(tokens, value, relation, said)
            and _cues(relation).intersection(terms(f"{asked} {said}"))
            and _holds(tokens, before, relation) == fact.holds
            and _is_of_speaker(before, relation, relations) == (subject[0] == speaker)
        ):
            return None
    else:
        spoken = set(plain_words(said))
        if spoken & word_set("function_words", "conditions", "any") or bool(spoken & denials()) == fact.holds:
            return None

    now = localise(episode.origin.said_at, episode.origin.timezone)
    times = [] if relation.kind == "date" else find_times(said, now)
    if any(time.start > now for time in times):
        return None
    claim = Claim(
        subject=subject[0],
        relation=name,
        value=" ".join(value[0].split()),
        affirmed=fact.holds,
        tense="present" if fact.holds else "past",
        valid_from=times[0].start if len(times) == 1 else None,
        sentence=at,
    )
    # An answer takes its relation from the question, so it is erased with that too.
    return claim, tuple(sorted({*subject[1], *(episode.borrowed.anchors if episode.borrowed else ())}))


def _subject(given: str, speaker: str, said: str, passage: Passage) -> tuple[str, tuple[str, ...]] | None:
    spoken = [word for word in plain_words(given) if word not in ("the", "'s")]
    if spoken in (["i"], ["me"], [USER], plain_words(speaker)):
        return speaker, ()
    if len(spoken) > 1 and spoken[0] in ("my", USER, fold(speaker)):
        owned = spelling_in(said, " ".join(spoken[1:]))
        return (f"{speaker}'s {fold(owned[0])}", ()) if owned and "my" in words(said) else None
    if found := spelling_in(passage.episode.said, given):
        return None if found[0].islower() else (found[0], ())
    pronouns = word_set("words", "personal_pronouns") | word_set("function_words", "pronouns", "any")
    # The people whom an assistant names are often its own examples.
    for turn in reversed(passage.window) if pronouns.intersection(plain_words(said)) else ():
        if turn.role == "user" and (found := spelling_in("".join(turn.sentences), given)):
            return None if found[0].islower() else (found[0], turn.anchors)
    return None


def _is_english(tokens: Sequence[Token], value: re.Match[str]) -> bool:
    """A bare value counts as English, so that only a question can give it a relation."""
    common = [
        token
        for token in tokens
        if token.text[0].isalpha()
        and not value.start() <= token.start < value.end()
        and not (token.start and token.is_capitalised and "unknown" in token.tags)
    ]
    return sum("unknown" not in token.tags for token in common) >= _ENGLISH_SHARE * len(common)


def _is_earnest(sentences: Sequence[str], at: int, speaker: str, tokens: Sequence[Token]) -> bool:
    intends = any(
        token.verb in verb_class("intend") and following.word == "to" and not token.is_past
        for token, following in pairwise(tokens)
    )
    return not (
        intends
        or any(token.tags & _UNREAL or token.verb in verb_class("report") | {"wish", "hope"} for token in tokens)
        or any(own_words_end(tag(sentence), speaker) is not None for sentence in sentences[: at + 1])
        or any(is_joke(tag(sentence)) for sentence in sentences[at + 1 : at + 2])
    )


def _is_value(tokens: Sequence[Token], value: re.Match[str], relation: Relation, said: str) -> bool:
    inside = [token for token in tokens if value.start() <= token.start < value.end()]
    is_open = relation.kind in ("any", "make", "thing", "listed")
    return is_open or value_of(inside, relation, caseless=said.islower()) is not None


def _cues(relation: Relation) -> set[str]:
    """An unlisted relation has only its own name."""
    return set(terms(" ".join((*relation.nouns, *relation.verbs, *relation.ends, *relation.values))))


def _holds(tokens: Sequence[Token], before: Sequence[Token], relation: Relation) -> bool:
    """False for "I lived in", "I left", "I moved from" and every denial. "I moved to" holds."""
    states = {"be", "use", *(phrase.split()[0] for phrase in relation.states)}
    is_perfect = any(token.word in ("have", "has", "am", "is", "are") for token in before)  # "have lived", "am based"
    lead = " ".join(token.verb or token.word for token in before)
    return not (
        any(token.tags & _ENDED for token in tokens)
        or (not is_perfect and any(token.is_past and token.verb in states for token in before))
        or any(token.verb in verb_class("cease") | verb_class("lose") for token in before)
        or any(lead.endswith(phrase) for phrase in relation.ends)
    )


def _is_of_speaker(before: Sequence[Token], relation: Relation, relations: Relations) -> bool:
    """By who is last mentioned before the value. A fragment that mentions no one is about its speaker."""
    others = _OTHERS | {noun for other in relations if other.kin and other != relation for noun in other.nouns}
    is_own = True
    for at, token in enumerate(before):
        may_be_name = "preposition" not in before[at - 1].tags if at else "unknown" in token.tags
        if "speaker" in token.tags or token.word == "me":
            is_own = True
        elif token.word in ("my", "our"):
            head = next((later.word for later in before[at + 1 :] if "ADJ" not in later.tags), "")
            is_own = (is_own and at > 0) or bool(_cues(relation).intersection(terms(head))) or not head
        elif token.word in others or (token.is_capitalised and may_be_name):
            is_own = False
    return is_own
