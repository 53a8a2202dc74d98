"""`memstream import`."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import click

from memstream.cli.common import (
    agent_option,
    emit_json,
    emit_lines,
    json_option,
    note,
    progress,
    session_option,
    timezone_option,
    user_option,
)
from memstream.cli.store import Store, store_options
from memstream.errors import InvalidInputError, MemstreamError
from memstream.importers.load import Summary, load, survey
from memstream.importers.messages import read_messages
from memstream.importers.reading import Defaults
from memstream.requests import UserRequest
from memstream.settings import Settings
from memstream.validation import validate


@click.command("import")
@click.argument("file", type=click.File("rb"))
@user_option
@session_option
@agent_option
@timezone_option
@click.option("--dry-run", is_flag=True, help="Check and count the messages, and store nothing.")
@click.option("--skip-bad", is_flag=True, help="Report bad records and import the rest, instead of nothing.")
@store_options
@json_option
def import_file(
    file: IO[bytes],
    user_id: str,
    session_id: str | None,
    agent_id: str | None,
    timezone: str | None,
    dry_run: bool,
    skip_bad: bool,
    store: Store,
    as_json: bool,
) -> None:
    """Remember the messages in FILE, which is JSON or JSONL; - is standard input.

    The whole file is checked before anything is stored. Importing it again adds nothing. --session and --agent
    apply to the messages that name none.
    """
    validate(UserRequest, user_id=user_id)
    longest = Settings().max_message_chars
    defaults = validate(Defaults, session_id=session_id, agent_id=agent_id, timezone=timezone, max_chars=longest)
    with _rewindable(file) as source:
        with progress(None, "Checking", "message") as bar:
            summary = survey(read_messages(source, defaults), bar.update)
        _require_importable(summary, skip_bad)
        if not dry_run:
            source.seek(0)
            with store.open(create=True) as memory, progress(summary.messages, "Importing", "message") as bar:
                load(memory, read_messages(source, defaults), summary, user_id, timezone, bar.update)
    if as_json:
        emit_json(summary)
    else:
        _emit_summary(summary, dry_run)
    if lost := summary.conflict + summary.failed:
        raise MemstreamError(f"{lost.total():,} of the messages were not stored: {'; '.join(lost)}")


@contextmanager
def _rewindable(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """The file is read twice, which a pipe does not allow."""
    if file.seekable() and file.tell() == 0:
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        yield copy


def _require_importable(summary: Summary, skip_bad: bool) -> None:
    if summary.bad and not (skip_bad and summary.messages):
        others = f" (and {summary.bad - 1:,} more bad records)" if summary.bad > 1 else ""
        remedy = "correct the file, or pass --skip-bad" if summary.messages else "no message was found"
        raise InvalidInputError(f"{summary.problems[0]}{others}. Nothing was imported: {remedy}")
    if not summary.messages:
        skips = "".join(f"; skipped {count:,}: {reason}" for reason, count in summary.skipped.items())
        raise InvalidInputError(f"no message was found in the file{skips}")


def _emit_summary(summary: Summary, dry_run: bool) -> None:
    for problem in summary.problems:
        note(problem)
    times = f", from {summary.earliest:%Y-%m-%d} to {summary.latest:%Y-%m-%d}" if summary.earliest else ""
    emit_lines(f"messages  {summary.messages:,}{times}")
    emit_lines("stored    0 (dry run)" if dry_run else f"stored    {summary.stored:,}")
    if summary.undated:
        emit_lines(f"undated   {summary.undated:,}: they take the time of the import")
    if summary.bad:
        emit_lines(f"bad       {summary.bad:,}")
    for label in ("repaired", "skipped", "conflict", "failed"):
        emit_lines(*(f"{label:<10}{count:,}: {reason}" for reason, count in getattr(summary, label).most_common()))
