"""De-identification: which proposals may become edges, and under what labels. It judges a model's as it does ours.

It admits rather than filters. A label is a few common words of its own source, and nothing else gets in: no digit,
address or handle, and no word that could be a name, unless the source says that it is a soup, a city or the like.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from memstream import metrics
from memstream.consolidate.statements import Proposal, appositions_of, statements_of
from memstream.consolidate.vocabulary import (
    function_words,
    is_thing,
    is_word,
    listed,
    number_words,
    public_names,
    singular,
    tokens_of,
)
from memstream.knowledge import WORDINGS, Edge, Node, node_id, tenant_key
from memstream.language.tokens import fold, stem, words
from memstream.rows import Episode, Scope

_LABEL = re.compile(r"[a-z]{2,24}(?:[ -][a-z]{2,24}){0,5}")
_MAX_SUBJECT_WORDS = 3
_ONLY_OF_THINGS = ("is made of", "contains", "is used for", "is served with", "grows in")
_EFFECTS = ("is good for", "is bad for", *(key for key, relation in WORDINGS.items() if relation == "Implies"))


def edges_of(scope: Scope, episode: Episode, proposals: Iterable[Proposal], known: Collection[str] = ()) -> list[Edge]:
    """`known` are labels that the graph has already. A target may merge with one, in words that its source lacks."""
    tenant, edges = tenant_key(scope.tenant), []
    source: _Source | None = None
    for proposal in proposals:
        source = source or _Source(scope, episode)
        subject = source.subject(proposal)
        target = source.target(proposal.target, is_class=proposal.wording == "is a")
        if not target and proposal.target.lower() in map(str.lower, known):
            target = proposal.target.lower()
        if subject and target and subject != target and proposal.wording in WORDINGS:
            edges.append(Edge(_node(tenant, subject), proposal.wording, _node(tenant, target)))
        else:
            metrics.KNOWLEDGE_REFUSED.inc()
    return list(dict.fromkeys(edges))


class _Source:
    """What one episode shows of its words. Nothing else is consulted, so the verdict never depends on timing."""

    def __init__(self, scope: Scope, episode: Episode) -> None:
        sentences = [tokens_of(sentence.said) for sentence in episode.sentences]
        pairs = [pair for tokens in sentences for pair in pairwise(tokens)]
        self._stems = {stem(fold(token)) for tokens in sentences for token in tokens}
        self._owner = {*words(episode.origin.name or ""), fold(scope.user_id)}
        self._namelike = {
            fold(token)
            for before, token in pairs
            if token[0].isupper() and before != ":" and not episode.said.isupper()
        }
        self._namelike |= {fold(token) for before, token in pairs if _is_surname(fold(before), fold(token))}
        self._counted = {fold(token) for before, token in pairs if fold(before) in ("a", "an")}
        self._counted |= {
            singular(word) for tokens in sentences for word in map(fold, tokens) if singular(word) != word
        }
        self._secret = {
            stem(fold(token))
            for tokens in sentences
            if not listed("sensitive").isdisjoint(singular(fold(token)) for token in tokens)
            for token in tokens
        }
        in_passing = [item for item in appositions_of(episode) if item.subject not in self._namelike]
        self._vouched = {
            " ".join(_plain(item.subject, is_plural=item.is_plural))
            for item in (*statements_of(episode), *in_passing)
            if self._shows_a_thing(item)
        }

    def subject(self, proposal: Proposal) -> str | None:
        plain = _plain(proposal.subject, is_plural=proposal.is_plural)
        if not self._is_sound(plain) or len(plain) > _MAX_SUBJECT_WORDS or "of" in plain:
            return None
        whole, head = " ".join(plain), plain[-1]
        if whole in self._vouched or whole in public_names():
            return whole
        # Bare, even "Hunter" or "Thatcher" may be someone.
        is_general = (
            (is_thing(head) and head not in listed("surnames"))
            or not self._counted.isdisjoint((plain[0], head))
            or (proposal.wording in _EFFECTS and head.endswith(tuple(listed("abstract_endings"))))
        )
        return whole if is_general and self._is_common(plain) else None

    def target(self, label: str, *, is_class: bool) -> str | None:
        plain = _plain(label) if is_class and " of " not in label else _words(label)
        return " ".join(plain) if self._is_sound(plain) and self._is_common(plain) else None

    def _is_sound(self, plain: Sequence[str]) -> bool:
        stems = {stem(word) for word in plain if word != "of"}
        parts = [part for word in plain for part in word.split("-")]
        return (
            _LABEL.fullmatch(" ".join(plain)) is not None
            and "of" not in (plain[0], plain[-1])
            and stems <= self._stems | {stem(word) for word in self._counted}
            and stems.isdisjoint(self._secret)
            and function_words().isdisjoint(word for word in plain if word != "of")
            and listed("titles").isdisjoint(parts)
            and sum(part in number_words() for part in parts) <= 1
        )

    def _is_common(self, plain: Sequence[str]) -> bool:
        return all(
            is_word(word) and word not in self._namelike and not self._is_given_name(word, plain)
            for word in _less_public_names(plain)
            if word != "of"
        )

    def _is_given_name(self, word: str, plain: Sequence[str]) -> bool:
        """Not in "a rose" or "olive oil"."""
        head = plain[-1]
        is_name = not listed("given_names").isdisjoint(word.split("-")) or (word in self._owner and not is_thing(word))
        if word != head:
            return is_name and (not is_thing(head) or head in listed("surnames"))
        return is_name and not (len(plain) == 1 and word in self._counted)

    def _shows_a_thing(self, statement: Proposal) -> bool:
        plain = _plain(statement.subject, is_plural=statement.is_plural)
        kind = statement.target.partition(" of ")[0].split()
        head, is_class = kind[-1], statement.wording in ("is a", "is the")
        is_kind = head in listed("kinds") or " ".join(kind[-2:]) in listed("kinds")
        if is_class and head in listed("places"):
            return self._owner.isdisjoint(plain) or all(map(is_word, plain))
        own = _less_public_names(plain)
        unknown = [word for word in own if not is_word(word)]
        if not self._owner.isdisjoint(unknown):
            return False
        if any(word in listed("given_names") for word in own):
            return is_class and is_kind and len(plain) == 1 and not unknown
        # Two such words make a first and a last name.
        if len(own) > 1 and not is_thing(own[-1]) and (len(unknown) > 1 or not self._namelike.isdisjoint(own[1:])):
            return False
        if is_class:
            return is_kind or (is_thing(head) and plain[0] in self._counted)
        return statement.wording in _ONLY_OF_THINGS


def _is_surname(before: str, word: str) -> bool:
    """Whether a word follows what may be a given name, as in "kwame frost", which has no capital to show it."""
    if before in listed("given_names") or before in listed("titles"):
        is_after_name = True
    else:
        is_known = is_word(before) or before in function_words() or before in public_names()
        is_after_name = before.isalpha() and not is_known
    return is_after_name and (not is_thing(singular(word)) or word in listed("surnames"))


def _words(label: str) -> list[str]:
    found = fold(label).split()
    return found[1:] if found and found[0] in ("a", "an", "the") else found


def _plain(label: str, *, is_plural: bool = False) -> list[str]:
    """A label's canonical words, by which differing ones merge: folded, without an article, and singular."""
    found = _words(label)
    return [*found[:-1], singular(found[-1], is_plural=is_plural)] if found else []


def _less_public_names(plain: Sequence[str]) -> list[str]:
    names = public_names()
    paired = {at + step for at, pair in enumerate(pairwise(plain)) if " ".join(pair) in names for step in (0, 1)}
    return [word for at, word in enumerate(plain) if at not in paired and word not in names]


def _node(tenant: str, label: str) -> Node:
    """Its capitals and kind follow from its words, so that they do not depend on who said it first."""
    plain = label.split()
    common = [word for word in _less_public_names(plain) if word == "of" or is_word(word)]
    shown = " ".join(word if word in common else word.capitalize() for word in plain)
    is_name = plain[-1] not in common and "of" not in plain
    return Node(node_id(tenant, label), tenant, shown, "Entity" if is_name else "Concept")
