"""`memstream demo`."""

import shlex
import tempfile

import click

from memstream.cli.common import emit_json, emit_lines, json_option
from memstream.cli.store import Store
from memstream.demo import tour


@click.command()
# MEMSTREAM_DATA is not read here, so that the sample never lands in a real store by accident.
@click.option("--data", metavar="DIR", help="Keep the store in this folder.  [default: a temporary one]")
@json_option
def demo(data: str | None, as_json: bool) -> None:
    """Remember eight weeks of a sample conversation, and show the context for some questions about it."""
    with tempfile.TemporaryDirectory() as scratch, Store(data or scratch).open(create=True) as memory:
        summary = tour.remember(memory)
        exchanges = [tour.ask(memory, question) for question in tour.QUESTIONS]
    if as_json:
        emit_json({"user_id": tour.USER_ID, "import": summary, "questions": exchanges})
        return
    emit_lines(
        f"Ada and an assistant exchanged {summary.messages} messages, from {summary.earliest:%Y-%m-%d} to "
        f"{summary.latest:%Y-%m-%d}. {summary.stored} were worth keeping."
    )
    for exchange in exchanges:
        click.secho(f"\n{exchange.question}", bold=True)
        emit_lines(*(f"    {line}" for line in exchange.context.text.splitlines()))
        emit_lines(f"    {exchange.context.tokens} tokens; sources, best first: {', '.join(exchange.sources)}")
    folder = shlex.quote(data or "ada-demo")
    emit_lines("", "To ask your own:", *([] if data else [f"    memstream demo --data {folder}"]))
    emit_lines(f'    memstream context "What instrument does Ada play?" --user {tour.USER_ID} --data {folder}')
