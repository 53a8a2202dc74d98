"""`make cluster`."""

import signal
import tempfile
import threading
from pathlib import Path
from typing import get_args

import click

from .backing import local_backing
from .pipeline import Api, Pipeline


@click.command()
@click.option("--port", default=8000, show_default=True, help="The API's.")
@click.option("--writers", default=1, show_default=True)
@click.option("--api", default="ray", show_default=True, type=click.Choice(get_args(Api)), help="What serves it.")
def main(port: int, writers: int, api: Api) -> None:
    """Run the whole pipeline on loopback until Ctrl-C. Its data goes with it."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with (
        tempfile.TemporaryDirectory(prefix="memstream-") as folder,
        local_backing(Path(folder)) as backing,
        Pipeline(Path(folder), backing.env) as pipeline,
    ):
        key = pipeline.key("default")
        url = pipeline.start(writers=writers, api=api, port=port)
        for name, value in {"MEMSTREAM_URL": url, "MEMSTREAM_API_KEY": key, **pipeline.env}.items():
            click.echo(f"export {name}={value}")
        click.echo(f"# Ready. The logs are in {folder}. Ctrl-C stops it all.")
        stop.wait()


if __name__ == "__main__":
    main()
