"""Claims that name their relation: "my X is Y", "Y is my X", "I changed my X to Y"."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from memstream.language.tagging import Token, endings, tag, verb_class
from memstream.scene.claims import USER, Claim
from memstream.write.extract.assertions import Reading
from memstream.write.extract.frames import Effect
from memstream.write.extract.phrases import Phrase, Words, bare, spelling
from memstream.write.extract.subjects import Person, Property
from memstream.write.extract.values import is_nationality, is_specific, value_of

_OPENS_DATE = frozenset({"time", "time_lead", "month", "number", "article"})


def about_property(reading: Reading, subject: Property) -> Iterator[Claim]:
    """ "My locker number is 214", "the deadline has moved to 5 May"."""
    lemma, direct = reading.clause.verb.lemma, reading.phrases[0]
    participle = direct.first[0] if lemma == "be" and direct.first and _is_participle(direct.first[0]) else None
    onward = reading.phrases[1] if len(reading.phrases) > 1 else None
    if lemma == "be" and direct.first and direct.first[0].word in verb_class("planned_as"):
        phrase = onward if onward and len(direct.first) == 1 else Phrase("", [list(direct.first[1:])])
        yield from _filled(reading, subject, phrase, "holds")
    elif lemma in verb_class("occur") and onward and onward.preposition in ("on", "in", "at") and not direct.first:
        is_timed = "event" in subject.nouns[-1].tags and spelling(onward.first)[:1].isdigit()
        if not reading.clause.verb.past and (is_timed or _date(reading, subject, onward)):
            yield from _filled(reading, subject, onward, "holds")
    elif lemma in verb_class("employ") or (direct.first and direct.first[0].word in verb_class("employed")):
        yield from _employed(reading, subject)
    elif ((participle.verb or participle.word) if participle else lemma) in verb_class("change"):
        if participle or not direct.first:
            yield from _changed(reading, subject)
    elif lemma in ("be", "become", "remain"):
        if direct.first and "naming" in direct.first[0].tags:
            direct = Phrase("", [list(direct.first[1:]), *direct.items[1:]], direct.denied)
        elif subject.relation == "occupation" and not direct.first and onward and onward.preposition in ("at", "with"):
            subject, direct = replace(subject, relation="employer"), replace(onward, preposition="")
        elif not direct.first and onward and onward.preposition in ("on", "at", "in", "to", "around", "about"):
            if onward.preposition == "to" and reading.clause.rest[0].word == "to":
                return
            direct = onward
        yield from _filled(reading, subject, direct, "starts" if lemma == "become" else "holds")


def _employed(reading: Reading, subject: Property) -> Iterator[Claim]:
    """ "Our backend runs on Postgres", "my team uses GitLab". Only well-known products count."""
    uses = reading.referents.relations.get("uses")
    phrases = [it for it in reading.phrases[:2] if it.preposition in ("", "on", "in", "with")]
    found = [value_of(words, uses, caseless=False, listed=True) for phrase in phrases for words in phrase.items]
    if subject.is_owned and not subject.is_former:
        user = replace(subject.owner, name=f"{subject.owner.name}'s {subject.relation}")
        yield from reading.claims(user, uses.name, [value for value in found if value])


def _is_participle(token: Token) -> bool:
    return token.is_past or token.word in ("reset", "rebooked")


def changed_by(reading: Reading, pronoun: Property | None) -> Iterator[Claim]:
    """ "I changed my number to 5". `pronoun` is what "it" would mean."""
    words = reading.phrases[0].first
    if reading.clause.verb.lemma not in verb_class("change") or not words:
        return
    changed = pronoun if words[0].word == "it" else reading.referents.resolve(words)
    is_speaker = [token.word for token in reading.clause.subject] in ([], ["i"], ["we"])
    if isinstance(changed, Property):
        # In "Mei changed employer", it is hers.
        if is_speaker or len(words) > 1 or words[0].word == "it":
            yield from _changed(reading, changed)
    elif len(words) == 1 and is_speaker:
        # "I switched banks to Monzo."
        nouns, relations = tag(words[0].word.removesuffix("s")), reading.referents.relations
        own = Property(reading.referents.speaker, nouns, relations.canonical(spelling(nouns)))
        if nouns and own.relation not in ("occupation", "employer") and is_property(reading, own):
            yield from _changed(reading, own)


def named_last(reading: Reading, earlier: Callable[[], Sequence[Claim]]) -> Iterator[Claim]:
    """ "Mia is my sister", "blue is my favourite colour"."""
    clause = reading.clause
    if clause.verb.lemma not in ("be", "become") or not clause.subject or "possessive" in clause.subject[0].tags:
        return
    if any("time" in token.tags for token in clause.subject) and clause.verb.past:
        return
    words = reading.phrases[0].first if any(token.word in ("my", "our", "'s") for token in clause.rest) else ()
    if len(words) < 2 or (words[0].word not in ("my", "our") and not any(token.word == "'s" for token in words)):
        return
    named = reading.referents.resolve(words)
    if isinstance(named, Person) and named.owner and not named.is_named_kin:
        named = kin_property(named, words)
    if isinstance(named, Property) and named.relation == "favorite" and reading.is_now:
        # "Matcha is my favourite now" takes its noun from what was just said.
        kinds = {it.relation: it for it in earlier() if it.subject == named.owner.name and "favorite " in it.relation}
        if len(kinds) != 1:
            return
        [last] = kinds.values()
        named = Property(replace(named.owner, leans_on=last.leans_on), tag(last.relation), last.relation)
    is_role = bool(clause.subject[0].tags & {"title", "given"}) and words[-1].word.endswith(endings("agent"))
    if isinstance(named, Property) and (is_role or is_property(reading, named)):
        effect: Effect = "starts" if clause.verb.lemma == "become" else "holds"
        yield from _filled(reading, named, Phrase("", [list(clause.subject)]), effect)


def kin_property(person: Person, words: Words) -> Property:
    return Property(Person(person.owner, leans_on=person.leans_on), words, person.relation)


def _changed(reading: Reading, subject: Property) -> Iterator[Claim]:
    verb = reading.clause.verb
    is_rebooked = "event" in subject.nouns[-1].tags
    for phrase in reading.phrases[1:4]:
        is_fixed = (phrase.preposition == "at" and verb.lemma == "set") or (phrase.preposition == "for" and is_rebooked)
        if phrase.preposition == "from":
            if reading.is_passage and is_specific(phrase.first):
                yield from (replace(claim, affirmed=True) for claim in _filled(reading, subject, phrase, "ends"))
        elif phrase.preposition in ("to", "until") or is_fixed:
            yield from _filled(reading, subject, phrase, "starts")
            return


def is_property(reading: Reading, subject: Property) -> bool:
    """Whether the nouns name a property whatever follows, as "my day" and "my code" do not."""
    nouns = subject.nouns
    if any("favourite" in token.tags for token in nouns):
        return len(nouns) > 1 and nouns[-1].tags.isdisjoint(("vague", "remark"))
    if subject.relation in reading.referents.relations:
        return subject.is_owned
    is_bare = len(nouns) == 1 and "generic" in nouns[0].tags
    return (subject.is_owned or len(nouns) > 1) and "property" in nouns[-1].tags and not is_bare


def _filled(reading: Reading, subject: Property, phrase: Phrase, effect: Effect) -> Iterator[Claim]:
    # The "her" of "I named her Tilly" is not the pet of whoever spoke before.
    if subject.owner.leans_on is not None and subject.owner.owner not in ("", reading.referents.speaker.name):
        return
    if "remark" in subject.nouns[-1].tags or (not subject.is_owned and subject.relation in reading.referents.relations):
        return
    relation = reading.referents.relations.get(subject.relation)
    if relation.kind == "number" and phrase.first and phrase.first[0].word in ("a", "an") and is_specific(phrase.first):
        # "My phone is a Pixel" must not replace its number.
        subject = replace(subject, relation=f"{subject.relation} model")
    date = _date(reading, subject, phrase)
    values = [date] if date else _values(reading, subject, phrase, phrase.items[: None if relation.many else 1])
    person, name = _filed_under(subject)
    denied = _values(reading, subject, phrase, phrase.denied)
    for claim in reading.claims(person, name, values, effect, denied=denied, dated=not date):
        if subject.is_former:
            yield replace(claim, tense="past")
        else:
            yield replace(claim, tense="present") if date and claim.affirmed and name == "birthday" else claim


def _filed_under(subject: Property) -> tuple[Person, str]:
    owner = subject.owner
    if subject.relation == "name" and owner.owner:
        return Person(owner.owner, leans_on=owner.leans_on), owner.relation
    # In a group "the launch deadline" is no one speaker's, and anyone may change it.
    if not subject.is_owned and owner.name != USER and " " in subject.relation:
        thing, relation = subject.relation.rsplit(" ", 1)
        return Person(thing), relation
    return owner, subject.relation


def _date(reading: Reading, subject: Property, phrase: Phrase) -> str | None:
    kind = reading.referents.relations.get(subject.relation).kind
    first = reading.phrases[0].first[:1]
    is_due = any(token.word in verb_class("planned_as") for token in first)
    is_due |= reading.clause.verb.lemma in verb_class("occur") and phrase.preposition == "on" and subject.is_owned
    is_moved = not verb_class("reschedule").isdisjoint([reading.clause.verb.lemma, *(it.verb for it in first)])
    is_event = "event" in subject.nouns[-1].tags and subject.relation not in ("day", "time", "date")
    is_dated = is_due or is_moved or is_event
    if kind != "date" and not is_dated:
        return None
    if len(phrase.first) == 1 and "weekdays" in phrase.first[0].tags:
        return phrase.first[0].text
    rest = reading.clause.rest
    if is_due and not phrase.preposition:
        rest = rest[1:]
    after = [at + 1 for at, token in enumerate(rest[:-1]) if token.word == phrase.preposition]
    start = phrase.first[0] if phrase.first else rest[after[0]] if after else rest[0] if rest else None
    if start is None or not (phrase.preposition or start.is_capitalised or start.tags & _OPENS_DATE):
        return None
    return reading.date_at(start.start)


def _values(reading: Reading, subject: Property, phrase: Phrase, items: Sequence[Words]) -> list[str]:
    relation = reading.referents.relations.get(subject.relation)
    if relation.kind == "listed":
        relation = replace(relation, kind="any")
    is_place = phrase.preposition in ("in", "on", "at")
    if is_place and (relation.kin or relation.name in ("occupation", "car", "phone", "employer", "team", "school")):
        return []
    found = []
    for words in items:
        if len(words) == 2 and words[0].word == "number":
            words = words[1:]
        if relation.kind == "make":
            relation = replace(relation, kind="name") if words and "article" not in words[0].tags else relation
        elif relation.kind == "age":
            words = words[:1]
        elif relation.name == "team":
            words = [token for token in words if token.word != "team"]
        if not (is_specific(words) or (is_property(reading, subject) and not is_place)):
            continue
        if relation.kin and is_nationality(words, reading.referents.relations):
            continue
        if not (subject.is_owned or reading.clause.verb.lemma == "rename" or _is_settled(subject, words)):
            continue
        caseless = reading.referents.caseless and (
            not relation.kin or bool(words and words[-1].tags & {"unknown", "given"})
        )
        if value := value_of(words, relation, caseless=caseless):
            found.append(value)
    return found


def _is_settled(subject: Property, words: Words) -> bool:
    """Much is said of "the" things that is nobody's fact, so they need a property's noun or a figure."""
    is_figure = any(map(str.isdigit, spelling(bare(words)[:1])))
    return bool(subject.nouns[-1].tags & {"property", "event"}) or (is_figure and len(subject.nouns) > 1)
