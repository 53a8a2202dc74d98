"""Clauses that borrow their subject: "my sister, who lives in Faro", "after moving to Faro, I..."."""

from collections.abc import Sequence

from memstream.language.tagging import Token, retag, verb_class
from memstream.write.extract.verbs import VerbGroup, is_adverb, read_verbs

_MAX_ANTECEDENT_TOKENS = 6


def antecedent(tokens: Sequence[Token], who: int) -> list[Token]:
    """The words that "who" stands for, or none if that is in doubt."""
    is_set_off = who > 0 and tokens[who - 1].word in (",", "(")
    end = start = who - is_set_off
    while start and end - start < _MAX_ANTECEDENT_TOKENS:
        before = tokens[start - 1]
        if before.tags & {"closed", "mark"} and not (before.word == "," and tokens[start].is_capitalised):
            break
        start -= 1
    words, lead = list(tokens[start:end]), [token.word for token in tokens[max(0, start - 3) : start]]
    # In "a friend of my sister who lives in Faro", either may.
    if not words or "of" in lead[-2:] or lead[-1:] == ["'s"]:
        return []
    if lead[-1:] in (["my"], ["our"]):
        return [tokens[start - 1], *words]
    if lead in (["i", "have", "a"], ["i", "have", "an"], ["have", "got", "a"]):
        return [] if any("acquaintance" in it.tags for it in words) else [retag(tokens[start - 1], "my"), *words]
    is_name = is_set_off and all(it.is_capitalised for it in words) and "given" in words[0].tags
    return words if is_name and any(token.word == "," for token in tokens[who:]) else []


def adjunct(tokens: Sequence[Token], at: int, *, opens: bool) -> VerbGroup | None:
    """The verb of "after moving", "having moved" or "being", and the unspoken one of "as a nurse"."""
    word = tokens[at].word
    if word in ("after", "since", "ever_since", "upon", "before") or (opens and word == "having"):
        first = at + (word != "having")
        head = next((token for token in tokens[first : first + 3] if not is_adverb(token)), None)
        verb = read_verbs(tokens, first) if head and head.is_gerund and head.text[1:].islower() else None
        if verb is None or (word == "having" and not verb.perfect):
            return None
        verb.past = verb.tells_only_change = True
        return verb
    if not opens or not any("speaker" in token.tags for token in tokens[at + 2 :]):
        return None
    if word == "as" and tokens[at + 1].word in ("a", "an"):
        is_youth = any("bygone" in token.tags for token in tokens[at + 2 : at + 4] if not token.is_capitalised)
        return None if is_youth and tokens[at + 3].tags & {"closed", "mark"} else VerbGroup("be", at + 1)
    if tokens[at].is_gerund and (word == "being" or tokens[at].verb in verb_class("subjectless")):
        comma = next((end for end in range(at, len(tokens) - 1) if tokens[end].word == ","), 0)
        is_bare = not any("ongoing" in token.tags for token in tokens[at + 1 : comma])
        if comma and is_bare and "speaker" in tokens[comma + 1].tags:
            return read_verbs(tokens, at)
    return None
