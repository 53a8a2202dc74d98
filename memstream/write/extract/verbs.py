"""Reads a verb group: its auxiliaries, negation and adverbs, and verbs such as "used to" that lead to another."""

from collections.abc import Sequence
from dataclasses import dataclass

from memstream.language.lexicon import table
from memstream.language.tagging import Token, verb_class

_MAX_TOKENS = 12


@dataclass(slots=True)
class VerbGroup:
    """`end` is the index after it. A passive is read as "be", with its participle left among the complements."""

    lemma: str = ""
    end: int = 0
    past: bool = False
    perfect: bool = False
    progressive: bool = False
    negated: bool = False
    ceased: bool = False
    former: bool = False
    begun: bool = False
    unreal: bool = False
    third_person: bool = False
    tells_only_change: bool = False
    """ "After working at Globex for years" does not say whether that goes on."""
    gerund: str = ""
    """The main verb as it was said, if it ends in -ing."""


def is_adverb(token: Token) -> bool:
    tags = token.tags
    return "adverb" in tags or "filler" in tags or ("ADV" in tags and token.word.endswith("ly") and "NOUN" not in tags)


def read_verbs(tokens: Sequence[Token], at: int) -> VerbGroup | None:
    """The verb group that starts at `at`, if one does."""
    group, limit, able = VerbGroup(), min(len(tokens), at + _MAX_TOKENS), False
    while (at := _skip_modifiers(tokens, at, limit, group)) < limit:
        token = tokens[at]
        if "modal" in token.tags or token.word == "may":
            able = token.word == "can"
            # "The wedding will now be on Friday" tells of a change that has been made.
            is_settled = token.word == "will" and [it.word for it in tokens[at + 1 : at + 3]] == ["now", "be"]
            group.unreal |= not (able or is_settled)
            at += 1
            continue
        if not token.verb:
            return None
        lemma, at = token.verb, at + 1
        if at < limit and f"{lemma} {tokens[at].word}" in verb_class("phrasal"):
            lemma, at = f"{lemma} {tokens[at].word}", at + 1
        ahead = _skip_modifiers(tokens, at, limit, VerbGroup())
        onward = _leads_on(token, lemma, tokens[ahead : ahead + 2], group)
        if onward is None:
            group.lemma, group.end = lemma, at
            return _finished(group, token, tokens, limit, able=able)
        at = _skip_modifiers(tokens, at, limit, group) + onward
    return None


def _skip_modifiers(tokens: Sequence[Token], at: int, limit: int, group: VerbGroup) -> int:
    while at < limit:
        token = tokens[at]
        is_back = token.word == "back" and at + 1 < limit and tokens[at + 1].is_gerund
        if not (is_back or is_adverb(token) or "negation" in token.tags or token.word in ("once", "both", "since")):
            break
        is_additive = token.word == "not" and at + 1 < limit and tokens[at + 1].word in ("only", "just")
        group.negated |= "negation" in token.tags and not is_additive
        group.ceased |= "ceased" in token.tags
        group.former |= "former" in token.tags
        at += 1
    return at


def _leads_on(token: Token, lemma: str, ahead: Sequence[Token], group: VerbGroup) -> int | None:
    """Notes what a helping verb adds, and gives the tokens to pass before the next verb. None for a main verb."""
    if not ahead:
        return None
    following = ahead[0]
    if following.word == "to" and len(ahead) > 1 and ahead[1].verb == ahead[1].word == ahead[1].text:
        if token.word == "used":
            group.former = True
        elif token.word == "had" and not group.negated:
            group.past = group.tells_only_change = True
        elif lemma in verb_class("begin"):
            group.begun = True
        elif lemma in verb_class("intend") and token.word not in ("like", "love", "likes", "loves", "went"):
            group.unreal = True
        else:
            return None
        return 1
    if token.word in ("gone", "went") and following.word == "and" and len(ahead) > 1 and ahead[1].is_past:
        return 1  # "He has gone and moved."
    if following.is_capitalised and not token.is_capitalised:
        return None
    if lemma == "do" and following.verb == following.word:
        group.past |= token.is_past
    elif lemma == "have" and following.verb and (following.is_past or following.word in ("become", "come")):
        group.perfect, group.former = True, group.former or token.is_past
    elif token.word == "is" and len(token.text) == 2 and following.word in verb_class("perfect"):
        group.perfect = True
    elif lemma == "be" and following.is_gerund:
        group.perfect |= token.word == "been"
        group.progressive, group.past = True, token.is_past and not group.perfect
    elif lemma in verb_class("cease") and following.is_gerund:
        group.unreal |= group.negated or group.progressive
        group.negated = group.ceased = True
    elif lemma in verb_class("begin") and following.is_gerund:
        group.unreal |= group.negated or group.progressive
        group.begun = True
    else:
        return None
    return 0


def _finished(group: VerbGroup, main: Token, tokens: Sequence[Token], limit: int, *, able: bool) -> VerbGroup:
    group.perfect |= main.word == "been"
    group.past |= main.is_past and not group.perfect
    group.third_person = main.word != main.verb and main.word.endswith("s") and main.word != "was"
    group.gerund = main.text if main.is_gerund else ""
    following = tokens[group.end] if group.end < len(tokens) else None
    if group.lemma == "get" and following and following.is_past:
        group.lemma, group.begun, group.past = "be", True, False
        group.unreal |= group.progressive
    elif main.word == "got" and group.perfect:
        group.lemma = "have"
    if group.lemma == "be":
        group.end = _skip_modifiers(tokens, group.end, limit, group)
    if able and group.negated and (meant := table("grammar")["negative_idioms"].get(group.lemma)):
        group.lemma, group.negated = meant, False
    elif able:
        group.unreal |= group.lemma != "speak"
    return group
