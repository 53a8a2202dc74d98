"""What every command shares: its options, and its output to terminals and scripts."""

import dataclasses
import json
import re
import sys
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click
from click.core import ParameterSource

if TYPE_CHECKING:
    from tqdm import tqdm

Command = Callable[..., Any]

_UNSAFE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
user_option = click.option("--user", "user_id", required=True, metavar="ID", help="The user whose memory it is.")
session_option = click.option("--session", "session_id", metavar="ID", help="The chat session of the messages.")
agent_option = click.option("--agent", "agent_id", metavar="ID", help="The agent that the user talked to.")
timezone_option = click.option(
    "--timezone", metavar="ZONE", help="The IANA zone for relative dates, and for times without an offset."
)


def is_given(name: str) -> bool:
    """Whether the running command has this parameter from its command line, and not from a variable or a default."""
    return click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE


def progress(total: int | None, description: str, unit: str) -> "tqdm[NoReturn]":
    """A bar on standard error, which shows only on a terminal."""
    from tqdm import tqdm

    return tqdm(total=total, desc=description, unit=unit, file=sys.stderr, disable=None, leave=False)


def emit_json(value: object) -> None:
    """One line of ASCII, so that no stored text reaches a terminal raw. Records keep their field names."""
    click.echo(json.dumps(value, default=_plain))


def emit_body(result: object) -> None:
    """The body that REST replies with, as ASCII."""
    from memstream import wire

    emit_json(json.loads(wire.encode(result)))


def printable(text: str) -> str:
    """The text on one line, with every character that could steer a terminal spelled out."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def emit_lines(*lines: str) -> None:
    for line in lines:
        click.echo(printable(line))


def note(text: str) -> None:
    """A line for the person, kept out of what a pipe receives."""
    click.echo(printable(text), err=True)


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.repr}
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")
