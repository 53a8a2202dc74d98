"""The options that name a store, and the one place that opens it."""

import functools
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memstream.cli.common import Command, is_given
from memstream.errors import InvalidInputError

if TYPE_CHECKING:
    from memstream.interface import Interface


@dataclass(frozen=True, slots=True)
class LocalStore:
    data: str
    tenant: str = "default"

    def open(self, *, create: bool = False) -> "Interface":
        """Without `create`, a mistyped folder is an error rather than a new, empty store."""
        if not create:
            self.existing_folder()

        from memstream.memory import Memory

        return Memory(self.data, tenant=self.tenant)

    def existing_folder(self) -> Path:
        from memstream.backends.sqlite.database import FILE_NAME

        folder = Path(self.data).expanduser()
        if not (folder / FILE_NAME).is_file():
            raise InvalidInputError(f"no store in {self.data}; name one with --data, or start one with `memstream add`")
        return folder


@dataclass(frozen=True, slots=True)
class RemoteStore:
    url: str
    api_key: str | None = field(repr=False)

    def open(self, *, create: bool = False) -> "Interface":
        from memstream.client import Client

        return Client(self.url, api_key=self.api_key)


Store = LocalStore | RemoteStore

api_key_option = click.option(
    "--api-key",
    metavar="KEY",
    envvar="MEMSTREAM_API_KEY",
    show_envvar=True,
    help="The key for --url. Prefer the variable: other users of this machine can see a command line.",
)
data_option = click.option(
    "--data",
    metavar="DIR",
    envvar="MEMSTREAM_DATA",
    default="./memstream-data",
    show_default=True,
    show_envvar=True,
    help="The store's folder.",
)


def store_options(command: Command) -> Command:
    """Adds the options that name a store. The command receives them as `store`."""

    @data_option
    @click.option("--tenant", metavar="NAME", default="default", show_default=True, help="The user's tenant.")
    @click.option(
        "--url", metavar="URL", envvar="MEMSTREAM_URL", show_envvar=True, help="A server, in place of --data."
    )
    @api_key_option
    @functools.wraps(command)
    def with_store(data: str, tenant: str, url: str | None, api_key: str | None, **arguments: Any) -> Any:
        return command(store=_chosen(data, tenant, url, api_key), **arguments)

    return with_store


def _chosen(data: str, tenant: str, url: str | None, api_key: str | None) -> Store:
    """A flag wins over a variable. A tie is refused, since a guess could erase from the wrong store."""
    if is_given("data") and is_given("url"):
        raise click.UsageError("give either --data or --url")
    if url is None or is_given("data"):
        if is_given("api_key"):
            raise click.UsageError("--api-key needs --url")
        return LocalStore(data, tenant)
    if not is_given("url") and os.environ.get("MEMSTREAM_DATA"):
        raise click.UsageError("MEMSTREAM_DATA and MEMSTREAM_URL are both set; choose with --data or --url")
    if is_given("tenant"):
        raise click.UsageError("--tenant does not go with a URL: the key decides the tenant")
    return RemoteStore(url, api_key)
