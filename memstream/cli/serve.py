"""`memstream serve` and `memstream keys`."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import click

from memstream.api import keys as keyfile
from memstream.calls import Permission
from memstream.cli.common import Command, emit_json, emit_lines, json_option, note
from memstream.cli.store import data_option
from memstream.settings import Settings


def address_options(port: int) -> Callable[[Command], Command]:
    with_host = click.option(
        "--host", default="127.0.0.1", show_default=True, help="Any other than loopback needs keys."
    )
    with_port = click.option(
        "--port", type=click.IntRange(0, 65535), default=port, show_default=True, help="0 takes a free one."
    )
    return lambda command: with_host(with_port(command))


@click.command()
@address_options(port=8000)
@data_option
def serve(host: str, port: int, data: str) -> None:
    """Serve the store as REST, with the inspector at /ui, until SIGTERM or Ctrl-C."""
    from memstream.api.server import serve as run

    run(Path(data).expanduser().absolute(), host, port, Settings())


@click.group()
def keys() -> None:
    """Manage API keys, in the store's folder or in the file that MEMSTREAM_KEYS_FILE names.

    A running server sees a change at its next request.
    """


@keys.command()
@click.option("--tenant", required=True, metavar="NAME", help="The tenant whose memory the key opens.")
@click.option(
    "--scope", "scopes", multiple=True, type=click.Choice(keyfile.PERMISSIONS), help="Repeatable.  [default: all]"
)
@data_option
@json_option
def create(tenant: str, scopes: tuple[Permission, ...], data: str, as_json: bool) -> None:
    """Make a key and print it. Only its hash is kept."""
    secret, key = keyfile.create_key(_file(data), tenant, scopes or keyfile.PERMISSIONS, datetime.now(UTC))
    if as_json:
        emit_json({"key": secret} | key.model_dump(mode="json", exclude={"sha256"}))
    else:
        emit_lines(secret)
        note(f"Key {key.id} of the tenant {tenant}. It cannot be shown again.")


@keys.command("list")
@data_option
@json_option
def list_keys(data: str, as_json: bool) -> None:
    """List the keys' ids, tenants and scopes."""
    found = keyfile.read_keys(_file(data))
    if as_json:
        emit_json([key.model_dump(mode="json", exclude={"sha256"}) for key in found])
    else:
        emit_lines(*(f"{key.id}  {','.join(key.scopes):16}  {key.tenant}" for key in found))


@keys.command()
@click.argument("key_id", metavar="ID")
@data_option
@json_option
def revoke(key_id: str, data: str, as_json: bool) -> None:
    """Revoke the key with this ID."""
    keyfile.revoke_key(_file(data), key_id)
    if as_json:
        emit_json({"revoked": True})


def _file(data: str) -> Path:
    return Settings().keys_file or Path(data).expanduser() / keyfile.FILE_NAME
