"""Serves one call: admits it, reads its body, runs it on a lane, and waits for the writer if it is asked to."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from memstream import calls, metrics, wire
from memstream.api.access import tenant_of
from memstream.api.admission import Allowances, Room
from memstream.api.keys import Keyring
from memstream.api.lanes import Lane
from memstream.calls import Call, Permission
from memstream.errors import InvalidInputError, LimitExceededError, UnavailableError
from memstream.profile import Profile, current, is_written, with_cause
from memstream.records import Receipt
from memstream.requests import AddRequest, ChangeRequest, FlushRequest, RestoreRequest, StatusRequest
from memstream.validation import validate

EXPORT_TYPE = "application/x-ndjson"
_JSON = "application/json"
_LARGE_BODY = 64 * 1024
_BODY_SECONDS = 60
_MAX_WAIT_SECONDS = 300
_FIRST_POLL, _LAST_POLL = 0.01, 0.2
_SAVE_SECONDS = 10
_EXPORT_STEP = 200


class Service:
    """Queries, changes, waits and bulk work have separate threads, so that none queues behind another kind.

    A wait reads the store. While that is down, it must not hold up the changes, which need only the log.
    """

    def __init__(
        self,
        profile: Profile,
        keyring: Keyring,
        quota_ledger: Path | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.profile = profile
        self.keyring = keyring
        self.is_draining = False
        self._settings = settings = profile.engine.settings
        self._allowances = Allowances(settings, quota_ledger, clock)
        self._queries = Lane("query", settings.query_threads)
        self._changes = Lane("change", settings.query_threads)
        self._waits = Lane("wait", settings.query_threads)
        self._bulk = Lane("bulk", 1)
        self._query_room = Room(settings.max_queries_in_flight, "max_queries_in_flight")
        self._change_room = Room(settings.max_changes_in_flight, "max_changes_in_flight")
        self._bulk_room = Room(settings.max_bulk_in_flight, "max_bulk_in_flight")

    async def serve(self, call: Call[Any, Any], http: Request) -> Response:
        tenant = self._admit(http, call.needs)
        is_query = call.needs == "read"
        with ExitStack() as rooms:
            rooms.enter_context((self._query_room if is_query else self._change_room).enter(tenant))
            if call is calls.EXPORT:
                rooms.enter_context(self._bulk_room.enter(tenant))
            body = await self._read(http, lambda: rooms.enter_context(self._bulk_room.enter(tenant)))
            if len(body) > _LARGE_BODY:
                lane, request = self._bulk, await self._bulk.run(tenant, lambda: _parse(call, body))
            else:
                lane, request = self._queries if is_query else self._changes, _parse(call, body)
            if isinstance(request, FlushRequest):
                return await self._flush(tenant, request)
            if isinstance(request, ChangeRequest):
                return await self._change(call, tenant, request, lane)
            if call is calls.EXPORT:
                records = await self._bulk.run(tenant, lambda: self.profile.engine.export(tenant, request))
                return _Export(self._lines(tenant, records), rooms.pop_all())
            if isinstance(request, StatusRequest):
                request.receipt = with_cause(request.receipt, None)
            method = getattr(self.profile.engine, call.name)
            return Response(await lane.run(tenant, lambda: wire.encode(method(tenant, request))), media_type=_JSON)

    async def graph(self, http: Request) -> Response:
        """The inspector's view of the tenant's knowledge. It is no part of the public interface."""
        tenant = self._admit(http, "read")
        with self._query_room.enter(tenant):
            view = await self._queries.run(tenant, lambda: self.profile.engine.knowledge_graph(tenant))
        return Response(wire.encode(view), media_type=_JSON)

    async def keep_house(self) -> None:
        """Runs until it is cancelled."""
        while True:
            await asyncio.sleep(_SAVE_SECONDS)
            await asyncio.to_thread(self._allowances.save)

    def close(self) -> None:
        for lane in (self._queries, self._changes, self._waits, self._bulk):
            lane.close()
        self._allowances.save()
        self.profile.close()

    def _label(self, tenant: str) -> str:
        return tenant if self._settings.tenant_metrics else "all"

    def _admit(self, http: Request, needs: Permission | None) -> str:
        tenant = http.scope["tenant"] = tenant_of(http.headers, self.keyring, needs)
        http.scope["tenant_label"] = self._label(tenant)
        self._allowances.take_request(tenant)
        return tenant

    async def _read(self, http: Request, on_large: Callable[[], object]) -> bytes:
        """Stops at the limit, whether or not the length was declared."""
        limit = self._settings.max_body_bytes
        too_large = LimitExceededError(f"the body is past the limit max_body_bytes of {limit:,}")
        declared = http.headers.get("content-length", "")
        if declared.isdecimal() and (len(declared) > 18 or int(declared) > limit):
            raise too_large
        body = bytearray()
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                async for chunk in http.stream():
                    if len(body) + len(chunk) > limit:
                        raise too_large
                    if len(body) <= _LARGE_BODY < len(body) + len(chunk):
                        on_large()
                    body += chunk
        except (TimeoutError, ClientDisconnect):
            raise InvalidInputError(f"the body did not arrive whole within {_BODY_SECONDS} seconds") from None
        return bytes(body)

    async def _change(self, call: Call[Any, Any], tenant: str, request: ChangeRequest, lane: Lane) -> Response:
        count = len(request.messages) if isinstance(request, AddRequest) else 0
        if count := len(request.records) if isinstance(request, RestoreRequest) else count:
            self._allowances.take_messages(tenant, count)
        try:
            accepted: Receipt = await lane.run(tenant, lambda: getattr(self.profile.engine, call.name)(tenant, request))
        except (InvalidInputError, UnavailableError):
            if count:
                self._allowances.return_messages(tenant, count)
            raise
        metrics.TENANT_MESSAGES.labels(self._label(tenant)).inc(count)
        self.profile.wake()
        receipt = accepted
        if request.wait and receipt.pending:
            await self._until(tenant, lambda: is_written(self.profile, tenant, accepted), request.timeout)
            try:
                lane = self._waits if lane is self._changes else lane
                receipt = await lane.run(tenant, lambda: current(self.profile, tenant, accepted))
            except UnavailableError as error:  # The log has the change, so this is no failure of the call.
                receipt = with_cause(accepted, str(error))
        return Response(wire.encode(receipt), 202 if receipt.pending else 200, media_type=_JSON)

    async def _flush(self, tenant: str, request: FlushRequest) -> Response:
        passed = await self._changes.run(tenant, lambda: self.profile.engine.barrier(tenant, request))
        self.profile.wake()
        done = await self._until(tenant, passed, request.timeout)
        flushed = wire.Flushed(done, None if done else self.profile.failure)
        return Response(wire.encode(flushed), 200 if done else 202, media_type=_JSON)

    async def _until(self, tenant: str, done: Callable[[], bool], timeout: float | None) -> bool:
        """Polls, so that a waiting request holds no thread."""
        seconds = min(self._settings.timeout if timeout is None else timeout, _MAX_WAIT_SECONDS)
        deadline, pause = time.monotonic() + seconds, _FIRST_POLL
        while True:
            await asyncio.sleep(min(pause, max(0.0, deadline - time.monotonic())))
            with suppress(UnavailableError):
                if await self._waits.run(tenant, done):
                    return True
            is_slow = pause >= _LAST_POLL
            if time.monotonic() >= deadline or (is_slow and (self.profile.failure or self.is_draining)):
                return False
            pause = min(_LAST_POLL, pause * 1.3)

    async def _lines(self, tenant: str, records: Iterator[dict[str, Any]]) -> AsyncIterator[str]:
        def step() -> str:
            return "".join(json.dumps(record) + "\n" for record in islice(records, _EXPORT_STEP))

        while lines := await self._bulk.run(tenant, step):
            yield lines


class _Export(StreamingResponse):
    """Holds its places until the reply ends. The generator cannot: a caller who hangs up leaves that unfinished."""

    def __init__(self, lines: AsyncIterator[str], rooms: ExitStack) -> None:
        super().__init__(lines, media_type=EXPORT_TYPE)
        self._rooms = rooms

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._rooms:
            await super().__call__(scope, receive, send)


def _parse(call: Call[Any, Any], body: bytes) -> Any:
    # pydantic's own parser refuses the lone surrogates that `Memory` repairs.
    try:
        values = json.loads(body or b"{}")
    except (ValueError, RecursionError) as error:
        where = f" at character {error.pos}: {error.msg}" if isinstance(error, json.JSONDecodeError) else ""
        raise InvalidInputError(f"the body is not JSON that can be read{where}") from None
    if not isinstance(values, dict):
        raise InvalidInputError("the body must be a JSON object")
    request: BaseModel = validate(call.request, **values)
    if isinstance(request, StatusRequest):
        wire.encode_request(request)  # The reply repeats the receipt, so one that cannot be sent is refused.
    return request
