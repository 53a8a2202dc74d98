"""Claims whose relation shows only in the value that they replace: "I swapped the Fiat for a Kia"."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from memstream.language.lexicon import table
from memstream.language.tagging import tag, verb_class
from memstream.scene.claims import Claim
from memstream.write.extract.assertions import Reading
from memstream.write.extract.phrases import Words, bare, spelling
from memstream.write.extract.subjects import Person
from memstream.write.extract.values import leading_name, value_of
from memstream.write.extract.whereabouts import is_firm


def exchanged(reading: Reading, person: Person, earlier: Callable[[], Sequence[Claim]]) -> Iterator[Claim]:
    """`earlier` gives what was claimed shortly before, newest first, where the old value may show its relation."""
    by_preposition = {phrase.preposition: phrase.first for phrase in reversed(reading.phrases)}
    lemma, direct = reading.clause.verb.lemma, by_preposition[""]
    if lemma in verb_class("exchange"):
        old, new = direct, by_preposition.get("for") or by_preposition.get("with")
    elif lemma in verb_class("switch") and not direct:
        old, new = by_preposition.get("from", ()), by_preposition.get("to")
    else:
        return
    if new and not old and [token.word for token in reading.clause.rest[:1]] == ["back"]:
        yield from _restored(reading, person, spelling(bare(new)), earlier())
    if not old or not new:
        return
    said, relations, caseless = spelling(bare(old)), reading.referents.relations, reading.referents.caseless
    relation = next((it for it in relations if it.kind != "thing" and said.lower() in it.values), None)
    if relation is None and "possessive" in old[0].tags and relations.canonical(said) == "car":
        relation, said = relations.get("car"), ""
    if relation is None or relation.many:
        alike = [it for it in earlier() if it.subject == person.name and it.value.lower() == said.lower()]
        known = next((it for it in alike if relation is None or not relations.get(it.relation).many), None)
        # A journey is no move: "I went from Oslo to Bergen".
        if known and not (lemma == "go" and known.relation == "location"):
            relation = relations.get(known.relation)
            person = person if known.leans_on is None else replace(person, leans_on=known.leans_on)
    if relation is None and lemma == "leave" and is_firm(new) and leading_name(old) == old:
        relation = None if any(token.tags & {"place", "venue"} for token in old) else relations.get("employer")
    if relation is None:
        return
    if value := value_of(new, relation, caseless=caseless):
        yield from reading.claims(person, relation.name, [value], "starts")
        yield from (
            replace(it, affirmed=True) for it in reading.claims(person, relation.name, [said] * bool(said), "ends")
        )


def _restored(reading: Reading, person: Person, said: str, earlier: Sequence[Claim]) -> Iterator[Claim]:
    """ "I went back to my iPhone". Going back to a place may be a visit."""
    for claim in earlier:
        relation = reading.referents.relations.get(claim.relation)
        is_alike = (claim.subject, claim.value.lower()) == (person.name, said.lower())
        if is_alike and not relation.many and relation.name not in ("location", "origin", "school", "address"):
            person = person if claim.leans_on is None else replace(person, leans_on=claim.leans_on)
            yield from reading.claims(person, relation.name, [claim.value], "starts")
            return


def succeeded(reading: Reading, person: Person, earlier: Callable[[], Sequence[Claim]]) -> Iterator[Claim]:
    """ "I used to live in Perth, but now I'm in Hobart"."""
    clause, before = reading.clause, reading.before
    yield from _taken_up(reading, person)
    if clause.verb.lemma != "be" or not reading.is_now or len(reading.phrases) < 2 or reading.phrases[0].first:
        return
    phrase = reading.phrases[1]
    words: Words = phrase.first
    ended = [it for it in before if it.subject == person.name and (it.tense == "past" or not it.affirmed)]
    if not ended and phrase.preposition == "at" and _is_lasting(clause.rest):
        # "I'm at Globex now" names an employer only in talk of work.
        ended = [it for it in earlier() if (it.subject, it.relation) == (person.name, "employer")][:1]
        person = replace(person, leans_on=ended[0].leans_on) if ended and person.leans_on is None else person
        ended = [it for it in ended if it.leans_on in (None, person.leans_on)]
    for claim in ended:
        relation = reading.referents.relations.get(claim.relation)
        fits = any(verb.endswith(f" {phrase.preposition}") for verb in relation.states)
        fits |= phrase.preposition == "in" and relation.name == "employer" and _may_be_firm(words, claim)
        if (
            fits
            and relation.kind == "name"
            and (value := value_of(words, relation, caseless=reading.referents.caseless))
        ):
            yield from reading.claims(person, relation.name, [value])
            return


def followed(reading: Reading, speaker: Person) -> Iterator[Claim]:
    """ "I used to drive a Fiat, but now it's a Kia"."""
    clause = reading.clause
    ended = [it for it in reading.before if it.subject == speaker.name and it.tense == "past" and it.value]
    if [token.word for token in clause.subject] != ["it"] or clause.verb.lemma != "be" or not reading.is_now:
        return
    for claim in ended[:1] if len(reading.phrases) == 1 and not clause.verb.past else ():
        relation = reading.referents.relations.get(claim.relation)
        value = value_of(reading.phrases[0].first, relation, caseless=False)
        if value and value[0].isupper() and relation.kind in ("name", "make") and not relation.many:
            yield from reading.claims(speaker, relation.name, [value])


def _taken_up(reading: Reading, person: Person) -> Iterator[Claim]:
    """ "I switched gyms, I go to Flexworks now", "I changed dentists and see Dr. Lind now"."""
    open_ = [it.relation for it in reading.before if it.subject == person.name and not it.value]
    filled = [phrase.first for phrase in reading.phrases if phrase.first]
    if len(open_) != 1 or open_[0] in table("grammar")["changed"].values() or len(filled) != 1 or not reading.is_now:
        return
    if reading.clause.verb.lemma in ("be", "go", "see", "use") and leading_name(filled[0]) == filled[0]:
        yield from reading.claims(
            person, open_[0], [spelling(filled[0])] * filled[0][-1].tags.isdisjoint(("place", "venue"))
        )


def _may_be_firm(words: Words, ended: Claim) -> bool:
    """After "I changed jobs", a name that is no known place will do."""
    return is_firm(words) or (not ended.value and all("unknown" in it.tags and "place" not in it.tags for it in words))


def hinted(reading: Reading, subject: object) -> Iterator[Claim]:
    """What "I've moved" and "I changed jobs" leave open. It is no fact, but "I'm in Oslo now" can follow it."""
    lemma = reading.clause.verb.lemma
    if isinstance(subject, Person) and (lemma in verb_class("switch") or lemma == "get") and len(reading.phrases) == 1:
        said = [token.word for token in reading.phrases[0].first] or [lemma]
        is_change = lemma in verb_class("switch") or "new" in said
        if is_change and (relation := table("grammar")["changed"].get(said[-1])):
            yield from reading.claims(subject, relation, [""], "ends")
        elif lemma != "get" and len(said) == 1 and said[0].endswith("s") and (nouns := tag(said[0][:-1])):
            named = reading.referents.relations.get(reading.referents.relations.canonical(nouns[0].word))
            if not named.many and (named.kin or "property" in nouns[0].tags):
                yield from reading.claims(subject, named.name, [""], "ends")


def _is_lasting(rest: Words) -> bool:
    """Whether the words are no more than "at", a name that is no venue, and "now"."""
    return all(
        token.word in ("at", "now", ".", "!")
        or "filler" in token.tags
        or token.is_capitalised
        or "unknown" in token.tags
        for token in rest
    ) and not any("venue" in token.tags for token in rest)
