"""Decides how each clause of a sentence is put: stated, reported, planned or asked."""

from collections.abc import Sequence

from memstream.language.tagging import Token, verb_class
from memstream.scene.claims import Mood
from memstream.write.extract.clauses import Clause
from memstream.write.extract.verbs import is_adverb


def _question_start(tokens: Sequence[Token], *, is_question: bool) -> int:
    """Where the asking begins: "I live in Oslo, what should I see?" states its first half."""
    opens = True
    for at, token in enumerate(tokens[:-1]):
        if not opens:
            opens = "mark" in token.tags or "coordinator" in token.tags
            continue
        following = tokens[at + 1]
        inverts = bool(token.tags & {"auxiliary", "modal"}) and bool(following.tags & {"subject", "negation"})
        if is_question and (inverts or "wh" in token.tags or token.word == "any"):
            is_tag = inverts and len(tokens) - at <= 4 and tokens[-2].tags & {"speaker", "person", "negation"}
            return 0 if is_tag else at
        if (inverts and "subject" in following.tags) or ("wh" in token.tags and "auxiliary" in following.tags):
            return at
        opens = bool(token.tags & {"mark", "coordinator"}) or is_adverb(token)
    return 0 if is_question else len(tokens)


def set_moods(tokens: Sequence[Token], clauses: Sequence[Clause], *, is_question: bool) -> None:
    asking = _question_start(tokens, is_question=is_question)
    scope: Mood | None = "stated"
    outer, previous = scope, None
    for clause in clauses:
        if clause.link == "contrasted":
            scope = "stated"
        lead = frozenset().union(*(token.tags for token in clause.lead))
        if clause.link == "conditional" or "conditional" in lead:
            outer, scope = scope, None
            if previous and clause.lead and clause.lead[0].word in ("if", "unless"):
                previous.mood = None
        elif previous and previous.verb.past and any(it.word == "when" for it in previous.lead) and clause.verb.past:
            # "When I was ten we moved to Cork" is history.
            scope, clause.verb.former = outer, True
        elif clause.link == "embedded" and scope == "stated":
            scope = _embedded_mood(clause, previous)
        elif "hearsay" in lead or (previous and _introduces_speech(previous)):
            scope = "reported"
        if previous and clause.verb.lemma in verb_class("report") and _is_speech_tag(clause):
            previous.mood = "reported"
        if previous and not clause.subject and clause.link == "joined":
            clause.verb.unreal |= previous.verb.unreal or (
                previous.verb.negated and any(it.word == "or" for it in clause.lead)
            )
            clause.verb.former |= previous.verb.former and not any("ongoing" in it.tags for it in clause.lead)
        if clause.verb.past and _is_bygone(clause):
            clause.verb.former = True
        clause.mood = "asked" if clause.start >= asking else _own_mood(tokens, clause, scope)
        previous = clause


def _own_mood(tokens: Sequence[Token], clause: Clause, scope: Mood | None) -> Mood | None:
    if scope != "stated":
        return scope
    own = (*clause.lead, *tokens[clause.start : clause.verb.end], *clause.rest)
    if any("hearsay" in token.tags for token in own):
        return "reported"
    if any("fiction" in token.tags for token in clause.lead):
        return None
    return "planned" if clause.verb.unreal or any("doubt" in token.tags for token in own) else "stated"


def _is_bygone(clause: Clause) -> bool:
    """Whether it is set in the speaker's youth: "back in college", "as a kid"."""
    words = [*clause.lead, *clause.rest]
    return any(
        "bygone" in token.tags
        and not token.is_capitalised
        and {"as", "in", "during"} & {it.word for it in words[max(0, at - 2) : at]}
        for at, token in enumerate(words)
    )


def _introduces_speech(clause: Clause) -> bool:
    return clause.verb.lemma in verb_class("report") and len(clause.rest) <= 1 and not clause.verb.negated


def _is_speech_tag(clause: Clause) -> bool:
    return bool(clause.subject) and all("mark" in token.tags for token in clause.rest)


def _embedded_mood(clause: Clause, governor: Clause | None) -> Mood | None:
    before = [token for token in (governor.rest if governor else clause.lead) if token.word != "that"]
    if any(token.tags & {"wh", "conditional"} for token in before[-3:]):
        return None
    opening = next((token for token in before if not is_adverb(token) and "mark" not in token.tags), None)
    if governor is None and opening and opening.tags & {"preposition", "particle", "time", "time_lead"}:
        return "stated" if len(before) == len(clause.lead) and opening.word not in ("like", "without") else None
    verbs = {token.verb for token in before[-2:]} | ({governor.verb.lemma} if governor and len(before) < 2 else set())
    denied = governor is not None and governor.verb.negated and governor.verb.lemma != "forget"
    if not denied and (verbs & verb_class("vouch") or any(it.word in verb_class("vouching") for it in before[-3:])):
        return "stated"
    if verbs & verb_class("report"):
        return "reported"
    # Chat runs clauses together: "i live in oslo i work at globex".
    runs_on = bool(governor and before and governor.subject and "speaker" in governor.subject[0].tags)
    if not runs_on or governor is None or governor.verb.lemma in verb_class("report"):
        return None
    last = before[-1]
    is_name = len(before) == 1 and governor.verb.lemma == "be" and last.tags <= {"NOUN", "VERB"} and not last.is_past
    is_place = last.is_capitalised and len(before) > 1 and "preposition" in before[-2].tags
    ends_clause = last.tags & {"unknown", "filler", "ongoing", "ceased"} or is_name or is_place
    return "stated" if ends_clause and not governor.verb.unreal else None
