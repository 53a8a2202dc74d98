"""Copies of a labelled conversation with slips, bursts or other talk in it. The same input gives the same copy."""

import random
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle, islice

from memstream.evaluate.corpora import Conversation, Question
from memstream.evaluate.measures import content_stems

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_LONG_WORD = re.compile(r"[A-Za-z]{5,}")
_CARELESS_SHARE = 0.5
_SESSION_TURNS = 25


def in_bursts(conversation: Conversation) -> Conversation:
    """Each sentence is a message, and half of them lose their capitals and their last mark.

    Of an evidence message's pieces, the one with most of the answer and the question becomes the evidence.
    """
    chance = random.Random(conversation.id)
    pieces: dict[str, list[dict[str, str]]] = {}
    for message in conversation.messages:
        texts = [
            text.lower().rstrip(".!?") or text if chance.random() < _CARELESS_SHARE else text
            for text in _SENTENCE_END.split(message["content"].strip())
        ]
        pieces[message["id"]] = [
            message | {"id": f"{message['id']}/{at}", "content": text} for at, text in enumerate(texts)
        ]

    def cited(question: Question, ids: frozenset[str]) -> frozenset[str]:
        return frozenset(max(pieces[found], key=lambda piece: _support(piece, question))["id"] for found in ids)

    return Conversation(
        f"{conversation.id}-bursts",
        {
            session_id: [piece for message in messages for piece in pieces[message["id"]]]
            for session_id, messages in conversation.sessions.items()
        },
        [
            replace(question, evidence=cited(question, question.evidence), newest=cited(question, question.newest))
            for question in conversation.questions
        ],
        conversation.unanswerable,
    )


def with_slips(conversation: Conversation, share: float) -> Conversation:
    """That share of the longer words, in messages and in questions, has a slip of the finger."""
    chance = random.Random(conversation.id)

    def typed(text: str) -> str:
        return _LONG_WORD.sub(lambda found: _slip(found[0], chance) if chance.random() < share else found[0], text)

    return Conversation(
        f"{conversation.id}-slips",
        {
            session_id: [message | {"content": typed(message["content"])} for message in messages]
            for session_id, messages in conversation.sessions.items()
        },
        [replace(question, text=typed(question.text)) for question in conversation.questions],
        list(map(typed, conversation.unanswerable)),
    )


def diluted(conversation: Conversation, noise: Sequence[str]) -> Conversation:
    """After each message, its speaker says something from the noise."""
    choose = random.Random(conversation.id).choice
    sessions = {
        session_id: [
            item
            for message in messages
            for item in (message, message | {"id": f"{message['id']}/noise", "content": choose(noise)})
        ]
        for session_id, messages in conversation.sessions.items()
    }
    return replace(conversation, sessions=sessions)


def grown(conversation: Conversation, core: int, size: int, noise: Iterable[str]) -> Conversation:
    """Its first `size` turns, with the questions whose evidence is in the first `core`.

    Where it has too few, its speakers go on to say the noise, in further chat sessions on the same days.
    """
    messages = conversation.messages
    early, kept = ({message["id"] for message in messages[:count]} for count in (core, size))
    sessions = {
        session_id: found
        for session_id, own in conversation.sessions.items()
        if (found := [message for message in own if message["id"] in kept])
    }
    for at, (text, message) in enumerate(islice(zip(noise, cycle(messages)), size - len(kept))):
        sessions.setdefault(f"more-{at // _SESSION_TURNS}", []).append(message | {"id": f"more-{at}", "content": text})
    questions = [question for question in conversation.questions if question.evidence <= early]
    return Conversation(conversation.id, sessions, questions, [])


def _support(piece: dict[str, str], question: Question) -> tuple[int, int]:
    held, asked = set(content_stems(piece["content"])), set(content_stems(question.text))
    return 2 * len(held.intersection(content_stems(question.answer)) - asked) + len(held & asked), len(held)


def _slip(word: str, chance: random.Random) -> str:
    """A letter after the first is dropped, doubled, replaced, or swapped with the next."""
    at = chance.randrange(1, len(word) - 1)
    this, following = word[at], word[at + 1]
    middles = (following, this + this + following, chance.choice("aeinorst") + following, following + this)
    return word[:at] + chance.choice(middles) + word[at + 2 :]
