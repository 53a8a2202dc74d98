"""LightMem's studies on this system: parts taken out, a growing memory, noise, and recall against tokens."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from statistics import fmean, median
from unittest.mock import patch

from memstream.backends.ports import UserMemory
from memstream.bench import chat as synthetic
from memstream.embedded import Embedded
from memstream.engine import system_clock
from memstream.evaluate import ablation, perturb
from memstream.evaluate.baseline import Baseline
from memstream.evaluate.changes import changing_users
from memstream.evaluate.corpora import Conversation, Question
from memstream.evaluate.fit import Recipe, fit, samples
from memstream.evaluate.measures import MAX_TOKENS, MAX_WORDS, Retrieved, measure
from memstream.evaluate.retrieval import Advance, remember
from memstream.memory import Memory
from memstream.models.embedder import load_embedder
from memstream.recall.knowledge import KnowledgeReader
from memstream.recall.ranker import load_ranker
from memstream.recall.reader import Query, Reader
from memstream.recall.roles import BuiltInPlanner, BuiltInSelector, Planner, Selector
from memstream.rows import Scope
from memstream.scene.relations import load_relations
from memstream.settings import Settings

BUDGETS = (100, 200, 350, 550, 1000, 2000)
SIZES = (100, 300, 1000, 3000, 10_000)
_SLIPPED_SHARE = 0.1

Row = dict[str, float]
Rows = Iterator[tuple[str, Row]]


@dataclass(frozen=True)
class _Parts:
    store: UserMemory
    planner: Planner
    selector: Selector
    consolidates: bool = True


class Study:
    """`chats` are asked, `tuning` refits the selector, and the talk of both serves as noise.

    Each altered copy of the chats is written under a tenant of its own, so that no knowledge passes between them.
    """

    def __init__(
        self, folder: Path, tenant: str, chats: Sequence[Conversation], tuning: Sequence[Conversation], advance: Advance
    ) -> None:
        self._folder, self._tenant, self._chats, self._tuning, self._advance = folder, tenant, chats, tuning, advance
        # Eviction would take the evidence, which is the oldest part of a grown memory.
        self._settings = Settings(capacity=100 * SIZES[-1])
        self._embedded = Embedded(folder, self._settings)
        self._whole = _Parts(
            self._embedded.store, BuiltInPlanner(), BuiltInSelector(load_ranker(self._settings.ranker))
        )

    def close(self) -> None:
        self._embedded.close()

    def parts(self) -> Rows:
        """Without a part that feeds it, the selector is fitted anew, or its surprise would count as that part's use."""
        whole, chats, tenant = self._whole, self._chats, self._written(self._chats)
        yield "whole", self._asked(whole, tenant, chats) | self._held(tenant, chats)
        yield "no selector", self._asked(replace(whole, selector=ablation.NoSelector()), tenant, chats)
        yield "no scene", self._asked(replace(whole, store=ablation.without_facts(whole.store)), tenant, chats)
        yield "no consolidation", self._asked(replace(whole, consolidates=False), tenant, chats)
        with patch("memstream.write.restate.is_novel", lambda *_: True):
            ungated = self._written(chats, "ungated")
        yield "no gate", self._asked(whole, ungated, chats) | self._held(ungated, chats)
        self._written(self._tuning)
        for name, parts in {
            "whole": whole,
            "no planner": replace(whole, planner=ablation.NoPlanner()),
            "no dense view": replace(whole, store=ablation.without_dense(whole.store)),
            "no keyword view": replace(whole, store=ablation.without_keywords(whole.store)),
            "no symbolic view": replace(whole, planner=ablation.NoSymbolicPlanner()),
        }.items():
            reader = self._reader(parts)
            ranker = fit([sample for chat in self._tuning for sample in samples(reader, tenant, chat)], Recipe())
            yield f"{name}, refitted", self._asked(replace(parts, selector=BuiltInSelector(ranker)), tenant, chats)

    def changes(self) -> Rows:
        whole, users = self._whole, changing_users()
        tenant = self._written(users, "changes")
        yield "whole", self._asked(whole, tenant, users)
        yield "no scene", self._asked(replace(whole, store=ablation.without_facts(whole.store)), tenant, users)

    def growth(self) -> Rows:
        """The same questions at each size: those with all their evidence in a chat's first turns."""
        filler = [message["content"] for message in synthetic.turns(SIZES[-1])]
        for size in SIZES:
            grown = [perturb.grown(chat, SIZES[0], size, chain(self._talk(chat), filler)) for chat in self._chats]
            if grown := [chat for chat in grown if chat.questions]:
                yield f"{size:,} turns", self._asked(self._whole, self._written(grown, f"grown-{size}"), grown)

    def noise(self) -> Rows:
        whole, chats, tenant = self._whole, self._chats, self._written(self._chats)
        asked = [question.text for chat in self._tuning for question in chat.questions]
        noisy = replace(whole, planner=ablation.NoisyPlanner(asked))
        yield "no noise", self._asked(whole, tenant, chats) | self._plain(chats)
        yield "half the queries", self._asked(noisy, tenant, chats)
        copies = {
            "half the writes": [perturb.diluted(chat, self._talk(chat)) for chat in chats],
            "slips": [perturb.with_slips(chat, _SLIPPED_SHARE) for chat in chats],
            "bursts": [perturb.in_bursts(chat) for chat in chats],
        }
        for name, copy in copies.items():
            own = self._written(copy, name.split()[-1])
            yield name, self._asked(whole, own, copy) | self._plain(copy)
            if name == "half the writes":
                yield "half of both", self._asked(noisy, own, copy)

    def budgets(self) -> Rows:
        chats, tenant = self._chats, self._written(self._chats)
        fused = replace(self._whole, selector=ablation.NoSelector())
        for budget in BUDGETS:
            others = {"no_selector": self._asked(fused, tenant, chats, budget)["recall"], **self._plain(chats, budget)}
            yield f"{budget:,} tokens", self._asked(self._whole, tenant, chats, budget) | others

    def _written(self, chats: Sequence[Conversation], copy: str | None = None) -> str:
        tenant = f"{self._tenant}-{copy}" if copy else self._tenant
        with Memory(self._folder, tenant=tenant, settings=self._settings) as memory:
            remember(memory, chats, self._advance)
        return tenant

    def _talk(self, chat: Conversation) -> list[str]:
        others = {other.id: other for other in (*self._chats, *self._tuning) if other.id != chat.id}
        return [message["content"] for other in others.values() for message in other.messages]

    def _reader(self, parts: _Parts) -> Reader:
        embedder, relations = load_embedder(self._settings), load_relations(self._settings.relations)
        general = KnowledgeReader(self._embedded.knowledge, parts.store, embedder) if parts.consolidates else None
        roles = parts.planner, parts.selector
        return Reader(parts.store, embedder, *roles, relations, knowledge=general, reads_insights=parts.consolidates)

    def _asked(self, parts: _Parts, tenant: str, chats: Sequence[Conversation], budget: int = MAX_TOKENS) -> Row:
        """The time is this thread's own, which other work on the machine moves less than it does the clock."""
        reader, seconds = self._reader(parts), []

        def retrieve(chat: Conversation, question: Question) -> Retrieved:
            start = time.thread_time()
            context = reader.context(Query(Scope(tenant, chat.id), question.text, system_clock()), budget)
            seconds.append(time.thread_time() - start)
            self._advance(1)
            sources = [source for hit in context.hits for source in hit.sources]
            return Retrieved(sources, frozenset(sources), context.text)

        return _means(chats, retrieve) | {"cpu_ms": round(1000 * median(seconds), 1)}

    def _plain(self, chats: Sequence[Conversation], budget: int = MAX_TOKENS) -> Row:
        baselines, words = {chat.id: Baseline(chat) for chat in chats}, budget * MAX_WORDS // MAX_TOKENS
        found = _means(chats, lambda chat, question: baselines[chat.id].retrieve(question.text, words))
        return {"bm25": found["recall"]}

    def _held(self, tenant: str, chats: Sequence[Conversation]) -> Row:
        store = self._embedded.store
        return {"episodes": sum(len(store.scan(Scope(tenant, chat.id).key, "episode")) for chat in chats)}


def _means(chats: Sequence[Conversation], retrieve: Callable[[Conversation, Question], Retrieved]) -> Row:
    """`first` is the share of questions whose first source is evidence."""
    pairs = [(question, retrieve(chat, question)) for chat in chats for question in chat.questions]
    found = [measure(question, retrieved) for question, retrieved in pairs]
    return {
        "questions": len(pairs),
        "recall": round(fmean(item["recall_at_550"] for item in found), 3),
        "answer_words": round(fmean([item["answer_words"] for item in found if "answer_words" in item] or [0]), 3),
        "first": round(fmean(not question.evidence.isdisjoint(got.ranked[:1]) for question, got in pairs), 3),
    }


STUDIES: dict[str, Callable[[Study], Rows]] = {
    "parts": Study.parts,
    "changes": Study.changes,
    "growth": Study.growth,
    "noise": Study.noise,
    "budgets": Study.budgets,
}
