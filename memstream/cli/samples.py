"""`memstream samples`."""

import json
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path

import click

from memstream.assembly import build_selector
from memstream.cli.common import note, progress
from memstream.cli.evaluate import TENANT, filled
from memstream.cli.store import LocalStore
from memstream.embedded import Embedded
from memstream.errors import InvalidInputError
from memstream.evaluate.corpora import READERS, read_corpus
from memstream.evaluate.training import chat_samples, labelled_of, read_labelled
from memstream.settings import Settings


@click.command()
@click.argument("source", type=click.Choice(["questions", *READERS]))
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The JSONL file to write.")
@click.option("--count", type=click.IntRange(1), default=2_000, show_default=True, help="The most samples.")
@click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    help="The store that `questions` are about. For a benchmark, where to keep its store.",
)
@click.option("--tenant", metavar="NAME", default="default", show_default=True, help="The tenant of `questions`.")
def samples(source: str, path: Path, out: Path, count: int, data: Path | None, tenant: str) -> None:
    """Write chat samples for tuning the generative selector, from the labelled questions at PATH.

    They are a benchmark's tuning split, or your own `questions`: JSON lines with `user_id`, `question`, and
    `evidence`, the ids of the messages that answer it.
    """
    settings = Settings(selector="builtin")
    with ExitStack() as stack:
        if source in READERS:
            conversations = read_corpus(source, path, "tune")
            questions = [item for conversation in conversations for item in labelled_of(conversation)]
            folder, tenant = stack.enter_context(filled(data, conversations)), TENANT
        elif data is None:
            raise click.UsageError("`questions` need --data, the store that holds their messages")
        else:
            questions, folder = read_labelled(path), LocalStore(str(data)).existing_folder()
        reader = stack.enter_context(closing(Embedded(folder, settings))).engine.reader
        bar = stack.enter_context(progress(count, "sampling", "sample"))
        lines = []
        for messages in islice(chat_samples(reader, build_selector(settings), tenant, questions), count):
            lines.append(json.dumps({"messages": messages}, ensure_ascii=False) + "\n")
            bar.update()
    if not lines:
        raise InvalidInputError(
            f"no question of {path} has its evidence among the candidates; check the ids and --tenant"
        )
    out.write_text("".join(lines), encoding="utf-8")
    note(f"wrote {len(lines)} samples from {len(questions)} questions to {out}")
