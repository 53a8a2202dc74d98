"""`make cluster`."""

import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import get_args

import click

from .backing import local_backing
from .pipeline import Api, Pipeline
from .process import accepts

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@click.command()
@click.option("--port", default=8000, show_default=True, help="The API's.")
@click.option("--writers", default=1, show_default=True)
@click.option("--api", default="ray", show_default=True, type=click.Choice(get_args(Api)), help="What serves it.")
def main(port: int, writers: int, api: Api) -> None:
    """Run the whole pipeline on loopback until Ctrl-C. Its data goes with it."""
    if accepts(port):
        raise click.ClickException(f"port {port} is in use; name another with --port")
    for number in _STOPS:
        signal.signal(number, _interrupt)
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="memstream-") as folder,
        local_backing(Path(folder)) as backing,
        Pipeline(Path(folder), backing.env) as pipeline,
    ):
        key = pipeline.key("default")
        url = pipeline.start(writers=writers, api=api, port=port)
        for name, value in {"MEMSTREAM_URL": url, "MEMSTREAM_API_KEY": key, **pipeline.env}.items():
            click.echo(f"export {name}={value}")
        click.echo(f"# Ready. The logs are in {folder}. Ctrl-C stops it all.")
        unsupervised = [*backing.processes.values(), *pipeline.apis]
        while not (dead := [process for process in unsupervised if process.has_died]):
            time.sleep(1)
        raise click.ClickException(f"{dead[0].log.stem} has exited. {dead[0].log_end()}")


def _interrupt(number: int, frame: object) -> None:
    """Only once: a second Ctrl-C must not cut short the stopping of the processes."""
    for other in _STOPS:
        signal.signal(other, lambda *_: None)
    raise KeyboardInterrupt


if __name__ == "__main__":
    main()
