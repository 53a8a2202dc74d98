"""Results and errors as JSON, in both directions."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, TypeAdapter

from memstream import errors
from memstream.records import Answer, Context, Fact, Results

Result = TypeVar("Result")

PROBLEM_TYPE = "urn:memstream:problem:"


@dataclass(frozen=True, slots=True)
class Flushed:
    """`done` is false if the time ran out first, or if the writer is held up by `cause`."""

    done: bool
    cause: str | None = None


@dataclass(frozen=True, slots=True)
class ContextBody(Results):
    """A context, with the fields of its results beside its own."""

    text: str = ""
    tokens: int = 0


@dataclass(frozen=True, slots=True)
class AnswerBody(Results):
    """An answer, with the fields of its results beside its own."""

    text: str = ""
    abstained: bool = False


@dataclass(frozen=True, slots=True)
class FactsBody:
    facts: list[Fact]


class Problem(NamedTuple):
    name: str
    status: int


# An error takes the first entry that it is an instance of.
PROBLEMS: dict[type[errors.MemstreamError], Problem] = {
    errors.LimitExceededError: Problem("limit-exceeded", 413),
    errors.InvalidInputError: Problem("invalid-input", 422),
    errors.NotFoundError: Problem("not-found", 404),
    errors.AccessDeniedError: Problem("access-denied", 403),
    errors.RateLimitedError: Problem("rate-limited", 429),
    errors.OverloadedError: Problem("overloaded", 503),
    errors.UnavailableError: Problem("unavailable", 503),
    errors.StoreMismatchError: Problem("store-mismatch", 503),
}


def body_type(result: object) -> Any:
    """Every body is an object whose `hits`, if it has any, are a list."""
    bodies: dict[object, object] = {Context: ContextBody, Answer: AnswerBody, list[Fact]: FactsBody}
    return bodies.get(result, result)


def encode(result: object) -> bytes:
    match result:
        case Context(text, tokens, found):
            result = ContextBody(found.hits, found.plan, found.has_answer, found.degraded, text, tokens)
        case Answer(text, found, abstained):
            result = AnswerBody(found.hits, found.plan, found.has_answer, found.degraded, text, abstained)
        case list():
            result = FactsBody(result)
    kind: Any = type(result)
    return _adapter(kind).dump_json(result)


def encode_request(request: BaseModel) -> str:
    try:
        return request.model_dump_json(by_alias=True)
    except ValueError:  # Only a receipt's text gets this far unchecked.
        raise errors.InvalidInputError("receipt: holds a lone surrogate, which is not valid Unicode") from None


def decode(kind: type[Result], body: bytes) -> Result:
    """Ignores fields that a later server has added."""
    result: Any = _adapter(body_type(kind)).validate_json(body)
    if isinstance(result, ContextBody | AnswerBody):
        found = Results(result.hits, result.plan, result.has_answer, result.degraded)
        result = (
            Context(result.text, result.tokens, found)
            if isinstance(result, ContextBody)
            else Answer(result.text, found, result.abstained)
        )
    elif isinstance(result, FactsBody):
        result = result.facts
    decoded: Result = result
    return decoded


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
