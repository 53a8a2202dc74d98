"""The streamable HTTP transport, behind the guards of the REST service."""

import logging

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from memstream.api.envelope import Envelope
from memstream.api.mcp.gates import Gate
from memstream.api.mcp.server import ToolServer
from memstream.api.mcp.tools import Tools
from memstream.api.server import listen, run_until_signal, server_config, url_of

_log = logging.getLogger(__name__)
_PATH = "/mcp"


def create_app(tools: Tools, gate: Gate) -> ASGIApp:
    transport = ToolServer(tools, gate.admit).streamable_http_app(
        streamable_http_path=_PATH,
        stateless_http=True,
        json_response=True,
        # The envelope checks Host and Origin. The SDK's fixed lists would refuse the public name of a keyed server.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            gate.admit(Headers(scope=scope), None)
        await transport(scope, receive, send)

    return Envelope(guarded, {_PATH}, gate.has_keys)


def serve(tools: Tools, gate: Gate, host: str, port: int) -> None:
    """Blocks until SIGTERM or SIGINT."""
    server = uvicorn.Server(server_config(create_app(tools, gate)))
    with listen(host, port) as listener:
        _log.info("listening", extra={"fields": {"url": url_of(listener) + _PATH, "keys": gate.has_keys()}})
        run_until_signal(server, listener)
