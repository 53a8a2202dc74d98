"""Reads the sentences of one message in order, and keeps what their pronouns can refer to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from memstream.language.sentences import ends_as_question
from memstream.language.tagging import Token, tag, verb_class
from memstream.scene.claims import Claim
from memstream.scene.relations import Relations
from memstream.write.extract.assertions import Reading
from memstream.write.extract.clauses import Clause, split_clauses
from memstream.write.extract.corrections import corrected, renamed
from memstream.write.extract.endings import with_departures
from memstream.write.extract.kin import unnamed_kin
from memstream.write.extract.masking import mask
from memstream.write.extract.moods import set_moods
from memstream.write.extract.naming import self_named
from memstream.write.extract.phrases import spelling
from memstream.write.extract.predicates import about_person
from memstream.write.extract.pretence import cites_what_went_before, is_joke, own_words_end
from memstream.write.extract.properties import about_property, changed_by, is_property, kin_property, named_last
from memstream.write.extract.recasting import news_in, recast, without_asides
from memstream.write.extract.replacements import exchanged, followed, hinted, succeeded
from memstream.write.extract.subjects import Person, Property, Referents
from memstream.write.extract.values import leading_name
from memstream.write.extract.whereabouts import stationed

_MAX_SENTENCE_CHARS = 2000
_MAX_PEOPLE = 8
_REACH_SENTENCES = 3
_REMEMBERED_CLAIMS = 16


class Reader:
    """`earlier` gives the readers of the turns before, newest first. It is called only where words lean back.

    `interruption` is the turn just before, if someone else asked something in it.
    """

    def __init__(
        self,
        speaker: str,
        relations: Relations,
        now: datetime,
        earlier: Callable[[], Sequence[tuple[int, "Reader"]]] = tuple,
        interruption: str = "",
    ) -> None:
        self._speaker, self._relations, self._now, self._earlier = Person(speaker), relations, now, earlier
        self._interruption = interruption.lower()
        self._people: list[list[Person]] = []
        self._topic: Property | None = None
        self._before: list[Claim] = []
        self._claims: list[Claim] = []
        self._has_spoken = False
        self._group: list[Person] = []

    def read(self, sentences: Sequence[str]) -> list[Claim]:
        claims: list[Claim] = []
        amends = False
        for index, (text, masked) in enumerate(zip(sentences, mask(sentences), strict=True)):
            if len(text) > _MAX_SENTENCE_CHARS:
                continue
            tokens = tag(text, masked)
            caseless = text[:1].islower() and not any(it.is_capitalised for it in tokens[1:] if it.word != "i")
            text, tokens = recast(text, masked, tokens, caseless=caseless)
            news = news_in(tokens) if "?" in masked else []
            tokens = without_asides(news or tokens)
            if is_joke(tokens):
                claims = [claim for claim in claims if claim.sentence != index - 1]
            end, is_question = own_words_end(tokens, self._speaker.name), ends_as_question(masked) and not news
            if end is not None and index + 1 == len(sentences) and cites_what_went_before(tokens, end):
                return []
            found = [] if is_question else corrected(tokens, self._latest_claims, self._relations, self._now)
            if found:
                claims = [claim for claim in claims if claim.value != found[0].value]
                self._claims = self._before = found[1:]
            else:
                amends |= any("amending" in token.tags for token in tokens)
                before = self._recent_claims() if amends else []
                found = list(self._sentence(text, tokens[:end], is_question=is_question, caseless=caseless))
                found = [*renamed(found, before, self._relations), *with_departures(found)]
            claims += [replace(claim, sentence=index) for claim in found]
            if end is not None:
                break
        return list(dict.fromkeys(claims))

    def _sentence(self, text: str, tokens: list[Token], *, is_question: bool, caseless: bool) -> Iterator[Claim]:
        referents = Referents(self._speaker, self._relations, self._antecedent, caseless)
        self._people = [*self._people[-_REACH_SENTENCES:], []]
        subject: Person | Property | None = self._speaker
        before = None
        clauses = split_clauses(tokens)
        set_moods(tokens, clauses, is_question=is_question)
        for clause in clauses:
            reading = Reading(clause, text, self._now, referents, tokens, self._before)
            subject = self._subject(reading, subject, before)
            before = clause
            if group := self._members(reading):
                claims = [it for member in group for it in self._predicated(reading, member)]
            else:
                claims = list(self._predicated(reading, subject))
            if clause.subject:
                self._group = group
            mentioned = [it for words in (clause.lead, clause.subject, clause.rest) for it in referents.people(words)]
            if isinstance(subject, Person) and len(clause.subject) > 1 and subject not in mentioned:
                mentioned += [subject] if subject.is_named_kin else []
            claims += _introductions(clause, mentioned)
            claims += _belongings(clause, self._speaker)
            if clause.verb.lemma in verb_class("meet") and (met := leading_name(clause.rest)):
                mentioned.append(Person(spelling(met)))
            mentioned += unnamed_kin(reading, subject) if isinstance(subject, Person) else ()
            self._note(subject, mentioned, claims, is_changed=clause.verb.lemma in verb_class("change"))
            self._topic = self._topic or _changed_property(reading)
            self._before, self._has_spoken = claims or list(hinted(reading, subject)), True
            self._claims = [*claims, *self._claims][:_REMEMBERED_CLAIMS]
            yield from claims

    def _subject(
        self, reading: Reading, previous: Person | Property | None, before: Clause | None
    ) -> Person | Property | None:
        clause = reading.clause
        if clause.is_command:
            return None
        if clause.link == "adjunct" and clause.subject:
            return _doer(reading)
        if not clause.subject:
            disagrees = previous is self._speaker and clause.verb.third_person
            return None if disagrees or _hides_subject(clause, before) else previous
        if [token.word for token in clause.subject] == ["it"]:
            # Reading the earlier turns is slow, and "it's great" would give no value.
            return self._last_topic() if _may_give_value(clause) else self._topic
        found = reading.referents.resolve(clause.subject)
        return self._in_full(found) if isinstance(found, Property) else found

    def _members(self, reading: Reading) -> list[Person]:
        """The people of "Ana and Rui", of a "they" or "we" that directly follows them, or of their next verb."""
        clause = reading.clause
        said = [token.word for token in clause.subject]
        if not said:
            return self._group if clause.link == "joined" and not clause.is_command else []
        if "and" in said:
            cut = said.index("and")
            found = [reading.referents.resolve(it) for it in (clause.subject[:cut], clause.subject[cut + 1 :])]
            people = [person for person in found if isinstance(person, Person)]
            is_household = any(token.word in ("i", "me") for token in clause.subject)
            return people if len(people) == len(found) or is_household else []
        if said not in (["they"], ["we"]):
            return []
        group = self._group
        if not group and (len(self._people) == 1 or said == ["we"]):
            for turn, reader in self._earlier()[:1]:
                group = [replace(person, leans_on=turn) for person in reader._group]
        if not any(person.name == self._speaker.name for person in group):
            return group if said == ["they"] else []
        return [self._speaker if it.name == self._speaker.name else it for it in group] if said == ["we"] else []

    def _in_full(self, said: Property) -> Property:
        """ "The deadline" is the launch deadline, if that was just spoken of."""
        if said.is_owned or " " in said.relation or said.nouns[-1].tags.isdisjoint(("property", "event")):
            return said
        for claim in self._recent_claims():
            if claim.relation.endswith(f" {said.relation}") and claim.subject == said.owner.name:
                return replace(said, relation=claim.relation, owner=replace(said.owner, leans_on=claim.leans_on))
        return said

    def _predicated(self, reading: Reading, subject: Person | Property | None) -> Iterator[Claim]:
        clause = reading.clause
        if clause.mood is None:
            return
        yield from self_named(reading)
        yield from followed(reading, self._speaker) if subject is None else ()
        if clause.subject and subject != self._speaker and [it.word for it in clause.rest[:1]] == ["my"]:
            # Whoever replaced "my ThinkPad", it is the speaker's that has gone.
            yield from exchanged(reading, self._speaker, self._recent_claims)
        if isinstance(subject, Property):
            yield from about_property(reading, subject)
        elif subject is not None:
            found = list(exchanged(reading, subject, self._recent_claims)) or list(about_person(reading, subject))
            found = found or list(succeeded(reading, subject, self._recent_claims))
            if all(claim.relation == "occupation" for claim in found):
                found += stationed(reading, subject, self._recent_claims)
            if subject.owner and not subject.is_named_kin and clause.verb.lemma == "be" and not found:
                found += about_property(reading, kin_property(subject, clause.subject or clause.rest))
            yield from found
        # Whoever moved "my flight", it has moved.
        if (subject or clause.subject) and any(
            it.word in ("to", "up_to", "down_to", "until", "for") for it in clause.rest
        ):
            says_it = clause.rest[0].word == "it"
            yield from changed_by(reading, self._last_topic() if says_it else None)
        yield from named_last(reading, self._recent_claims)

    def _note(
        self, subject: Person | Property | None, mentioned: list[Person], claims: Sequence[Claim], *, is_changed: bool
    ) -> None:
        if isinstance(subject, Property):
            self._topic = subject if claims or is_changed else None
            subject = subject.owner
        elif not any(self._topic and claim.relation == self._topic.relation for claim in claims):
            self._topic = None
        people = [subject] if subject and subject != self._speaker else []
        names = {
            (it.subject, it.relation): it.value for it in claims if it.affirmed and self._relations.get(it.relation).kin
        }
        people += [*mentioned, *(Person(name, *key) for key, name in names.items())]
        known, self._people[-1] = self._people[-1], []
        for person in [*known, *people]:
            if not (person.is_named_kin and person in known):
                person = replace(person, name=names.get((person.owner, person.relation), person.name))
            if all(person.name != other.name for other in self._people[-1]) and len(self._people[-1]) < _MAX_PEOPLE:
                self._people[-1].append(person)

    def _antecedent(self, gender: str) -> Person | None:
        for turn, reader in self._readers():
            for people in reversed(reader._people):
                fitting = [person for person in people if person.gender in ("", gender)]
                if len(fitting) == 1 and fitting[0].name:
                    return fitting[0] if turn is None else replace(fitting[0], leans_on=turn)
                if fitting:
                    return None
        return None

    def _last_topic(self) -> Property | None:
        if self._topic or len(self._people) > 1:
            return self._topic
        for turn, reader in self._earlier():
            if reader._speaker == self._speaker:
                topic = reader._topic
                return replace(topic, owner=replace(topic.owner, leans_on=turn)) if topic else None
        return None

    def _recent_claims(self) -> list[Claim]:
        earlier = [replace(claim, leans_on=turn) for turn, reader in self._earlier() for claim in reader._claims]
        return [*self._claims, *earlier]

    def _latest_claims(self) -> list[Claim]:
        """Those of the speaker's last clause, unless a question has since turned the talk to something else."""
        if self._has_spoken:
            return self._before
        own = [(turn, reader) for turn, reader in self._earlier() if reader._speaker == self._speaker][:1]
        last = [replace(claim, leans_on=turn) for turn, reader in own for claim in reader._before]
        return [claim for claim in last if not self._interruption or claim.value.lower() in self._interruption]

    def _readers(self) -> Iterator[tuple[int | None, "Reader"]]:
        yield None, self
        yield from self._earlier()


def _may_give_value(clause: Clause) -> bool:
    if clause.verb.lemma not in {"be", "become", "remain"} | verb_class("change") | verb_class("occur"):
        return False
    first = next((token for token in clause.rest if token.tags.isdisjoint(("closed", "mark"))), None)
    return first is not None and (first.is_capitalised or first.tags.isdisjoint(("judgement", "vague")))


def _doer(reading: Reading) -> Person | None:
    """In "since moving to Oslo, my rent has doubled", the one who moved is whoever has the rent."""
    subject = reading.clause.subject
    if len(subject) == 1 and subject[0].word in ("life", "things", "everything"):
        return reading.referents.speaker
    found = reading.referents.resolve(subject)
    return (found.owner if found.is_owned else None) if isinstance(found, Property) else found


def _hides_subject(clause: Clause, before: Clause | None) -> bool:
    """Whether a verb with no subject may have one that was not parsed: "a friend who quit and moved to Oslo"."""
    if before and any("wh" in token.tags for token in before.rest):
        return True
    # In "I met my sister, who is a vet, and moved to Oslo", the aside has closed.
    if before and before.link == "relative" and clause.link == "joined" and not clause.verb.third_person:
        return True
    return any(
        token.tags & {"unknown", "possessive", "person"} or ("NOUN" in token.tags and not token.tags & {"open", "ADJ"})
        for token in clause.lead
        if token.word not in verb_class("vouching")
    )


def _changed_property(reading: Reading) -> Property | None:
    """What "it" means after "they changed my locker number" or "I got a new car"."""
    clause, referents = reading.clause, reading.referents
    if clause.verb.lemma in verb_class("obtain") and clause.mood == "stated" and not clause.verb.negated:
        words = reading.phrases[0].first
        is_own = all("speaker" in token.tags for token in clause.subject) and not clause.is_command
        if is_own and len(reading.phrases) == 1 and [token.word for token in words[:2]] == ["a", "new"] and words[2:]:
            new = Property(referents.speaker, words[2:], referents.relations.canonical(spelling(words[2:])))
            return new if is_property(reading, new) else None
    if reading.clause.verb.lemma not in verb_class("change"):
        return None
    changed = reading.referents.resolve(reading.phrases[0].first)
    return changed if isinstance(changed, Property) and is_property(reading, changed) else None


def _introductions(clause: Clause, people: Sequence[Person]) -> Iterator[Claim]:
    """ "My sister Mia" holds whatever is said of her, short of being someone else's words."""
    for person in people if clause.mood in ("stated", "planned") else ():
        if person.is_named_kin:
            yield Claim(subject=person.owner, relation=person.relation, value=person.name)


def _belongings(clause: Clause, speaker: Person) -> Iterator[Claim]:
    """ "My cello" is owned whatever is done with it, short of parting with it."""
    if clause.mood not in ("stated", "planned") or clause.verb.past or clause.verb.negated or clause.verb.former:
        return
    if clause.verb.lemma in verb_class("part"):
        return
    for at, token in enumerate(clause.rest):
        is_mine = "belonging" in token.tags and at > 0 and clause.rest[at - 1].word == "my"
        if is_mine and all(it.tags & {"closed", "mark", "time"} for it in clause.rest[at + 1 : at + 2]):
            yield Claim(subject=speaker.name, relation="owns", value=token.text)
