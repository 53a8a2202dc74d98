"""Gives statements and claims their ids, and makes rows of them."""

import logging
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from memstream import metrics
from memstream.language.tokens import fold
from memstream.rows import Assertion, Episode, Origin, digest
from memstream.scene.claims import Claim
from memstream.scene.relations import Relations
from memstream.write.extract import extract
from memstream.write.restate import Statement, restate, restate_whole, verbatim
from memstream.write.window import Turn

_log = logging.getLogger(__name__)
MAX_FACTS = 64


def episodes_of(scope: str, seq: int, origin: Origin, text: str, window: Sequence[Turn]) -> list[Episode]:
    try:
        statements = restate(origin, text, window)
    except Exception as error:  # noqa: BLE001
        _fall_back(error)
        statements = verbatim(text)
    return [episode_row(scope, seq, origin, part, statement) for part, statement in enumerate(statements)]


def statement_of(origin: Origin, text: str) -> Statement:
    """A correction or a restored episode, in one piece."""
    try:
        return restate_whole(origin, text)
    except Exception as error:  # noqa: BLE001
        _fall_back(error)
        return Statement(tuple(sentence for passage in verbatim(text) for sentence in passage.sentences))


def facts_of(scope: str, episodes: Sequence[Episode], window: Sequence[Turn], relations: Relations) -> list[Assertion]:
    """What the episodes of one message state as true."""
    if not episodes:
        return []
    try:
        sentences = [sentence.said for episode in episodes for sentence in episode.sentences]
        claims = extract(episodes[0].origin, sentences, window, relations)
    except Exception as error:  # noqa: BLE001
        _fall_back(error)
        return []
    ends = list(accumulate(len(episode.sentences) for episode in episodes))
    facts = []
    for index, claim in enumerate([claim for claim in claims if claim.mood == "stated"][:MAX_FACTS]):
        episode = episodes[bisect_right(ends, claim.sentence)]
        leans_on = () if claim.leans_on is None else window[claim.leans_on].anchors
        facts.append(fact_row(scope, episode.seq, episode.origin, index, claim, episode.memory_id, leans_on))
    return facts


def episode_row(scope: str, seq: int, origin: Origin, part: int, statement: Statement) -> Episode:
    """Its `memory_id` ignores case, spacing and the final stop, so that repeats fall into one group."""
    shown = "".join(sentence.shown for sentence in statement.sentences).strip()
    context = statement.borrowed.text if statement.borrowed else None
    plain = " ".join(fold(shown).split()).rstrip(".!")
    return Episode(
        id=digest(scope, origin.message_id, part, shown, context),
        seq=seq,
        memory_id=digest(scope, origin.role, origin.name, plain, context),
        origin=origin,
        thread=0,
        turn=0,
        part=part,
        sentences=statement.sentences,
        borrowed=statement.borrowed,
        names=statement.names,
        periods=statement.periods,
    )


def fact_row(
    scope: str, seq: int, origin: Origin, index: int, claim: Claim, episode_id: str, leans_on: tuple[str, ...]
) -> Assertion:
    """Each saying has its own `memory_id`, since one value can hold twice and each time be corrected alone."""
    memory_id = digest(scope, fold(claim.subject), claim.relation, fold(claim.value), origin.message_id, index)
    return Assertion(
        id=digest(memory_id, origin.message_id, episode_id, index),
        seq=seq,
        memory_id=memory_id,
        origin=origin,
        claim=claim,
        index=index,
        episode_id=episode_id,
        leans_on=leans_on,
    )


def _fall_back(error: Exception) -> None:
    """A turn that raised at every try would block all of its user's later ones, so a bug costs only detail."""
    _log.error("kept a turn with less detail, since reading it raised %s", type(error).__name__)
    metrics.FALLBACKS.labels("writer").inc()
