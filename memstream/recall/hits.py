"""How stored rows are shown."""

import copy
from collections.abc import Sequence

from memstream.language.dates import day_label
from memstream.language.tokens import fold
from memstream.records import Fact, Hit
from memstream.rows import Assertion, Episode, Insight, Sentence
from memstream.scene.fold import Scene
from memstream.scene.spans import Span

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
    episode: Episode,
    scene: Scene,
    score: float,
    repeats: Sequence[Episode] = (),
    sentences: Sequence[Sentence] | None = None,
) -> Hit:
    """A repeated statement shows as its latest saying, with the sources of all and the day of the first."""
    sayings = sorted([episode, *repeats], key=lambda saying: (saying.origin.said_at, saying.seq), reverse=True)
    origin, first = sayings[0].origin, sayings[-1].origin
    sources = [saying.origin.message_id for saying in sayings]
    if (borrowed := episode.borrowed) and borrowed.kind == "question" and borrowed.message_id:
        sources.append(borrowed.message_id)
    text = episode_text(episode, sentences)
    if outdated := [span for span in scene.outdated.get(episode.memory_id, ()) if _is_quoted(span, episode, text)]:
        text += f" [superseded: {', '.join(dict.fromkeys(_as_stated(span, episode) for span in outdated))}]"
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


def insight_hit(insight: Insight, scene: Scene, score: float) -> Hit:
    origin, sources = insight.origin, list(dict.fromkeys(source.message_id for source in insight.sources))
    days = " to ".join(dict.fromkeys([day_label(insight.first_said_at), day_label(origin.said_at)]))
    text = f"{episode_text(insight)} ({len(sources)} messages, {days})"
    if outdated := superseded_in(insight, scene):
        text += f" [superseded: {', '.join(outdated)}]"
    return Hit(
        id=insight.memory_id,
        text=text,
        score=score,
        kind=insight.kind,
        said_at=origin.said_at,
        event_start=None,
        event_end=None,
        sources=sources,
        session_id=origin.session_id,
        agent_id=origin.agent_id,
        metadata=copy.deepcopy(origin.metadata),
    )


def superseded_in(insight: Insight, scene: Scene) -> list[str]:
    """The values that its sources stated, and that no longer hold."""
    spans = (span for source in insight.sources for span in scene.outdated.get(source.memory_id, ()))
    return list(dict.fromkeys(span.value for span in spans))


def span_hit(span: Span, score: float, support: Sequence[Assertion]) -> Hit:
    """`support` is the part of the span's support that the caller's filters admit."""
    origin = support[-1].origin
    # A span's start is often only when it was first mentioned, so the text does not claim it.
    when = f"[superseded by {day_label(span.end)}]" if span.end else f"(said {day_label(origin.said_at)})"
    return Hit(
        id=span.id,
        text=f"{span.subject}'s {span.relation}: {span.value} {when}",
        score=score,
        kind="fact",
        said_at=origin.said_at,
        event_start=span.start,
        event_end=span.end,
        sources=_sources(support[::-1])[:_MAX_SOURCES],
        session_id=origin.session_id,
        agent_id=origin.agent_id,
        metadata=copy.deepcopy(origin.metadata),
    )


def fact_of(span: Span) -> Fact:
    return Fact(
        id=span.id,
        subject=span.subject,
        relation=span.relation,
        value=span.value,
        status="superseded" if span.end else "current",
        valid_from=span.start,
        valid_to=span.end,
        sources=_sources(span.support),
    )


def _sources(facts: Sequence[Assertion]) -> list[str]:
    return list(dict.fromkeys(fact.origin.message_id for fact in facts))


def _as_stated(span: Span, episode: Episode) -> str:
    return next(fact.claim.value for fact in span.support if fact.episode_id == episode.memory_id)


def _is_quoted(span: Span, episode: Episode, text: str) -> bool:
    """False only where the value's own sentence was cut from the text."""
    value = fold(_as_stated(span, episode))
    return value in fold(text) or value not in fold(episode.said)
