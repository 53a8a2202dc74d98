"""The public interface over HTTP."""

import json
import random
from collections.abc import Iterator
from time import monotonic, sleep
from typing import Annotated, Any, cast

import httpx
from pydantic import BaseModel, Field, ValidationError

from memstream import calls, errors, wire
from memstream.calls import Call
from memstream.interface import Interface, Result
from memstream.records import MessageStatus, Receipt
from memstream.requests import ChangeRequest, FlushRequest, StatusRequest, UserRequest
from memstream.validation import validate

_WAIT_SECONDS = 60.0
_LONGEST_REQUEST = 25.0  # Proxies cut off requests that are silent for much longer.
_POLL_SECONDS = 0.25
_FIRST_BACKOFF, _LONGEST_BACKOFF = 0.1, 10.0
_RETRIED = (429, 502, 503, 504)
_ERRORS = {wire.PROBLEM_TYPE + problem.name: kind for kind, problem in wire.PROBLEMS.items()}


class _Options(BaseModel):
    url: Annotated[str, Field(pattern=r"^https?://[^\s/]\S*$")]
    api_key: Annotated[str, Field(pattern=r"^[!-~]+$")] | None
    timeout: Annotated[float, Field(gt=0, le=1e6)]
    retries: Annotated[int, Field(ge=0, le=100)]


class Client(Interface):
    """Talks to `memstream serve`, or to a cluster. The key decides the tenant.

    `timeout` bounds each request in seconds, besides any wait for the writer. A request that meets a broken
    connection, 429, 502, 503, 504 or a proxy's 500 is tried up to `retries` more times, which cannot store anything
    twice.
    """

    def __init__(self, url: str, *, api_key: str | None = None, timeout: float = 30.0, retries: int = 4) -> None:
        self._options = options = validate(_Options, url=url, api_key=api_key, timeout=timeout, retries=retries)
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {api_key}"} if api_key else {})
        try:
            self._http = httpx.Client(base_url=options.url, headers=headers, limits=httpx.Limits(max_connections=None))
        except httpx.InvalidURL as error:
            raise errors.InvalidInputError(f"url: {error}") from None

    def close(self) -> None:
        self._http.close()

    def _call(self, call: Call[Any, Result], request: Any) -> Result:
        if not isinstance(request, ChangeRequest) or not request.wait:
            return self._decoded(call, request)
        seconds = _WAIT_SECONDS if request.timeout is None else request.timeout
        deadline, request.timeout = monotonic() + seconds, min(seconds, _LONGEST_REQUEST)
        receipt = cast(Receipt, self._decoded(call, request, request.timeout))
        # A receipt that is pending ahead of its time was sent early on purpose: the writer is held up.
        was_cut_short = monotonic() >= deadline - seconds + _LONGEST_REQUEST
        while was_cut_short and receipt.pending and monotonic() < deadline:
            sleep(_POLL_SECONDS)
            try:
                receipt = self._decoded(calls.STATUS, StatusRequest(user_id=receipt.user_id, receipt=receipt))
            except errors.UnavailableError:
                break  # The change is accepted all the same.
        return cast(Result, receipt)

    def _export(self, request: UserRequest) -> Iterator[dict[str, Any]]:
        # Read whole, so that a broken connection is retried and never passes for a short export.
        lines = self._post(calls.EXPORT, request, 0).splitlines()
        try:
            return iter([json.loads(line) for line in lines])
        except ValueError:
            raise _foreign_reply(calls.EXPORT) from None

    def _flush(self, request: FlushRequest) -> None:
        deadline = monotonic() + (float("inf") if request.timeout is None else request.timeout)
        while True:
            request.timeout = min(max(0.0, deadline - monotonic()), _LONGEST_REQUEST)
            flushed = self._decoded(calls.FLUSH, request, request.timeout)
            if flushed.done:
                return
            if flushed.cause or monotonic() >= deadline:
                raise errors.UnavailableError(
                    f"accepted changes are safe but not written yet: {flushed.cause or 'timed out'}"
                )

    def _decoded(self, call: Call[Any, Result], request: BaseModel, waits: float = 0) -> Result:
        try:
            return wire.decode(call.result, self._post(call, request, waits))
        except ValidationError:
            raise _foreign_reply(call) from None

    def _post(self, call: Call[Any, Any], request: BaseModel, waits: float) -> bytes:
        if self._http.is_closed:
            raise errors.InvalidInputError("this client is closed")
        body = wire.encode_request(request)
        may_have_landed, attempt = False, 0
        while True:
            error: errors.MemstreamError
            try:
                timeout = httpx.Timeout(self._options.timeout, read=self._options.timeout + waits)
                reply = self._http.post(call.path, content=body, timeout=timeout)
            except httpx.RequestError as cause:
                error = errors.UnavailableError(f"cannot reach {self._http.base_url.netloc.decode()}: {cause!r}")
                may_have_landed |= not isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout)
            else:
                if reply.is_success:
                    return reply.content
                error = _error_of(reply)
                if call is calls.DELETE and may_have_landed and isinstance(error, errors.NotFoundError):
                    gone = MessageStatus(request.model_dump()["id"], "erased")  # By the try whose reply was lost.
                    return wire.encode(Receipt(request.model_dump()["user_id"], (gone,)))
                if not _is_passing(reply):
                    raise error
                may_have_landed |= not isinstance(error, errors.OverloadedError)
            backoff = min(_LONGEST_BACKOFF, _FIRST_BACKOFF * 2**attempt)
            asked = error.retry_after if isinstance(error, errors.OverloadedError) else 0.0
            if attempt == self._options.retries or asked > _LONGEST_BACKOFF:
                raise error
            sleep(asked + backoff * random.uniform(0.5, 1))
            attempt += 1


def _is_passing(reply: httpx.Response) -> bool:
    """memstream's own 500 would only come again. Ray Serve's proxy sends a bare one when a replica dies."""
    is_ours = wire.PROBLEM_TYPE.encode() in reply.content
    return reply.status_code in _RETRIED or (reply.status_code == 500 and not is_ours)


def _foreign_reply(call: Call[Any, Any]) -> errors.UnavailableError:
    return errors.UnavailableError(f"the reply to {call.path} is not memstream's; check the URL")


def _error_of(reply: httpx.Response) -> errors.MemstreamError:
    """The error that the server raised; or the nearest one, for a reply from something in between."""
    try:
        problem = reply.json()
        kind, detail = _ERRORS.get(problem["type"]), str(problem["detail"])
    except (ValueError, LookupError, TypeError):
        kind, detail = None, f"{reply.request.url.path} answered {reply.status_code} {reply.reason_phrase}"
    by_status = {
        401: errors.AccessDeniedError,
        403: errors.AccessDeniedError,
        413: errors.LimitExceededError,
        429: errors.RateLimitedError,
    }
    kind = kind or by_status.get(reply.status_code, errors.UnavailableError)
    if issubclass(kind, errors.OverloadedError):
        after = reply.headers.get("retry-after", "")
        return kind(detail, float(after) if after.isdecimal() else 1.0)
    return kind(detail)
