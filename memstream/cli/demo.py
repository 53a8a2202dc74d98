"""`memstream demo`."""

import shlex
import tempfile

import click

from memstream.cli.common import emit_json, emit_lines, json_option
from memstream.cli.hits import emit_facts, sources_of
from memstream.cli.store import LocalStore
from memstream.demo import tour


@click.command()
# MEMSTREAM_DATA is not read here, so that the sample never lands in a real store by accident.
@click.option("--data", metavar="DIR", help="Keep the store in this folder.  [default: a temporary one]")
@json_option
def demo(data: str | None, as_json: bool) -> None:
    """Remember eight weeks of a sample conversation, and show its facts, an answer and some contexts."""
    with tempfile.TemporaryDirectory() as scratch, LocalStore(data or scratch).open(create=True) as memory:
        summary = tour.remember(memory)
        exchanges = [tour.recall(memory, question) for question in tour.QUESTIONS]
        homes, answer = tour.homes(memory), tour.ask(memory)
    if as_json:
        emit_json(
            {"user_id": tour.USER_ID, "import": summary, "facts": homes, "answer": answer, "questions": exchanges}
        )
        return
    emit_lines(
        f"Ada and an assistant exchanged {summary.messages} messages, from {summary.earliest:%Y-%m-%d} to "
        f"{summary.latest:%Y-%m-%d}. {summary.stored} were worth keeping."
    )
    click.secho("\nAda moved, so one fact superseded another (memstream facts --history)", bold=True)
    emit_facts(homes, indent="    ")
    click.secho(f"\n{tour.DIRECT_QUESTION} (memstream ask)", bold=True)
    emit_lines(f"    {answer.text}", f"    sources, best first: {', '.join(sources_of(answer.hits))}")
    emit_lines("", "What a chat model would be given before it replies (memstream context):")
    for exchange in exchanges:
        click.secho(f"\n{exchange.question}", bold=True)
        emit_lines(*(f"    {line}" for line in exchange.context.text.splitlines()))
        emit_lines(f"    {exchange.context.tokens} tokens; sources, best first: {', '.join(exchange.sources)}")
    folder = shlex.quote(data or "ada-demo")
    emit_lines("", "To ask your own:", *([] if data else [f"    memstream demo --data {folder}"]))
    emit_lines(f'    memstream context "What instrument does Ada play?" --user {tour.USER_ID} --data {folder}')
    emit_lines(f"    memstream facts --history --user {tour.USER_ID} --data {folder}")
