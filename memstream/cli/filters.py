"""The flags that narrow a query or a listing."""

import functools
import json
from typing import Any, get_args

import click

from memstream.cli.common import Command
from memstream.records import Kind

_LISTS = ("kinds", "session_ids", "agent_ids", "persons", "entities")


def filter_options(command: Command) -> Command:
    """Adds the filter flags. The command receives them as `filters`."""

    @click.option("--kind", "kinds", multiple=True, type=click.Choice(get_args(Kind)), help="Only this kind.")
    @click.option("--session", "session_ids", multiple=True, metavar="ID", help="Only from this chat session.")
    @click.option("--agent", "agent_ids", multiple=True, metavar="ID", help="Only from chats with this agent.")
    @click.option("--person", "persons", multiple=True, metavar="NAME", help="Only by or about this person.")
    @click.option("--entity", "entities", multiple=True, metavar="NAME", help="Only what names this thing.")
    @click.option("--since", metavar="TIME", help="Only what was said at this time or later.")
    @click.option("--until", metavar="TIME", help="Only what was said before this time.")
    @click.option("--metadata", multiple=True, metavar="KEY=VALUE", help="Only with this metadata.")
    @functools.wraps(command)
    def with_filters(since: str | None, until: str | None, metadata: tuple[str, ...], **arguments: Any) -> Any:
        filters = {name: arguments.pop(name) or None for name in _LISTS}
        filters |= {"since": since, "until": until, "metadata": dict(map(_pair, metadata)) or None}
        given = {name: value for name, value in filters.items() if value is not None}
        return command(filters=given or None, **arguments)

    return with_filters


def _pair(text: str) -> tuple[str, object]:
    key, equals, value = text.partition("=")
    if not equals:
        raise click.BadParameter("write it as KEY=VALUE", param_hint="--metadata")
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value
