"""The options that name a store, and the one place that opens it."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memstream.cli.common import Command
from memstream.errors import InvalidInputError

if TYPE_CHECKING:
    from memstream.interface import Interface


@dataclass(frozen=True, slots=True)
class Store:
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
    @functools.wraps(command)
    def with_store(data: str, tenant: str, **arguments: Any) -> Any:
        return command(store=Store(data, tenant), **arguments)

    return with_store
