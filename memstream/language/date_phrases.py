"""Finds the phrases that may be time expressions, and reads the words around them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from itertools import dropwhile
from typing import Any

from memstream.language.lexicon import table

PAST, UNKNOWN, FUTURE = -1, 0, 1

# Context is read through a window of this many characters, which keeps a scan linear.
_WINDOW = 120
_OPENS = r"(?<![\w$£€#@/\\=])(?<![0-9][.,:])(?<!\w\.(?=[0-9]))"
_CLOSES = r"(?![\w%/@]|[.,:][0-9])"
_LETTERS = re.compile(r"[a-z]+")
_DIGIT = re.compile(r"[0-9]")
_TOKEN = re.compile(r"\w+(?:'\w+)?|[^\w\s]|\n")
_SENTENCE_ENDS = frozenset(".!?;\n")


def fold(text: str) -> str:
    """Lower case at the same offsets: "İ" is the one letter whose lower case is longer."""
    return text.replace("İ", "I").lower().replace("’", "'")


@cache
def meanings(key: str) -> dict[str, Any]:
    """Each spelling in one list of the data, with its position, its value or the name it stands for."""
    entry = table("time")[key]
    pairs: list[tuple[str, Any]]
    if isinstance(entry, str):
        pairs = [(word, word) for word in entry.split()]
    elif isinstance(entry, list):
        pairs = [(word, index) for index, line in enumerate(entry) for word in line.split()]
    elif key == "units":
        pairs = [(word, unit) for unit, line in entry.items() for word in line.split()]
    else:
        pairs = list(entry.items())
    return {word.replace("_", " "): meaning for word, meaning in pairs}


@cache
def _union(*keys: str) -> frozenset[str]:
    return frozenset(word for key in keys for word in meanings(key))


def among(word: str, *keys: str) -> bool:
    return word in _union(*keys)


def _expand(template: str) -> str:
    def fill(slot: re.Match[str]) -> str:
        fragment = table("time")["fragments"].get(slot[1])
        words = () if fragment else sorted(meanings(slot[1]), key=len, reverse=True)
        return f"(?:{_expand(fragment) if fragment else '|'.join(words)})"

    return re.sub(r"(?<!\?P)<(\w+)>", fill, template)


@cache
def _pattern(section: str, name: str) -> re.Pattern[str]:
    entry = table("time")[section][name]
    body = _expand(entry["pattern"] if section == "rules" else entry).replace(" ", r"\s++")
    opens = "" if section == "after" else _OPENS
    return re.compile(opens + body + (r"\Z" if section == "before" else _CLOSES))


@cache
def _triggers() -> dict[str, frozenset[str]]:
    def words(key: str) -> list[str]:
        return ["0"] if key == "digits" else [_LETTERS.findall(phrase)[-1] for phrase in meanings(key)]

    return {
        name: frozenset(word for key in rule["needs"].split() for word in words(key))
        for name, rule in table("time")["rules"].items()
    }


def find_phrases(text: str, anchor: datetime) -> Iterator[tuple[str, "Phrase"]]:
    """Every match of every rule, with the rule's name. Matches of different rules may overlap."""
    folded = fold(text)
    words = set(_LETTERS.findall(folded))
    if _DIGIT.search(folded):
        words.add("0")
    for name, triggers in _triggers().items():
        if not triggers.isdisjoint(words):
            for match in _pattern("rules", name).finditer(folded):
                yield name, Phrase(text, match, anchor)


@dataclass(frozen=True)
class Phrase:
    text: str
    match: re.Match[str]
    anchor: datetime

    def __getitem__(self, group: str) -> str:
        """What a group matched; empty if it took no part or the pattern has no such group."""
        return " ".join((self.match[group] or "").split()) if group in self.match.re.groupindex else ""

    def touching(self, side: str, name: str, offset: int) -> "Phrase | None":
        """A modifier that ends ("before") or starts ("after") at the offset."""
        pattern, folded = _pattern(side, name), self.match.string
        if side == "before":
            match = pattern.search(folded, max(0, offset - _WINDOW // 2), offset)
        else:
            match = pattern.match(folded, offset)
        return Phrase(self.text, match, self.anchor) if match else None

    @cached_property
    def words_before(self) -> list[str]:
        """The words and marks of the sentence so far, nearest first."""
        start = self.match.start()
        tokens = _TOKEN.findall(self.match.string, max(0, start - _WINDOW), start)
        return _until(tokens[::-1], _SENTENCE_ENDS)

    @cached_property
    def words_after(self) -> list[str]:
        end = self.match.end()
        return _until(_TOKEN.findall(self.match.string, end, end + _WINDOW), _SENTENCE_ENDS)

    @property
    def previous(self) -> str:
        return next(iter(self.words_before), "")

    @property
    def following(self) -> str:
        return next(iter(self.words_after), "")

    def capitalised(self, group: str) -> bool:
        return self.text[slice(*self.match.span(group))].istitle()

    def ends_phrase(self, *also: str) -> bool:
        word = self.following
        if self.match.string.startswith(("'", "-"), self.match.end()):
            return False
        return not word[:1].isalnum() or among(word, "followers", *also)

    def counts_something(self) -> bool:
        """Whether a closing number belongs to the noun after it, as in "2000 users"."""
        word = self.following
        plural = word.endswith("s") and word.isalpha() and len(word) > 3
        return (plural or among(word, "counted", "units")) and not self.ends_phrase("predicates")

    def is_habit(self) -> bool:
        before = self.words_before
        if among(self.following, "recurring"):
            return True
        listed = ("habit_links", "weekdays", "months", "seasons")
        head = next((word for word in before if word != "," and not among(word, *listed)), "")
        if among(head, "habit"):
            return True
        return not self["which"] and any(among(word, "habit_adverbs") for word in _clause(before))

    def has_determiner(self) -> bool:
        if among(self.previous, "objects"):
            return all(among(word, "object_leads") for word in self.words_before[1:2])
        return among(self.previous, "determiners")

    def is_ordinal_use(self) -> bool:
        """Whether "last" or "next" counts within something else, as in "my last year of college"."""
        if among(self["which"], "this", "coming") or self["which"].startswith("this"):
            return False
        after = self.words_after[:2]
        return ((self.has_determiner() or among(self.previous, "habit")) and self.previous != "that") or (
            after[:1] == ["of"] and after[1:] != ["course"]
        )

    def names_weekday(self) -> bool:
        name, which, previous = self["name"], self["which"], self.previous
        if self.is_habit() or (which and self.is_ordinal_use()):
            return False
        if not which and (self.has_determiner() or among(previous, "holidays")):
            return False
        if not among(name, "homonyms"):
            return True
        introduced = not among(previous, "subjects") if which else among(previous, "within") or previous == "on"
        return introduced and (which, name) != ("this", "sun") and self.ends_phrase()

    def names_month_or_season(self) -> bool:
        name, previous = self["name"], self.previous
        if self["year"] or self["year_which"]:
            return not (self["year"] and self.counts_something())
        if self.is_habit() or (self["which"] and self.is_ordinal_use()):
            return False
        if among(name, "homonyms") and not (self.capitalised("name") or self.ends_phrase()):
            return False
        if self["which"]:
            return True
        if self.match.string.startswith("'", self.match.end()):
            return False
        part = self.touching("before", "third", self.match.start()) or self.touching(
            "before", "rank", self.match.start()
        )
        if among(name, "seasons"):
            # Without a tense, "in summer" is any summer.
            dated = self.tense() == PAST or _cue(_clause(self.words_before), backwards=True) == FUTURE
            return dated and bool(part or among(previous, "within") or previous == "over") and self.ends_phrase()
        if self.match[0].startswith("the"):
            return False
        return (
            bool(part)
            or among(previous, "within")
            or (self._is_rescheduled() and self.ends_phrase())
            or (among(previous, "near") and not among(name, "names", "homonyms"))
        )

    def names_day_of_month(self) -> bool:
        name = self["name"]
        if self["year"] or self["year_which"]:
            return True
        if self.is_habit() or among(self.previous, "not_dates"):
            return False
        if self.match.start("name") < self.match.start("day"):
            return bool(self["nth"]) or not self.counts_something()
        introduced = self.previous == "on" or among(self.previous, "within") or " of " in self.match[0]
        return not among(name, "homonyms") or introduced or self.capitalised("name") or self.ends_phrase()

    def names_year(self) -> bool:
        before = [*self.words_before, "", ""]
        if self.counts_something():
            return False
        if among(before[0], "within") or self.touching("before", "third", self.match.start()):
            return True
        in_range = before[0] in ("to", "and", "-") and re.fullmatch("(19|20)[0-9]{2}", before[1])
        # "Up by 2000" is more often an amount than a year.
        return bool(in_range or among(before[0], "limits")) and self.ends_phrase() and self["year"][2:] != "00"

    def amount(self) -> tuple[float, ...]:
        """One count, or the least, likeliest and most of a vague one."""
        if self["vague"]:
            return tuple(meanings("vague")[self["vague"]])
        if self["count"] and among(self.previous, "numbers", "magnitudes") and len(self.previous) > len("an"):
            raise ValueError("part of a longer number")
        count = _number(self["count"] or "1") + (0.5 if self["half"] or self["half_after"] else 0)
        if self["least"]:
            return _number(self["least"]), count, count
        return (count,) * (3 if self["hedge"] else 1)

    def clock_minutes(self, first_hour: int, in_daypart: bool) -> int | None:
        """Minutes from midnight, or None for a number that is no time or could be either half of the day."""
        if self["noon"]:
            return 12 * 60
        hour, minute, meridiem = int(self["hour"]), int(self["minute"] or 0), self["meridiem"]
        if minute > 59 or hour > (12 if meridiem else 23):
            return None
        if meridiem:
            hour = hour % 12 + (12 if meridiem == "p" else 0)
        elif ":" not in self.match[0] and not (in_daypart and self["at"] and self.ends_phrase()):
            return None
        elif not self["hour"].startswith("0"):
            late = first_hour >= 12 and 5 <= hour <= 12 and (hour < 12 or first_hour > 12)
            after_lunch = 1 <= hour <= 6 and (first_hour == 12 or not in_daypart)
            hour += 12 if late or after_lunch else 0
        # "Tonight at 1am" is on the next date.
        return (hour + (24 if first_hour > 12 and hour < 6 else 0)) * 60 + minute

    def is_ongoing(self) -> bool:
        """Whether the clause is in the present perfect."""
        clause = _clause(self.words_before)
        for index, word in enumerate(clause):
            verbs = clause[max(0, index - 2) : index]
            participle = any(_is_regular_past(verb) or among(verb, "participles") for verb in verbs)
            if among(word, "perfect") or (among(word, "auxiliaries") and participle):
                modal = any(among(helper, "not_perfect") for helper in clause[index + 1 : index + 3])
                return not modal and not any(among(verb, "not_ongoing") for verb in verbs[-1:])
        return False

    def is_duration(self) -> bool:
        """Whether "in 3 days" says how long something takes rather than when it is."""
        before = self.words_before
        clause = _clause(before)
        if _cue(clause, backwards=True) == FUTURE:
            return False
        return self.tense() == PAST or any(among(word, "duration", "perfect") for word in clause)

    def tense(self) -> int:
        before, after = self.words_before, self.words_after
        previous = before[0] if before else ""
        if among(previous, "past_prepositions"):
            return PAST
        near_before, near_after = _clause(before), _clause(after[1:] if after[:1] == [","] else after)
        if self._is_rescheduled() or self._is_arranged():
            return FUTURE
        if self._has_onset():
            # "Was due on Monday" is over.
            return PAST if among(_past_verb(_clause(self._before_leads())), "witnessed") else FUTURE
        cue = _cue(near_before, backwards=True)
        # "Booked a table for Friday" looks ahead; "was there until Friday" does not.
        if previous == "for" or (among(previous, "future_prepositions") and not cue):
            return FUTURE
        if cue:
            return cue
        if any(among(word, "present") for word in near_before):
            return FUTURE
        if cue := _cue(near_after):
            return cue
        if any(among(word, "present") for word in near_after):
            return FUTURE
        return _cue(before, backwards=True) or _cue(after)

    def tense_is_doubtful(self) -> bool:
        """Whether the tense rests on a past verb that may date something else, or on a cue that overrules one."""
        if self.tense() == FUTURE:
            led = self.previous == "for" or self._has_onset() or self._is_rescheduled() or self._is_arranged()
            return led and _cue(self._before_leads(), backwards=True) == PAST
        clause = _clause(self.words_before)
        verb = _past_verb(clause)
        if not verb or among(verb, "witnessed") or any(among(word, "bygone") for word in self.words_before):
            return False
        # With no object between them, as in "it rained on 5 March", the date can only be the verb's.
        return verb not in clause[:2]

    def _has_onset(self) -> bool:
        return among(next((word for word in self.words_before if not among(word, "onset_links")), ""), "onsets")

    def _is_rescheduled(self) -> bool:
        return self._follows("rescheduling", "rescheduled_to")

    def _is_arranged(self) -> bool:
        return self._follows("arranging", "arranged_for")

    def _follows(self, verbs: str, prepositions: str) -> bool:
        """Whether the phrase has one of the prepositions, and the clause's nearest past verb is one of the verbs."""
        if not among(self.previous, prepositions):
            return False
        found = (word for word in _clause(self.words_before) if among(word, verbs, "past") or _is_regular_past(word))
        return among(next(found, ""), verbs)

    def _before_leads(self) -> list[str]:
        leads = ("onsets", "onset_links", "future_prepositions", "rescheduled_to", "rescheduling", "arranging")
        before = self.words_before
        # A lead that is itself a past verb, such as "moved", is the verb to weigh.
        return list(dropwhile(lambda word: among(word, *leads) and not _is_regular_past(word), before))


def _number(said: str) -> float:
    numbers = meanings("numbers")
    if said[0].isdigit():
        return float(said)
    return float(numbers.get(said) or sum(numbers.get(word, 0) for word in re.split("[ -]", said)))


def _until(tokens: list[str], stops: frozenset[str]) -> list[str]:
    return tokens[: next((index for index, token in enumerate(tokens) if token in stops), len(tokens))]


def _clause(tokens: list[str]) -> list[str]:
    return _until(tokens, frozenset((",", *meanings("conjunctions"))))


def _is_regular_past(word: str) -> bool:
    return word.endswith(table("time")["past_ending"]) and word not in meanings("not_past")


def _past_verb(words: list[str]) -> str:
    return next((word for word in words if among(word, "past") or _is_regular_past(word)), "")


def _cue(words: list[str], *, backwards: bool = False) -> int:
    """The tense of the first cue among the words."""
    past, future = meanings("past"), meanings("future")
    for word, beyond in zip(words, [*words[1:], ""], strict=False):
        pair = f"{beyond} {word}" if backwards else f"{word} {beyond}"
        if pair in future or word in future:
            return FUTURE
        if pair in past or word in past or _is_regular_past(word):
            return PAST
    return UNKNOWN
