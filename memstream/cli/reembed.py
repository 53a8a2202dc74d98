"""`memstream reembed`."""

import click

from memstream.cli.common import emit_json, emit_lines, json_option, progress
from memstream.cli.store import LocalStore, data_option
from memstream.settings import Settings


@click.command()
@data_option
@json_option
def reembed(data: str, as_json: bool) -> None:
    """Move a whole store to the embedder that MEMSTREAM_EMBEDDER and its sibling variables name.

    Stop the other processes that use the store first. An interruption leaves the store as it was.
    """
    folder = LocalStore(data).existing_folder()
    settings = Settings()

    from memstream import embedded

    with progress(None, "Embedding", "episode") as bar:
        episodes = embedded.reembed(folder, settings, bar.update)
    if as_json:
        emit_json({"episodes": episodes, "embedder": settings.embedder})
    else:
        emit_lines(f"episodes  {episodes:,}", f"embedder  {settings.embedder}")
