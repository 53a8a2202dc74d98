"""`memstream memories` and `memstream get`."""

from typing import Any

import click

from memstream.cli.common import emit_body, json_option, note, user_option
from memstream.cli.filters import filter_options
from memstream.cli.hits import emit_hit
from memstream.cli.store import Store, store_options


@click.command()
@user_option
@click.option("--limit", type=int, metavar="N", default=100, show_default=True, help="The size of the page.")
@click.option("--cursor", help="Where the last page ended.")
@filter_options
@store_options
@json_option
def memories(store: Store, as_json: bool, **arguments: Any) -> None:
    """List a page of the user's memories, oldest first."""
    with store.open() as memory:
        page = memory.memories(**arguments)
    if as_json:
        emit_body(page)
        return
    for hit in page.items:
        emit_hit(hit)
    if not page.items:
        note("No memories found.")
    if page.next_cursor:
        note(f"There are more: repeat with --cursor {page.next_cursor}")


@click.command()
@click.argument("memory_id", metavar="ID")
@user_option
@store_options
@json_option
def get(memory_id: str, user_id: str, store: Store, as_json: bool) -> None:
    """Show the memory with this ID, as `search` and `memories` print it."""
    with store.open() as memory:
        hit = memory.get(memory_id, user_id=user_id)
    if as_json:
        emit_body(hit)
    else:
        emit_hit(hit)
