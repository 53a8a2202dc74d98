"""`memstream cluster`. The `MEMSTREAM_KAFKA_*` and `MEMSTREAM_MILVUS_*` settings say where the services are."""

import click

from memstream.backends.milvus.sweep import sweep as sweep_store
from memstream.cli.common import emit_json, emit_lines, json_option, note, progress
from memstream.cluster.dead_letters import DeadLetters
from memstream.cluster.stores import Stores
from memstream.errors import NotFoundError
from memstream.models.embedder import load_embedder
from memstream.settings import Settings


@click.group()
def cluster() -> None:
    """Set up and look after Kafka and Milvus, which the MEMSTREAM_KAFKA_* and MEMSTREAM_MILVUS_* settings name."""


@cluster.command()
@json_option
def init(as_json: bool) -> None:
    """Create the topics and collections that are missing. It is safe to run again."""
    with _stores(verified=False) as stores:
        stamp = stores.initialise()
    if as_json:
        emit_json(stamp.model_dump())
    else:
        emit_lines(f"{stores.settings.cluster_name} is ready: {stamp.partitions} partitions, {stamp.embedder_name}")


@cluster.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one.")
def serve(host: str, port: int) -> None:
    """Serve the cluster as REST from this one process, without Ray. Any number can run side by side."""
    from memstream.api.server import run
    from memstream.cluster.service import open_service

    settings = Settings()
    run(lambda: open_service(settings), host, port, settings)


@cluster.command()
def sweep() -> None:
    """Repeat recent erasures now, as the writers do every hour."""
    with _stores() as stores:
        note(f"Repeated {sweep_store(stores.memory)} erasures.")


@cluster.command()
def reembed() -> None:
    """Move the store to the embedder of the settings. Stop the writers and the API first."""
    with _stores(verified=False) as stores, progress(None, "embedding", "episode") as bar:
        count = stores.reembed(load_embedder(stores.settings), bar.update)
    note(f"Embedded {count} episodes.")


@cluster.group("dead-letters")
def dead_letters() -> None:
    """Events that the writers could not apply."""


@dead_letters.command("list")
@json_option
def list_letters(as_json: bool) -> None:
    """List those that have not been replayed."""
    with _stores() as stores:
        letters = DeadLetters(stores).waiting()
    if as_json:
        emit_json([{"id": letter.id} | letter.model_dump(exclude={"replayed"}) for letter in letters])
    else:
        emit_lines(*(f"{letter.id}  {letter.logged_at:%Y-%m-%d %H:%M:%S}  {letter.reason}" for letter in letters))


@dead_letters.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@json_option
def replay(ids: tuple[str, ...], as_json: bool) -> None:
    """Log the dead letters with these IDs again, or all of them. Nothing that was erased since comes back."""
    with _stores() as stores:
        letters = DeadLetters(stores)
        waiting = {letter.id: letter for letter in letters.waiting()}
        if unknown := set(ids) - waiting.keys():
            raise NotFoundError(f"no waiting dead letter has the id {min(unknown)}")
        refusals = {letter_id: letters.replay(waiting[letter_id]) for letter_id in dict.fromkeys(ids) or waiting}
    if as_json:
        emit_json([{"id": key, "replayed": not reason, "reason": reason} for key, reason in refusals.items()])
    else:
        emit_lines(
            *(f"{key}  {f'not replayed: {reason}' if reason else 'replayed'}" for key, reason in refusals.items())
        )


def _stores(*, verified: bool = True) -> Stores:
    settings = Settings()
    stores = Stores(settings, load_embedder(settings).identity)
    if verified:
        stores.verify_log(stores.verify_store())
    return stores
