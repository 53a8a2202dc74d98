"""Tells a home from a tool and an employer from a partner, where the verb would fit either."""

import re
from collections.abc import Callable, Iterator, Sequence

from memstream.language.tagging import endings, verb_class
from memstream.scene.claims import Claim
from memstream.write.extract.assertions import Reading
from memstream.write.extract.frames import Match
from memstream.write.extract.phrases import Words, bare, spelling
from memstream.write.extract.subjects import Person
from memstream.write.extract.values import leading_name, value_of

_PRODUCT = re.compile(r"[a-z]{3}[A-Z]|\w\.[a-z]{2}|[a-z] ?v?\d")


def is_place(reading: Reading, match: Match) -> bool:
    """People also move to "Room 12", to "Fastmail for my email" and to Siemens, and live near Tesco."""
    words, is_near = match.items[0], match.frame.preposition in ("near", "outside")
    # "In Gouda, near Rotterdam" names the town itself.
    if is_near and (match.place > 1 or any(phrase.preposition == "in" for phrase in reading.phrases)):
        return False
    if not words or reading.clause.verb.lemma == "leave" or any("place" in token.tags for token in words):
        return True
    if is_near and not any("unknown" in token.tags for token in words):
        return False
    if "indoors" in words[0].tags and any("number" in token.tags or len(token.word) == 1 for token in words):
        return False
    if ("title" in words[0].tags and words[0].word != "st") or (len(words) == 1 and words[0].tags & {"given", "venue"}):
        return False
    if spelling(words).lower() in reading.referents.relations.get("uses").values:
        return False
    if reading.clause.verb.lemma not in ("move", "shift"):
        return True
    purposes = [phrase.first for phrase in reading.phrases if phrase.preposition in ("for", "as")]
    if any("tooling" in token.tags for purpose in purposes for token in purpose):
        return False
    if is_firm(words) or _PRODUCT.search(spelling(leading_name(words))):
        return False
    is_technical = _speaks_of(reading, "software") or any(claim.relation == "uses" for claim in reading.before)
    return not is_technical or _speaks_of(reading, "dwelling")


def is_firm(words: Words) -> bool:
    if not words or (len(words) == 1 and words[0].tags & {"given", "place"}):
        return False
    last = words[-1]
    return any("firm" in it.tags for it in words) or ("unknown" in last.tags and last.word.endswith(endings("firm")))


def stationed(reading: Reading, person: Person, earlier: Callable[[], Sequence[Claim]]) -> Iterator[Claim]:
    """ "I've been with Siemens for years", "I've been in Oslo since 2019", "I work in Infosys"."""
    verb, phrases = reading.clause.verb, reading.phrases
    if len(phrases) < 2 or phrases[0].first or verb.negated or not phrases[1].first:
        return
    link, words = phrases[1].preposition, bare(phrases[1].first)
    if link == "in" and verb.lemma == "be" and _lasts(reading) and "place" in words[-1].tags:
        name = "location"
    elif _is_employer(reading, link, words, earlier):
        name = "employer"
    else:
        return
    if value := value_of(phrases[1].first, reading.referents.relations.get(name), caseless=reading.referents.caseless):
        yield from reading.claims(person, name, [value], "starts" if link == "to" else "holds")
        yield from reading.claims(person, "occupation", _trade(reading) if verb.lemma == "be" else [])


def _trade(reading: Reading) -> list[str]:
    """The well-known one of "I'm with Globex as an analyst"."""
    relation = reading.referents.relations.get("occupation")
    roles = [phrase.first for phrase in reading.phrases[2:3] if phrase.preposition == "as"]
    values = [value_of(words, relation, caseless=False, listed=True) for words in roles]
    return [value for value in values if value and value != "student"]


def _is_employer(reading: Reading, link: str, words: Words, earlier: Callable[[], Sequence[Claim]]) -> bool:
    lemma, is_about_work = reading.clause.verb.lemma, _speaks_of(reading, "working")
    if link == "to" and lemma in verb_class("switch") and lemma != "go" and is_firm(words):
        # People also move to Samsung from Apple.
        return is_about_work or any(claim.relation == "employer" for claim in earlier())
    if link == "in":
        is_named = is_about_work and all("unknown" in it.tags and "place" not in it.tags for it in words)
        return lemma == "work" and (
            is_firm(words) or (is_named and any(it.relation == "employer" for it in reading.before))
        )
    is_elsewhere = words[0].tags & {"given", "place"} or any(token.tags & {"campus", "venue"} for token in words)
    if lemma != "be" or (is_elsewhere and not is_firm(words)):
        return False
    if link in ("at", "with") and _trade(reading):
        return True
    if link == "at":
        return _lasts(reading) or (_is_new_state(reading) and is_about_work)
    is_affiliation = is_about_work or (is_firm(words) and not _speaks_of(reading, "software"))
    return link == "with" and is_affiliation and (_lasts(reading) or _is_new_state(reading))


def _lasts(reading: Reading) -> bool:
    """Whether it has gone on for months at least."""
    for phrase in reading.phrases[2:4] if reading.clause.verb.perfect else ():
        said = {token.word for token in phrase.first}
        if phrase.preposition == "since" and phrase.first:
            return "month" in phrase.first[0].tags or re.fullmatch(r"(19|20)\d\d", phrase.first[0].word) is not None
        if said & {"months", "year", "years", "decade", "decades"}:
            return True
    return False


def _is_new_state(reading: Reading) -> bool:
    is_visit = len(reading.phrases) > 2 and reading.phrases[2].preposition != "as"
    is_visit |= any(token.is_gerund and not token.is_capitalised for token in reading.sentence)
    is_visit |= any(token.word in ("right_now", "rn", "atm", "at_the_moment") for token in reading.sentence)
    return reading.is_now and not (is_visit or reading.clause.verb.past)


def _speaks_of(reading: Reading, topic: str) -> bool:
    return any(topic in token.tags for token in reading.sentence)
