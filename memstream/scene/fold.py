"""The scene: every slot of one user, folded from their facts. It is never stored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from memstream.language.tokens import fold
from memstream.rows import Assertion
from memstream.scene.relations import Relations
from memstream.scene.spans import Span, fold_slot, held_at, saying_of
from memstream.scene.subjects import Subjects

Slot = tuple[str, str]


class Scene:
    """`slots` holds each history by subject and relation. `outdated` holds, by the id of an episode, the values
    that it stated and that no longer hold.
    """

    def __init__(self, facts: Sequence[Assertion], relations: Relations, user_id: str) -> None:
        self.relations = relations
        self.subjects = Subjects(facts, relations, user_id)
        grouped: defaultdict[Slot, list[Assertion]] = defaultdict(list)
        for fact in facts:
            subject = self.subjects.resolve(fact.claim.subject, fact.origin.said_at)
            grouped[subject, relations.canonical(fact.claim.relation)].append(fact)
        folded = {slot: fold_slot(*slot, grouped[slot], many=relations.get(slot[1]).many) for slot in sorted(grouped)}
        self.slots = {slot: spans for slot, spans in folded.items() if spans}

        self.spans = [span for spans in self.slots.values() for span in spans]
        # Repeats are one memory, so a statement that was said again is up to date.
        holding = {saying_of(fact) for span in self.spans if not span.end for fact in span.support}
        self.outdated: dict[str, list[Span]] = {}
        for span in self.spans:
            for episode_id, *_ in set(map(saying_of, span.support)) - holding:
                self.outdated.setdefault(episode_id, []).append(span)

    def held(self, slot: Slot, as_of: datetime | None) -> list[Span]:
        """The slot's values at that time, or its current ones."""
        if as_of is None:
            return [span for span in self.slots[slot] if span.end is None]
        return held_at(self.slots[slot], as_of, many=self.relations.get(slot[1]).many)

    def select(
        self, subject: str | None, relation: str | None, history: bool, as_of: datetime | None
    ) -> Iterator[Span]:
        """With both `history` and `as_of`, the history up to then."""
        subject = subject and fold(self.subjects.resolve(subject))
        relation = relation and self.relations.canonical(relation)
        for slot, spans in self.slots.items():
            if subject in (None, fold(slot[0])) and relation in (None, slot[1]):
                held = self.held(slot, as_of)
                earlier = [span for span in spans if span.end and (as_of is None or span.end <= as_of)]
                yield from (span for span in spans if span in held or (history and span in earlier))
