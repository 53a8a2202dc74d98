"""`memstream eval` and `memstream fit`."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from memstream.assembly import build_chat
from memstream.cli.common import emit_json, emit_lines, is_given, json_option, note, progress
from memstream.embedded import Embedded
from memstream.evaluate import answers as answer_quality
from memstream.evaluate import retrieval
from memstream.evaluate.corpora import READERS, Conversation, Split, read_corpus
from memstream.evaluate.fit import Recipe, samples, training_set
from memstream.evaluate.fit import fit as fit_ranker
from memstream.evaluate.fit_absence import fit_absence
from memstream.evaluate.journal import Journal
from memstream.memory import Memory
from memstream.settings import Settings

TENANT = "evaluation"
_COLUMNS = {"recall_at_10": "recall@10", "recall_at_550": "at 550 tokens", "answer_words": "answer words"}
_EXISTING = click.Path(exists=True, path_type=Path)
_FILE = click.Path(dir_okay=False, path_type=Path)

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
@click.option("--answers", is_flag=True, help="Measure a reader's answers, in place of recall.")
@click.option("--reader-url", metavar="URL", help="Its OpenAI-compatible endpoint. Default: that of the settings.")
@click.option("--reader-model", metavar="NAME", help="Its model. Default: that of the settings.")
@click.option("--sample", type=click.IntRange(1), help="Answer only this many answerable questions, always the same.")
@click.option("--answerable-only", is_flag=True, help="Leave out the questions that have no answer.")
@click.option("--resume", type=_FILE, help="Keep the answers in this file, and ask only for those that it lacks.")
@_keep_option
@json_option
def evaluate(
    corpus: str, path: Path, split: Split, answers: bool, data: Path | None, as_json: bool, **reading: Any
) -> None:
    """Measure recall or answers on the benchmark at PATH, by category, beside plain BM25."""
    if not answers and (given := [name for name in reading if is_given(name)]):
        raise click.UsageError(f"--{given[0].replace('_', '-')} needs --answers")
    conversations = read_corpus(corpus, path, split)
    report = _answers(conversations, data, **reading) if answers else _recall(conversations, data)
    if as_json:
        emit_json({"corpus": corpus, "split": split, **report})
    elif answers:
        _show_answers(f"{corpus}, {split} split, read by {report['reader']}", report)
    else:
        _show_recall(f"{corpus}, {split} split: memstream / BM25", report)


def _recall(conversations: Sequence[Conversation], data: Path | None) -> dict[str, Any]:
    total = sum(len(conversation.questions) for conversation in conversations)
    with (
        filled(data, conversations) as folder,
        Memory(folder, tenant=TENANT) as memory,
        progress(total, "asking", "question") as bar,
    ):
        return retrieval.report(memory, conversations, bar.update)


def _show_recall(title: str, report: dict[str, Any]) -> None:
    emit_lines(title)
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


def _answers(
    conversations: Sequence[Conversation],
    data: Path | None,
    reader_url: str | None,
    reader_model: str | None,
    sample: int | None,
    answerable_only: bool,
    resume: Path | None,
) -> dict[str, Any]:
    given = {name: value for name, value in (("reader_url", reader_url), ("reader_model", reader_model)) if value}
    chat = build_chat(Settings(reader="generative", **given), "reader")
    assert chat is not None
    journal = Journal(resume)
    asked = answer_quality.sampled(conversations, sample, answerable_only=answerable_only)
    with filled(data, conversations) as folder, Memory(folder, tenant=TENANT) as memory:
        cases = list(answer_quality.cases_of(memory, asked))
    with progress(len(cases), "answering", "answer") as bar:
        lines = answer_quality.answer_all(chat, cases, journal, bar.update)
    return {"reader": chat.endpoint.model, **answer_quality.report(cases, lines)}


def _show_answers(title: str, report: dict[str, Any]) -> None:
    emit_lines(
        title, f"{'':11}{'':26}{'questions':>9}{'F1 (95% interval)':>24}{'set F1':>9}{'BLEU-1':>9}{'invalid':>9}"
    )
    for context in ("memstream", "bm25", "gold"):
        for category, row in report.get(context, {}).items():
            others = "".join(f"{100 * row[key]:9.1f}" if key in row else " " * 9 for key in ("set_f1", "bleu_1"))
            emit_lines(
                f"{context:11}{category:26}{row['questions']:9}{_points(row['f1']):>24}{others}{row['invalid']:9}"
            )
    if lead := report.get("f1_over_bm25"):
        emit_lines(f"F1 of memstream less BM25's, paired: {_points(lead)}")


def _points(score: dict[str, float]) -> str:
    return f"{100 * score['mean']:.1f} ({100 * score['low']:.1f} to {100 * score['high']:.1f})"


@click.command()
@click.option("--locomo", type=_EXISTING, help="The LoCoMo file or folder.")
@click.option("--beam", type=_EXISTING, help="The folder of BEAM chats.")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The weights file to write."
)
@_keep_option
def fit(locomo: Path | None, beam: Path | None, out: Path, data: Path | None) -> None:
    """Fit the selector's weights on the tuning splits. Name the file in MEMSTREAM_RANKER to use them."""
    if not (weighted := training_set({"locomo": locomo, "beam": beam})):
        raise click.UsageError("give --locomo, --beam or both")
    with filled(data, [chat for chat, _ in weighted]) as folder, closing(Embedded(folder, Settings())) as embedded:
        reader = embedded.engine.reader
        found = [sample for chat, weight in weighted for sample in samples(reader, TENANT, chat, weight)]
        ranker = fit_ranker(found, Recipe())
        absence = fit_absence(reader, ranker, TENANT, [chat for chat, _ in weighted])
        replace(ranker, absence=absence).save(out)
    note(f"fitted on {len(found)} questions; wrote {out}")


@contextmanager
def filled(data: Path | None, conversations: Sequence[Conversation]) -> Iterator[Path]:
    total = sum(len(conversation.messages) for conversation in conversations)
    with tempfile.TemporaryDirectory(prefix="memstream-") as scratch:
        folder = data or Path(scratch)
        with Memory(folder, tenant=TENANT) as memory, progress(total, "writing", "turn") as bar:
            retrieval.remember(memory, conversations, bar.update)
        yield folder
