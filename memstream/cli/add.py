"""`memstream add`."""

import sys

import click

from memstream.cli.common import agent_option, json_option, session_option, timezone_option, user_option
from memstream.cli.receipts import report
from memstream.cli.store import Store, store_options
from memstream.errors import InvalidInputError


@click.command()
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@user_option
@click.option("--role", type=click.Choice(["user", "assistant"]), default="user", show_default=True, help="Who spoke.")
@click.option("--name", help="The speaker's name.")
@click.option("--id", "message_id", metavar="ID", help="The message's id, which makes a repeat harmless.")
@click.option("--timestamp", metavar="TIME", help="When it was said, in ISO 8601.  [default: now]")
@session_option
@agent_option
@timezone_option
@store_options
@json_option
def add(
    texts: tuple[str, ...],
    user_id: str,
    role: str,
    name: str | None,
    message_id: str | None,
    timestamp: str | None,
    session_id: str | None,
    agent_id: str | None,
    timezone: str | None,
    store: Store,
    as_json: bool,
) -> None:
    """Remember each TEXT as one message. Without TEXT, or with -, standard input is the message."""
    if message_id is not None and len(texts) > 1:
        raise click.UsageError("--id names one message, but there are several; put quotes around the text")
    if not texts and sys.stdin.isatty():
        raise click.UsageError("give the message as an argument, or on standard input")
    contents = [_piped_text() if text == "-" else text for text in texts or ("-",)]
    if not any(content.strip() for content in contents):
        raise InvalidInputError("there is no text to add")
    messages = [
        {"role": role, "content": content, "name": name, "id": message_id, "timestamp": timestamp}
        for content in contents
    ]
    with store.open(create=True) as memory:
        receipt = memory.add(messages, user_id=user_id, session_id=session_id, agent_id=agent_id, timezone=timezone)
    report(receipt, as_json, "message", "stored", "skipped")


def _piped_text() -> str:
    raw = sys.stdin.buffer.read()
    try:
        return raw.decode("utf-16" if raw.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig").strip()
    except UnicodeDecodeError:
        raise InvalidInputError("standard input is not UTF-8 text") from None
