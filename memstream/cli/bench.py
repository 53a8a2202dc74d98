"""`memstream bench`."""

import click

from memstream.bench.measure import measure, steps
from memstream.cli.common import emit_json, emit_lines, json_option, progress


@click.command()
@click.option("--turns", type=click.IntRange(1, 100_000), default=1000, show_default=True, help="Turns to write.")
@click.option("--queries", type=click.IntRange(1), default=200, show_default=True, help="Context calls to time.")
@json_option
def bench(turns: int, queries: int, as_json: bool) -> None:
    """Measure speed and memory use on synthetic chat, in a temporary store."""
    with progress(steps(turns, queries), "Measuring", "step") as bar:
        report = measure(turns, queries, bar.update)
    if as_json:
        emit_json(report)
        return
    rows = {
        "write, in bulk": f"{report.bulk_turns_per_second:,.0f} turns/s ({report.bulk_ratio} × the floor)",
        "write, one a call": f"{report.single_turns_per_second:,.0f} turns/s ({report.single_ratio} × the floor)",
        "  floor: embed turns": f"{report.floor_turns_per_second:,.0f} turns/s",
        "context, median": f"{report.context_median_ms:.1f} ms ({report.context_ratio} × the floor)",
        "context, p95": f"{report.context_p95_ms:.1f} ms",
        "  floor: embed query": f"{report.floor_query_ms:.1f} ms",
        "peak memory": f"{report.peak_rss_mb:,.0f} MB" if report.peak_rss_mb else "not measured on this system",
        "import memstream": f"{report.import_ms:,.0f} ms",
        "cold first search": f"{report.first_search_ms:,.0f} ms, from the start of the process to its end",
    }
    emit_lines(f"{turns:,} turns of {report.words_per_turn} words, {queries:,} queries, {report.cores} cores")
    emit_lines(*(f"{label:<22}{value}" for label, value in rows.items()))
