"""The FastAPI app. uvicorn runs it in the embedded profile, and Ray Serve in the cluster."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from memstream.api.envelope import Envelope
from memstream.api.inspector import inspector_pages
from memstream.api.openapi import openapi
from memstream.api.problems import problem
from memstream.api.service import Service
from memstream.calls import CALLS, Call

Endpoint = Callable[[Request], Awaitable[Response]]


def create_app(service: Service, *, returns_request_id: bool = True) -> FastAPI:
    """The app closes the service when it shuts down."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        housekeeping = asyncio.create_task(service.keep_house())
        yield
        housekeeping.cancel()
        await asyncio.to_thread(service.close)

    def endpoint(call: Call[Any, Any]) -> Endpoint:
        async def serve(request: Request) -> Response:
            return await service.serve(call, request)

        return serve

    async def healthz(request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def readyz(request: Request) -> Response:
        """Ready while any part works: reads outlast the log, and writes the store."""
        if not service.keyring.is_readable:
            return problem("unavailable", 503, "down: keys")
        parts = await asyncio.to_thread(service.profile.health)
        if service.is_draining or all(parts.values()):
            down = ", ".join(name for name, fault in parts.items() if fault)
            return problem("unavailable", 503, "shutting down" if service.is_draining else f"down: {down}")
        states = {name: "down" if fault else "ok" for name, fault in parts.items()}
        return JSONResponse({"status": "degraded" if any(parts.values()) else "ok", "parts": states})

    async def metrics(request: Request) -> Response:
        return Response(await asyncio.to_thread(generate_latest), media_type=CONTENT_TYPE_LATEST)

    async def schema(request: Request) -> Response:
        return JSONResponse(await asyncio.to_thread(openapi))

    # FastAPI's own documentation pages load scripts from other hosts.
    app = FastAPI(lifespan=lifespan, openapi_url=None, redirect_slashes=False)
    pages: dict[str, Endpoint] = {"/healthz": healthz, "/readyz": readyz, "/metrics": metrics, "/openapi.json": schema}
    pages["/ui/graph"] = service.graph
    files = {path: _fixed(reply) for path, reply in inspector_pages().items()}
    for path, page in (pages | files).items():
        app.add_route(path, page, ["GET"])
    # Bodies are read by the service, not by FastAPI, which would parse them before any limit or key is checked.
    for call in CALLS:
        app.add_route(call.path, endpoint(call), ["POST"])
    app.add_exception_handler(HTTPException, _no_route)
    paths = {"/ui", *pages, *(call.path for call in CALLS)}
    app.add_middleware(Envelope, paths, lambda: service.keyring.required, returns_request_id)
    return app


def _fixed(reply: Response) -> Endpoint:
    async def serve(request: Request) -> Response:
        return reply

    return serve


async def _no_route(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException) and error.status_code == 405:
        headers = dict(error.headers or {})
        return problem("method-not-allowed", 405, f"this route takes {headers.get('Allow')}", headers)
    return problem("no-route", 404, "there is no such route; /openapi.json lists them")
