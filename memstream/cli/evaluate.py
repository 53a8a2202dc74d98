"""`memstream eval` and `memstream fit`."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import click

from memstream.cli.common import emit_json, emit_lines, json_option, note, progress
from memstream.embedded import Embedded
from memstream.evaluate import retrieval
from memstream.evaluate.corpora import READERS, Conversation, Split, read_corpus
from memstream.evaluate.fit import Recipe, samples
from memstream.evaluate.fit import fit as fit_ranker
from memstream.evaluate.fit_absence import fit_absence
from memstream.memory import Memory
from memstream.settings import Settings

_TENANT = "evaluation"
_COLUMNS = {"recall_at_10": "recall@10", "recall_at_550": "at 550 tokens", "answer_words": "answer words"}
_EXISTING = click.Path(exists=True, path_type=Path)

_keep_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the store here, so a second run skips writing.",
)


@click.command("eval")
@click.argument("corpus", type=click.Choice(list(READERS)))
@click.argument("path", type=_EXISTING)
@click.option(
    "--split",
    type=click.Choice(["test", "tune", "all"]),
    default="test",
    show_default=True,
    help="The selector was fitted on `tune`.",
)
@_keep_option
@json_option
def evaluate(corpus: str, path: Path, split: Split, data: Path | None, as_json: bool) -> None:
    """Measure recall on the benchmark at PATH, by category, beside plain BM25."""
    conversations = read_corpus(corpus, path, split)
    total = sum(len(conversation.questions) for conversation in conversations)
    with (
        _filled(data, conversations) as folder,
        Memory(folder, tenant=_TENANT) as memory,
        progress(total, "asking", "question") as bar,
    ):
        report = retrieval.report(memory, conversations, bar.update)
    if as_json:
        emit_json({"corpus": corpus, "split": split, **report})
        return
    emit_lines(f"{corpus}, {split} split: memstream / BM25")
    emit_lines(f"{'':26}{'questions':>9}" + "".join(f"{title:>17}" for title in _COLUMNS.values()) + f"{'words':>12}")
    for category, ours in report["memstream"].items():
        plain = report["bm25"][category]
        cells = "".join(f"{f'{ours[key]:.3f} / {plain[key]:.3f}' if key in ours else '':>17}" for key in _COLUMNS)
        emit_lines(f"{category:26}{ours['questions']:9}{cells}{ours['words']:6.0f} / {plain['words']:3.0f}")
    if (newest := report["memstream"]["all"].get("newest_in_context")) is not None:
        emit_lines(f"updated values whose newer message is in the context: {newest:.3f}")
    emit_lines(
        "absence gate: " + ", ".join(f"{key.replace('_', ' ')} {value}" for key, value in report["absence"].items())
    )


@click.command()
@click.option("--locomo", type=_EXISTING, help="The LoCoMo file or folder.")
@click.option("--beam", type=_EXISTING, help="The folder of BEAM chats.")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The weights file to write."
)
@_keep_option
def fit(locomo: Path | None, beam: Path | None, out: Path, data: Path | None) -> None:
    """Fit the selector's weights on the tuning splits. Name the file in MEMSTREAM_RANKER to use them."""
    # BEAM has few questions, and is the only data with an assistant in it.
    corpora = [(name, path, weight) for name, path, weight in (("locomo", locomo, 1.0), ("beam", beam, 2.0)) if path]
    if not corpora:
        raise click.UsageError("give --locomo, --beam or both")
    weighted = [(chat, weight) for name, path, weight in corpora for chat in read_corpus(name, path, "tune")]
    with _filled(data, [chat for chat, _ in weighted]) as folder, closing(Embedded(folder, Settings())) as embedded:
        reader = embedded.engine.reader
        found = [sample for chat, weight in weighted for sample in samples(reader, _TENANT, chat, weight)]
        ranker = fit_ranker(found, Recipe())
        absence = fit_absence(reader, ranker, _TENANT, [chat for chat, _ in weighted])
        replace(ranker, absence=absence).save(out)
    note(f"fitted on {len(found)} questions; wrote {out}")


@contextmanager
def _filled(data: Path | None, conversations: Sequence[Conversation]) -> Iterator[Path]:
    total = sum(len(conversation.messages) for conversation in conversations)
    with tempfile.TemporaryDirectory(prefix="memstream-") as scratch:
        folder = data or Path(scratch)
        with Memory(folder, tenant=_TENANT) as memory, progress(total, "writing", "turn") as bar:
            retrieval.remember(memory, conversations, bar.update)
        yield folder
