"""Finds where a message stops being about its speaker: a game, a dream, or a text to work on."""

from collections.abc import Sequence
from functools import cache

from memstream.language.lexicon import table
from memstream.language.tagging import Token, verb_class

_MAX_RETRACTION_TOKENS = 5
_MAX_REQUEST_TOKENS = 9
_MAX_NAME_CHARS = 5
_OPENS = frozenset({"mark", "filler", "coordinator", "adverb"})


def own_words_end(tokens: Sequence[Token], speaker: str) -> int | None:
    """The token from which the rest of the message is not in earnest: "Pretend that...", "Translate this:"."""
    games, citing, staging = verb_class("pretend"), verb_class("cite"), verb_class("staging")
    triggers = _triggers()
    if not any(token.word in triggers or "staged" in token.tags for token in tokens):
        return None
    cites, opens = False, True
    for at, token in enumerate(tokens):
        word, follows_us = token.word, at > 0 and tokens[at - 1].word == "us"
        if (word in games and (opens or follows_us)) or (follows_us and word in ("say", "play")):
            return at
        if word == ":" and (cites or _is_attributed(tokens, at, speaker)):
            return at
        if "staged" in token.tags or ("dreaming" in token.tags and _tells_dream(tokens, at)):
            return at
        if word in staging and _is_request(tokens, at, opens=opens):
            return at
        is_label = at + 1 < len(tokens) and tokens[at + 1].word == ":" and word in ("email", "edit")
        cites |= (token.verb in citing or word in citing) and not (is_label and at <= 2)
        opens = not token.tags.isdisjoint(_OPENS)
    return None


def is_joke(tokens: Sequence[Token]) -> bool:
    """Whether the sentence takes back the one before."""
    for at, token in enumerate(tokens[:_MAX_RETRACTION_TOKENS]):
        if token.tags & {"negation", "no"} and tokens[at + 1 :] and "joking" in tokens[at + 1].tags:
            return False
        if "joking" in token.tags:
            return len(tokens) <= _MAX_RETRACTION_TOKENS or "mark" in tokens[at + 1].tags
    return False


def cites_what_went_before(tokens: Sequence[Token], end: int) -> bool:
    """ "Translate that into German"."""
    if len(tokens) > _MAX_REQUEST_TOKENS or tokens[end].word not in verb_class("staging"):
        return False
    following = [token.word for token in tokens[end + 1 :]]
    return ":" not in following and ("above" in following or following[:1] in (["that"], ["it"], ["this"]))


@cache
def _triggers() -> frozenset[str]:
    """Most sentences have none of these, and need no closer look."""
    return verb_class("pretend") | verb_class("staging") | {"us", ":", *table("grammar")["open"]["dreaming"].split()}


def _is_request(tokens: Sequence[Token], at: int, *, opens: bool) -> bool:
    return opens or tokens[at - 1].word == "you"


def _tells_dream(tokens: Sequence[Token], at: int) -> bool:
    """ "My dream job" and "I dreamed of it for years" are not told from sleep."""
    following = tokens[at + 1] if at + 1 < len(tokens) else None
    if tokens[at].is_past:
        return following is not None and following.word not in ("of", "about", "up")
    is_whole = following is None or (bool(following.tags & {"mark", "closed", "time_lead"}) and following.word != "of")
    return is_whole and any(token.word == "had" for token in tokens[max(0, at - 4) : at])


def _is_attributed(tokens: Sequence[Token], colon: int, speaker: str) -> bool:
    """ "Tom: ..." and "this is from Tom: ..." give someone else's words."""
    if colon == 0 or colon + 1 == len(tokens):
        return False
    name = tokens[colon - 1]
    if not name.text.istitle() or name.text == speaker or name.tags & {"open", "closed", "ADJ"}:
        return False
    if colon == 1:
        # The names that are also words are short: Tom, Bill, Grace.
        return "unknown" in name.tags or len(name.word) <= _MAX_NAME_CHARS
    return tokens[colon - 2].word == "from" and tokens[0].tags.isdisjoint(("speaker", "filler", "heading"))
