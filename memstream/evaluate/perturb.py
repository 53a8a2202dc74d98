"""Copies of a labelled conversation as people would have typed it. The same conversation gives the same copy."""

import random
import re
from dataclasses import replace

from memstream.evaluate.corpora import Conversation, Question
from memstream.evaluate.measures import content_stems

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_LONG_WORD = re.compile(r"[A-Za-z]{5,}")
_CARELESS_SHARE = 0.5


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


def _support(piece: dict[str, str], question: Question) -> tuple[int, int]:
    held, asked = set(content_stems(piece["content"])), set(content_stems(question.text))
    return 2 * len(held.intersection(content_stems(question.answer)) - asked) + len(held & asked), len(held)


def _slip(word: str, chance: random.Random) -> str:
    """A letter after the first is dropped, doubled, replaced, or swapped with the next."""
    at = chance.randrange(1, len(word) - 1)
    this, following = word[at : at + 2]
    middles = (following, this + this + following, chance.choice("aeinorst") + following, following + this)
    return word[:at] + chance.choice(middles) + word[at + 2 :]
