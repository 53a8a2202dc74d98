"""Sends "now", "before" and "as of" questions to the slots that answer them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache, lru_cache
from itertools import pairwise

from memstream.language.dates import find_times
from memstream.language.lexicon import table, word_set
from memstream.language.tokens import fold, stem, terms, words
from memstream.recall.plan import Intent
from memstream.recall.select import Candidate
from memstream.scene.fold import Scene, Slot
from memstream.scene.relations import LISTED_ONLY, Relation
from memstream.scene.spans import Span

_LEADERS = 3
_VACANT_TERMS = 3
_MAX_WORDS = 24
_MAX_VALUE_WORDS = 3
_POSSESSIVE = re.compile(r"'s\b")

_Named = dict[str, tuple[set[str], bool]]


@dataclass(frozen=True, slots=True)
class Routing:
    """`answers` come before all episodes. `background` is what constrains a request for advice.

    `is_vacant` says that the question plainly asks for a slot, and that the scene has nothing in it.
    """

    answers: list[Span]
    background: list[Span]
    looks_back: bool
    is_vacant: bool


@dataclass(frozen=True, slots=True)
class Verdict:
    """The answer to a yes/no question, and the values that show it. `holds` is None where a no is not certain."""

    holds: bool | None
    spans: list[Span]


def route(intent: Intent, scene: Scene) -> Routing:
    intent = looking_back(intent)
    question = _POSSESSIVE.sub("", fold(intent.undated))
    spoken = words(question)
    asked = set(terms(question))
    named = _named(question, asked, scene) if scene.slots and len(spoken) <= _MAX_WORDS else {}
    subjects = dict(_subjects(spoken, scene)) if named else {}
    slots = _best_slots(question, asked, named, subjects, scene)
    answers = [span for slot in slots for span in _values(scene, slot, intent)]
    answers = _of_kind(answers if slots else _stand_ins(question, asked, subjects, scene), asked)
    if decided := verdict(intent, scene):
        answers = decided.spans
    if intent.cues >= {"date", "past"}:  # When a value changed is in the episode that told of it.
        answers = [span for span in answers if find_times(span.value, intent.now)]
    is_vacant = not slots and not answers and _asks_for_slot(asked, named, subjects, scene)
    wanted = [(scene.subjects.me, relation) for relation in intent.constraints]
    background = [
        span for slot in wanted if slot in scene.slots and slot not in slots for span in scene.held(slot, None)[-3:]
    ]
    return Routing(answers, background, "before" in intent.cues or bool(intent.periods), is_vacant)


def looking_back(intent: Intent) -> Intent:
    """The intent, with the cue "before" if it asks for the last value but one."""
    is_backward = re.search(table("asking")["backward"], _POSSESSIVE.sub("", fold(intent.undated)))
    return replace(intent, cues=intent.cues | {"before"}) if is_backward else intent


def verdict(intent: Intent, scene: Scene) -> Verdict | None:
    """None unless the question is of a subject, a relation and a value, and nothing else."""
    found = re.match(table("asking")["polar"], _POSSESSIVE.sub("", fold(intent.undated)))
    if not found or not intent.cues.isdisjoint({"before", "after"}):
        return None
    spoken = [word for word in words(found[2]) if word not in word_set("asking", "padding")]
    for slot, value in _proposed(spoken, scene) if len(spoken) <= _MAX_WORDS else ():
        asked, spans = set(map(stem, value)), scene.slots[slot]
        named = [span for span in spans if asked <= set(map(stem, words(span.value)))]
        if intent.periods:
            held = _values(scene, slot, intent)
        else:
            held = spans[::-1] if found[1] in ("did", "was", "were") else scene.held(slot, None)
        if agreeing := [span for span in held if span in named]:
            return Verdict(True, agreeing[:1])
        many = scene.relations.get(slot[1]).many
        if named:
            return Verdict(False, named[-1:] if many or not held else held[:1])
        heard = {term for span in spans for term in terms(span.value)}
        # "Do I work at night?" proposes no employer.
        if scene.relations.get(slot[1]).kind == "name" and value[-1] in intent.undated:
            continue
        if held and not many and asked.isdisjoint(heard) and word_set("words", "stop").isdisjoint(value):
            return Verdict(None if slot[1] in word_set("asking", "nested") else False, held[:1])
    return None


def _proposed(spoken: list[str], scene: Scene) -> Iterator[tuple[Slot, list[str]]]:
    """Each reading of the words as a subject, a phrase of one of its relations, and a value."""
    me = scene.subjects.me
    for cut in range(1, min(len(spoken), 4)):
        who, rest = spoken[:cut], spoken[cut:]
        if who[0] in word_set("words", "first_person"):
            subject = scene.subjects.resolve(f"{me}'s {' '.join(who[1:])}") if who[1:] else me
        else:
            subject = scene.subjects.resolve(" ".join(who))
        for slot in (slot for slot in scene.slots if slot[0] == subject):
            relation = scene.relations.get(slot[1])
            for phrase in (*relation.states, *(() if who == ["i"] else relation.nouns)):
                lead = [stem(word) for word in words(phrase.removesuffix(LISTED_ONLY)) if word != "be"]
                value = rest[len(lead) :]
                if list(map(stem, rest[: len(lead)])) != lead or not 0 < len(value) <= _MAX_VALUE_WORDS:
                    continue
                is_open = bool(lead) and not phrase.endswith(LISTED_ONLY) and relation.kind != "make"
                if is_open or value[-1] in relation.values or (relation.kind == "age" and value[0].isdecimal()):
                    yield slot, value


def successors(candidates: Sequence[Candidate], scene: Scene) -> dict[Span, float]:
    """A leading episode whose value was replaced brings the current value, scored just above it.

    So a question in words that reach no slot is still not answered from the past.
    """
    found: dict[Span, float] = {}
    for candidate in reversed(candidates[:_LEADERS]):
        episode_id = candidate.episode.memory_id
        for old in scene.outdated.get(episode_id, ()):
            current = [] if scene.relations.get(old.relation).many else scene.held((old.subject, old.relation), None)
            if current and all(fact.episode_id != episode_id for fact in current[0].support):
                found[current[0]] = candidate.score + 1e-3
    return found


def overlapping(intent: Intent, scene: Scene) -> list[Span]:
    """Every value that shares a term with the query, for a search of facts alone."""
    shared = {
        span: len(intent.terms.keys() & terms(f"{span.subject} {span.relation} {span.value}")) for span in scene.spans
    }
    return sorted((span for span in shared if shared[span]), key=lambda span: (-shared[span], span.end is not None))


def _stand_ins(question: str, asked: set[str], subjects: dict[str, set[str]], scene: Scene) -> list[Span]:
    found = []
    for name, other in table("asking")["stand_ins"].items():
        relation = scene.relations.get(name)
        for subject, own in subjects.items():
            if (subject, other) not in scene.slots:
                continue
            named, _ = _relation_terms(relation, question, asked - own)
            if named is not None and not asked - own - named - _neutral():
                found += [span for span in scene.held((subject, other), None) if fold(span.value) in relation.values]
    return found


def _of_kind(spans: list[Span], asked: set[str]) -> list[Span]:
    """ "Which sport do I play?" is not answered by the guitar."""
    others = {
        word for noun, listed in table("asking")["kinds"].items() if stem(noun) not in asked for word in listed.split()
    }
    narrows = any(stem(noun) in asked for noun in table("asking")["kinds"])
    return [span for span in spans if not narrows or others.isdisjoint(words(span.value))]


def _named(question: str, asked: set[str], scene: Scene) -> _Named:
    """`_relation_terms` of the relations that the question names, among those that could bear on its answer."""
    names = {name for _, name in scene.slots}.union(
        _ways(), table("asking")["stand_ins"], (it.name for it in scene.relations if it.kin)
    )
    found = ((name, *_relation_terms(scene.relations.get(name), question, asked)) for name in names)
    return {name: (own, is_way) for name, own, is_way in found if own is not None}


def _asks_for_slot(asked: set[str], relations: _Named, subjects: dict[str, set[str]], scene: Scene) -> bool:
    if not subjects or len(asked - _neutral()) > _VACANT_TERMS:
        return False
    for name, (named, is_way) in relations.items():
        if is_way or scene.relations.get(name).kin:
            rest = asked - named - _neutral()
            if not rest or (is_way and rest in subjects.values()):
                return True
    return False


def _best_slots(
    question: str, asked: set[str], relations: _Named, subjects: dict[str, set[str]], scene: Scene
) -> list[Slot]:
    found: defaultdict[tuple[bool, bool], list[Slot]] = defaultdict(list)
    for slot, spans in scene.slots.items():
        if slot[0] not in subjects or slot[1] not in relations:
            continue
        named, is_way = _relation_terms(scene.relations.get(slot[1]), question, asked - subjects[slot[0]])
        if named is None:
            continue
        rest = asked - subjects[slot[0]] - named - _neutral()
        if not rest or rest <= {term for span in spans for term in terms(span.value)}:
            found[not rest, is_way].append(slot)
    return found[max(found)] if found else []


def _subjects(spoken: list[str], scene: Scene) -> Iterator[tuple[str, set[str]]]:
    """Each subject that the question may be about, with the terms that name it."""
    heard = set(spoken)
    stems = set(map(stem, heard))
    owners = {scene.subjects.me: set[str]()}
    for subject in {subject for subject, _ in scene.slots}:
        own = [word for word in words(subject) if stem(word) in stems]
        if (
            own
            and "'s " not in subject
            and (len(own) == len(words(subject)) or scene.subjects.resolve(own[0]) == subject)
        ):
            owners[subject] = set(map(stem, own))
    # "What is the locker number?" names nobody and may be about the user; "Where do you live?" is not.
    if not word_set("words", "second_person").isdisjoint(heard) and heard.isdisjoint(word_set("words", "first_person")):
        owners = {owner: named for owner, named in owners.items() if named}
    yield from owners.items()
    content = [word for word in spoken if word not in word_set("words", "stop")]
    phrases = [*content, *map(" ".join, pairwise(content))]
    for owner, named in list(owners.items()):
        for phrase in phrases:
            if (subject := scene.subjects.resolve(f"{owner}'s {phrase}")) not in owners:
                yield subject, named | set(terms(phrase))


def _relation_terms(relation: Relation, question: str, asked: set[str]) -> tuple[set[str] | None, bool]:
    """The terms with which the question asks for the relation, or None; and whether it does so in a listed way."""
    nouns, verbs, every = _vocabulary(relation)
    ways = _ways().get(relation.name)
    if not ways and every.isdisjoint(asked):
        return None, False
    named = [phrase for phrase in (nouns if ways else nouns + verbs) if phrase <= asked]
    matches = [found for way in ways or () if (found := way.search(question))]
    if not named and not matches:
        return None, False
    understood = terms(" ".join(group for found in matches for group in found.groups("")))
    return set(understood).union(*named, *verbs), bool(matches)


def _values(scene: Scene, slot: Slot, intent: Intent) -> list[Span]:
    """Newest first. A value that the question names is the one asked about, or the one to look back from."""
    spans = scene.slots[slot][::-1]
    named = [span for span in spans if (own := set(terms(span.value))) and own <= intent.terms.keys()]
    looks_back = "before" in intent.cues
    since, until = intent.plan.since, intent.plan.until
    if since and until and until <= intent.now:
        moments = [since - timedelta(seconds=1)] if looks_back else [until - timedelta(seconds=1), since]
        return list(dict.fromkeys(span for moment in moments for span in scene.held(slot, moment)))
    if looks_back:
        earlier = [span for span in (spans[spans.index(named[0]) + 1 :] if named else spans) if span.end]
        return earlier[::-1] if "earliest" in intent.cues else earlier
    current = [span for span in spans if span.end is None]
    if "after" in intent.cues and named:
        return spans[: spans.index(named[0])][::-1]
    if named:
        return named if scene.relations.get(slot[1]).many or "when" in intent.cues else current or named
    if "past" in intent.cues:
        return current + [span for span in spans if span.end]
    return current or spans[:1]


@lru_cache(maxsize=1024)
def _vocabulary(relation: Relation) -> tuple[list[frozenset[str]], list[frozenset[str]], frozenset[str]]:
    """The terms of each of its nouns, of each of its verbs, and of all."""
    nouns, verbs = (
        [found for phrase in phrases if (found := frozenset(terms(phrase)))]
        for phrases in ((relation.name, *relation.nouns), relation.verbs)
    )
    return nouns, verbs, frozenset[str]().union(*nouns, *verbs)


@cache
def _ways() -> dict[str, list[re.Pattern[str]]]:
    return {name: [re.compile(way) for way in ways] for name, ways in table("asking")["ways"].items()}


@cache
def _neutral() -> frozenset[str]:
    return frozenset(map(stem, word_set("asking", "neutral")))
