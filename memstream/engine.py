"""The engine of both profiles: one method for each call, over the ports. None of them waits for a writer."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from memstream import metrics
from memstream.backends.ports import TurnLog, UserMemory
from memstream.errors import InvalidInputError
from memstream.events import Event
from memstream.filters import selection_of
from memstream.recall import browse
from memstream.recall.reader import Query, Reader
from memstream.recall.usage import UsageTally
from memstream.records import Context, Hit, MessageStatus, Page, Receipt, Results
from memstream.requests import (
    AddRequest,
    ContextRequest,
    FlushRequest,
    GetRequest,
    MemoriesRequest,
    QueryRequest,
    SearchRequest,
    StatusRequest,
)
from memstream.rows import Scope
from memstream.settings import Settings
from memstream.validation import localise
from memstream.write import receipts
from memstream.write.accept import check_limit, recent_turns, turn_events

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


class Engine:
    """Thread-safe. Every call takes the tenant, which no request can name."""

    def __init__(
        self, log: TurnLog, store: UserMemory, reader: Reader, settings: Settings, clock: Clock = system_clock
    ) -> None:
        self.settings = settings
        self.reader = reader
        self._log = log
        self._store = store
        self._clock = clock
        self._usage = UsageTally()

    def add(self, tenant: str, request: AddRequest) -> Receipt:
        items = turn_events(tenant, request, self._clock(), self.settings)
        events = [item for item in items if not isinstance(item, MessageStatus)]
        seqs = iter(self._append(Scope(tenant, request.user_id), events))
        metrics.MESSAGES.labels("skipped").inc(len(items) - len(events))
        statuses = [
            item
            if isinstance(item, MessageStatus)
            else receipts.pending(item.id, next(seqs), item.digest, message.note)
            for item, message in zip(items, request.messages, strict=True)
        ]
        return Receipt(request.user_id, tuple(statuses))

    def status(self, tenant: str, request: StatusRequest) -> Receipt:
        if request.receipt.user_id != request.user_id:
            raise InvalidInputError("receipt: it belongs to another user")
        return receipts.refreshed(self._store, Scope(tenant, request.user_id).key, request.receipt)

    def search(self, tenant: str, request: SearchRequest) -> Results:
        results = self.reader.search(self._query(tenant, request), request.top_k)
        self._usage.note(Scope(tenant, request.user_id), results)
        return results

    def context(self, tenant: str, request: ContextRequest) -> Context:
        context = self.reader.context(self._query(tenant, request), request.max_tokens)
        self._usage.note(Scope(tenant, request.user_id), context.hits)
        return context

    def memories(self, tenant: str, request: MemoriesRequest) -> Page:
        scope = Scope(tenant, request.user_id).key
        return browse.page(self._store, scope, selection_of(request.filters), request.cursor, request.limit)

    def get(self, tenant: str, request: GetRequest) -> Hit:
        return browse.find(self._store, Scope(tenant, request.user_id).key, request.id)

    def barrier(self, tenant: str, request: FlushRequest) -> Callable[[], bool]:
        """A test of whether all that was accepted before this call is written."""
        scope = Scope(tenant, request.user_id) if request.user_id else None
        self.log_usage(scope)
        return self._log.barrier(scope)

    def log_usage(self, scope: Scope | None = None) -> None:
        if events := self._usage.drain(self._clock(), scope):
            self._log.append(events)

    def _append(self, scope: Scope, events: Sequence[Event]) -> list[int]:
        """The user's noted use rides along, ahead of any eviction that the events cause."""
        if not events:
            return []
        used = self._usage.drain(self._clock(), scope)
        return self._log.append([*used, *events])[len(used) :]

    def _query(self, tenant: str, request: QueryRequest) -> Query:
        check_limit("the length of the query", len(request.query), "max_query_chars", self.settings)
        if not request.query.strip():
            raise InvalidInputError("query: it is empty; `memories` lists without one")
        return Query(
            scope=Scope(tenant, request.user_id).key,
            text=request.query,
            now=localise(request.now or self._clock(), request.timezone),
            recent=recent_turns(request.recent),
            selection=selection_of(request.filters, request.timezone),
        )
