"""Claims from what a person does or is: "I moved to Porto", "she is a nurse at Globex"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from memstream.language.tagging import verb_class
from memstream.scene.claims import Claim
from memstream.scene.relations import Relations
from memstream.write.extract.assertions import Reading
from memstream.write.extract.endings import ended
from memstream.write.extract.frames import Effect, Match, matches
from memstream.write.extract.phrases import Words, spelling
from memstream.write.extract.subjects import Person, gender_of
from memstream.write.extract.values import leading_name, value_of
from memstream.write.extract.whereabouts import is_firm, is_place

_MAX_NAMES = 8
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
    if reading.clause.verb.lemma == "be" and all(token.word != "'s" for token in reading.clause.rest):
        ages = [found[1] for token in reading.phrases[0].first if (found := _AGED.fullmatch(token.word))]
        yield from reading.claims(person, "age", ages)
    yield from _named_kin(reading, person)
    yield from ended(reading, person)


def _values(reading: Reading, match: Match) -> list[str]:
    relation, items = match.frame.relation, match.items
    if relation.kind == "date":
        date = reading.date_at(items[0][0].start) if items[0] else None
        return [date] if date else []
    if not _is_complete(reading, match):
        return []
    found = []
    is_apposed = len(items) > 1 and items[0] and not items[0][-1].is_capitalised
    if is_apposed and reading.referents.relations.canonical(items[0][-1].word) == relation.name:
        items = items[1:]
    # "I love dogs, pure joy" is no list.
    is_list = relation.kind != "thing" or len(items) > 2 or any("coordinator" in it.tags for it in reading.clause.rest)
    for item in items if relation.many and (is_list or relation.name == "allergy") else items[:1]:
        nouns = _before_name(item)
        if relation.name == "occupation":
            item = nouns = [token for token in nouns if not _AGED.fullmatch(token.word)]
        is_named = relation.kind == "name" and len(nouns) < len(item)
        value = _value(reading, match, item[len(nouns) + 1 :] if is_named else nouns)
        if value is None:
            break
        found.append(value)
    return found


def _value(reading: Reading, match: Match, words: Words) -> str | None:
    relation = match.frame.relation
    value = value_of(words, relation, caseless=reading.referents.caseless, listed=match.frame.listed)
    is_month = (
        value is not None and relation.name != "name" and any("month" in it.tags and it.text in value for it in words)
    )
    return None if is_month or (value and relation.kind == "number" and reading.is_time(words)) else value


def _is_complete(reading: Reading, match: Match) -> bool:
    """Whether the clause leaves the value whole: "I love working with you" is no taste for working."""
    relation, after = match.frame.relation, reading.phrases[match.place + 1 :]
    following = after[0].preposition if after else ""
    if relation.kind == "age":
        rest = reading.clause.rest
        is_cut = len(rest) > 1 and rest[1].word in ("%", "/", "'", "-", "is")
        return not is_cut and (bool(match.frame.marker) or not after or reading.clause.verb.lemma != "be")
    if relation.kind in ("name", "make") and not relation.many and _is_passing(reading, match):
        return False
    if relation.name in ("employer", "occupation") and _is_someones(reading, match):
        return False
    if relation.name == "location" and not is_place(reading, match):
        return False
    # "The cat owns the sofa" is a figure of speech.
    if reading.clause.verb.lemma == "own" and [token.word for token in match.items[0][:1]] == ["the"]:
        return False
    if reading.clause.verb.lemma == "leave" and following in ("at", "with"):
        return False
    if relation.kind == "name" and reading.clause.verb.lemma == "join":
        words = match.items[0]
        is_person = len(words) == 1 and "given" in words[0].tags
        is_pastime = any(token.tags & {"club", "network", "title"} for token in words) and not is_firm(words)
        return following == "as" or not (following == "to" or is_pastime or is_person)
    if relation.kind != "thing" or not relation.many:
        return True
    last = next((item for item in reversed(match.items) if item), None)
    if last is None or following in ("of", "about") or (following == "to" and reading.clause.verb.lemma != "prefer"):
        return False
    # People also get into trouble, and into Harvard.
    if reading.clause.verb.lemma == "get" and (last[0].is_capitalised or "not_name" in last[-1].tags):
        return False
    # "I prefer writing in the morning" is about the morning.
    if reading.clause.verb.lemma == "prefer" and any(item[0].is_gerund for item in match.items if item):
        return False
    beyond = next((token for token in reading.clause.rest if token.start >= last[-1].end), None)
    if beyond and beyond.tags & {"wh", "auxiliary", "modal"} and beyond.word != "which":
        return False
    return not (last[-1].is_gerund and following in ("with", "for", "from", "into", "like"))


def _is_someones(reading: Reading, match: Match) -> bool:
    """ "Ana is my teacher" names no trade, and "Monday works for Tom" no employer."""
    words = match.items[0]
    if match.frame.relation.name == "occupation":
        return bool(words) and words[0].word in ("my", "our", "your")
    return match.frame.preposition == "for" and len(words) == 1 and "given" in words[0].tags


def _is_passing(reading: Reading, match: Match) -> bool:
    """ "I joined Maria for lunch" and "I'm working at Starbucks today" tell of one occasion."""
    verb, rest = reading.clause.verb, reading.clause.rest
    purposes = [phrase.first for phrase in reading.phrases if phrase.preposition in ("for", "on") and phrase.first]
    if any("outing" in words[-1].tags for words in purposes) or _is_for_a_while(reading):
        return True
    said = [token.word for token in rest if "mark" not in token.tags]
    if verb.lemma in ("join", "leave") and said[-1:] in (["late"], ["early"]):
        return True
    is_brief = said[-1:] in (["today"], ["tonight"]) or (said[-2:-1] == ["this"] and said[-1] != "year")
    is_onward = verb.begun or verb.perfect or not {"of", "from", "starting", "since"}.isdisjoint(said)
    return match.frame.effect == "holds" and verb.progressive and is_brief and not is_onward


def _is_for_a_while(reading: Reading) -> bool:
    """ "I moved to Rome for a week" and "I'm living in Rome for the summer" leave the home where it was."""
    verb = reading.clause.verb
    if verb.former or (verb.perfect and verb.lemma != "move") or (verb.past and verb.lemma != "move"):
        return False
    spans = [phrase.first for phrase in reading.phrases if phrase.preposition == "for" and phrase.first]
    units = [next((it.word for it in words[:4] if "unit" in it.tags), "") for words in spans]
    return any(unit and not unit.startswith("year") for unit in units)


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


def _before_name(words: Words) -> Words:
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


def _named_kin(reading: Reading, person: Person) -> Iterator[Claim]:
    """ "I have a sister called Mia"."""
    lemma, relations = reading.clause.verb.lemma, reading.referents.relations
    if not _has(reading):
        return
    effect: Effect = "starts" if lemma in verb_class("acquire") else "holds"
    items = reading.phrases[0].items
    for at, item in enumerate(items):
        nouns = _before_name(item)
        if not nouns or not (relation := relations.get(_kin_relation(nouns, relations))).kin:
            continue
        first = leading_name(item[len(nouns) + 1 :], caseless=reading.referents.caseless)
        is_plural = nouns[-1].word.endswith("s") or nouns[-1].word == "children"
        listed = items[at + 1 : at + _MAX_NAMES if is_plural else at + 1 + (not first)]
        others = takewhile(lambda words: words and leading_name(words) == words, listed)
        yield from reading.claims(person, relation.name, [spelling(it) for it in (first, *others) if it], effect)
