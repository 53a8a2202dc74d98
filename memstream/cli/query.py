"""`memstream search`, `memstream context` and `memstream ask`."""

from typing import Any

import click

from memstream.cli.common import emit_body, emit_lines, json_option, note, timezone_option, user_option
from memstream.cli.filters import filter_options
from memstream.cli.hits import emit_hit, sources_of
from memstream.cli.store import Store, store_options
from memstream.records import Results

_now_option = click.option("--now", metavar="TIME", help='The time that words such as "yesterday" count from.')


@click.command()
@click.argument("query")
@user_option
@click.option("--top-k", type=int, metavar="N", help="The most hits.  [default: adapts to the query]")
@filter_options
@_now_option
@timezone_option
@store_options
@json_option
def search(store: Store, as_json: bool, **arguments: Any) -> None:
    """List the best memories for QUERY, best first."""
    with store.open() as memory:
        results = memory.search(**arguments)
    if as_json:
        emit_body(results)
        return
    for hit in results:
        emit_hit(hit)
    _note_gaps(results)


@click.command()
@click.argument("query")
@user_option
@click.option("--max-tokens", type=int, metavar="N", default=550, show_default=True, help="The most tokens to print.")
@filter_options
@_now_option
@timezone_option
@store_options
@json_option
def context(store: Store, as_json: bool, **arguments: Any) -> None:
    """Print the text to put in a prompt before replying to QUERY."""
    with store.open() as memory:
        found = memory.context(**arguments)
    if as_json:
        emit_body(found)
        return
    emit_lines(*found.text.splitlines())
    _note_gaps(found.hits)


@click.command()
@click.argument("question")
@user_option
@filter_options
@_now_option
@timezone_option
@store_options
@json_option
def ask(store: Store, as_json: bool, **arguments: Any) -> None:
    """Print a short answer to QUESTION, or say that memory has none."""
    with store.open() as memory:
        answer = memory.ask(**arguments)
    if as_json:
        emit_body(answer)
        return
    emit_lines(answer.text)
    if not answer.abstained:
        note(f"sources, best first: {', '.join(sources_of(answer.hits))}")
    _note_degraded(answer.hits)


def _note_gaps(results: Results) -> None:
    if not results:
        note("No memories found.")
    _note_degraded(results)


def _note_degraded(results: Results) -> None:
    if results.degraded:
        note("A part of the search was down, and a simpler one answered.")
