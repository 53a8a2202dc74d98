"""The last few turns of a chat, in whose light the writer reads the next."""

from collections.abc import Sequence
from dataclasses import dataclass

from memstream.events import RecentTurn
from memstream.language.sentences import split_sentences
from memstream.rows import Episode, Role, anchor

WINDOW_TURNS = 3
_LAST_SENTENCES = 6


@dataclass(frozen=True, slots=True)
class Turn:
    """The end of an earlier message. Whatever borrows from it takes on its `anchors`, and is erased with it."""

    role: Role
    speaker: str
    sentences: tuple[str, ...]
    message_id: str | None
    anchors: tuple[str, ...]


def window_of(tail: Sequence[Episode], recent: Sequence[RecentTurn]) -> list[Turn]:
    """The caller's `recent` if it gave any, else the stored end of the chat session. Oldest first."""
    if not recent:
        return [_stored(episode) for episode in tail]
    return [_given(turn, tail) for turn in recent[-WINDOW_TURNS:]]


def _stored(episode: Episode) -> Turn:
    origin = episode.origin
    sentences = tuple(sentence.said for sentence in episode.sentences)
    return Turn(origin.role, origin.speaker, sentences, origin.message_id, tuple(sorted(episode.own_anchors)))


def _given(turn: RecentTurn, tail: Sequence[Episode]) -> Turn:
    for episode in reversed(tail):
        if episode.origin.role == turn.role and turn.text.rstrip().endswith(episode.said):
            return _stored(episode)
    sentences = tuple(split_sentences(turn.text)[-_LAST_SENTENCES:])
    anchors = (anchor("message", turn.id),) if turn.id else ()
    return Turn(turn.role, turn.name or turn.role, sentences, turn.id, anchors)
