"""The generative selector: a model chooses among the built-in selector's best, and can say nothing but their ids."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from memstream import metrics
from memstream.backends.index import Pool
from memstream.language.dates import day_label
from memstream.language.tokens import count_tokens
from memstream.models.chat import Chat, ModelError
from memstream.models.embedder import Vectors
from memstream.models.prompts import selector
from memstream.models.prompts.prompt import quoted
from memstream.recall.hits import episode_text
from memstream.recall.plan import Intent
from memstream.recall.quoting import best_sentence
from memstream.recall.roles import Judgement, Selector
from memstream.recall.select import Candidate, select
from memstream.rows import Episode

_MAX_CANDIDATES = 20  # More would leave too little of each.
_NUMBER_TOKENS = 4
_MARGIN = 0.1


class Shortlist(NamedTuple):
    """At most 2K candidates, whose ids count from 1, and the prompt that shows them. At most `keep` may be chosen."""

    candidates: Sequence[Candidate]
    keep: int
    messages: list[dict[str, str]]


def shortlist(pool: Pool, scores: Vectors, intent: Intent) -> Shortlist:
    candidates = select(pool, scores, intent, min(2 * intent.plan.top_k, _MAX_CANDIDATES))
    room = selector.PROMPT.room - selector.HEAD_TOKENS
    lines: list[str] = []
    for candidate in reversed(candidates):  # What a short one leaves goes to the better ones.
        lines.append(_line(candidate.episode, intent, room // (len(candidates) - len(lines)) - _NUMBER_TOKENS))
        room -= count_tokens(lines[-1]) + _NUMBER_TOKENS
    further = [item.text for item in intent.plan.queries[1:] if item.route == "episodes"]
    messages = selector.PROMPT.messages(selector.case(intent.query, further, lines[::-1]))
    return Shortlist(candidates, min(intent.plan.top_k, len(candidates)), messages)


class GenerativeSelector:
    def __init__(self, chat: Chat, base: Selector) -> None:
        self._chat = chat
        self._base = base

    def judge(self, pool: Pool, intent: Intent) -> Judgement:
        """The chosen come before all others, and each group keeps the built-in order."""
        judged = self._base.judge(pool, intent)
        candidates, keep, messages = shortlist(pool, judged.scores, intent)
        if (ids := self._choose(messages, len(candidates), keep)) is None:
            metrics.FALLBACKS.labels("selector").inc()
            return judged._replace(degraded=True)
        if not ids:
            return judged._replace(has_answer=False)
        memories = {candidates[number - 1].episode.memory_id for number in ids}
        rows = {candidates[number - 1].episode.id for number in ids}
        chosen = np.array([episode.id in rows for episode in pool.episodes])
        others = np.array([episode.memory_id not in memories for episode in pool.episodes])
        scores = judged.scores.copy()
        if others.any():
            scores[chosen] += max(0.0, scores[others].max() + _MARGIN - scores[chosen].min())
        return judged._replace(scores=scores)

    def _choose(self, messages: list[dict[str, str]], candidates: int, keep: int) -> list[int] | None:
        try:
            ids = self._chat.complete(messages, selector.reply_for(candidates, keep), selector.REPLY_TOKENS).ids
        except ModelError:
            return None
        if invented := sum(not 1 <= number <= candidates for number in ids):
            metrics.MODEL_DROPPED.labels("selector").inc(invented)
            return None
        return list(dict.fromkeys(ids))[:keep]


def _line(episode: Episode, intent: Intent, tokens: int) -> str:
    """The day is worth its tokens only where the query is about time."""
    day = f"({day_label(episode.origin.said_at)}) " if intent.periods or "date" in intent.cues else ""
    text = day + episode_text(episode)
    if count_tokens(text) > tokens:
        text = day + episode_text(episode, [best_sentence(episode.sentences, intent)])
    return quoted(text, tokens)
