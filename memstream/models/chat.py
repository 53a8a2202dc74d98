"""The client of any OpenAI-compatible chat endpoint. Every generative role calls its model through one."""

import json
import logging
import random
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import Any, Literal

import httpx

from memstream import metrics
from memstream.errors import UnavailableError
from memstream.models.breaker import Breaker
from memstream.models.replies import Shape, parse, schema_of
from memstream.models.settings import Endpoint

Message = Mapping[str, str]
Failure = Literal["invalid", "timeout", "unreachable", "refused", "busy", "open"]

_log = logging.getLogger(__name__)
_TRIES = 4
_FIRST_PAUSE = 0.1
_MAX_REPLY_BYTES = 1 << 20
_ABOUT_ONE_REQUEST = (400, 413, 422)


class ModelError(UnavailableError):
    """A call gave nothing usable, so the role's built-in form should answer. The message quotes no text."""

    def __init__(self, failure: Failure, detail: str, *, is_up: bool = False) -> None:
        super().__init__(detail)
        self.failure = failure
        self.is_up = is_up


def request_of(endpoint: Endpoint, messages: Sequence[Message], shape: type[Shape], max_tokens: int) -> dict[str, Any]:
    body = {
        "model": endpoint.model,
        "messages": [dict(message) for message in messages],
        "max_tokens": max_tokens,
        "temperature": 0,
        "seed": 0,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": endpoint.role, "strict": True, "schema": schema_of(shape)},
        },
    }
    return {key: value for key, value in (body | endpoint.options).items() if value is not None}


class Chat:
    """Thread-safe. Each role has its own, so that the writer's backlog and failures never hold up a query.

    It needs no closing: its threads and connections end with it.
    """

    def __init__(self, endpoint: Endpoint, clock: Callable[[], float] = time.monotonic) -> None:
        self.endpoint = endpoint
        key = endpoint.api_key
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {key.get_secret_value()}"} if key else None,
            limits=httpx.Limits(max_connections=endpoint.concurrency),
        )
        base = httpx.URL(endpoint.url)
        self._url = base.copy_with(path=f"{base.path.rstrip('/')}/chat/completions")
        # A socket's timeout starts again with each byte. Only waiting on another thread makes a deadline.
        self._threads = ThreadPoolExecutor(endpoint.concurrency, f"memstream-{endpoint.role}-model")
        self._breaker = Breaker(clock)
        weakref.finalize(self, self._http.close)

    def complete(self, messages: Sequence[Message], shape: type[Shape], max_tokens: int) -> Shape:
        """The model's reply as a `shape`. Blocks for at most the role's timeout; raises only `ModelError`."""
        role = self.endpoint.role
        body = request_of(self.endpoint, messages, shape, max_tokens)
        try:
            reply = parse(self._guarded(json.dumps(body).encode()), shape)
            if reply is None:
                raise ModelError("invalid", f"the {role}'s model did not reply in its schema", is_up=True)
        except ModelError as error:
            metrics.MODEL_CALLS.labels(role, error.failure).inc()
            raise
        metrics.MODEL_CALLS.labels(role, "ok").inc()
        return reply

    def _guarded(self, body: bytes) -> str:
        role = self.endpoint.role
        if not self._breaker.admits():
            raise ModelError("open", f"the {role}'s endpoint keeps failing, and is left alone for now")
        was_open, started = self._breaker.is_open, time.monotonic()
        try:
            with metrics.MODEL_SECONDS.labels(role).time():
                text = self._within_deadline(body)
        except ModelError as error:
            if error.failure != "busy":
                self._breaker.note(is_up=error.is_up, seconds_lost=time.monotonic() - started)
            _log.log(logging.DEBUG if was_open else logging.WARNING, "a model call failed: %s", error)
            raise
        else:
            self._breaker.note(is_up=True)
            return text
        finally:
            metrics.MODEL_CIRCUIT_OPEN.labels(role).set(self._breaker.is_open)

    def _within_deadline(self, body: bytes) -> str:
        role, timeout = self.endpoint.role, self.endpoint.timeout
        try:
            call = self._threads.submit(self._with_retries, body, time.monotonic() + timeout)
        except RuntimeError:
            raise ModelError("busy", "no thread can be started") from None
        try:
            return call.result(timeout)
        except TimeoutError:
            if call.cancel():
                raise ModelError("busy", f"the {role} has `llm_concurrency` calls under way") from None
            raise self._late() from None

    def _with_retries(self, body: bytes, deadline: float) -> str:
        for tried in count(1):
            pause = _FIRST_PAUSE * 2 ** (tried - 1) * random.uniform(0.5, 1.5)
            try:
                response, content = self._post(body, deadline)
            except httpx.TimeoutException:
                raise self._late() from None
            except httpx.HTTPError as cause:
                error = ModelError("unreachable", f"the {self.endpoint.role}'s endpoint: {type(cause).__name__}")
            else:
                if (status := response.status_code) == httpx.codes.OK:
                    return self._text_of(content)
                detail = f"the {self.endpoint.role}'s endpoint replied HTTP {status}"
                error = ModelError("refused", detail, is_up=status in _ABOUT_ONE_REQUEST)
                if status != httpx.codes.TOO_MANY_REQUESTS and not response.is_server_error:
                    break
                pause = max(pause, _seconds(response.headers.get("Retry-After", "")))
            if tried == _TRIES or time.monotonic() + pause >= deadline:
                break
            time.sleep(pause)
        raise error

    def _post(self, body: bytes, deadline: float) -> tuple[httpx.Response, bytes]:
        if (left := deadline - time.monotonic()) <= 0:
            raise self._late()
        headers, content = {"Content-Type": "application/json"}, bytearray()
        with self._http.stream("POST", self._url, content=body, headers=headers, timeout=left) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if time.monotonic() > deadline:
                    raise self._late()
                if len(content) > _MAX_REPLY_BYTES:
                    raise ModelError("invalid", f"the {self.endpoint.role}'s endpoint sent an endless reply")
        return response, bytes(content)

    def _text_of(self, content: bytes) -> str:
        try:
            completion = json.loads(content)
            text = completion["choices"][0]["message"]["content"]
        except (ValueError, LookupError, TypeError, RecursionError):
            raise ModelError("invalid", f"the {self.endpoint.role}'s endpoint sent no chat completion") from None
        usage = completion.get("usage")
        for kind, path in _USAGE.items():
            metrics.MODEL_TOKENS.labels(self.endpoint.role, kind).inc(_count(usage, path))
        return text if isinstance(text, str) else ""

    def _late(self) -> ModelError:
        role = self.endpoint.role
        return ModelError("timeout", f"the {role}'s model took longer than `{role}_timeout`")


_USAGE = {
    "prompt": ("prompt_tokens",),
    "cached": ("prompt_tokens_details", "cached_tokens"),
    "completion": ("completion_tokens",),
}


def _count(value: Any, path: Sequence[str]) -> int:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, int) and 0 < value < 1 << 32 else 0


def _seconds(header: str) -> float:
    try:
        return float(header)
    except ValueError:
        return 0.0
