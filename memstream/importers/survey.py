"""Reads and checks files to their end, without a store."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from memstream.errors import InvalidInputError, UnavailableError
from memstream.importers import limits
from memstream.importers.decoding import Text, decode
from memstream.importers.files import File, files_of
from memstream.importers.options import DateOrder, FormatName, Options
from memstream.importers.ownership import Ownership
from memstream.importers.reading import Item, Note, Problem, Reading, Record, Skip
from memstream.importers.recognise import Format, UnrecognisedError, chat_files, formats, recognise
from memstream.importers.scratch import Scratch
from memstream.importers.spelling import quoted
from memstream.importers.staging import Staging, in_parts
from memstream.importers.summary import LISTED, Summary
from memstream.importers.times import Calendar
from memstream.validation import MAX_ID_CHARS, localise

# Called as a pass over the files begins, with their size. What it returns is told of the bytes read.
Progress = Callable[[int], Callable[[int], object]]

_ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass(frozen=True, slots=True)
class Survey:
    summary: Summary
    staging: Staging


@dataclass(frozen=True, slots=True)
class _Source:
    """`label` starts each message about it, and is empty where there is only one file."""

    text: Text
    name: FormatName
    format: Format
    label: str


@contextmanager
def survey(names: Sequence[str], options: Options, progress: Progress | None = None) -> Iterator[Survey]:
    """Raises `InvalidInputError` where a file as a whole cannot be read. Bad records are counted in the summary."""
    try:
        with ExitStack() as cleanup:
            sources, notes = _sources(names, options, cleanup)
            order = options.date_order
            while True:
                with closing(Scratch()) as scratch:
                    run = _Pass(options, order, scratch)
                    advance = progress(sum(source.text.size for source in sources)) if progress else None
                    for source in sources:
                        source.text.advance = advance
                        run.read(source)
                    if not (order := run.calendar.order_to_reread()):
                        yield run.finish(notes)
                        return
    except sqlite3.OperationalError as error:
        raise UnavailableError(f"cannot use the temporary folder: {error}; make room, or set TMPDIR") from error


@contextmanager
def _about(label: str) -> Iterator[None]:
    try:
        yield
    except InvalidInputError as error:
        raise type(error)(f"{label}{error}") from None


def _sources(names: Sequence[str], options: Options, cleanup: ExitStack) -> tuple[list[_Source], list[str]]:
    sources: list[_Source] = []
    left_out: list[str] = []
    room = limits.MAX_BYTES
    for name in names:
        with _about(f"{name}: " if len(names) > 1 else ""):
            found = files_of(name, cleanup)
        is_alone = isinstance(found, File)
        chats, others = ([found], []) if isinstance(found, File) else chat_files(found)
        # Beside an export's chats lie account data and attachments, which may well look like chats.
        left_out += [file.path.name for file in others if chats]
        known, before = formats([] if isinstance(found, File) else found), len(sources)
        for file in chats or others:
            label = "" if is_alone and len(names) == 1 else f"{file.path}: "
            try:
                with _about(label):
                    text = decode(file, options.encoding, mend=options.skip_bad, room=room)
                    room -= text.size
                    kind = options.format or recognise(text, options)
                    if not chats:
                        _require_chat(text, known[kind], options)
            except UnrecognisedError:
                if chats:
                    raise
                left_out.append(file.path.name)
            else:
                sources.append(_Source(text, kind, known[kind], label))
        if isinstance(found, list) and len(sources) == before:
            raise InvalidInputError(_without_chats(name, found))
    more = f" and {len(left_out) - 5:,} more" if len(left_out) > 5 else ""
    return sources, [f"these files are not read: {', '.join(left_out[:5])}{more}"] if left_out else []


def _require_chat(text: Text, kind: Format, options: Options) -> None:
    """JSON that has only entries other than messages, such as settings, may lie beside the chats."""
    with closing(Scratch()) as scratch:
        items = kind.read(text, Reading(options, Calendar(options.date_order, options.timezone), scratch))
        if all(isinstance(item, Problem) and item.is_foreign for item in items):
            raise UnrecognisedError("no message was found in the file")


def _without_chats(name: str, files: list[File]) -> str:
    if inner := next((file for file in files if file.path.suffix.lower() == ".zip"), None):
        return (
            f"{name} holds no chat log, but another archive; import {inner.path.name} by itself, once unpacked from it"
        )
    examples = f": {', '.join(file.path.name for file in files[:5])}" if files else ""
    return f"{name} holds no chat log among its {len(files):,} files{examples}"


class _Pass:
    def __init__(self, options: Options, order: DateOrder | None, scratch: Scratch) -> None:
        self.calendar = Calendar(order, options.timezone)
        self._options = options
        self._reading = Reading(options, self.calendar, scratch)
        self._staging = Staging(scratch)
        self._ownership = Ownership(options)
        self._summary = Summary()
        self._zoneless = 0

    def read(self, source: _Source) -> None:
        self._summary.formats[source.name] += 1
        self.calendar.next_file(source.label)
        with _about(source.label):
            if source.text.remark:
                self._count(Note(source.label + source.text.remark), source)
            for item in source.format.read(source.text, self._reading):
                self._count(self._ownership.assign(item) if isinstance(item, Record) else item, source)
        self._staging.end_file()

    def finish(self, notes: list[str]) -> Survey:
        summary, options = self._summary, self._options
        if not summary.bad or options.skip_bad:
            self._ownership.require_flagged_speakers()
        summary.speakers.update(dict(self._ownership.speakers.most_common(LISTED)))
        summary.users, summary.by_user = self._staging.users(LISTED)
        if self.calendar.order and not options.date_order:
            summary.notes.append(f"the dates are read {_ORDER_WORDS[self.calendar.order]}")
        if self._zoneless and not options.timezone:
            summary.notes.append("times without an offset are read as UTC; --timezone names another zone")
        summary.notes += [*notes, *self._ownership.remarks()]
        return Survey(summary, self._staging)

    def _count(self, item: Item, source: _Source) -> None:
        summary = self._summary
        match item:
            case Skip():
                summary.skipped[item.reason] += item.count
            case Note():
                if item.text not in summary.notes and len(summary.notes) < LISTED:
                    summary.notes.append(item.text)
            case Problem():
                summary.bad += 1
                if summary.bad <= LISTED:
                    summary.problems.append(f"{source.label}{item}")
            case Record():
                for part in in_parts(item, self._options.max_chars):
                    if refusal := _past_limit(part) or self._stage(part, source):
                        self._count(refusal, source)

    def _stage(self, record: Record, source: _Source) -> Skip | Problem | None:
        if record.said_at and record.said_at.tzinfo is None:
            record.said_at = localise(record.said_at, self._options.timezone)
            self._zoneless += 1
        record.is_exported = source.format.is_export
        if not (earlier := self._staging.add(record, keeps_order=source.format.is_export)):
            self._summary.count(record)
            return None
        if record.is_exported or (earlier.role, earlier.name, earlier.text) == (record.role, record.name, record.text):
            return Skip("repeats an earlier message in the file")
        return Problem(
            record.place,
            f"the id {quoted(record.id)} is also that of another message, on {earlier.place}; "
            "--column id= leaves the file's ids aside",
        )


def _past_limit(record: Record) -> Problem | None:
    ids = {"id": record.id, "name": record.name, "session": record.session_id, "agent": record.agent_id}
    for field, value in (ids | {"user": record.user_id}).items():
        if value and len(value) > MAX_ID_CHARS:
            return Problem(record.place, f"the {field} is past the limit of {MAX_ID_CHARS} characters")
    return None
