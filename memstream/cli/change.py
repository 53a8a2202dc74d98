"""`memstream update`, `memstream delete` and `memstream forget`."""

import click

from memstream.cli.common import json_option, user_option
from memstream.cli.receipts import report
from memstream.cli.store import Store, store_options


@click.command()
@click.argument("memory_id", metavar="ID")
@click.argument("text")
@user_option
@store_options
@json_option
def update(memory_id: str, text: str, user_id: str, store: Store, as_json: bool) -> None:
    """Replace the text of the memory with this ID. The old text is erased, with all that was derived from it."""
    with store.open() as memory:
        receipt = memory.update(memory_id, text, user_id=user_id)
    report(receipt, as_json, "memory", "stored")


@click.command()
@click.argument("memory_id", metavar="ID")
@user_option
@store_options
@json_option
def delete(memory_id: str, user_id: str, store: Store, as_json: bool) -> None:
    """Erase the memory with this ID, and all that was derived from it."""
    with store.open() as memory:
        receipt = memory.delete(memory_id, user_id=user_id)
    report(receipt, as_json, "memory", "erased")


@click.command()
@user_option
@click.option("--everything", is_flag=True, help="All of the user's memory.")
# Of a repeated single option click keeps the last, which would leave the others unerased without a word.
@click.option("--session", "session_ids", multiple=True, metavar="ID", help="One chat session.")
@click.option("--agent", "agent_ids", multiple=True, metavar="ID", help="All chats with one agent.")
@click.option("--message", "message_ids", multiple=True, metavar="ID", help="This message; may be repeated.")
@store_options
@json_option
def forget(
    user_id: str,
    everything: bool,
    session_ids: tuple[str, ...],
    agent_ids: tuple[str, ...],
    message_ids: tuple[str, ...],
    store: Store,
    as_json: bool,
) -> None:
    """Erase what exactly one of --everything, --session, --agent and --message names. There is no prompt or undo."""
    if everything + len(session_ids) + len(agent_ids) + bool(message_ids) != 1:
        raise click.UsageError("give exactly one of --everything, --session, --agent and --message (which may repeat)")
    with store.open() as memory:
        receipt = memory.forget(
            user_id=user_id,
            everything=everything,
            session_id=next(iter(session_ids), None),
            agent_id=next(iter(agent_ids), None),
            message_ids=message_ids or None,
        )
    report(receipt, as_json, "erasing", "erased")
