"""Runs a benchmark through the public interface, beside the baseline."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from memstream.evaluate.baseline import Baseline
from memstream.evaluate.corpora import Conversation
from memstream.evaluate.measures import MAX_TOKENS, TOP_K, Retrieved, by_category, measure
from memstream.interface import Interface

Advance = Callable[[int], object]


def remember(memory: Interface, conversations: Sequence[Conversation], advance: Advance) -> None:
    """Cheap for a store that has them already, since their ids make them repeats."""
    for conversation in conversations:
        for session_id, messages in conversation.sessions.items():
            memory.add(messages, user_id=conversation.id, session_id=session_id)
            advance(len(messages))
    memory.flush()


def retrieve(memory: Interface, user_id: str, question: str) -> Retrieved:
    hits = memory.search(question, user_id=user_id, top_k=TOP_K)
    context = memory.context(question, user_id=user_id, max_tokens=MAX_TOKENS)
    return Retrieved(
        [source for hit in hits for source in hit.sources],
        frozenset(source for hit in context.hits for source in hit.sources),
        context.text,
    )


def report(memory: Interface, conversations: Sequence[Conversation], advance: Advance) -> dict[str, Any]:
    ours, plain = [], []
    for conversation in conversations:
        baseline = Baseline(conversation)
        for question in conversation.questions:
            ours.append((question, measure(question, retrieve(memory, conversation.id, question.text))))
            plain.append((question, measure(question, baseline.retrieve(question.text))))
            advance(1)
    return {"memstream": by_category(ours), "bm25": by_category(plain), "absence": _absence(memory, conversations)}


def _absence(memory: Interface, conversations: Sequence[Conversation]) -> dict[str, float]:
    """How well `has_answer` being false finds the unanswerable questions among all."""

    def abstentions(user_id: str, questions: Iterable[str]) -> int:
        return sum(not memory.search(question, user_id=user_id).has_answer for question in questions)

    right = sum(abstentions(chat.id, chat.unanswerable) for chat in conversations)
    wrong = sum(abstentions(chat.id, (question.text for question in chat.questions)) for chat in conversations)
    unanswerable = sum(len(chat.unanswerable) for chat in conversations)
    return {
        "unanswerable": unanswerable,
        "precision": round(right / max(1, right + wrong), 4),
        "recall": round(right / max(1, unanswerable), 4),
        "answerable_refused": round(wrong / max(1, sum(len(chat.questions) for chat in conversations)), 4),
    }
