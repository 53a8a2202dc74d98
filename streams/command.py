"""`memstream writer`. Every `--help` loads this module, so it imports the rest only to run."""

import click


@click.command(short_help="Run a cluster writer.")
def writer() -> None:
    """Run a cluster writer, until SIGTERM or Ctrl-C."""
    from .process import run

    run()
