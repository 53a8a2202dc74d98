"""`memstream study`."""

import tempfile
from contextlib import closing
from pathlib import Path

import click

from memstream.cli.common import emit_json, emit_lines, json_option, note, progress
from memstream.cli.evaluate import TENANT
from memstream.errors import InvalidInputError
from memstream.evaluate.corpora import READERS, read_corpus
from memstream.evaluate.plot import recall_plot
from memstream.evaluate.study import BUDGETS, STUDIES, Row, Study

_CURVES = {"memstream": "recall", "no selector": "no_selector", "BM25": "bm25"}


@click.command()
@click.argument("corpus", type=click.Choice(list(READERS)))
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--only", type=click.Choice(list(STUDIES)), multiple=True, help="Run this study. May be repeated.")
@click.option("--conversations", type=click.IntRange(1), help="Ask only the first few of the test split.")
@click.option(
    "--plot", type=click.Path(dir_okay=False, path_type=Path), help="Draw recall against tokens in this SVG file."
)
@click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the store here, so a second run skips writing.",
)
@json_option
def study(
    corpus: str,
    path: Path,
    only: tuple[str, ...],
    conversations: int | None,
    plot: Path | None,
    data: Path | None,
    as_json: bool,
) -> None:
    """Take parts out, grow the memory, add noise and vary the budget, on the test split of the benchmark at PATH."""
    names = [name for name in STUDIES if not only or name in only or (plot and name == "budgets")]
    if plot and not plot.parent.is_dir():
        raise InvalidInputError(f"--plot: there is no folder {plot.parent}")
    chats, tuning = read_corpus(corpus, path, "test")[:conversations], read_corpus(corpus, path, "tune")
    report: dict[str, dict[str, Row]] = {}
    with tempfile.TemporaryDirectory(prefix="memstream-") as scratch:
        for name in names:
            with (
                progress(None, name, "step") as bar,
                closing(Study(data or Path(scratch), TENANT, chats, tuning, bar.update)) as run,
            ):
                report[name] = dict(STUDIES[name](run))
            if not as_json:
                _show(name, report[name])
    if as_json:
        emit_json({"corpus": corpus, **report})
    if plot:
        curves = {name: [row[key] for row in report["budgets"].values()] for name, key in _CURVES.items()}
        plot.write_text(recall_plot(f"Recall of the evidence: {corpus}, test split", BUDGETS, curves), encoding="utf-8")
        note(f"wrote {plot}")


def _show(title: str, rows: dict[str, Row]) -> None:
    keys = dict.fromkeys(key for row in rows.values() for key in row)
    emit_lines(f"{title:28}" + "".join(f"{key.replace('_', ' '):>14}" for key in keys))
    emit_lines(*(f"  {name:26}" + "".join(f"{row.get(key, ''):>14}" for key in keys) for name, row in rows.items()), "")
