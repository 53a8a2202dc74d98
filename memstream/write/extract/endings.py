"""Denials that do not name both their relation and their value."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from memstream.language.lexicon import table
from memstream.language.tagging import verb_class
from memstream.scene.claims import Claim
from memstream.write.extract.assertions import Reading
from memstream.write.extract.phrases import bare, spelling
from memstream.write.extract.subjects import Person
from memstream.write.extract.values import leading_name


def ended(reading: Reading, person: Person) -> Iterator[Claim]:
    # A denial in the present ends its value if that held, and else makes up no history.
    yield from (replace(claim, tense="present") for claim in _guessed(reading, person))
    # "Since I lost my job" may be old news, and would end a later one.
    if not any("factive" in token.tags for token in reading.clause.lead):
        yield from _whatever_held(reading, person)


def _guessed(reading: Reading, person: Person) -> Iterator[Claim]:
    """ "I gave up jogging", "I'm not with Globex anymore"."""
    verb, (direct, *others) = reading.clause.verb, reading.phrases
    is_parted = verb.lemma in ("sell", "scrap") or (verb.lemma == "drive" and reading.has_ceased)
    if (
        is_parted
        and direct.first
        and direct.first[0].word in ("the", "my")
        and (make := leading_name(direct.first[1:]))
    ):
        is_listed = make[0].word in reading.referents.relations.get("car").values
        yield from reading.claims(
            person, "car", [] if is_listed else [spelling(make)], "holds" if reading.has_ceased else "ends"
        )
    if verb.lemma in ("go", "do") and reading.has_ceased and len(direct.first) == 1 and not others:
        yield from reading.claims(
            person, "likes", [spelling(direct.first)] if "pronoun" not in direct.first[0].tags else []
        )
    if not reading.has_ceased or direct.first:
        return
    if verb.gerund and not verb.progressive and not others:
        yield from reading.claims(person, "likes", [verb.gerund])
    elif verb.lemma == "be" and others and (name := leading_name(others[0].first, caseless=reading.referents.caseless)):
        for relation in table("grammar")["parted"].get(others[0].preposition, ()):
            yield from reading.claims(person, relation, [spelling(name)])


def _whatever_held(reading: Reading, person: Person) -> Iterator[Claim]:
    """ "I quit my job", "I don't live there anymore", "I no longer have a car"."""
    lemma, words, relations = reading.clause.verb.lemma, reading.phrases[0].first, reading.referents.relations
    if not words:
        return
    if words[0].word == "there" and reading.has_ceased:
        phrases = {f"{lemma} in", f"{lemma} at"}
        named = [it.name for it in relations if it.kind == "name" and not it.many and phrases & set(it.states)]
        yield from (claim for name in named[:1] for claim in reading.claims(person, name, [""]))
        return
    said = [token.word for token in words]
    is_without = said == ["no", "allergies"] or (said == ["any", "allergies"] and reading.clause.verb.negated)
    if (
        lemma == "have"
        and is_without
        and all("filler" in it.tags or it.tags & {"mark", "adverb"} for it in reading.clause.rest[2:])
    ):
        yield from (replace(claim, affirmed=False) for claim in reading.claims(person, "allergy", [""]))
        return
    is_gone = lemma in ("have", "own") and reading.has_ceased
    is_lost = lemma in verb_class("lose") and "possessive" in words[0].tags
    is_changed = lemma in verb_class("switch") and len(bare(words)) == 1 and len(reading.phrases) == 1
    if not (is_gone or is_lost or is_changed):
        return
    relation = relations.canonical(spelling(bare(words[words[0].word == "any" :])))
    # Whoever leaves a job keeps their trade, and a named employer is ended by its own verb phrase.
    if relation == "occupation" and all(phrase.preposition != "at" for phrase in reading.phrases):
        relation = "employer"
    if relation == "pet" and is_gone:
        yield from reading.claims(person, relation, [""])
    if relation == "employer" or (relation == "car" and (is_gone or lemma == "sell")):
        yield from reading.claims(person, relation, [""], "holds" if is_gone else "ends")


def with_departures(claims: Sequence[Claim]) -> list[Claim]:
    """In "I left Globex and now work at Initech", the second half shows that Globex was an employer, and no town."""
    denied = Counter((claim.subject, claim.value) for claim in claims if not claim.affirmed and claim.value)
    filled = {(it.subject, it.relation) for it in claims if it.affirmed and it.mood == "stated"}
    return [
        replace(claim, tense="past")
        if not claim.affirmed and denied[claim.subject, claim.value] > 1 and (claim.subject, claim.relation) in filled
        else claim
        for claim in claims
    ]
