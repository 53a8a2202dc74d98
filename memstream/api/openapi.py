"""The OpenAPI document, made from the table of calls."""

import inspect
from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from memstream import calls, wire
from memstream.api import problems
from memstream.api.service import EXPORT_TYPE
from memstream.calls import CALLS, Call
from memstream.interface import Interface
from memstream.portable import ExportRecord
from memstream.records import Receipt

_ERRORS = {
    "401": "The key is missing, unknown or revoked.",
    "403": "The key lacks the scope, or a server without keys was reached from another origin.",
    "413": "The request is past a limit, which `detail` names.",
    "422": "The request is invalid, and nothing of it was accepted.",
    "429": "The tenant is past its rate or quota. Retry after `Retry-After` seconds.",
    "500": "A bug. The server's log has it under `request_id`.",
    "503": "The server is overloaded, or a store is down. Retry after `Retry-After` seconds.",
}
_RETRY_AFTER = {"Retry-After": {"required": True, "schema": {"type": "integer", "minimum": 0}}}
_PROBES = {
    "/healthz": ("Whether the process is alive.", "application/json"),
    "/readyz": ("Whether the server can take requests.", "application/json"),
    "/metrics": ("Prometheus metrics.", "text/plain"),
}


@cache
def openapi() -> dict[str, Any]:
    wanted: list[tuple[str, JsonSchemaMode, TypeAdapter[Any]]] = [
        ("problem", "serialization", TypeAdapter(problems.Problem))
    ]
    for call in CALLS:
        result: Any = ExportRecord if call is calls.EXPORT else wire.body_type(call.result)
        wanted += [
            (call.name, "validation", TypeAdapter(call.request)),
            (call.name, "serialization", TypeAdapter(result)),
        ]
    schemas, shared = TypeAdapter.json_schemas(wanted, ref_template="#/components/schemas/{model}")
    problem = {problems.MEDIA_TYPE: {"schema": schemas["problem", "serialization"]}}

    paths = {
        call.path: {
            "post": _operation(call, schemas[call.name, "validation"], schemas[call.name, "serialization"], problem)
        }
        for call in CALLS
    }
    for path, (summary, media_type) in _PROBES.items():
        replies = {
            "200": {"description": "OK", "content": {media_type: {}}},
            "default": {"description": "A problem.", "content": problem},
        }
        paths[path] = {"get": {"operationId": path[1:], "summary": summary, "responses": replies}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "memstream", "version": version("memstream")},
        "paths": paths,
        "components": {"schemas": shared["$defs"], "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    }


def _operation(call: Call[Any, Any], request: object, result: object, problem: object) -> dict[str, Any]:
    content = {EXPORT_TYPE if call is calls.EXPORT else "application/json": {"schema": result}}
    replies: dict[str, object] = {
        "200": {"description": "One record a line." if call is calls.EXPORT else "Done.", "content": content}
    }
    if call.result in (Receipt, wire.Flushed) and call is not calls.STATUS:
        replies["202"] = {"description": "Accepted and durable, but not written yet.", "content": content}
    errors = _ERRORS | ({"404": "This user has no memory with that id."} if "id" in call.request.model_fields else {})
    for status, text in sorted(errors.items()):
        headers = {"headers": _RETRY_AFTER} if status in ("429", "503") else {}
        replies[status] = {"description": text, **headers, "content": problem}
    return {
        "operationId": call.name,
        "summary": (inspect.getdoc(getattr(Interface, call.name)) or "").partition("\n")[0],
        "security": [{"key": [call.needs] if call.needs else []}],
        "requestBody": {"required": True, "content": {"application/json": {"schema": request}}},
        "responses": replies,
    }
