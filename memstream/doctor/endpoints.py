"""What is reached over HTTP: each generative role's model, and a memstream server."""

from collections.abc import Iterator
from typing import get_args

import httpx
from pydantic import BaseModel

from memstream import calls
from memstream.assembly import build_chat
from memstream.doctor.findings import Finding
from memstream.models.chat import Failure, ModelError
from memstream.models.settings import ModelRole
from memstream.settings import Settings

_SERVER_SECONDS = 10
_FIXES: dict[Failure, str] = {
    "unreachable": "Start the endpoint, or correct MEMSTREAM_{role}_URL or MEMSTREAM_LLM_URL",
    "refused": "401 or 403: correct the API key. 404: correct the model's name, and end the URL with /v1",
    "timeout": "Let the model finish loading, or raise MEMSTREAM_{role}_TIMEOUT",
    "invalid": "Use a server that supports `response_format` with a JSON schema, and a model that does not think aloud",
}


class _Ready(BaseModel):
    ready: bool


def check_models(settings: Settings) -> Iterator[Finding]:
    """One call of a few tokens for each role, through its own client and within its own timeout."""
    for role in get_args(ModelRole):
        if chat := build_chat(settings, role):
            try:
                chat.complete([{"role": "user", "content": 'Reply with the JSON {"ready": true}.'}], _Ready, 32)
            except ModelError as error:
                yield Finding(
                    role, "failed", str(error), _FIXES.get(error.failure, "").format(role=role.upper()) or None
                )
            else:
                yield Finding(role, "ok", f"{chat.endpoint.model} answers")


def check_server(url: str, api_key: str | None) -> Iterator[Finding]:
    try:
        with httpx.Client(base_url=url, timeout=_SERVER_SECONDS) as http:
            yield _readiness(http.get("/readyz"))
            if api_key:
                # The key is checked before the body, so an empty call tries it and does nothing.
                status = http.post(calls.STATUS.path, headers={"Authorization": f"Bearer {api_key}"}).status_code
                yield _key(status)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        fix = "Start it, or correct --url (as http://HOST:PORT) and the key"
        yield Finding("server", "failed", f"cannot be asked: {type(error).__name__}", fix)


def _readiness(response: httpx.Response) -> Finding:
    fix = "Run `memstream doctor` where the server runs"
    try:
        body = response.json()
        if response.status_code == httpx.codes.SERVICE_UNAVAILABLE:
            return Finding("server", "failed", f"not ready, {body['detail']}", fix)
        down = [part for part, state in body["parts"].items() if state != "ok"]
    except (ValueError, LookupError, TypeError, AttributeError):
        detail = f"/readyz gave HTTP {response.status_code}, and not memstream's reply"
        return Finding("server", "failed", detail, "Give the server's own address, without /v1 and past any gateway")
    return Finding("server", "failed", f"down: {', '.join(down)}", fix) if down else Finding("server", "ok", "ready")


def _key(status: int) -> Finding:
    if status == httpx.codes.UNPROCESSABLE_ENTITY:
        return Finding("api key", "ok", "accepted")
    if status == httpx.codes.UNAUTHORIZED:
        return Finding("api key", "failed", "refused", "Make one with `memstream keys create` where the server runs")
    return Finding("api key", "skipped", f"the server replied HTTP {status}")
