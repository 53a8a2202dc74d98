"""Measures answers by one reader from three contexts: ours, BM25's, and the gold evidence.

The reader is called bare, without the absence gate, the guard and the fallback of `ask`, so only the context differs.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from statistics import fmean
from typing import Any, NamedTuple

from memstream.evaluate.answer_measures import bleu_1, official_f1, set_f1, with_interval
from memstream.evaluate.baseline import Baseline, quoted
from memstream.evaluate.corpora import Conversation, Question
from memstream.evaluate.journal import Journal, Line
from memstream.evaluate.measures import MAX_TOKENS
from memstream.evaluate.retrieval import Advance
from memstream.interface import Interface
from memstream.models.chat import Chat, ModelError
from memstream.models.prompts import reader
from memstream.rows import digest

UNANSWERABLE = "adversarial"
_UNDATED = datetime(2025, 1, 1, tzinfo=UTC)

Asked = tuple[Conversation, Question]


class Case(NamedTuple):
    question: Question
    context: str
    messages: list[dict[str, str]]


def sampled(conversations: Sequence[Conversation], size: int | None, *, answerable_only: bool) -> list[Asked]:
    """`size` answerable questions, and the same share of the others. A smaller sample is a part of a larger one."""
    answerable = [(chat, question) for chat in conversations for question in chat.questions]
    others = [
        (chat, Question(text, UNANSWERABLE, "", frozenset())) for chat in conversations for text in chat.unanswerable
    ]
    for questions in (answerable, others):
        random.Random(0).shuffle(questions)
    share = min(1.0, size / len(answerable)) if size and answerable else 1.0
    return answerable[:size] + others[: 0 if answerable_only else round(share * len(others))]


def cases_of(memory: Interface, asked: Sequence[Asked]) -> Iterator[Case]:
    """A question is asked at the end of its conversation, so that its prompts are the same on every day."""
    baselines = {chat.id: Baseline(chat) for chat in {chat.id: chat for chat, _ in asked}.values()}
    for chat, question in asked:
        messages = chat.messages
        now = max(
            (datetime.fromisoformat(item["timestamp"]) for item in messages if "timestamp" in item), default=_UNDATED
        )
        contexts = {
            "memstream": memory.context(question.text, user_id=chat.id, max_tokens=MAX_TOKENS, now=now).text,
            "bm25": baselines[chat.id].retrieve(question.text).text,
        }
        if question.evidence:
            contexts["gold"] = "\n".join(quoted(item) for item in messages if item["id"] in question.evidence)
        for name, text in contexts.items():
            yield Case(question, name, reader.PROMPT.messages(reader.case(question.text, text, now)))


def answer_all(chat: Chat, cases: Sequence[Case], journal: Journal, advance: Advance) -> list[Line]:
    """A reply outside its schema counts as a wrong answer. Any other failure ends the run."""

    def answer(case: Case) -> Line:
        key = digest(chat.endpoint.model, case.messages)
        if key not in journal.lines:
            try:
                text, invalid = chat.complete(case.messages, reader.Reply, reader.REPLY_TOKENS).answer, False
            except ModelError as error:
                if error.failure != "invalid" or not error.is_up:
                    raise
                text, invalid = "", True
            journal.add(Line(key=key, context=case.context, question=case.question.text, answer=text, invalid=invalid))
        advance(1)
        return journal.lines[key]

    with ThreadPoolExecutor(chat.endpoint.concurrency) as threads:
        return list(threads.map(answer, cases))


def report(cases: Sequence[Case], lines: Sequence[Line]) -> dict[str, Any]:
    """`all` leaves out the unanswerable questions, which score 1 for an abstention."""
    scored: defaultdict[str, defaultdict[str, list[tuple[Question, Line]]]] = defaultdict(lambda: defaultdict(list))
    for case, line in zip(cases, lines, strict=True):
        for category in (case.question.category, "all")[: 1 + (case.question.category != UNANSWERABLE)]:
            scored[case.context][category].append((case.question, line))
    found: dict[str, Any] = {context: _by_category(categories) for context, categories in scored.items()}
    if pairs := list(zip(scored["memstream"]["all"], scored["bm25"]["all"], strict=True)):
        found["f1_over_bm25"] = with_interval([_f1(*ours) - _f1(*plain) for ours, plain in pairs])
    return found


def _by_category(categories: dict[str, list[tuple[Question, Line]]]) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for name in sorted(categories, key=lambda name: (name == UNANSWERABLE, name == "all", name)):
        answers = categories[name]
        found[name] = {
            "questions": len(answers),
            "f1": with_interval([_f1(*pair) for pair in answers]),
            "abstained": sum(line.answer is None for _, line in answers),
            "invalid": sum(line.invalid for _, line in answers),
        }
        for measure in (set_f1, bleu_1) if name != UNANSWERABLE else ():
            found[name][measure.__name__] = round(fmean(measure(item, line.answer or "") for item, line in answers), 4)
    if "all" in found:  # SimpleMem gives each category the same weight.
        each = [row["set_f1"] for name, row in found.items() if name not in ("all", UNANSWERABLE)]
        found["all"]["set_f1"] = round(fmean(each), 4)
    return found


def _f1(question: Question, line: Line) -> float:
    if question.category == UNANSWERABLE:
        return float(line.answer is None)
    return official_f1(question, line.answer or "")
