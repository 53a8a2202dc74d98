"""The engine of both profiles: one method for each call, over the ports. None of them waits for a writer."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from memstream import metrics
from memstream.backends.ports import TurnLog, UserMemory
from memstream.errors import InvalidInputError, LimitExceededError
from memstream.events import MAX_ERASED_IDS, EraseEvent, ErasureTarget, Event, RestoreEvent, UpdateEvent
from memstream.filters import selection_of
from memstream.portable import MAX_EPISODE_CHARS
from memstream.recall import browse
from memstream.recall.export import export_records
from memstream.recall.hits import fact_of
from memstream.recall.knowledge import GraphView
from memstream.recall.reader import Query, Reader
from memstream.recall.usage import UsageTally
from memstream.records import Answer, Context, Fact, Hit, MessageStatus, Page, Receipt, Results
from memstream.requests import (
    AddRequest,
    AskRequest,
    ContextRequest,
    DeleteRequest,
    FactsRequest,
    FlushRequest,
    ForgetRequest,
    GetRequest,
    MemoriesRequest,
    QueryRequest,
    RestoreRequest,
    SearchRequest,
    StatusRequest,
    UpdateRequest,
    UserRequest,
)
from memstream.rows import Scope
from memstream.settings import Settings
from memstream.validation import json_size, localise
from memstream.write import receipts
from memstream.write.accept import check_limit, recent_turns, turn_events

Clock = Callable[[], datetime]
Barrier = Callable[[Scope | None], Callable[[], bool]]

_RESTORED_AS = {"ledger": "erased", "insight": "stored"}


def system_clock() -> datetime:
    return datetime.now(UTC)


class Engine:
    """Thread-safe. Every call takes the tenant, which no request can name.

    `consolidated` closes the open batches of one user or all, and returns a test of whether they are written.
    """

    def __init__(
        self,
        log: TurnLog,
        store: UserMemory,
        reader: Reader,
        settings: Settings,
        consolidated: Barrier | None = None,
        clock: Clock = system_clock,
    ) -> None:
        self._consolidated = consolidated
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

    def ask(self, tenant: str, request: AskRequest) -> Answer:
        answer = self.reader.ask(self._query(tenant, request))
        self._usage.note(Scope(tenant, request.user_id), answer.hits)
        return answer

    def facts(self, tenant: str, request: FactsRequest) -> list[Fact]:
        scene = self.reader.scene(Scope(tenant, request.user_id))
        as_of = request.as_of and localise(request.as_of, None)
        return [fact_of(span) for span in scene.select(request.subject, request.relation, request.history, as_of)]

    def memories(self, tenant: str, request: MemoriesRequest) -> Page:
        scope = Scope(tenant, request.user_id)
        return browse.page(
            self._store, self.reader, scope, selection_of(request.filters), request.cursor, request.limit
        )

    def get(self, tenant: str, request: GetRequest) -> Hit:
        scope = Scope(tenant, request.user_id)
        return browse.find(self._store, self.reader.scene(scope), scope, request.id)

    def update(self, tenant: str, request: UpdateRequest) -> Receipt:
        if not request.text.strip():
            raise InvalidInputError("text: it is empty; `delete` removes a memory")
        if len(request.text) > MAX_EPISODE_CHARS:
            raise LimitExceededError(f"text: a memory holds at most {MAX_EPISODE_CHARS:,} characters")
        scope = Scope(tenant, request.user_id)
        others = self._other_ids(scope, request.id)
        event = UpdateEvent(**self._envelope(scope), memory_id=request.id, other_ids=others, text=request.text)
        [seq] = self._append(scope, [event])
        return Receipt(request.user_id, (receipts.pending(request.id, seq, "stored"),))

    def delete(self, tenant: str, request: DeleteRequest) -> Receipt:
        scope = Scope(tenant, request.user_id)
        ids = (request.id, *self._other_ids(scope, request.id))
        [seq] = self._append(scope, [EraseEvent(**self._envelope(scope), target="memory", ids=ids)])
        return Receipt(request.user_id, (receipts.pending(request.id, seq, "erased"),))

    def forget(self, tenant: str, request: ForgetRequest) -> Receipt:
        scope = Scope(tenant, request.user_id)
        if request.message_ids is not None:
            check_limit("the number of message ids", len(request.message_ids), "max_messages", self.settings)
            return self._erase(scope, "message", request.message_ids)
        if request.session_id is not None:
            return self._erase(scope, "session", [request.session_id])
        if request.agent_id is not None:
            return self._erase(scope, "agent", [request.agent_id])
        return self._erase(scope, "everything", [])

    def export(self, tenant: str, request: UserRequest) -> Iterator[dict[str, Any]]:
        return export_records(self._store, Scope(tenant, request.user_id).key)

    def restore(self, tenant: str, request: RestoreRequest) -> Receipt:
        check_limit("the number of records", len(request.records), "max_messages", self.settings)
        largest = max((json_size(item.metadata) for item in request.records if item.type != "ledger"), default=0)
        check_limit("the size of metadata", largest, "max_metadata_bytes", self.settings)
        scope = Scope(tenant, request.user_id)
        seqs = self._append(scope, [RestoreEvent(**self._envelope(scope), record=item) for item in request.records])
        statuses = [
            receipts.pending(item.id, seq, item.digest if item.type == "message" else _RESTORED_AS[item.type])
            for item, seq in zip(request.records, seqs, strict=True)
        ]
        return Receipt(request.user_id, tuple(statuses))

    def barrier(self, tenant: str, request: FlushRequest) -> Callable[[], bool]:
        """A test of whether all that was accepted before this call is written and consolidated."""
        scope = Scope(tenant, request.user_id) if request.user_id else None
        self.log_usage(scope)
        current = self._log.barrier(scope)
        # The insights of the last batches return through the turn log.
        later: list[Barrier] = [self._consolidated, self._log.barrier] if self._consolidated else []

        def passed() -> bool:
            nonlocal current
            while current():
                if not later:
                    return True
                current = later[0](scope)
                del later[0]
            return False

        return passed

    def knowledge_graph(self, tenant: str, limit: int = 100) -> GraphView:
        """At most `limit` nodes of what every user of the tenant may see, and the edges among them."""
        return self.reader.knowledge.view(tenant, limit) if self.reader.knowledge else GraphView([], [], False)

    def log_usage(self, scope: Scope | None = None) -> None:
        if events := self._usage.drain(self._clock(), scope):
            self._log.append(events)

    def _other_ids(self, scope: Scope, memory_id: str) -> tuple[str, ...]:
        """A fact's other sayings, since an event ahead in the log may erase the named one. Raises for an unknown id."""
        scene = self.reader.scene(scope)
        browse.find(self._store, scene, scope, memory_id)
        told = ([fact.memory_id for fact in span.support] for span in scene.spans)
        others = [other for ids in told if memory_id in ids for other in ids if other != memory_id]
        return tuple(others[1 - MAX_ERASED_IDS :])

    def _erase(self, scope: Scope, target: ErasureTarget, ids: Sequence[str]) -> Receipt:
        runs = [tuple(ids[at : at + MAX_ERASED_IDS]) for at in range(0, max(1, len(ids)), MAX_ERASED_IDS)]
        seqs = self._append(scope, [EraseEvent(**self._envelope(scope), target=target, ids=run) for run in runs])
        statuses = [
            receipts.pending(item, seq, "erased")
            for run, seq in zip(runs, seqs, strict=True)
            for item in run or [target]
        ]
        return Receipt(scope.user_id, tuple(statuses))

    def _envelope(self, scope: Scope) -> dict[str, Any]:
        return {"tenant": scope.tenant, "user_id": scope.user_id, "accepted_at": self._clock()}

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
            scope=Scope(tenant, request.user_id),
            text=request.query,
            now=localise(request.now or self._clock(), request.timezone),
            recent=recent_turns(request.recent),
            selection=selection_of(request.filters, request.timezone),
        )
