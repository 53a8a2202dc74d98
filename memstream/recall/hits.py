"""How stored rows are shown."""

import copy
from collections.abc import Sequence

from memstream.language.dates import day_label
from memstream.records import Hit
from memstream.rows import Episode, Sentence

_MAX_SOURCES = 32
_GAP = "… "


def episode_text(episode: Episode, sentences: Sequence[Sentence] | None = None) -> str:
    """The speaker and the statement. With `sentences`, those alone, and a mark where more than filler is cut."""
    pieces = []
    for sentence in episode.sentences:
        if sentences is None or any(sentence is kept for kept in sentences):
            pieces.append(sentence.shown)
        elif sentence.tone != "filler" and pieces and pieces[-1] != _GAP:
            pieces.append(_GAP)
    text = "".join(pieces).removesuffix(_GAP).strip()
    if borrowed := episode.borrowed:
        text = f'(asked "{borrowed.text}") {text}' if borrowed.kind == "question" else f"(of {borrowed.text}) {text}"
    return f"{episode.origin.speaker}: {text}"


def episode_hit(
    episode: Episode, score: float, repeats: Sequence[Episode] = (), sentences: Sequence[Sentence] | None = None
) -> Hit:
    """A repeated statement shows as its latest saying, with the sources of all and the day of the first."""
    sayings = sorted([episode, *repeats], key=lambda saying: (saying.origin.said_at, saying.seq), reverse=True)
    origin, first = sayings[0].origin, sayings[-1].origin
    sources = [saying.origin.message_id for saying in sayings]
    if (borrowed := episode.borrowed) and borrowed.kind == "question" and borrowed.message_id:
        sources.append(borrowed.message_id)
    text = episode_text(episode, sentences)
    if first.said_at.date() != origin.said_at.date():
        text += f" (first said {day_label(first.said_at)})"
    return Hit(
        id=episode.memory_id,
        text=text,
        score=score,
        kind=episode.kind,
        said_at=origin.said_at,
        event_start=min((start for start, _ in episode.periods), default=None),
        event_end=max((end for _, end in episode.periods), default=None),
        sources=list(dict.fromkeys(sources))[:_MAX_SOURCES],
        session_id=origin.session_id,
        agent_id=origin.agent_id,
        metadata=copy.deepcopy(origin.metadata) if origin.metadata else {},
    )
