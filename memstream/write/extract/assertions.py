"""Turns what a clause says of a relation into claims, with their polarity, tense and time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from memstream.language.dates import TimeMention, find_times
from memstream.language.tagging import tag, verb_class
from memstream.scene.claims import Claim, Mood
from memstream.write.extract.clauses import Clause
from memstream.write.extract.frames import Effect
from memstream.write.extract.phrases import Phrase, Words, split_phrases
from memstream.write.extract.subjects import Person, Referents

_RECENT = timedelta(days=8)


@dataclass
class Reading:
    """A clause in its setting. `text` is its sentence, and `now` the time it was said, in the speaker's zone.

    `before` is what the clause before it claimed.
    """

    clause: Clause
    text: str
    now: datetime
    referents: Referents
    sentence: Words
    before: Sequence[Claim]

    @cached_property
    def phrases(self) -> list[Phrase]:
        return split_phrases(self.clause.rest)

    @cached_property
    def times(self) -> list[TimeMention]:
        """The times that this clause names."""
        around = [*self.clause.lead, *self.clause.subject, *self.clause.rest]
        if all(token.tags.isdisjoint(("time", "unit", "month", "number", "compound", "unknown")) for token in around):
            return []
        start, end = around[0].start, around[-1].end
        return [time for time in find_times(self.text, self.now) if time.span[0] < end and time.span[1] > start]

    @property
    def is_now(self) -> bool:
        clause = self.clause
        words = (*clause.lead, *self.sentence[clause.start : clause.verb.end], *clause.rest)
        return any("ongoing" in token.tags or token.word == "for_good" for token in words)

    @cached_property
    def has_ceased(self) -> bool:
        verb = self.clause.verb
        return verb.ceased or (verb.negated and any("ceased" in token.tags for token in self.clause.rest))

    @property
    def is_passage(self) -> bool:
        """Whether it goes from one value to another, and so affirms that the first held."""
        return {"from", "to"} <= {phrase.preposition for phrase in self.phrases}

    def date_at(self, start: int) -> str | None:
        """The time that begins at about this offset. "Tomorrow" is given as its date, which stays true."""
        for time in self.times:
            if len(self.text[start : time.span[0]].split()) <= 1 and time.span[1] > start:
                said = self.text[time.span[0] : time.span[1]]
                drifts = any(token.tags & {"time_lead", "deictic"} for token in tag(said))
                return time.label if drifts else said
        return None

    def is_time(self, words: Words) -> bool:
        return bool(words) and any(time.span[0] <= words[-1].start < time.span[1] for time in self.times)

    def claims(
        self,
        person: Person,
        relation: str,
        values: Sequence[str],
        effect: Effect = "holds",
        *,
        denied: Sequence[str] = (),
        dated: bool = True,
    ) -> Iterator[Claim]:
        """With `dated` false, the clause's time is the value, and not when it came to hold."""
        verb, mood = self.clause.verb, self.clause.mood
        if mood is None or not person.name or not (values or denied):
            return
        time = next(filter(self._dates_clause, self.times), None) if dated else None
        # What has happened is not ahead: "I moved over the summer", "I accepted a job, starting in March".
        if time and time.start > self.now and (verb.past or verb.perfect) and not self._is_arranged():
            time = None
        is_change = effect != "holds" or verb.begun or self.has_ceased
        if verb.tells_only_change and not is_change:
            return
        is_habit = effect != "holds" and not (verb.past or verb.perfect or verb.begun or verb.lemma == "be")
        is_habit &= not any(token.word == "already" for token in self.sentence[self.clause.start : verb.end])
        is_foretold = any(token.word in ("next", "tomorrow") for token in self.clause.lead)
        is_ahead = time is not None and time.start > self.now and (is_change or is_foretold)
        if mood == "stated" and (is_habit or is_ahead):
            mood = "planned"
        if verb.negated and not self.has_ceased and (effect == "ends" or verb.past or verb.former):
            return
        was = verb.former or (not is_change and (verb.past or self._is_experience()))
        is_recent = time is not None and self.now - time.start < _RECENT
        # "I played chess" and "I worked at Globex today" tell of one occasion, and end nothing.
        if was and not verb.former and (is_recent or self._is_occasion(relation)):
            return
        affirmed = not verb.negated and effect != "ends"
        is_past = (was and affirmed) or self.has_ceased or effect == "ends"
        began = time.start if time and time.start <= self.now and not was and (is_change or verb.perfect) else None
        for value in values:
            yield _claim(person, relation, value, mood, affirmed=affirmed, is_past=is_past, began=began)
        for value in denied if affirmed else ():
            yield _claim(person, relation, value, mood, affirmed=False, is_past=False, began=None)

    def _is_arranged(self) -> bool:
        """ "I got transferred to Oslo next month"."""
        is_next = any(token.word in ("next", "tomorrow", "starting", "effective") for token in self.clause.rest)
        return is_next and self.clause.verb.lemma not in verb_class("commit")

    def _dates_clause(self, time: TimeMention) -> bool:
        return self.text[max(0, time.span[0] - 8) : time.span[0]].split()[-1:] not in (["by"], ["until"], ["to"])

    def _is_occasion(self, name: str) -> bool:
        relation = self.referents.relations.get(name)
        return relation.kind == "age" or (relation.many and self.clause.verb.lemma not in ("be", "own"))

    def _is_experience(self) -> bool:
        """ "I have lived in Oslo" is over, unless it goes on "since 2019" or "for years"."""
        verb = self.clause.verb
        if not verb.perfect or verb.progressive or verb.lemma in verb_class("lasting"):
            return False
        return not any(token.word in ("since", "ever_since", "for", "now", "all") for token in self.clause.rest)


def _claim(
    person: Person, relation: str, value: str, mood: Mood, *, affirmed: bool, is_past: bool, began: datetime | None
) -> Claim:
    return Claim(
        subject=person.name,
        relation=relation,
        value=value,
        affirmed=affirmed,
        mood=mood,
        tense="past" if is_past else "present",
        valid_from=began,
        leans_on=person.leans_on,
    )
