"""Joins the names under which one subject was spoken of."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache

from memstream.language.lexicon import table
from memstream.language.tokens import fold, words
from memstream.rows import Assertion
from memstream.scene.claims import USER
from memstream.scene.relations import Relations
from memstream.scene.spans import Span, fold_slot, held_at

_POSSESSIVE = "'s "


class Subjects:
    """A partial name joins its full name, and "user's sister" joins hers, unless that is ambiguous.

    `me` is whom "I" means in a query: the speaker whose name is the user's id, else the unnamed speaker, else the
    only speaker. The unnamed speaker is also whoever has a name that they gave as their own.
    """

    def __init__(self, facts: Sequence[Assertion], relations: Relations, user_id: str) -> None:
        self._relations = relations
        kin = [fact for fact in facts if relations.get(fact.claim.relation).kin]
        speakers = {fact.origin.name for fact in facts if fact.origin.name}
        owners = {fact.claim.subject.split(_POSSESSIVE)[0] for fact in facts}
        self._names = _full_names(owners | speakers | {fact.claim.value for fact in kin if fact.claim.value})
        self._names[USER] = USER

        own_names = {
            fold(fact.claim.value) for fact in facts if (fact.claim.subject, fact.claim.relation) == (USER, "name")
        }
        named = {self._name(speaker) for speaker in speakers}
        selves = {name for name in named if {fold(name), *words(name)[:1]} & {fold(user_id), *own_names}}
        if len(selves) == 1 or (USER not in owners and len(named) == 1):
            self._names[USER] = min(selves or named)
        self.me = self._names[USER]

        slots: defaultdict[tuple[str, str], list[Assertion]] = defaultdict(list)
        for fact in kin:
            slots[self._name(fact.claim.subject), fact.claim.relation].append(fact)
        self._kin: dict[tuple[str, str], list[Span]] = {
            slot: fold_slot(*slot, found, many=relations.get(slot[1]).many) for slot, found in slots.items()
        }

    def resolve(self, subject: str, moment: datetime | None = None) -> str:
        """The name that the scene uses for a subject that was spoken of at `moment`, or is now."""
        owner, *things = subject.replace("’", "'").split(_POSSESSIVE)
        resolved = self._name(owner if things else subject)
        for thing in things:
            resolved = self._relative(resolved, self._relations.canonical(thing), moment)
        return resolved

    def _relative(self, owner: str, relation: str, moment: datetime | None) -> str:
        spans = self._kin.get((owner, relation), [])
        then = held_at(spans, moment, many=self._relations.get(relation).many) if moment else []
        candidates = then or (spans if moment else [span for span in spans if span.end is None])
        names = {self._name(span.value) for span in candidates}
        return names.pop() if len(names) == 1 else f"{owner}{_POSSESSIVE}{relation}"

    def _name(self, name: str) -> str:
        return self._names.get(fold(name), name)


@cache
def _titles() -> frozenset[str]:
    return frozenset(table("grammar")["open"]["title"].split())


def _is_title(word: str) -> bool:
    return word.rstrip(".") in _titles()


def _full_names(names: Iterable[str]) -> dict[str, str]:
    """By folded name. Only names with capitals have surnames: "launch" is not short for "launch party"."""
    spelt = {fold(name): name for name in sorted(names, reverse=True)}
    by_title: defaultdict[str, set[str]] = defaultdict(set)
    for key in spelt:
        if len(pair := key.split()) == 2 and _is_title(pair[0]):
            by_title[pair[1]].add(key)
    longer: defaultdict[str, set[str]] = defaultdict(set)
    for key, name in spelt.items():
        parts = key.split()
        if len(parts) > 2 and _is_title(parts[0]):
            del parts[0]
        if len(parts) > 1 and name[0].isupper() and name.split()[-1][0].isupper():
            shorts = {parts[0], parts[-1], f"{parts[0]} {parts[-1]}"}
            # "Mr Mehta" is "Arjun Mehta", unless there is also a "Mrs Mehta".
            if len(by_title[parts[-1]]) == 1 and not _is_title(parts[0]):
                shorts |= by_title[parts[-1]]
            for short in shorts - {key}:
                longer[short].add(name)
    # Of "Ana Lima" and "Ana Maria Lima", only the second is a full name.
    fullest = {key: {name for name in found if fold(name) not in longer} for key, found in longer.items()}
    return spelt | {key: found.pop() for key, found in fullest.items() if len(found) == 1}
