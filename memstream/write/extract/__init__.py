"""Finds what a message claims, by a small clause grammar whose words and relations are data.

The stages: `masking` and `pretence` set aside what is not the speaker's own, `recasting` undoes marked word orders,
`clauses`, `attached`, `verbs` and `phrases` parse, `moods` decides what is asserted, `subjects` resolves who is meant,
and `predicates` and `properties` map the result to relations, which `senses` and `whereabouts` check.
`answers` and `corrections` read fragments.
A wrong claim overwrites the truth while a missed one is still found as an episode, so doubt gives no claim.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from memstream.language.sentences import ends_as_question
from memstream.rows import Origin
from memstream.scene.claims import USER, Claim
from memstream.scene.relations import Relations
from memstream.validation import localise
from memstream.write.extract.answers import answered
from memstream.write.extract.reader import Reader
from memstream.write.window import Turn

__all__ = ["extract"]

_MAX_ANSWER_CHARS = 160


def extract(origin: Origin, sentences: Sequence[str], window: Sequence[Turn], relations: Relations) -> list[Claim]:
    """The claims of a whole message, in the order said. `window` is the turns before it, oldest first.

    It is pure, takes time in proportion to the text, and raises on no text.
    """
    if origin.role != "user" or not sentences:
        return []
    speaker, now = origin.name or USER, localise(origin.said_at, origin.timezone)

    @cache
    def earlier() -> list[tuple[int, Reader]]:
        # An assistant's "my" is not the user's, and the people whom it names are often its own examples.
        turns = [(index, turn) for index, turn in enumerate(window) if turn.role == "user"]
        readers = [(index, Reader(turn.speaker, relations, now)) for index, turn in turns]
        for index, reader in readers:
            reader.read(window[index].sentences)
        return readers[::-1]

    def read(sentence: str) -> list[Claim]:
        return Reader(speaker, relations, now, earlier).read([sentence])

    question, answer = _open_question(origin, window), sentences[0]
    interruption = "".join(window[-1].sentences) if question and ends_as_question(question) else ""
    claims = Reader(speaker, relations, now, earlier, interruption).read(sentences)
    if question and len(answer) <= _MAX_ANSWER_CHARS and not ends_as_question(answer):
        own = {(claim.subject, claim.relation, claim.value) for claim in claims}
        # An answer that leans on two turns could not be erased with both.
        borrowed = [claim for claim in answered(question, answer, read) if claim.leans_on is None]
        new = [claim for claim in borrowed if (claim.subject, claim.relation, claim.value) not in own]
        claims = [*(replace(claim, leans_on=len(window) - 1) for claim in new), *claims]
    return claims


def _open_question(origin: Origin, window: Sequence[Turn]) -> str | None:
    if not window or window[-1].speaker == origin.speaker:
        return None
    last = window[-1].sentences[-2:]
    request = next((said for said in last[-1:] if " your " in said), None)
    return next((said for said in reversed(last) if ends_as_question(said)), request)
