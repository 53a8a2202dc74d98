"""Every error as problem+json (RFC 9457)."""

import math
from http import HTTPStatus

from pydantic import BaseModel
from starlette.responses import Response

from memstream.api.access import UnknownKeyError
from memstream.errors import MemstreamError, OverloadedError
from memstream.logs import REQUEST_ID
from memstream.validation import repair_text
from memstream.wire import PROBLEM_TYPE, PROBLEMS

MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    """`type` is `urn:memstream:problem:` and the kind of error. `detail` names its cause."""

    type: str
    title: str
    status: int
    detail: str
    request_id: str | None


def problem(name: str, status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    body = Problem(
        type=PROBLEM_TYPE + name,
        title=HTTPStatus(status).phrase,
        status=status,
        detail=repair_text(detail),
        request_id=REQUEST_ID.get(),
    )
    return Response(body.model_dump_json(), status, headers, MEDIA_TYPE)


def problem_of(error: MemstreamError) -> Response:
    name, status = next((found for kind, found in PROBLEMS.items() if isinstance(error, kind)), ("internal", 500))
    if isinstance(error, UnknownKeyError):
        return problem(name, 401, str(error), {"WWW-Authenticate": "Bearer"})
    wait = error.retry_after if isinstance(error, OverloadedError) else 1
    return problem(name, status, str(error), {"Retry-After": str(math.ceil(wait))} if status in (429, 503) else None)
