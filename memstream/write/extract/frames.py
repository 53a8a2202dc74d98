"""Matches a clause against the verb phrases of the relations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from memstream.language.lexicon import table
from memstream.language.tagging import verb_class
from memstream.scene.relations import LISTED_ONLY, Relation, Relations
from memstream.write.extract.phrases import Phrase, Words, bare

Effect = Literal["holds", "starts", "ends"]

_PASSABLE = frozenset({"from", "to", "as", "at", "for", "in", "on", "with", "by"})


@dataclass(frozen=True, slots=True)
class Frame:
    """In "start job at", `before` is "job". In "be on team", `marker` is "team", which stands beside the value."""

    relation: Relation
    effect: Effect
    before: tuple[str, ...]
    preposition: str
    marker: tuple[str, ...]
    listed: bool

    @property
    def rank(self) -> int:
        """Of the frames that fit one phrase, only those that ask the most of it count."""
        return 2 if self.marker else int(self.listed or self.relation.kind in ("listed", "number", "age", "date"))


@dataclass(frozen=True, slots=True)
class Match:
    frame: Frame
    place: int
    items: list[Words]
    denied: list[Words]


def matches(lemma: str, phrases: Sequence[Phrase], relations: Relations) -> Iterator[Match]:
    prepositions = {phrase.preposition for phrase in phrases}
    for frame in _frames(relations).get(lemma, ()):
        if frame.preposition not in prepositions:
            continue
        if (place := _place(frame, phrases)) is None:
            continue
        if _leads_on(phrases, place):
            place += 1
        items: list[Words] = list(phrases[place].items)
        # "A sports team" is not a team's name.
        if frame.marker and frame.relation.kind == "any" and items[0] and items[0][0].word in ("a", "an"):
            continue
        if frame.marker:
            items = _unmarked(items, frame.marker)
        if items:
            denied = [(_unmarked([it], frame.marker) or [it])[0] for it in phrases[place].denied]
            yield Match(frame, place, items, denied)


def _leads_on(phrases: Sequence[Phrase], place: int) -> bool:
    """Whether the phrase only leads to the next, as "in a small flat in Oslo" and "from my job at Globex" do."""
    words = phrases[place].first
    if not (place and words and place + 1 < len(phrases) and words[0].tags & {"article", "possessive"}):
        return False
    following = phrases[place + 1].preposition
    return (following == "in" and "dwelling" in words[-1].tags) or (following == "at" and "post" in words[-1].tags)


def _place(frame: Frame, phrases: Sequence[Phrase]) -> int | None:
    if not frame.preposition:
        return 0
    direct = [token.word for token in bare(phrases[0].first) if "particle" not in token.tags]
    if frame.before:
        said = [word.removesuffix("s") for word in direct[-len(frame.before) :]]
        if said != [word.removesuffix("s") for word in frame.before] or direct[0] == "no":
            return None
    elif direct and direct not in (["there"], ["remote"], ["alone"], ["nights"], ["weekends"], ["shifts"]):
        return None
    for place, phrase in enumerate(phrases[1:], 1):
        if phrase.preposition == frame.preposition:
            return place
        is_infinitive = phrase.preposition == "to" and phrase.first and phrase.first[0].text == phrase.first[0].verb
        is_topic = phrase.preposition in ("on", "with") and not any("possessive" in it.tags for it in phrase.first)
        is_landmark = phrase.preposition == "near" and frame.preposition == "in" and bare(phrase.first) != phrase.first
        if not (phrase.preposition in _PASSABLE or is_landmark) or is_infinitive or is_topic:
            break
    return None


def _unmarked(items: Sequence[Words], marker: tuple[str, ...]) -> list[Words]:
    size, kept = len(marker), []
    # "Peanut and sesame allergies" share their last word.
    if len(items) > 1 and items[-1] and (items[-1][-1].word,) == marker and marker[0].endswith("s"):
        kept += [item for item in items[:-1] if item and "closed" not in item[0].tags and item[-1].word != marker[0]]
    for item in items:
        core = bare(item)
        said = tuple(token.word for token in core)
        if len(core) > size and said[:size] == marker:
            kept.append(core[size:])
        elif len(core) > size and said[-size:] == marker:
            kept.append(core[:-size])
        elif kept and "naming" in items[0][0].tags:
            kept.append(core)
    return kept


@lru_cache(maxsize=8)
def _frames(relations: Relations) -> dict[str, list[Frame]]:
    found: dict[str, list[Frame]] = {}
    for relation in relations:
        groups: dict[Effect, tuple[str, ...]] = {
            "holds": relation.states,
            "starts": relation.starts,
            "ends": relation.ends,
        }
        for effect, listed in groups.items():
            for phrase in listed:
                lemma, frame = _frame(phrase, relation, effect)
                found.setdefault(lemma, []).append(frame)
    return found


def _frame(phrase: str, relation: Relation, effect: Effect) -> tuple[str, Frame]:
    lemma, *words = phrase.removesuffix(LISTED_ONLY).replace(" out of", " out_of").split()
    if words and f"{lemma} {words[0]}" in verb_class("phrasal"):
        lemma = f"{lemma} {words.pop(0)}"
    prepositions = table("grammar")["closed"]["preposition"].split()
    at = max((at for at, word in enumerate(words) if word in prepositions), default=-1)
    preposition = words[at].replace("_", " ") if at >= 0 else ""
    before, marker = tuple(words[: max(at, 0)]), tuple(words[at + 1 :])
    return lemma, Frame(relation, effect, before, preposition, marker, phrase.endswith(LISTED_ONLY))
