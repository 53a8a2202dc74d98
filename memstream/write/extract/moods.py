"""Decides how each clause of a sentence is put: stated, reported, planned or asked."""

from collections.abc import Sequence
from itertools import pairwise

from memstream.language.tagging import Token, verb_class
from memstream.scene.claims import Mood
from memstream.write.extract.clauses import Clause, sets_limit
from memstream.write.extract.verbs import is_adverb


def _question_start(tokens: Sequence[Token], clauses: Sequence[Clause], *, is_question: bool) -> int:
    """Where the asking begins: "I live in Oslo, what should I see?" states its first half."""
    opens, relatives = True, {clause.start for clause in clauses if clause.link == "relative"}
    for at, token in enumerate(tokens[:-1]):
        if not opens or at in relatives:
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
    asking = _question_start(tokens, clauses, is_question=is_question)
    scope: Mood | None = "stated"
    outer, previous = scope, None
    for clause in clauses:
        if clause.link == "contrasted":
            scope = "stated"
        lead = frozenset().union(*(it.tags for at, it in enumerate(clause.lead) if not sets_limit(clause.lead, at)))
        if 0 < asking < len(tokens) and clause.start < asking:
            clause.rest = [token for token in clause.rest if token.start < tokens[asking].start]
        if _is_recalled(clause):
            clause.verb.tells_only_change = True
        elif _is_former_life(clause):
            clause.verb.former = True
        elif clause.link == "conditional" or "conditional" in lead:
            outer, scope = scope, None
            if previous and clause.lead and clause.lead[0].word in ("if", "unless"):
                previous.mood = None
        elif previous and _is_past_when(previous) and clause.verb.past:
            # "When I was ten we moved to Cork" is history.
            scope, clause.verb.former = outer, not _is_recalled(previous)
        elif clause.link == "embedded" and scope == "stated":
            scope = _embedded_mood(clause, previous)
        elif "hearsay" in lead or _is_told(clause.lead) or (previous and _introduces_speech(previous)):
            scope = "reported"
        if previous and clause.verb.lemma in verb_class("report") and _is_speech_tag(clause, clauses):
            previous.mood = "reported"
        if previous and not clause.subject and clause.link == "joined":
            clause.verb.unreal |= previous.verb.unreal or (
                previous.verb.negated and any(it.word == "or" for it in clause.lead)
            )
            clause.verb.former |= previous.verb.former and not any("ongoing" in it.tags for it in clause.lead)
        if clause.verb.past and _is_bygone(clause):
            clause.verb.former = True
        clause.mood = "asked" if clause.start >= asking else _own_mood(tokens, clause, scope)
        if previous and not clause.subject and _is_under(previous):
            clause.mood = None
        previous = clause
    for clause in clauses:
        if clause.link == "adjunct" and not _is_taken_as_true(tokens, clause):
            clause.mood = None


def _is_taken_as_true(tokens: Sequence[Token], adjunct: Clause) -> bool:
    """ "After moving, I bought a bike" tells of a move, and "after moving, I will need a bike" does not."""
    host, word = adjunct.host, tokens[adjunct.start].word
    if host is None or host.mood in (None, "reported") or host.is_command:
        return False
    # In "since moving to Oslo is dear" and "being a vet, I imagine, is hard", the -ing word is a subject.
    is_aside = host.verb.lemma in verb_class("report") | verb_class("pretend") and len(host.rest) < 2
    if is_aside or any(it.tags & {"auxiliary", "modal"} or it.word in verb_class("seeming") for it in adjunct.rest):
        return False
    is_over = host.verb.past or host.verb.former
    adjunct.verb.former |= host.verb.former and word != "before"
    if word in ("since", "ever_since", "having"):
        return True
    if word == "before":
        return is_over and host.mood == "stated" and not host.verb.negated and host.verb.lemma in ("live", "work", "be")
    if word in ("after", "upon"):
        has_happened = is_over or host.verb.perfect or host.verb.begun
        is_result = host.start > adjunct.start and host.verb.lemma in verb_class("result")
        return host.mood == "stated" and (has_happened or is_result or _is_dated_back(adjunct))
    # "As a developer, I want X so that Y" is a user story.
    if host.verb.unreal and ("so", "that") in pairwise(token.word for token in tokens):
        return False
    return not is_over and not any(token.word in ("would", "will", "could", "might") for token in tokens)


def _own_mood(tokens: Sequence[Token], clause: Clause, scope: Mood | None) -> Mood | None:
    if scope != "stated":
        return scope
    own = (*clause.lead, *tokens[clause.start : clause.verb.end], *clause.rest)
    if any("hearsay" in token.tags for token in own):
        return "reported"
    if any("fiction" in token.tags or token.word in ("#", "//") for token in clause.lead):
        return None
    return "planned" if clause.verb.unreal or any("doubt" in token.tags for token in own) else "stated"


def _is_under(clause: Clause) -> bool:
    """Whether a further verb shares its fiction or its denial: "I do not, and never did, work there"."""
    is_bare = clause.verb.lemma == "do" and all(token.tags & {"mark", "closed"} for token in clause.rest)
    is_denied = is_bare and any(token.word == "never" for token in clause.rest)
    return is_denied or any("fiction" in token.tags for token in clause.lead)


def _is_past_when(clause: Clause) -> bool:
    return clause.verb.past and any(token.word == "when" for token in clause.lead)


def _is_recalled(clause: Clause) -> bool:
    """ "When I moved to Oslo last month" is no condition."""
    return _is_past_when(clause) and _is_dated_back(clause)


def _is_former_life(clause: Clause) -> bool:
    """ "Back when I lived in Oslo" takes it for granted, and as over."""
    is_plain = not any(token.tags & {"time", "time_lead"} for token in clause.rest)
    is_only_when = all(token.word == "when" or "conditional" not in token.tags for token in clause.lead)
    return _is_past_when(clause) and clause.verb.lemma in ("live", "work") and is_plain and is_only_when


def _is_dated_back(clause: Clause) -> bool:
    return any(token.word in ("last", "ago", "yesterday") for token in clause.rest)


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
    is_bare = len(clause.rest) <= 1 or [token.word for token in clause.rest] == ["to", "me"]
    is_bare &= all(token.word != "wrong" for token in clause.rest)
    return clause.verb.lemma in verb_class("report") and is_bare and not clause.verb.negated


def _is_told(lead: Sequence[Token]) -> bool:
    """Whether it ends in "said to me," and the like, of a subject that was too long to be read."""
    words = [token for token in lead if token.word not in ("to", "me", ",")]
    return len(words) > 1 and words[-1].verb in verb_class("report") and words[-1].is_past


def _is_speech_tag(clause: Clause, clauses: Sequence[Clause]) -> bool:
    """Of "I moved to Oslo, I think I will like it", only the second half is in doubt."""
    governs = any(other.link == "embedded" and other.start == clause.verb.end for other in clauses)
    if not clause.subject or (governs and "speaker" in clause.subject[0].tags):
        return False
    return all("mark" in token.tags for token in clause.rest)


def _embedded_mood(clause: Clause, governor: Clause | None) -> Mood | None:
    before = [token for token in (governor.rest if governor else clause.lead) if token.word != "that"]
    near = before[-3:]
    if any(token.tags & {"wh", "conditional"} and not sets_limit(near, at) for at, token in enumerate(near)):
        return None
    opening = next((token for token in before if not is_adverb(token) and "mark" not in token.tags), None)
    if governor is None and opening and opening.tags & {"preposition", "particle", "time", "time_lead"}:
        # "For some reason the bank thinks I live in Turku."
        if any(token.verb in verb_class("report") and token.verb != token.word for token in before[-2:]):
            return "reported"
        return "stated" if len(before) == len(clause.lead) and opening.word not in ("like", "without") else None
    if governor and governor.verb.lemma in verb_class("vouch") and before:
        # "Inform the kitchen that I am allergic."
        names_hearer = governor.is_command and len(before) <= 3 and governor.rest[-1].word == "that"
        before = [] if names_hearer or before[0].tags & {"time", "time_lead"} else before
    verbs = {token.verb for token in before[-2:]} | ({governor.verb.lemma} if governor and len(before) < 2 else set())
    denied = governor is not None and governor.verb.negated and governor.verb.lemma != "forget"
    if not denied and (verbs & verb_class("vouch") or any(it.word in verb_class("vouching") for it in before[-3:])):
        return "stated"
    if verbs & verb_class("report"):
        return "reported"
    # Chat runs clauses together: "i live in oslo i work at globex".
    runs_on = bool(governor and before and governor.subject and "speaker" in governor.subject[0].tags)
    runs_on |= bool(governor and before and not governor.subject and governor.verb.past and "filler" in before[-1].tags)
    if not runs_on or governor is None or governor.verb.lemma in verb_class("report"):
        return None
    last = before[-1]
    is_name = len(before) == 1 and governor.verb.lemma == "be" and last.tags <= {"NOUN", "VERB"} and not last.is_past
    is_place = last.is_capitalised and len(before) > 1 and "preposition" in before[-2].tags
    ends_clause = (
        last.tags & {"unknown", "given", "place", "firm", "filler", "ongoing", "ceased"} or is_name or is_place
    )
    return "stated" if ends_clause and not governor.verb.unreal else None
