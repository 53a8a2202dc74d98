"""Claims from what a person does or is: "I moved to Porto", "she is a nurse at Globex"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from memstream.scene.claims import Claim
from memstream.write.extract.assertions import Reading
from memstream.write.extract.endings import ended
from memstream.write.extract.frames import Match, matches
from memstream.write.extract.kin import before_name, named_kin
from memstream.write.extract.phrases import Words
from memstream.write.extract.senses import is_meant
from memstream.write.extract.subjects import Person
from memstream.write.extract.values import value_of

_AGED = re.compile(r"(\d\d)-years?-old")


def about_person(reading: Reading, person: Person) -> Iterator[Claim]:
    relations = reading.referents.relations
    fitting = [
        (match, values)
        for match in matches(reading.clause.verb.lemma, reading.phrases, relations)
        if (values := _values(reading, match))
    ]
    best = [
        (match, values)
        for match, values in fitting
        if not any(other.place == match.place and other.frame.rank > match.frame.rank for other, _ in fitting)
    ]
    for match, values in best:
        rivals = {other.frame.relation.name for other, _ in best if other.place == match.place}
        for claim in _framed(reading, person, match, values):
            # "I left Globex" names a town or a firm. A plain denial ends whichever held, and makes up no history.
            yield replace(claim, tense="present") if len(rivals) > 1 and not claim.affirmed else claim
        if match.frame.relation.name == "occupation":
            yield from _workplace(reading, person, match)
        elif match.frame.relation.name == "employer" and match.frame.effect == "starts":
            yield from _role(reading, person, match)
    if reading.clause.verb.lemma == "be" and all(token.word != "'s" for token in reading.clause.rest):
        ages = [found[1] for token in reading.phrases[0].first if (found := _AGED.fullmatch(token.word))]
        yield from reading.claims(person, "age", ages)
    if reading.clause.verb.lemma == "be" and not best:
        yield from _unlisted_trade(reading, person)
    yield from named_kin(reading, person)
    yield from ended(reading, person)


def _values(reading: Reading, match: Match) -> list[str]:
    relation, items = match.frame.relation, match.items
    if relation.kind == "date":
        date = reading.date_at(items[0][0].start) if items[0] else None
        return [date] if date else []
    if not is_meant(reading, match):
        return []
    found = []
    is_apposed = len(items) > 1 and items[0] and not items[0][-1].is_capitalised
    if is_apposed and reading.referents.relations.canonical(items[0][-1].word) == relation.name:
        items = items[1:]
    # "I love dogs, pure joy" is no list.
    is_list = relation.kind != "thing" or len(items) > 2 or any("coordinator" in it.tags for it in reading.clause.rest)
    takes_all = relation.many and (is_list or relation.name == "allergy")
    takes_all |= relation.name == "name" and _is_plural_kin(reading.clause.subject)
    for item in items if takes_all else items[:1]:
        nouns = before_name(item)
        if relation.name == "occupation":
            item = nouns = [token for token in nouns if not _AGED.fullmatch(token.word)]
        is_named = relation.kind == "name" and len(nouns) < len(item)
        value = _value(reading, match, item[len(nouns) + 1 :] if is_named else nouns)
        if value is None:
            break
        found.append(value)
    return found


def _is_plural_kin(subject: Words) -> bool:
    return (
        len(subject) > 1
        and "possessive" in subject[0].tags
        and subject[-1].text.islower()
        and subject[-1].word.endswith("s")
    )


def _value(reading: Reading, match: Match, words: Words) -> str | None:
    relation = match.frame.relation
    value = value_of(words, relation, caseless=reading.referents.caseless, listed=match.frame.listed)
    is_month = (
        value is not None and relation.name != "name" and any("month" in it.tags and it.text in value for it in words)
    )
    return None if is_month or (value and relation.kind == "number" and reading.is_time(words)) else value


def _framed(reading: Reading, person: Person, match: Match, values: Sequence[str]) -> Iterator[Claim]:
    frame = match.frame
    relation = frame.relation.name
    if relation == "name" and person.owner:
        person, relation = Person(person.owner, leans_on=person.leans_on), person.relation
    denied = [value for words in match.denied if (value := _value(reading, match, words))]
    dated = frame.relation.kind != "date" and relation != "origin"
    for claim in reading.claims(person, relation, values, frame.effect, denied=denied, dated=dated):
        yield replace(claim, affirmed=True) if frame.preposition == "from" and reading.is_passage else claim


def _workplace(reading: Reading, person: Person, match: Match) -> Iterator[Claim]:
    """ "A nurse at Globex" names an employer under any verb."""
    for phrase in reading.phrases[match.place + 1 : match.place + 2]:
        is_student = match.items[0][-1].word == "student"
        relation = reading.referents.relations.get("school" if is_student else "employer")
        if phrase.preposition in ("at", "for", "with") and not reading.clause.verb.negated:
            value = value_of(phrase.first, relation, caseless=reading.referents.caseless)
            yield from reading.claims(person, relation.name, [value] if value else [], match.frame.effect)


def _unlisted_trade(reading: Reading, person: Person) -> Iterator[Claim]:
    """ "I'm a teller at Santander": the firm shows that the word is a trade."""
    words, relations = reading.phrases[0].first, reading.referents.relations
    if len(words) < 2 or words[0].word not in ("a", "an") or len(reading.phrases) < 2 or reading.clause.verb.negated:
        return
    phrase = reading.phrases[1]
    if phrase.preposition != "at" or any(it.tags & {"patron", "judgement"} for it in words):
        return
    trade = value_of(words, relations.get("occupation"), caseless=False)
    firm = value_of(phrase.first, relations.get("employer"), caseless=False)
    if trade and firm and firm.lower() not in relations.get("uses").values | relations.get("language").values:
        yield from reading.claims(person, "occupation", [trade])
        yield from reading.claims(person, "employer", [firm])


def _role(reading: Reading, person: Person, match: Match) -> Iterator[Claim]:
    """ "I joined Globex as a designer"."""
    for phrase in reading.phrases[match.place + 1 : match.place + 2]:
        relation = reading.referents.relations.get("occupation")
        if phrase.preposition == "as" and (value := value_of(phrase.first, relation, caseless=False)):
            yield from reading.claims(person, relation.name, [value], "starts")
