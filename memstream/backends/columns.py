"""What a store derives from an episode in order to search it: terms, tags and numbers."""

import math
import re
import zlib

import numpy as np

from memstream.filters import Selection, metadata_tags, name_tags
from memstream.language.lexicon import word_set
from memstream.language.tokens import fold, terms, words
from memstream.rows import Assertion, Episode, Origin

_DIGIT = re.compile(r"\d")
_TURN_BITS = 24

COLUMNS = np.dtype(
    [
        ("place", np.int64),  # Neighbouring turns of a thread differ by one.
        ("sitting", np.int64),  # Equal within one day of one thread.
        ("speaker", np.int64),
        ("saying", np.int64),  # Equal for repeats of a statement. This and the next hold only within one index.
        ("message", np.int64),
        ("said_at", np.float64),
        ("event_start", np.float64),
        ("event_end", np.float64),
        *[(name, np.float32) for name in ("turn", "part", "terms", "names", "digits", "assistant")],
        # The shares of its tokens in statements and in questions; whether it ends on a question.
        *[(name, np.float32) for name in ("stating", "asking", "ends_asking")],
        *[(name, np.float32) for name in ("first_person", "second_person")],
    ],
    align=True,
)


def terms_of(episode: Episode) -> list[str]:
    found = " ".join(sentence.terms for sentence in episode.sentences).split()
    return found + terms(episode.borrowed.text) if episode.borrowed else found


def origin_tags(origin: Origin) -> set[str]:
    tags = metadata_tags(origin.metadata) | name_tags("speaker", [origin.speaker, *origin.speaker.split()[:1]])
    if origin.session_id is not None:
        tags.add(f"session:{origin.session_id}")
    if origin.agent_id is not None:
        tags.add(f"agent:{origin.agent_id}")
    return tags


def tags_of(row: Episode | Assertion) -> set[str]:
    if isinstance(row, Assertion):
        names = [row.claim.subject, row.claim.value]
    else:
        names = [*row.names, *([row.borrowed.text] if row.borrowed and row.borrowed.kind == "name" else [])]
    names += [word for name in names if " " in name for word in name.split()]
    return {f"kind:{row.kind}"} | origin_tags(row.origin) | name_tags("name", names)


def is_selected(row: Episode | Assertion, selection: Selection) -> bool:
    return selection.admits(tags_of(row) if selection.groups else (), row.origin.said_at.timestamp())


def speaker_code(speaker: str) -> int:
    return zlib.crc32(fold(speaker).encode())


def columns_of(episode: Episode) -> tuple[float, ...]:
    """One record of `COLUMNS`."""
    origin, sentences, said = episode.origin, episode.sentences, episode.said
    thread = episode.thread % (1 << 38) << _TURN_BITS
    tokens = max(1, sum(sentence.tokens for sentence in sentences))
    spoken = words(said)
    return (
        thread + episode.turn,
        thread + origin.said_at.toordinal(),
        speaker_code(origin.speaker),
        hash((episode.memory_id, sentences[0].terms)),
        hash(origin.message_id),
        origin.said_at.timestamp(),
        min((start.timestamp() for start, _ in episode.periods), default=math.nan),
        max((end.timestamp() for _, end in episode.periods), default=math.nan),
        episode.turn,
        episode.part,
        sum(sentence.terms.count(" ") + 1 for sentence in sentences if sentence.terms),
        len(episode.names),
        _DIGIT.search(said) is not None,
        origin.role == "assistant",
        sum(sentence.tokens for sentence in sentences if sentence.tone == "statement") / tokens,
        sum(sentence.tokens for sentence in sentences if sentence.tone == "question") / tokens,
        sentences[-1].tone == "question",
        sum(map(word_set("words", "first_person").__contains__, spoken)),
        sum(map(word_set("words", "second_person").__contains__, spoken)),
    )
