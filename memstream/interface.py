"""The public methods. Each validates its arguments into a request and hands that on."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, Self, TypeVar

from memstream import calls
from memstream.calls import Call
from memstream.errors import InvalidInputError
from memstream.filters import Filters
from memstream.portable import in_parts
from memstream.records import Answer, Context, Fact, Hit, Page, Receipt, Results
from memstream.requests import FlushRequest, UserRequest
from memstream.validation import validate

Messages = str | Mapping[str, Any] | Iterable[Mapping[str, Any] | str]
AnyFilters = Filters | Mapping[str, Any]
Result = TypeVar("Result")


class Interface(ABC):
    """Every method is thread-safe, and raises only subclasses of `MemstreamError`.

    A change is durable when its method returns. With `wait`, it then waits until the change is written or
    `timeout` seconds pass; a receipt that is still `pending` is no failure, and `status` follows it up.

    Queries take `recent`, the last turns of the chat, to resolve pronouns; and `now` and `timezone`, to resolve
    words such as "yesterday".
    """

    def add(
        self,
        messages: Messages,
        *,
        user_id: str,
        session_id: str | None = None,
        agent_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        recent: Messages | None = None,
        timezone: str | None = None,
        wait: bool = True,
        timeout: float | None = None,
    ) -> Receipt:
        """Remembers a string, or OpenAI-shaped messages with an optional `id`, `name` and `timestamp` each."""
        return self._send(calls.ADD, locals())

    def status(self, receipt: Receipt, *, user_id: str | None = None) -> Receipt:
        """A fresh copy of a receipt."""
        if not isinstance(receipt, Receipt):
            raise InvalidInputError("receipt: must be the Receipt that a change returned")
        return self._send(calls.STATUS, {"receipt": receipt, "user_id": user_id or receipt.user_id})

    def search(
        self,
        query: str,
        *,
        user_id: str,
        top_k: int | None = None,
        recent: Messages | None = None,
        filters: AnyFilters | None = None,
        now: datetime | str | None = None,
        timezone: str | None = None,
    ) -> Results:
        """The best memories for a query. Without `top_k`, a more complex query gets more of them."""
        return self._send(calls.SEARCH, locals())

    def context(
        self,
        query: str,
        *,
        user_id: str,
        max_tokens: int = 550,
        recent: Messages | None = None,
        filters: AnyFilters | None = None,
        now: datetime | str | None = None,
        timezone: str | None = None,
    ) -> Context:
        """The text to put in a prompt before replying to `query`."""
        return self._send(calls.CONTEXT, locals())

    def ask(
        self,
        question: str,
        *,
        user_id: str,
        recent: Messages | None = None,
        filters: AnyFilters | None = None,
        now: datetime | str | None = None,
        timezone: str | None = None,
    ) -> Answer:
        """A short answer from memory with its evidence, or an abstention."""
        return self._send(calls.ASK, locals())

    def facts(
        self,
        *,
        user_id: str,
        subject: str | None = None,
        relation: str | None = None,
        history: bool = False,
        as_of: datetime | str | None = None,
    ) -> list[Fact]:
        """What was stated as true and holds now, or held at `as_of`. `history` adds what held earlier."""
        return self._send(calls.FACTS, locals())

    def memories(
        self, *, user_id: str, filters: AnyFilters | None = None, cursor: str | None = None, limit: int = 100
    ) -> Page:
        """A page of the user's memories, oldest first. Facts are among them only if `filters.kinds` asks."""
        return self._send(calls.MEMORIES, locals())

    def get(self, id: str, *, user_id: str) -> Hit:
        """One memory, or `NotFoundError`."""
        return self._send(calls.GET, locals())

    def update(self, id: str, text: str, *, user_id: str, wait: bool = True, timeout: float | None = None) -> Receipt:
        """Replaces a memory's text, and erases the old text with all that was derived from it. The id stays."""
        return self._send(calls.UPDATE, locals())

    def delete(self, id: str, *, user_id: str, wait: bool = True, timeout: float | None = None) -> Receipt:
        """Erases one memory, and all that was derived from it."""
        return self._send(calls.DELETE, locals())

    def forget(
        self,
        *,
        user_id: str,
        everything: bool = False,
        session_id: str | None = None,
        agent_id: str | None = None,
        message_ids: Iterable[str] | None = None,
        wait: bool = True,
        timeout: float | None = None,
    ) -> Receipt:
        """Erases what exactly one selector names, out of all that was accepted before this call."""
        return self._send(calls.FORGET, locals())

    def export(self, *, user_id: str) -> Iterator[dict[str, Any]]:
        """The user's written memory as versioned, JSON-ready records."""
        return self._export(validate(UserRequest, user_id=user_id))

    def restore(
        self, records: Iterable[Mapping[str, Any]], *, user_id: str, wait: bool = True, timeout: float | None = None
    ) -> Receipt:
        """Adds the records of an export to a user. A message that the user already has stays as it is.

        All records are checked before any is accepted. If the call fails later, it is safe to repeat.
        """
        request = validate(calls.RESTORE.request, records=records, user_id=user_id, wait=wait, timeout=timeout)
        parts = [request.model_copy(update={"records": part}) for part in in_parts(request.records)]
        return Receipt(user_id, tuple(item for part in parts for item in self._call(calls.RESTORE, part).messages))

    def flush(self, *, user_id: str | None = None, timeout: float | None = None) -> None:
        """Returns when all that was accepted so far is written. Raises `UnavailableError` if it cannot be."""
        self._flush(validate(FlushRequest, user_id=user_id, timeout=timeout))

    @abstractmethod
    def close(self) -> None:
        """Releases threads, files and connections. Calling it twice is harmless."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _send(self, call: Call[Any, Result], arguments: Mapping[str, object]) -> Result:
        return self._call(
            call, validate(call.request, **{key: value for key, value in arguments.items() if key != "self"})
        )

    @abstractmethod
    def _call(self, call: Call[Any, Result], request: Any) -> Result: ...

    @abstractmethod
    def _export(self, request: UserRequest) -> Iterator[dict[str, Any]]: ...

    @abstractmethod
    def _flush(self, request: FlushRequest) -> None: ...
