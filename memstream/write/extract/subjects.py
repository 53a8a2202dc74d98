"""Works out who or what a noun phrase refers to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from memstream.language.tagging import endings
from memstream.scene.relations import Relations
from memstream.write.extract.phrases import Words, bare, spelling
from memstream.write.extract.values import leading_name

_MAX_NOUNS = 5


@dataclass(frozen=True, slots=True)
class Person:
    """`name` is a claim's subject, and empty for a stranger. One known as someone's kin has `owner` and `relation`."""

    name: str
    owner: str = ""
    relation: str = ""
    gender: str = ""
    leans_on: int | None = None

    @property
    def is_named_kin(self) -> bool:
        return bool(self.owner) and self.name != f"{self.owner}'s {self.relation}"


@dataclass(frozen=True, slots=True)
class Property:
    """Something of someone's: "my locker number". With `is_owned` false, it was only "the deadline"."""

    owner: Person
    nouns: Words
    relation: str
    is_owned: bool = True
    is_former: bool = False


@dataclass(frozen=True, slots=True)
class Referents:
    """`antecedent` gives the one person whom a pronoun of that gender can mean."""

    speaker: Person
    relations: Relations
    antecedent: Callable[[str], Person | None]
    caseless: bool

    def resolve(self, words: Words) -> Person | Property | None:
        if len(words) > 3 and words[-1].word == "," and (name := leading_name(words)):
            words = [*words[len(name) :], *name]
        found = self._resolve([token for token in words if token.word != ","])
        # In "my mentor, Robert", the name is no part of a relation.
        has_apposition = any(before.word == "," and name.is_capitalised for before, name in pairwise(words))
        return None if has_apposition and isinstance(found, Property) else found

    def _resolve(self, words: Words) -> Person | Property | None:
        if not words:
            return None
        first = words[0]
        if len(words) == 1 and "closed" in first.tags:
            return self._pronoun(words) if first.tags & {"speaker", "person"} or first.word == "me" else None
        if "possessive" in first.tags and not any(token.word == "'s" for token in words):
            owner = self._pronoun(words)
            return self._owned(owner, words[1:]) if owner else None
        for at in range(len(words) - 2, 0, -1):
            if words[at].word == "'s":
                holder = self.resolve(words[:at])
                if isinstance(holder, Property):
                    return self._property(holder.owner, [*holder.nouns, *words[at + 1 :]], is_owned=holder.is_owned)
                return self._owned(holder, words[at + 1 :]) if holder else None
        if first.word == "the":
            return self._property(self.speaker, words[1:], is_owned=False)
        if len(words) <= 3 and (unspoken := self._without_possessive(words)):
            return unspoken
        if self._is_name(words) and not (len(words) == 1 and "event" in first.tags):
            return Person(spelling(words))
        if "closed" not in first.tags and words[-1].tags & {"property", "event"}:
            return self._property(self.speaker, words, is_owned=False)
        return None

    def people(self, tokens: Words) -> Iterator[Person]:
        """The speaker's kin and the other people whom a sentence mentions outside its subjects."""
        for at, token in enumerate(tokens):
            if token.word in ("my", "our"):
                ahead = [it for it in tokens[at + 1 : at + 8] if "kin_modifier" not in it.tags or it.is_capitalised]
                if person := self._kin(self.speaker, ahead, whole=False):
                    yield person
            elif "stranger" in token.tags:
                yield Person("", gender=gender_of(token.tags))
            elif token.tags & {"companion", "preposition"} and (name := leading_name(tokens[at + 1 : at + 4])):
                yield from [Person(spelling(name))] if "companion" in token.tags or "given" in name[0].tags else ()

    def _without_possessive(self, words: Words) -> Person | Property | None:
        """Chat drops "my": "Mum lives in Hull", "name's Ada", "favourite food is pho"."""
        relation = self.relations.get(self.relations.canonical(spelling(words)))
        is_own = relation.name in self.relations and relation.kind != "any" and not relation.many
        return self._owned(self.speaker, words) if is_own or (len(words) > 1 and "favourite" in words[0].tags) else None

    def _pronoun(self, words: Words) -> Person | None:
        if words[0].word in ("i", "me", "we", "my", "our"):
            return self.speaker
        gender = gender_of(words[0].tags)
        return self.antecedent(gender) if gender else None

    def _is_name(self, words: Words) -> bool:
        if leading_name(words, caseless=self.caseless) != words or any("quoted" in token.tags for token in words):
            return False
        if words[0].word in self.relations.get("car").values and not words[0].is_capitalised:
            return False
        if any(token.tags & {"unknown", "title", "given"} for token in words):
            return True
        # Any word has a capital at a sentence's start, so "Mark" passes but "Running" and "Dogs" do not.
        first = words[0]
        is_common = first.is_gerund or first.word.endswith(endings("abstract")) or "open" in first.tags
        return first.is_capitalised and not is_common

    def _owned(self, owner: Person, nouns: Words) -> Person | Property | None:
        if any(token.tags & {"unreal_modifier"} for token in nouns[:-1]) and "event" not in nouns[-1].tags:
            return None
        is_former = len(nouns) > 1 and "past_modifier" in nouns[0].tags and nouns[1].word not in ("name", "friend")
        if is_former:
            found = self._property(owner, nouns[1:])
            return replace(found, is_former=True) if found else None
        plain = [token for token in nouns[:-1] if "kin_modifier" not in token.tags or token.is_capitalised]
        return self._kin(owner, [*plain, nouns[-1]], whole=True) or _by_name(nouns) or self._property(owner, nouns)

    def _kin(self, owner: Person, words: Words, *, whole: bool) -> Person | None:
        for size in (2, 1):
            nouns, after = words[:size], words[size:]
            if len(nouns) < size or any(token.tags & {"closed", "mark"} for token in nouns):
                continue
            relation = self.relations.canonical(spelling(nouns))
            if not self.relations.get(relation).kin:
                continue
            name = _apposed_name(after, caseless=self.caseless)
            if whole and len(name) < len([token for token in after if "naming" not in token.tags]):
                return None
            called = spelling(name) or f"{owner.name}'s {relation}"
            return Person(called, owner.name, relation, gender_of(nouns[-1].tags), owner.leans_on)
        return None

    def _property(self, owner: Person, nouns: Words, *, is_owned: bool = True) -> Property | None:
        whole = self.relations.canonical(spelling(nouns))
        if whole in self.relations:
            return Property(owner, nouns, whole, is_owned)
        for at, token in enumerate(nouns[:-1]):
            if token.word in ("of", "for", "on", "at", "in"):
                whose = self.resolve(nouns[at + 1 :])
                if isinstance(whose, Person) and token.word in ("of", "on"):
                    return self._property(whose, nouns[:at])
                nouns = [*bare(nouns[at + 1 :]), *nouns[:at]]
                break
        if not 0 < len(nouns) <= _MAX_NOUNS or any(token.tags & {"closed", "mark", "quoted"} for token in nouns):
            return None
        relation = self.relations.canonical(spelling(nouns))
        return Property(owner, nouns, relation, is_owned) if relation else None


def gender_of(tags: frozenset[str]) -> str:
    return "female" if "female" in tags else "male" if "male" in tags else ""


def _by_name(nouns: Words) -> Person | None:
    """The person of "my client Henrik Dahl", whatever they are to the speaker."""
    at = next((at for at, token in enumerate(nouns) if token.is_capitalised), 0)
    name = leading_name(nouns[at:])
    if not at or len(name) < len(nouns) - at or any(token.tags & {"closed", "property", "event"} for token in nouns):
        return None
    is_role = nouns[at - 1].word.endswith((*endings("agent"), "ent")) and "unknown" in name[0].tags
    return Person(spelling(name)) if is_role or name[0].tags & {"given", "title"} else None


def _apposed_name(words: Words, *, caseless: bool) -> Words:
    is_set_off = bool(words) and words[0].word in (",", "(")
    if is_set_off or (words and "naming" in words[0].tags):
        words = words[1:]
    if not words or "quoted" in words[0].tags:
        return ()
    is_name = "given" in words[0].tags or (caseless and "unknown" in words[0].tags)
    name = leading_name(words) if words[0].is_capitalised else words[:1] if is_name else ()
    # "Thanks to my sister, Mia got the job" names no sister.
    if is_set_off and len(words) > len(name) and "mark" not in words[len(name)].tags:
        return ()
    return name
