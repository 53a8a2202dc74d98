"""The speaker's name, where only the value shows the relation: "call me Ada", "I'm Ada"."""

from collections.abc import Iterator
from dataclasses import replace

from memstream.language.lexicon import table
from memstream.scene.claims import Claim
from memstream.scene.relations import Relations
from memstream.write.extract.assertions import Reading
from memstream.write.extract.phrases import Words, spelling
from memstream.write.extract.values import is_nationality, leading_name, value_of


def self_named(reading: Reading) -> Iterator[Claim]:
    clause, referents = reading.clause, reading.referents
    subject = [token.word for token in clause.subject]
    relation = table("grammar")["commands"].get(clause.verb.lemma)
    if not (relation or subject == ["i"]) or clause.verb.past or clause.verb.perfect:
        return
    if not (words := reading.phrases[0].first):
        return
    if relation and len(words) > 1 and words[0].word == "me" and len(reading.phrases) == 1:
        name = value_of(words[1:], referents.relations.get(relation), caseless=False)
        # "You can call me Ada" grants, and foretells nothing.
        grants = subject == ["you"] and clause.mood == "planned"
        for claim in reading.claims(referents.speaker, relation, [name] if name else []):
            yield replace(claim, mood="stated") if grants else claim
    elif (
        clause.verb.lemma == "be"
        and subject == ["i"]
        and _is_name(words, referents.relations, alone=len(reading.phrases) == 1)
    ):
        yield from reading.claims(referents.speaker, "name", [spelling(words)])


def _is_name(words: Words, relations: Relations, *, alone: bool) -> bool:
    """A capital is not enough: "I'm Sorry", "I'm Dutch"."""
    if len(words) == 1 and "given" in words[0].tags:
        return alone or words[0].is_capitalised
    if "wordlike" in words[0].tags and words[0].text.istitle():
        return leading_name(words) == words
    if not words[0].text.istitle() or leading_name(words) != words or is_nationality(words, relations):
        return False
    return any("unknown" in token.tags for token in words)
