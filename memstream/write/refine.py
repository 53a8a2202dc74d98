"""The port of the generative writer, and how its work enters a draft.

The built-in writer always goes first, and fixes every episode's id, place and words as said. A model then only adds
to those rows. So its failure loses nothing, its calls do not wait on each other, and a second try at an event, in
whatever words, writes over the first.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple, Protocol

from memstream.backends.ports import UserMemory
from memstream.language.dates import find_times
from memstream.language.names import find_names
from memstream.language.tokens import count_tokens, terms
from memstream.rows import Episode, Sentence, digest
from memstream.scene.claims import Claim
from memstream.validation import localise
from memstream.write.compose import MAX_FACTS, fact_row
from memstream.write.draft import Draft
from memstream.write.restate import MAX_NAMES, with_dates
from memstream.write.window import WINDOW_TURNS, Turn, window_of

_MAX_PASSAGES = 8  # Of one message. What is longer is pasted text, and stays as it is.
_MAX_GENERATED_FACTS = 8


class Written(NamedTuple):
    """What the built-in writer made of one message, and the turns before it."""

    draft: Draft
    episode_ids: Sequence[str]
    claims: Sequence[Claim]
    window: Sequence[Turn]


class Passage(NamedTuple):
    """`claims` are those that its message has already."""

    episode: Episode
    window: Sequence[Turn]
    claims: Sequence[Claim]


class Restatement(NamedTuple):
    """A wording or None for each sentence, and further claims, each with the anchors of what it leans on."""

    sentences: Sequence[str | None] = ()
    claims: Sequence[tuple[Claim, tuple[str, ...]]] = ()


class Restater(Protocol):
    def restate(self, passages: Sequence[Passage]) -> list[Restatement]:
        """One for each passage; an empty one leaves it as it is. It may block for long, and never raises."""


def refine(messages: Sequence[Written], restater: Restater, store: UserMemory) -> None:
    work = [(message.draft, passages) for message in messages if (passages := _passages(message))]
    if not work:
        return
    found = iter(restater.restate([passage for _, passages in work for passage in passages]))
    unused: defaultdict[str, list[str]] = defaultdict(list)
    for draft, passages in work:
        message_id = passages[0].episode.origin.message_id
        ids = [digest(draft.scope, message_id, "generated", at) for at in range(_MAX_GENERATED_FACTS)]
        claims = []
        for (episode, window, _), restatement in zip(passages, found, strict=False):
            # It leans on the window even after a failure, since a paused writer may yet put its try under this id.
            anchors = sorted({item for turn in window for item in turn.anchors} - episode.own_anchors)
            draft.rows[episode.id] = restated(episode, restatement.sentences, anchors)
            claims += [(episode, *claim) for claim in restatement.claims]
        for index, (row_id, (episode, claim, leans_on)) in enumerate(zip(ids, claims, strict=False), MAX_FACTS):
            row = fact_row(draft.scope, episode.seq, episode.origin, index, claim, episode.memory_id, leans_on)
            draft.add(replace(row, id=row_id))
        unused[draft.scope] += ids[len(claims) :]

    # A commit that was cut short may have left more facts than this try has found.
    drafts = {draft.scope: draft for draft, _ in work}
    for scope, rows in store.lookup(unused, ["fact"]).items():
        drafts[scope].dropped += [row.id for row in rows.values() if row.seq > drafts[scope].committed]


def restated(episode: Episode, wordings: Sequence[str | None], leans_on: Sequence[str]) -> Episode:
    """The episode with a wording in place of each sentence that has one. It is found by the words of both."""
    episode = replace(episode, leans_on=tuple(leans_on))
    if len(wordings) != len(episode.sentences):
        return episode
    now = localise(episode.origin.said_at, episode.origin.timezone)
    pairs = zip(episode.sentences, wordings, strict=True)
    names = [name.text for wording in wordings if wording for name in find_names(wording)]
    if episode.borrowed and episode.borrowed.kind == "name" and episode.borrowed.text in names:
        episode = replace(episode, borrowed=None, leans_on=tuple(sorted({*leans_on, *episode.borrowed.anchors})))
    return replace(
        episode,
        sentences=tuple(_reworded(sentence, wording, now) if wording else sentence for sentence, wording in pairs),
        names=tuple(dict.fromkeys([*episode.names, *names]))[:MAX_NAMES],
    )


def _reworded(sentence: Sentence, wording: str, now: datetime) -> Sentence:
    wording = f"{wording.strip()} "
    dated = with_dates(wording, find_times(wording, now))
    own = sentence.terms.split()
    return replace(
        sentence,
        restated=wording,
        dated=dated if dated != wording else None,
        terms=" ".join([*own, *(term for term in dict.fromkeys(terms(wording)) if term not in own)]),
        tokens=count_tokens(dated.strip()),
    )


def _passages(message: Written) -> list[Passage]:
    """An assistant asserts nothing about the user, so its turns are only read as a window."""
    rows = (message.draft.rows[row_id] for row_id in message.episode_ids[:_MAX_PASSAGES])
    episodes = [row for row in rows if isinstance(row, Episode) and row.origin.role == "user"]
    return [
        Passage(episode, [*message.window, *window_of(episodes[:at], ())][-WINDOW_TURNS:], message.claims)
        for at, episode in enumerate(episodes)
    ]
