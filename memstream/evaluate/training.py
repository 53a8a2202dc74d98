"""Makes the generative selector's training samples from labelled questions.

A sample is the very prompt that the selector would send, with the right reply.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from memstream.engine import system_clock
from memstream.errors import InvalidInputError
from memstream.evaluate.corpora import Conversation
from memstream.models.prompts.selector import Reply
from memstream.models.replies import as_reply
from memstream.recall.generative_selector import shortlist
from memstream.recall.reader import Query, Reader
from memstream.recall.roles import Selector
from memstream.rows import Scope, digest
from memstream.validation import Id, Text, explain

# The planned depth first. Where questions are few, the others give each again with another shortlist.
_DEPTHS = (None, 10, 3)


class Labelled(BaseModel):
    """`evidence` holds the ids of the messages that answer it, and none if memory has no answer."""

    model_config = ConfigDict(extra="forbid")

    user_id: Id
    question: Text
    evidence: frozenset[Id]


def read_labelled(path: Path) -> list[Labelled]:
    found = []
    for number, line in enumerate(path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        try:
            found += [Labelled.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise InvalidInputError(f"{path}, line {number}: {explain(error)}") from None
    return found


def labelled_of(conversation: Conversation) -> list[Labelled]:
    questions = [(item.text, item.evidence) for item in conversation.questions]
    questions += [(text, frozenset()) for text in conversation.unanswerable]
    return [Labelled(user_id=conversation.id, question=text, evidence=evidence) for text, evidence in questions]


def chat_samples(
    reader: Reader, selector: Selector, tenant: str, questions: Sequence[Labelled]
) -> Iterator[list[dict[str, str]]]:
    """No two are alike. A question whose evidence missed the shortlist gives none, since its right reply is unknown."""
    mixed = sorted(questions, key=lambda item: digest(item.user_id, item.question))
    seen: set[str] = set()
    for depth in _DEPTHS:
        for item in mixed:
            intent, pool, _ = reader.gather(Query(Scope(tenant, item.user_id), item.question, system_clock()), depth)
            if not pool.episodes:
                continue
            candidates, keep, messages = shortlist(pool, selector.judge(pool, intent).scores, intent)
            ids = [
                number
                for number, candidate in enumerate(candidates, 1)
                if any(saying.origin.message_id in item.evidence for saying in (candidate.episode, *candidate.repeats))
            ]
            if (ids or not item.evidence) and (key := digest(messages)) not in seen:
                seen.add(key)
                yield [*messages, {"role": "assistant", "content": as_reply(Reply(ids=ids[:keep]))}]
