"""`memstream export` and `memstream restore`."""

import json
import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import click
from pydantic import TypeAdapter, ValidationError

from memstream.cli.common import emit_json, emit_lines, json_option, note, progress, user_option
from memstream.cli.receipts import require_done
from memstream.cli.store import Store, store_options
from memstream.errors import InvalidInputError, MemstreamError
from memstream.importers.decoding import decode
from memstream.importers.files import File
from memstream.importers.json_stream import Entry, read_entries
from memstream.importers.reading import Problem
from memstream.portable import ExportRecord
from memstream.records import MessageStatus, Receipt
from memstream.requests import UserRequest
from memstream.validation import explain, validate

_BATCH = 250
_RECORD: TypeAdapter[ExportRecord] = TypeAdapter(ExportRecord)


@click.command()
@user_option
@click.option(
    "--out",
    type=click.Path(dir_okay=False, readable=False, allow_dash=True),
    metavar="FILE",
    help="Write this file, whole or not at all, for only you to read.  [default: standard output]",
)
@store_options
def export(user_id: str, out: str | None, store: Store) -> None:
    """Print the user's memory as JSONL, which `restore` reads."""
    count = 0
    with store.open() as memory, _destination(out) as file:
        for record in memory.export(user_id=user_id):
            click.echo(json.dumps(record), file)
            count += 1
    if not count:
        note("No memories found.")


@click.command()
@click.argument("file", type=click.File("rb"))
@user_option
@store_options
@json_option
def restore(file: IO[bytes], user_id: str, store: Store, as_json: bool) -> None:
    """Add the records that `export` wrote to FILE to a user; - is standard input.

    The whole file is checked before anything is stored. Restoring it again adds nothing.
    """
    validate(UserRequest, user_id=user_id)
    records = _checked_records(file)
    outcomes: list[MessageStatus] = []
    with store.open(create=True) as memory, progress(len(records), "Restoring", "record") as bar:
        for at in range(0, len(records), _BATCH):
            batch = records[at : at + _BATCH]
            outcomes += memory.restore(batch, user_id=user_id).messages
            bar.update(len(batch))
    receipt = Receipt(user_id, tuple(outcomes))
    if as_json:
        emit_json(receipt)
    else:
        emit_lines(*(f"{status:<10}{count:,}" for status, count in Counter(item.status for item in outcomes).items()))
    require_done(receipt, "record", "stored", "skipped", "erased")


@contextmanager
def _destination(out: str | None) -> Iterator[IO[str] | None]:
    """None is standard output. A file takes its name only once it is complete."""
    if out is None or out == "-":
        yield None
        return
    if Path(out).exists() and not Path(out).is_file():
        raise InvalidInputError(f"{out} is not a regular file; leave out --out and redirect the output")
    path = Path(os.path.realpath(out))
    try:
        # click's atomic files keep the mode of the file they replace; mkstemp's are always private.
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".memstream-export-")
        try:
            with os.fdopen(descriptor, "w", encoding="ascii", newline="\n") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise MemstreamError(f"cannot write {out}: {error.strerror}") from error


def _checked_records(file: IO[bytes]) -> list[dict[str, Any]]:
    records = []
    with progress(None, "Checking", "record") as bar:
        for entry in read_entries(decode(File.holding(file.read()))):
            if isinstance(entry, Problem):
                raise InvalidInputError(f"{entry}. Nothing was restored")
            if isinstance(entry, Entry):
                if cause := _fault(entry.value):
                    raise InvalidInputError(f"{entry.place}: {cause}. Nothing was restored")
                records.append(entry.value)
                bar.update()
    if not records:
        raise InvalidInputError("no record was found in the file")
    return records


def _fault(value: object) -> str | None:
    if not isinstance(value, dict) or value.get("type") not in ("message", "ledger"):
        return "not a record of `memstream export`; `memstream import` reads chat messages"
    try:
        _RECORD.validate_python(value)
    except ValidationError as error:
        return explain(error)
    return None
