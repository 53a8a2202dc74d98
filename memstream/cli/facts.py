"""`memstream facts`."""

from typing import Any

import click

from memstream.cli.common import emit_json, json_option, note, printable, user_option
from memstream.cli.hits import emit_facts
from memstream.cli.store import Store, store_options
from memstream.scene.turtle import to_turtle


@click.command()
@user_option
@click.option("--subject", metavar="NAME", help="Only about this person or thing.")
@click.option("--relation", metavar="NAME", help="Only this relation, such as location.")
@click.option("--history", is_flag=True, help="Also the values that held earlier.")
@click.option("--as-of", metavar="TIME", help="What held at this time.  [default: now]")
@click.option("--turtle", is_flag=True, help="Print RDF Turtle.")
@store_options
@json_option
def facts(store: Store, as_json: bool, turtle: bool, **arguments: Any) -> None:
    """List what was stated as true and still holds."""
    if as_json and turtle:
        raise click.UsageError("give --json or --turtle, not both")
    with store.open() as memory:
        found = memory.facts(**arguments)
    if as_json:
        emit_json(found)
    elif turtle:
        # Turtle is UTF-8 whatever the terminal's encoding is.
        click.echo("\n".join(map(printable, to_turtle(found).split("\n"))).encode(), nl=False)
    elif found:
        emit_facts(found)
    else:
        note("No facts found.")
