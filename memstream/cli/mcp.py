"""`memstream mcp`."""

import signal
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memstream.cli.common import is_given, user_option
from memstream.cli.serve import address_options
from memstream.cli.store import LocalStore, Store, store_options
from memstream.logs import log_as_json
from memstream.requests import UserRequest
from memstream.settings import Settings
from memstream.validation import validate

if TYPE_CHECKING:
    from memstream.api.mcp.gates import Gate


@click.command()
@user_option
@store_options
@click.option(
    "--transport",
    type=click.Choice(["stdio", "http"]),
    default="stdio",
    show_default=True,
    help="http is streamable HTTP, at /mcp.",
)
@address_options(port=8765)
def mcp(user_id: str, store: Store, transport: str, host: str, port: int) -> None:
    """Offer one user's memory to an agent, as the MCP tools remember, search, context, facts and forget."""
    if transport == "stdio" and (is_given("host") or is_given("port")):
        raise click.UsageError("--host and --port need --transport http")
    if find_spec("mcp") is None:
        raise click.ClickException('this needs the extra `mcp`: run `pip install ".[mcp]"` in memstream\'s folder')
    validate(UserRequest, user_id=user_id)
    settings = Settings()
    gate = _gate(store, host, settings) if transport == "http" else None
    log_as_json(settings.log_level)

    from memstream.api.mcp.server import ToolServer
    from memstream.api.mcp.tools import Tools

    with store.open(create=True) as memory:
        if gate is None:
            # The SDK's read of standard input cannot be interrupted. What was accepted is already in the log.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            ToolServer(Tools(memory, user_id)).run("stdio")
        else:
            from memstream.api.mcp.http import serve

            serve(Tools(memory, user_id), gate, host, port)


def _gate(store: Store, host: str, settings: Settings) -> "Gate":
    from memstream.api.access import require_loopback
    from memstream.api.mcp.gates import RelayGate, StoreGate
    from memstream.api.server import open_keyring

    if isinstance(store, LocalStore):
        return StoreGate(open_keyring(Path(store.data).expanduser().absolute(), settings, host), store.tenant)
    if not store.api_key:
        require_loopback(host, "Set MEMSTREAM_API_KEY to a key of the server at --url")
    return RelayGate(store.api_key)
