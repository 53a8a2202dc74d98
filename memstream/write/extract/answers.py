"""Reads a short answer together with its question, as the statement that the two make."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import dropwhile, pairwise

from memstream.language.lexicon import table
from memstream.language.sentences import ends_as_question
from memstream.language.tagging import Token, tag, verb_class
from memstream.scene.claims import Claim
from memstream.write.extract.clauses import split_clauses
from memstream.write.extract.masking import mask
from memstream.write.extract.phrases import Words, spelling
from memstream.write.extract.subjects import gender_of
from memstream.write.extract.verbs import is_adverb

_MAX_ANSWER_TOKENS = 12
_MAX_QUESTION_TOKENS = 16

Read = Callable[[str], list[Claim]]


def answered(question: str, answer: str, read: Read) -> list[Claim]:
    """`read` gives the claims of a sentence of the answerer's."""
    tokens = tag(question, mask([question])[0])
    asked = _last_question(tokens) if ends_as_question(question) else ()
    wanted = _requested(tokens)
    if not wanted and not 0 < len(asked) <= _MAX_QUESTION_TOKENS:
        return []
    said = tag(answer, mask([answer])[0])
    if wanted:
        value = _fragment(said)
        return read(f"{'my' if value.islower() else 'My'} {spelling(wanted)} is {value}") if value else []
    if not said:
        return []
    if about_kin := _about_kin(asked, answer, said):
        return read(about_kin)
    key = " ".join(token.word for token in asked if not is_adverb(token))
    value = _fragment(said)
    if opening := _opening(key):
        return read(f"{opening} {value}") if value else []
    if "wh" in asked[0].tags:
        return _filled_in(asked, value, read) if value else []
    if value and asked[-1].word in ("anything", "anywhere") and not any("no" in token.tags for token in said):
        return read(f"{_statement(asked[:-1])} {value}")
    inner = next((at for at, token in enumerate(asked[:-1]) if "wh" in token.tags), None)
    you = next((at for at, token in enumerate(asked) if inner and 0 < at - inner <= 2 and token.word == "you"), None)
    if you and value and "auxiliary" not in asked[you - 1].tags:
        # "Can you tell me where you live?" asks "where do you live?".
        helps = [token for token in asked[you + 1 : you + 2] if token.word == "are"]
        inverted = [*(helps or tag("do")), asked[you], *asked[you + 1 + len(helps) :]]
        return _filled_in([*asked[inner:you], *inverted], value, read)
    if any(token.word == "or" for token in asked):
        return _chosen(asked, value, read)
    return _confirmed(asked, said, value, read)


def _opening(question: str) -> str | None:
    """How the answer to a listed question begins. "Any allergies" may go on: "that I should know of"."""
    listed: dict[str, str] = table("grammar")["questions"]
    goes_on = (
        key for key in listed if "any " in key and question.startswith((f"{key} i ", f"{key} that ", f"{key} we "))
    )
    return listed.get(question) or listed.get(next(goes_on, ""))


def _about_kin(asked: Words, answer: str, said: Words) -> str:
    """ "She's a vet", after "What does your sister do?", with the sister in place of the pronoun."""
    pronoun, *rest = list(dropwhile(lambda token: token.tags & {"mark", "filler", "yes"}, said)) or said
    gender = gender_of(pronoun.tags) if "closed" in pronoun.tags else ""
    has = any(token.word == "have" for token in asked)
    nouns = [noun for token, noun in pairwise(asked) if token.word == "your" or (has and token.word == "a")]
    if not (gender and rest and len(nouns) == 1 and nouns[0].tags & {gender, "animate"}):
        return ""
    link, start = (" is", rest[0].end) if rest[0].word == "is" else ("'s" * ("possessive" in pronoun.tags), pronoun.end)
    return f"{'my' if answer.islower() else 'My'} {nouns[0].word}{link}{answer[start:]}"


def _requested(tokens: Words) -> Words:
    """The nouns of "And your name?" and "Please tell me your city."."""
    words = [token for token in tokens if not token.tags & {"mark", "filler"}]
    at = next((at for at, token in enumerate(words) if token.word == "your"), None)
    if at and words[at - 1].word == "what" and words[-1].word == "is":  # "May I ask what your name is?"
        words, at = words[at:-1], 0
    if at is None or "detail" not in words[-1].tags or any("closed" in token.tags for token in words[at + 1 :]):
        return ()
    return words[at + 1 :] if not at or words[at - 1].word in verb_class("request") else ()


def _chosen(asked: Words, value: str, read: Read) -> list[Claim]:
    """ "Do you live in Oslo or Bergen?" is answered by either."""
    cut = next(at for at, token in enumerate(asked) if token.word == "or")
    chosen = value.lower().split()
    if not chosen or "auxiliary" not in asked[0].tags or not set(chosen) <= {token.word for token in asked}:
        return []
    statement = _statement(asked[:cut])
    first = read(statement)
    return list(_instead(statement.rpartition(first[-1].value)[0], value, read)) if first else []


def _last_question(tokens: list[Token]) -> Words:
    """From the question word or the auxiliary on: "Nice! And in which city do you live?"."""
    if checked := _checked(tokens):
        return checked
    for at, token in enumerate(tokens):
        opens = not at or tokens[at - 1].tags & {"mark", "coordinator", "filler", "preposition"}
        if opens and (token.tags & {"wh", "auxiliary", "modal"} or token.word in ("any", "may")):
            end = next((end for end in range(at, len(tokens)) if tokens[end].word in ("?", ",")), len(tokens))
            fronted = [tokens[at - 1]] if at and "preposition" in tokens[at - 1].tags else []
            return [*tokens[at:end], *fronted]
    return ()


def _checked(tokens: list[Token]) -> Words:
    """ "You live in Oslo, right?" as "do you live in Oslo"."""
    words = [token.word for token in tokens]
    if words[-2:-1] not in (["right"], ["correct"]) or words.count("you") != 1 or "," not in words:
        return ()
    you, comma = words.index("you"), len(words) - 1 - words[::-1].index(",")
    if not (you + 2 < comma and words[comma + 1 : -2] in ([], ["is", "that"])):
        return ()
    if "auxiliary" in tokens[you + 1].tags and words[you + 1] != "have":
        return [tokens[you + 1], tokens[you], *tokens[you + 2 : comma]]
    return [*tag("do"), *tokens[you:comma]]


def _fragment(said: list[Token]) -> str:
    """The answer without its "oh", "no" or "it's". Empty if it is a clause, which speaks for itself."""
    at = 0
    while at < len(said) and (said[at].tags & {"mark", "filler", "yes"} or said[at].word in ("no", "just", "actually")):
        at += 1
    if [token.word for token in said[at : at + 2]] in (["it", "is"], ["that", "is"]):
        at += 2
    elif [token.word for token in said[at + 1 : at + 3]] == ["would", "be"] and said[at].word in ("that", "it"):
        at += 3
    if [token.word for token in said[at : at + 2]] in (["i", "am"], ["we", "are"]):
        onward = list(dropwhile(is_adverb, said[at + 2 :]))
        at += 2 * bool(onward and onward[0].word in ("in", "at", "with"))
    words = list(dropwhile(lambda token: token.word in ("still", "now"), said[at:]))
    plain = [token for token in words if "mark" not in token.tags]
    if " ".join(token.word for token in plain[-2:]) in ("is fine", "is good", "will do"):
        words = plain[:-2]
    if not words or len(words) > _MAX_ANSWER_TOKENS or any(token.tags & {"subject", "auxiliary"} for token in words):
        return ""
    if words[0].tags & {"judgement", "negation", "evasion"} and words[0].word != "nice":
        return ""
    return (
        ""
        if any(it.verb.past and it.verb.lemma not in ("name", "call") for it in split_clauses(words))
        else spelling(words)
    )


def _statement(asked: Words) -> str:
    """ "do you still live in" becomes "I still live in", and "is your name" becomes "my name is"."""
    persons = table("grammar")["answers"]["person"]
    if len(asked) < 2:
        return ""
    auxiliary, *words = asked
    said = [persons.get(token.word, token.text if token.is_capitalised else token.word) for token in words]
    said = [word.replace("_", " ") for word in said]
    if words[0].word in ("i", "my", "we"):
        return ""
    cut = 1
    if "subject" not in words[0].tags:
        ends = (at for at, it in enumerate(words) if at and (it.tags & {"closed", "naming"} and it.word != "'s"))
        cut = next(ends, len(words))
        if auxiliary.verb == "do":
            cut = max((at for at in range(1, cut) if words[at].verb), default=cut)
        elif cut == len(words):
            cut = next((at for at, it in enumerate(words) if at > 1 and "number" in it.tags), cut)
    verb = "am" if auxiliary.word == "are" and said[0] == "I" else auxiliary.word
    return " ".join([*said[:cut], verb, *said[cut:]]).replace(" 's", "'s")


def _filled_in(asked: Words, value: str, read: Read) -> list[Claim]:
    at = next((at for at, token in enumerate(asked) if "auxiliary" in token.tags), None)
    if at is None or asked[0].word == "why" or (asked[0].word == "how" and asked[1].word != "old"):
        return []
    if not (opening := _statement(asked[at:])):
        return []
    if value.split()[0].lower() == opening.split()[-1]:
        opening = opening.rsplit(" ", 1)[0]
    # The noun of "which team" may be what marks the relation.
    nouns = spelling(asked[1:at])
    for link in [*table("grammar")["answers"]["prepositions"].get(asked[0].word, [""]), *([nouns] if nouns else [])]:
        sentence = f"{opening} {link} {value}"
        if claims := read(sentence.lower() if value.islower() else sentence):
            return claims
    return []


def _confirmed(asked: Words, said: Words, value: str, read: Read) -> list[Claim]:
    reply = next((token for token in said if token.tags & {"yes", "no"} or "filler" not in token.tags), said[0])
    following = said[said.index(reply) + 1 :][:1]
    stands_alone = not following or following[0].tags & {"mark", "filler", "ceased", "speaker", "negation", "adverb"}
    if not reply.tags & {"yes", "no"} or not stands_alone:
        return []
    if "auxiliary" not in asked[0].tags or any("negation" in token.tags for token in asked):
        return []
    claims = [claim for claim in read(_statement(asked)) if claim.tense == "present" and claim.affirmed]
    if "yes" in reply.tags:
        return [] if any("negation" in token.tags or token.word == "but" for token in said) else claims
    held = any(token.word == "still" for token in asked) or any("ceased" in token.tags for token in said)
    denials = [replace(claim, affirmed=False, tense="past" if held else "present") for claim in claims[-1:]]
    if value and denials:
        opening = _statement(asked).rpartition(denials[0].value)[0]
        denials += _instead(opening, value, read)
    return denials


def _instead(opening: str, value: str, read: Read) -> Sequence[Claim]:
    """ "No, in Bergen now"."""
    words = value.split()
    if opening.split()[-1:] == [words[0].lower()]:
        words = words[1:]
    return read(f"{opening} {' '.join(words)}")
