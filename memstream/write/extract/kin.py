"""The relatives and pets that a person has: "I have a sister called Mia"."""

from collections.abc import Iterator
from itertools import takewhile

from memstream.language.tagging import verb_class
from memstream.scene.claims import Claim
from memstream.scene.relations import Relations
from memstream.write.extract.assertions import Reading
from memstream.write.extract.frames import Effect
from memstream.write.extract.phrases import Words, spelling
from memstream.write.extract.subjects import Person, gender_of
from memstream.write.extract.values import leading_name

_MAX_NAMES = 8


def before_name(words: Words) -> Words:
    return next((words[:at] for at, token in enumerate(words) if at and "naming" in token.tags), words)


def unnamed_kin(reading: Reading, person: Person) -> Iterator[Person]:
    """Whom "he" can mean after "I have a dog"."""
    verb, words, relations = (
        reading.clause.verb,
        reading.phrases[0].first if _has(reading) else (),
        reading.referents.relations,
    )
    if (
        len(words) > 1
        and words[0].word in ("a", "an", "one")
        and "acquaintance" not in words[-1].tags
        and not verb.negated
    ):
        relation = _kin_relation(words, relations)
        if relations.get(relation).kin and reading.clause.mood == "stated":
            yield Person(
                f"{person.name}'s {relation}", person.name, relation, gender_of(words[-1].tags), person.leans_on
            )


def _kin_relation(nouns: Words, relations: Relations) -> str:
    pair = relations.canonical(spelling(nouns[-2:]))
    return pair if pair in relations else relations.canonical(nouns[-1].word)


def _has(reading: Reading) -> bool:
    return reading.clause.verb.lemma in ("have", "own") or reading.clause.verb.lemma in verb_class("acquire")


def named_kin(reading: Reading, person: Person) -> Iterator[Claim]:
    lemma, relations = reading.clause.verb.lemma, reading.referents.relations
    if not _has(reading):
        return
    effect: Effect = "starts" if lemma in verb_class("acquire") else "holds"
    items = reading.phrases[0].items
    for at, item in enumerate(items):
        nouns = before_name(item)
        if not nouns or not (relation := relations.get(_kin_relation(nouns, relations))).kin:
            continue
        first = leading_name(item[len(nouns) + 1 :], caseless=reading.referents.caseless)
        is_plural = nouns[-1].word.endswith("s") or nouns[-1].word == "children"
        listed = items[at + 1 : at + _MAX_NAMES if is_plural else at + 1 + (not first)]
        others = takewhile(lambda words: words and leading_name(words) == words, listed)
        yield from reading.claims(person, relation.name, [spelling(it) for it in (first, *others) if it], effect)
