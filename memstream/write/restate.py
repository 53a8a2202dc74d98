"""The built-in writer: turns a message into statements that stand alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from memstream.language.dates import TimeMention, find_times
from memstream.language.lexicon import word_set
from memstream.language.names import find_names, is_personal
from memstream.language.sentences import passages, split_sentences
from memstream.language.tokens import count_tokens, terms, words
from memstream.rows import Borrowed, Episode, Origin, Sentence, Tone
from memstream.validation import localise
from memstream.write.gate import is_novel, question_answered, tone_of
from memstream.write.window import Turn

_MARKS = re.compile(r'^\(asked ".*?"\) | \[superseded: [^\]]*\]| \(first said [\w ]+\)$')
MAX_NAMES = 24
_MAX_QUESTION_CHARS = 200


@dataclass(frozen=True, slots=True)
class Statement:
    """An episode before it has an id and a place."""

    sentences: tuple[Sentence, ...]
    names: tuple[str, ...] = ()
    periods: tuple[tuple[datetime, datetime], ...] = ()
    borrowed: Borrowed | None = None


def restate(origin: Origin, text: str, window: Sequence[Turn]) -> list[Statement]:
    """One statement for each passage of the text, or none for small talk."""
    said = split_sentences(text.strip())
    question = question_answered(origin, text, window)
    if not said or (not question and not is_novel(origin, said, window)):
        return []
    sizes = [count_tokens(sentence) for sentence in said]
    statements = [_statement(origin, said[passage]) for passage in passages(sizes)]
    borrowed = (
        _borrow("question", question[-_MAX_QUESTION_CHARS:], window[-1])
        if question
        else _antecedent(origin, said[0], window)
    )
    return [replace(statements[0], borrowed=borrowed), *statements[1:]]


def restate_whole(origin: Origin, text: str) -> Statement:
    """A correction or a restored episode, which is kept in one piece whatever it says."""
    return _statement(origin, split_sentences(text.strip()))


def verbatim(text: str) -> list[Statement]:
    """The text as it was said, cut to size and nothing more: the fallback that cannot fail."""
    sentences = [_sentence(said, "statement", []) for said in split_sentences(text.strip())]
    return [Statement(tuple(sentences[passage])) for passage in passages([item.tokens for item in sentences])]


def as_said(text: str, episode: Episode) -> str:
    """Takes our own labels and marks out of an edited copy of the episode's text, or they would stand twice."""
    text = _MARKS.sub("", text)
    now = localise(episode.origin.said_at, episode.origin.timezone)
    for time in find_times(episode.said, now):
        phrase = episode.said[slice(*time.span)]
        text = text.replace(f"{phrase} ({time.label})", phrase)
    return text


def _statement(origin: Origin, said: Sequence[str]) -> Statement:
    now = localise(origin.said_at, origin.timezone)
    times = [find_times(sentence, now) for sentence in said]
    names = dict.fromkeys(name.text for sentence in said for name in find_names(sentence))
    return Statement(
        tuple(_sentence(text, tone_of(text, origin.role), found) for text, found in zip(said, times, strict=True)),
        tuple(names)[:MAX_NAMES],
        tuple(dict.fromkeys((time.start, time.end) for found in times for time in found)),
    )


def with_dates(text: str, times: Sequence[TimeMention]) -> str:
    for time in reversed(times):
        if time.relative:
            text = f"{text[: time.span[1]]} ({time.label}){text[time.span[1] :]}"
    return text


def _sentence(said: str, tone: Tone, times: Sequence[TimeMention]) -> Sentence:
    dated = with_dates(said, times)
    return Sentence(
        said=said,
        dated=dated if dated != said else None,
        terms=" ".join(terms(said)),
        tone=tone,
        tokens=count_tokens(dated.strip()),
    )


def _antecedent(origin: Origin, sentence: str, window: Sequence[Turn]) -> Borrowed | None:
    """Who the "she" or "he" that opens a message is, if the last turn that names anyone names one person."""
    if origin.role != "user" or word_set("words", "personal_pronouns").isdisjoint(words(sentence)[:2]):
        return None
    speakers = {origin.speaker, *(turn.speaker for turn in window)}
    for turn in reversed(window[-2:]):
        named = {
            name.text
            for said in turn.sentences
            for name in find_names(said)
            if name.after not in ("", ",", *word_set("words", "greetings")) and is_personal(name)
        } - speakers
        if named:
            return _borrow("name", named.pop(), turn) if len(named) == 1 else None
    return None


def _borrow(kind: Literal["question", "name"], text: str, turn: Turn) -> Borrowed:
    return Borrowed(kind=kind, text=text, message_id=turn.message_id, anchors=turn.anchors)
