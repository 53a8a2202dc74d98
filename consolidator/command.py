"""`memstream consolidator`. Every `--help` loads this module, so it imports the rest only to run."""

import click


@click.command(short_help="Run a cluster consolidator.")
def consolidator() -> None:
    """Run a cluster consolidator, until SIGTERM or Ctrl-C."""
    from .process import run

    run()
