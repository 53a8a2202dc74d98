"""`memstream bench`."""

from typing import Any

import click

from memstream.bench.load import Load, Phase, measure_load
from memstream.bench.traffic import Target
from memstream.cli.common import emit_json, emit_lines, is_given, json_option, note, progress
from memstream.cli.store import api_key_option

_LOCAL = ("turns", "queries")
_REMOTE = ("api_key", "users", "history", "seconds", "rate", "keep")


@click.command()
@click.option(
    "--turns",
    type=click.IntRange(1, 10_000),
    default=1000,
    show_default=True,
    help="Turns of one user. A second has ten times as many.",
)
@click.option("--queries", type=click.IntRange(1), default=200, show_default=True, help="Context calls to time.")
# MEMSTREAM_URL is not read here, so that load never lands on a real server by accident.
@click.option("--url", metavar="URL", help="Put load on this server. The options below go with it.")
@api_key_option
@click.option("--users", type=click.IntRange(1, 1_000_000), default=1000, show_default=True, help="Users to make.")
@click.option("--history", type=click.IntRange(1, 1000), default=10, show_default=True, help="First turns of each.")
@click.option("--seconds", type=click.FloatRange(0.1, 3600), default=20, show_default=True, help="Of each phase.")
@click.option("--rate", type=click.FloatRange(0.1, 100_000), help="Requests a second.  [default: half of the top]")
@click.option("--keep", is_flag=True, help="Do not erase the users at the end.")
@json_option
def bench(turns: int, queries: int, url: str | None, api_key: str | None, as_json: bool, **load: Any) -> None:
    """Measure speed and memory use on synthetic chat: in a temporary store, or of the server at --url."""
    if stray := next(filter(is_given, _REMOTE if url is None else _LOCAL), None):
        raise click.UsageError(f"--{stray.replace('_', '-')} {'needs' if url is None else 'does not go with'} --url")
    if url is None:
        _bench_store(turns, queries, as_json)
    else:
        _bench_server(Target(url, api_key), Load(**load), as_json)


def _bench_server(target: Target, load: Load, as_json: bool) -> None:
    with progress(load.steps, "Measuring", "user") as bar:
        report = measure_load(target, load, bar.update)
    if as_json:
        emit_json(report)
        return
    emit_lines(f"{load.users:,} users of {load.history:,} turns; server at {_megabytes(report.seeded_rss_bytes)}")
    if report.top:
        _emit_phase("top throughput", report.top)
    _emit_phase(f"paced at {report.paced.offered_per_second:,.1f}/s", report.paced)
    if load.keep:
        note(f"The users {report.user_prefix}0 to {report.user_prefix}{load.users - 1} were kept.")


def _emit_phase(title: str, phase: Phase) -> None:
    emit_lines(f"{title}: {phase.per_second:,.1f} requests/s, all written {phase.drain_seconds} s after the last")
    for kind, took in phase.latency.items():
        emit_lines(f"  {kind:<9}p50 {took.p50_ms} ms, p95 {took.p95_ms} ms, p99 {took.p99_ms} ms, of {took.count:,}")
    errors = ", ".join(f"{count:,} × {error}" for error, count in phase.errors.items())
    emit_lines(f"  errors   {errors or 'none'}")
    emit_lines(f"  memory   {_megabytes(phase.rss_bytes)} resident, {_megabytes(phase.cache_bytes)} of cache")


def _megabytes(size: int | None) -> str:
    return "an unknown size" if size is None else f"{size / 2**20:,.1f} MiB"


def _bench_store(turns: int, queries: int, as_json: bool) -> None:
    from memstream.bench.measure import measure, steps

    with progress(steps(turns, queries), "Measuring", "step") as bar:
        report = measure(turns, queries, bar.update)
    if as_json:
        emit_json(report)
        return
    rows = {
        "write, in bulk": f"{report.bulk_turns_per_second:,.0f} turns/s ({report.bulk_ratio} × the floor)",
        "write, one a call": f"{report.single_turns_per_second:,.0f} turns/s ({report.single_ratio} × the floor)",
        f"write {report.large_turns:,} turns": f"{report.write_growth} × the time for {turns:,}",
        "  floor: embed turns": f"{report.floor_turns_per_second:,.0f} turns/s",
        "context, median": f"{report.context_median_ms:.1f} ms ({report.context_ratio} × the floor)",
        "context, p95": f"{report.context_p95_ms:.1f} ms",
        f"context at {report.large_turns:,}": (
            f"{report.large_context_median_ms:.1f} ms ({report.context_growth} × that at {turns:,})"
        ),
        "  floor: embed query": f"{report.floor_query_ms:.1f} ms",
        "peak memory": f"{report.peak_rss_mb:,.0f} MB" if report.peak_rss_mb else "not measured on this system",
        "import memstream": f"{report.import_ms:,.0f} ms",
        "cold first search": f"{report.first_search_ms:,.0f} ms, from the start of the process to its end",
    }
    emit_lines(f"{turns:,} turns of {report.words_per_turn} words, {queries:,} queries, {report.cores} cores")
    emit_lines(*(f"{label:<22}{value}" for label, value in rows.items()))
