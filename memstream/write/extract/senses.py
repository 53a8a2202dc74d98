"""Rules out a verb phrase that fits a relation in form only: "I joined Maria for lunch"."""

from memstream.write.extract.assertions import Reading
from memstream.write.extract.frames import Match
from memstream.write.extract.whereabouts import is_firm, is_place


def is_meant(reading: Reading, match: Match) -> bool:
    """Whether the rest of the clause leaves the match its plain sense."""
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
    # People also play for fun, and pick up a guitar from the shop.
    if reading.clause.verb.lemma == "play" and relation.name == "team" and not match.frame.marker:
        return len(match.items[0]) > 1 and match.items[0][0].word == "the" and match.items[0][1].is_capitalised
    if reading.clause.verb.lemma == "pick up" and relation.name == "plays":
        return reading.clause.verb.perfect and not after
    # "I'm going swimming" is one outing.
    if relation.name == "practices" and reading.clause.verb.lemma == "go" and reading.clause.verb.progressive:
        return False
    if reading.clause.verb.lemma == "leave" and following in ("at", "with"):
        return False
    if relation.kind == "name" and reading.clause.verb.lemma == "join":
        words = match.items[0]
        is_person = len(words) == 1 and "given" in words[0].tags
        is_pastime = any(token.tags & {"club", "network", "title"} for token in words) and not is_firm(words)
        return following == "as" or not (following == "to" or is_pastime or is_person)
    return relation.kind != "thing" or not relation.many or _is_whole_thing(reading, match, following)


def _is_whole_thing(reading: Reading, match: Match, following: str) -> bool:
    """ "I love working with you" is no taste for working. `following` is the next preposition."""
    last = next((item for item in reversed(match.items) if item), None)
    if (
        last is None
        or following in ("of", "about", "like")
        or (len(last) > 1 and last[-1].is_past)
        or (following == "to" and reading.clause.verb.lemma != "prefer")
    ):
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
    return not (last[-1].is_gerund and following in ("with", "for", "from", "into", "as", "through"))


def _is_someones(reading: Reading, match: Match) -> bool:
    """ "Ana is my teacher" names no trade, and "Monday works for Tom" no employer."""
    words = match.items[0]
    if match.frame.relation.name == "occupation":
        return bool(words) and words[0].word in ("my", "our", "your")
    return match.frame.preposition in ("for", "with") and len(words) == 1 and "given" in words[0].tags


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
