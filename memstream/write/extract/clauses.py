"""Cuts a sentence into clauses, each with its subject, verb group and complements."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from memstream.language.tagging import Token, retag, verb_class
from memstream.scene.claims import Mood
from memstream.write.extract.attached import adjunct, antecedent
from memstream.write.extract.verbs import VerbGroup, is_adverb, read_verbs

Link = Literal["main", "joined", "contrasted", "relative", "conditional", "embedded", "adjunct"]

_MAX_SUBJECT_TOKENS = 9
_IN_SUBJECT = frozenset({"possessive", "article", "genitive"})
_OPENS = frozenset({"mark", "coordinator", "factive", "conditional"})
_OPENS_SUBJECT = frozenset({"subject", "possessive", "article"})


@dataclass(slots=True)
class Clause:
    """`lead` is what stands before the subject, and `rest` what follows the verb. A dropped subject is empty."""

    link: Link
    start: int
    subject: Sequence[Token]
    verb: VerbGroup
    lead: Sequence[Token] = ()
    rest: list[Token] = field(default_factory=list)
    is_command: bool = False
    host: "Clause | None" = None
    """The clause that an adjunct belongs to."""
    mood: Mood | None = "stated"
    """None if the clause is only mentioned, as in a condition."""


def split_clauses(tokens: list[Token]) -> list[Clause]:
    clauses: list[Clause] = []
    link: Link | None = "main"
    at = 0
    while at < len(tokens):
        token = tokens[at]
        previous = clauses[-1] if clauses else None
        is_awaited = previous is not None and previous.link == "adjunct" and previous.host is None
        if token.word == "who" and (who := antecedent(tokens, at)) and (verb := read_verbs(tokens, at + 1)):
            clause: Clause | None = Clause("relative", at, who, verb)
        elif link != "conditional" and (verb := adjunct(tokens, at, opens=link is not None and not previous)):
            clause = Clause("adjunct", at, (), verb, host=None if link else previous)
        elif (token.word == "where" and _adds_aside(tokens, at)) or _sets_against(tokens, at, previous):
            link, at = "main", at + 1
            continue
        elif token.tags & _OPENS and not (sets_limit(tokens, at) or _is_abbreviation_dot(tokens, at)):
            link, at = _link_after(token, link), at + 1
            continue
        elif at and token.word.isdecimal() and "preposition" in tokens[at - 1].tags:
            clause = None  # "In 2019 Ana moved"
        elif link or "speaker" in token.tags or "person" in token.tags or _may_embed(tokens, at, previous):
            clause = _clause_at(tokens, at, link or ("main" if is_awaited else "embedded"), previous)
        else:
            clause = None
        if clause:
            if previous and is_awaited:
                previous.host = clause
            clauses.append(clause)
            link, at = None, clause.verb.end
            continue
        if link and not (is_adverb(token) or "no" in token.tags) and not _is_fronted(tokens, at):
            link = None
        at += 1
    _share_out(tokens, clauses)
    for clause in clauses:
        if clause.host:
            clause.subject = clause.host.subject
    return clauses


def _adds_aside(tokens: Sequence[Token], at: int) -> bool:
    """ "In Braga, where she is a vet"."""
    if at < 2 or at + 1 == len(tokens) or tokens[at - 1].word != ",":
        return False
    return tokens[at - 2].is_capitalised and bool(tokens[at + 1].tags & {"speaker", "person"})


def _sets_against(tokens: Sequence[Token], at: int, previous: Clause | None) -> bool:
    """ "I live in Faro while my mother lives in Porto", but not "while my flat is being painted"."""
    if tokens[at].word != "while" or previous is None:
        return False
    return any(token.verb == previous.verb.lemma != "be" for token in tokens[at + 2 : at + 7])


def sets_limit(tokens: Sequence[Token], at: int) -> bool:
    """ "Until 2021" is no condition."""
    following = tokens[at + 1].tags if at + 1 < len(tokens) else frozenset()
    is_time = bool(following & {"number", "month", "time", "time_lead"}) or "recently" in [
        it.word for it in tokens[at + 1 : at + 2]
    ]
    return tokens[at].word in ("until", "till") and is_time


def _is_abbreviation_dot(tokens: Sequence[Token], at: int) -> bool:
    return tokens[at].word == "." and at > 0 and "title" in tokens[at - 1].tags


def _link_after(token: Token, link: Link | None) -> Link:
    if "conditional" in token.tags or link == "conditional":
        return "conditional"
    if token.word in ("but", "yet"):
        return "contrasted"
    return "joined" if token.word in ("and", "&", "or", "then") else link or "main"


def _is_fronted(tokens: Sequence[Token], at: int) -> bool:
    """Whether the token belongs to a time or an aside before the subject: "last week I moved"."""
    tags = tokens[at].tags
    if tags & {"time", "time_lead", "unit", "month", "number"} or tokens[at].word in ("in", "on", "by", "back", "few"):
        return True
    if sets_limit(tokens, at):
        return True
    return tokens[at].word in ("a", "for") and any("unit" in token.tags for token in tokens[at + 1 : at + 3])


def _may_embed(tokens: Sequence[Token], at: int, previous: Clause | None) -> bool:
    if previous is None:
        return False
    governs = previous.verb.lemma in verb_class("report") or previous.verb.lemma in verb_class("vouch")
    return tokens[at - 1].word == "that" or (governs and at - previous.verb.end <= 1 and tokens[at].word != "that")


def _clause_at(tokens: list[Token], at: int, link: Link, previous: Clause | None) -> Clause | None:
    first = tokens[at]
    if previous is None and (joint := _joint_subject(tokens, at, link)):
        return joint
    if "subject" in first.tags:
        verb = read_verbs(tokens, at + 1)
        return Clause(link, at, [first], verb) if verb else None
    in_list = previous is not None and not first.tags & _OPENS_SUBJECT
    if not first.verb or first.tags & {"NOUN", "ADJ"}:
        found = _noun_subject(tokens, at, link, strict=in_list)
        if found and not (first.verb and tokens[at + 1].tags & _OPENS_SUBJECT):
            return found
    return _without_subject(tokens, at, link, previous) if link != "embedded" else None


def _joint_subject(tokens: Sequence[Token], at: int, link: Link) -> Clause | None:
    """ "Ana and Rui live", "my wife and I moved". After another clause, the first name may be that one's object."""
    joint = _person_end(tokens, at)
    if joint == at or joint + 2 >= len(tokens) or tokens[joint].word != "and":
        return None
    end = _person_end(tokens, joint + 1)
    verb = read_verbs(tokens, end) if end > joint + 1 else None
    return Clause(link, at, tokens[at:end], verb) if verb and not verb.third_person else None


def _person_end(tokens: Sequence[Token], at: int) -> int:
    if tokens[at].word in ("i", "me"):
        return at + 1
    end = min(at + 2, len(tokens)) if tokens[at].word in ("my", "the") else at
    while end < min(len(tokens), at + 4) and "closed" not in tokens[end].tags:
        if not (tokens[end].is_capitalised or "unknown" in tokens[end].tags):
            break
        end += 1
    return end


def _noun_subject(tokens: list[Token], at: int, link: Link, *, strict: bool) -> Clause | None:
    """The subject runs to the first word that must be a finite verb, else to the first that can be."""
    fallback = None
    for end in range(at + 1, min(len(tokens), at + _MAX_SUBJECT_TOKENS)):
        last, token = tokens[end - 1], tokens[end]
        if not _fits_subject(tokens, at, end - 1) or token.word == "who":
            break
        if "closed" in last.tags or (last.word == "," and not _closes_apposition(tokens, at, end - 1)):
            continue
        if token.word == "'s" and _is_copula(tokens, end):
            token = tokens[end] = retag(token, "is")
        if (token.is_capitalised and token.text != token.text.upper()) or not (verb := read_verbs(tokens, end)):
            continue
        head = next(it for it in tokens[end:] if it.verb or "modal" in it.tags or it.word == "may")
        clause = Clause(link, at, tokens[at:end], verb)
        if head.tags & {"auxiliary", "modal"}:
            return clause if head.word not in ("be", "being", "been") else fallback
        is_inflected = head.is_past or (head.word != head.verb and not head.is_gerund)
        # "And bee stings" goes on a list.
        if strict and not last.is_capitalised and all("mark" in it.tags for it in tokens[verb.end : verb.end + 1]):
            continue
        is_plural = last.word.endswith("s") and not last.word.endswith("ss")
        if fallback is None and (is_inflected or (is_plural and not strict and not head.is_gerund)):
            fallback = clause
    return fallback


def _fits_subject(tokens: Sequence[Token], start: int, at: int) -> bool:
    token = tokens[at]
    if token.word == ",":
        if "possessive" in tokens[start].tags:
            return at > start + 1
        return tokens[start].is_capitalised and _apposition(tokens, start) is not None
    if "mark" in token.tags:
        return _is_abbreviation_dot(tokens, at)
    if token.tags & {"possessive", "article"}:
        return at == start or tokens[at - 1].word in ("of", "for", "at", "in") or (at - 1 == _apposition(tokens, start))
    if token.word in ("of", "for"):
        return at > start + 1
    if token.word in ("at", "in"):  # "My room number at the hotel"
        names_property = tokens[at - 1].tags & {"property", "generic"} == {"property"}
        return at > start + 1 and names_property and "possessive" in tokens[start].tags
    if token.word == "on":  # "The lead on Project Heron"
        return (
            at > start + 1
            and at + 1 < len(tokens)
            and tokens[at + 1].is_capitalised
            and "time" not in tokens[at + 1].tags
        )
    return "closed" not in token.tags or bool(at > start and token.tags & _IN_SUBJECT)


def _closes_apposition(tokens: Sequence[Token], start: int, at: int) -> bool:
    is_name_first = _apposition(tokens, start) is not None
    return (is_name_first or tokens[at - 1].is_capitalised) and any(token.word == "," for token in tokens[start:at])


def _apposition(tokens: Sequence[Token], start: int) -> int | None:
    """The first comma of "Priya, my manager, ...". A name that only greets has no second one."""
    words = [token.word for token in tokens[start : start + 7]]
    for at in (1, 2):
        if words[at : at + 2] == [",", "my"] and "," in words[at + 3 : at + 5]:
            return start + at
    return None


def _is_copula(tokens: Sequence[Token], at: int) -> bool:
    """Whether "'s" is "is", as in "my name's Ada" and "Ada's a nurse"."""
    if at + 1 == len(tokens):
        return False
    following = tokens[at + 1]
    if following.tags & {"closed", "naming", "predicate"}:
        return True
    is_last = not any("auxiliary" in token.tags for token in tokens[at + 1 : at + 6])
    names_property = (
        any("favourite" in it.tags for it in tokens[max(0, at - 3) : at]) or "property" in tokens[at - 1].tags
    )
    return is_last and (names_property or following.is_capitalised or bool(following.tags & {"number", "unknown"}))


def _without_subject(tokens: Sequence[Token], at: int, link: Link, previous: Clause | None) -> Clause | None:
    verb = None if "time_lead" in tokens[at].tags else read_verbs(tokens, at)
    if verb is None or (previous and tokens[at].is_capitalised) or verb.lemma == "back":
        return None
    head = next(it for it in tokens[at:] if it.verb or "modal" in it.tags or it.word == "may")
    following = tokens[verb.end] if verb.end < len(tokens) else None
    if following is None or "mark" in following.tags or "speaker" in following.tags:
        return None
    # "I love the peace and love theme" says "love" once as a verb.
    if previous and previous.verb.lemma == verb.lemma and "closed" not in following.tags and "NOUN" in head.tags:
        return None
    if head.is_gerund:
        if previous and not previous.verb.progressive and head.verb not in verb_class("subjectless"):
            return None
        verb.progressive = True
        verb.unreal |= previous is None and not any(it.tags & {"ongoing", "ceased"} for it in tokens[: at + 8])
    elif previous and "NOUN" in head.tags and not _takes_complement(head, following):
        return None
    is_base = head.word == head.verb and not head.is_past and not verb.ceased
    shares = previous is not None and link in ("joined", "contrasted") and not previous.is_command
    is_command = is_base and not shares and verb.lemma not in verb_class("subjectless")
    return Clause(link, at, (), verb, is_command=is_command)


def _takes_complement(head: Token, following: Token) -> bool:
    """Tells "and work at Globex" from "and fish", where the word only goes on a list."""
    if following.tags & {"determiner", "possessive", "pronoun"} or following.is_capitalised:
        return True
    if head.verb in verb_class("subjectless"):
        return "preposition" in following.tags
    is_onward = "closed" not in following.tags or (following.word == "for" and head.word != head.verb)
    return head.verb in verb_class("transitive") and is_onward


def _divides(tokens: Sequence[Token], at: int, previous: Clause) -> bool:
    return bool(tokens[at].tags & _OPENS and not sets_limit(tokens, at)) or _sets_against(tokens, at, previous)


def _share_out(tokens: Sequence[Token], clauses: Sequence[Clause]) -> None:
    """The words between two verbs are the first's up to the last conjunction or mark, and then the second's."""
    done = 0
    for previous, clause in zip([None, *clauses], [*clauses, None], strict=True):
        end = cut = clause.start if clause else len(tokens)
        if previous is None:
            cut = 0
        elif clause and clause.link != "embedded" and clause.host is not previous:
            cut = next(
                (at for at in range(end - 1, done - 1, -1) if _divides(tokens, at, previous)),
                end,
            )
        if previous:
            previous.rest = list(tokens[done:cut])
        if clause:
            clause.lead, done = tokens[cut:end], clause.verb.end
