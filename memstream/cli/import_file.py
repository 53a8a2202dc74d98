"""`memstream import`."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, get_args

import click

from memstream.cli.common import agent_option, emit_json, emit_lines, json_option, note, progress, timezone_option
from memstream.cli.store import LocalStore, Store, store_options
from memstream.errors import InvalidInputError, MemstreamError, UnavailableError
from memstream.importers.load import load
from memstream.importers.options import DateOrder, FieldName, FormatName, Options
from memstream.importers.ownership import listed
from memstream.importers.summary import Summary
from memstream.importers.survey import Survey, survey
from memstream.settings import Settings
from memstream.validation import validate

_FIELDS = get_args(FieldName)
_TITLES = {
    "chatgpt": "ChatGPT export",
    "claude": "Claude export",
    "slack": "Slack export",
    "whatsapp": "WhatsApp chat",
    "messages": "JSON messages",
    "csv": "table",
}


def _columns(_context: click.Context, _parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    columns = {}
    for pair in pairs:
        field, equals, name = pair.partition("=")
        if not equals or (field := field.strip().lower()) not in _FIELDS:
            raise click.BadParameter(f"write FIELD=NAME, where FIELD is one of {', '.join(_FIELDS)}")
        columns[field] = name.strip()
    return columns


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(exists=True, allow_dash=True))
@click.option("--user", "user_id", metavar="ID", help="The user whose memory it becomes.")
@click.option("--user-column", metavar="NAME", help="The column or JSON key that names each message's user.")
@click.option("--per-speaker", is_flag=True, help="Make each speaker of a group chat a user, with their own messages.")
@click.option("--me", metavar="NAME", multiple=True, help='The speaker who is the user, and whom "I" means.')
@click.option("--assistant", "assistants", metavar="NAME", multiple=True, help="A speaker who is the assistant.")
@click.option("--only", metavar="NAME", multiple=True, help="Import only this speaker's messages. May be repeated.")
@click.option("--session", "session_id", metavar="ID", help="The chat session of the messages that name none.")
@agent_option
@timezone_option
@click.option(
    "--column",
    "columns",
    metavar="FIELD=NAME",
    multiple=True,
    callback=_columns,
    help=f"The column or JSON key, or a column's number, for {', '.join(_FIELDS)}. Without a NAME, none.",
)
@click.option("--date-order", type=click.Choice(get_args(DateOrder)), help="How to read 01/02/2024.")
@click.option("--encoding", metavar="NAME", help="The encoding of a file that is not Unicode, such as cp1251.")
@click.option("--format", type=click.Choice(get_args(FormatName)), help="In place of the one that the content shows.")
@click.option("--dry-run", is_flag=True, help="Check and count the messages, and store nothing.")
@click.option("--skip-bad", is_flag=True, help="Report bad records and import the rest, instead of nothing.")
@store_options
@json_option
def import_file(files: tuple[str, ...], dry_run: bool, store: Store, as_json: bool, **flags: Any) -> None:
    """Remember chat history: an export of ChatGPT, Claude, Slack or WhatsApp, or messages as JSON, JSONL, CSV or TSV.

    FILE may be a zip, a gzip or a folder; - is standard input. Everything is checked before anything is stored.
    Importing it again, or a later export of the same chats, adds only what is new. So to resume an import, run the
    same command again.

    \b
      memstream import chatgpt-export.zip --user ada
      memstream import "WhatsApp Chat with Rui.txt" --user ada --me "Ada Silva"
      memstream import support.csv --user-column customer_id --dry-run
    """
    settings = Settings()
    options = validate(Options, **flags, max_chars=settings.max_message_chars)
    _require_one_owner(options, dry_run)
    with ExitStack() as cleanup:
        found = _checked(files, options, cleanup)
        summary = found.summary
        _require_importable(summary, options.skip_bad)
        if (most := max(summary.by_user.values(), default=summary.messages)) > settings.capacity:
            where = "" if isinstance(store, LocalStore) else " on the server"
            summary.notes.append(
                f"a user holds {settings.capacity:,} memories, and one gets {most:,} messages, so the least valuable "
                f"may be evicted. To keep all, raise MEMSTREAM_CAPACITY{where} before the import"
            )
        if not as_json:
            # Ahead of the long part, while an interrupt still helps.
            _tell(summary)
        if not dry_run:
            _store(store, found, options)
    if as_json:
        emit_json(summary)
    else:
        _emit_summary(summary, options, dry_run)
    if lost := summary.conflict + summary.failed:
        remedy = ". If the file's ids are not unique for the user, pass --column id=" if summary.conflict else ""
        raise MemstreamError(f"{lost.total():,} of the messages were not stored: {'; '.join(lost)}{remedy}")


def _require_one_owner(options: Options, dry_run: bool) -> None:
    if options.per_speaker and (options.user_id or options.user_column or options.me):
        raise click.UsageError("--per-speaker names the users itself, so it takes no --user, --user-column or --me")
    if not (options.user_id or options.user_column or options.per_speaker or dry_run):
        raise click.UsageError("say whose memory this becomes: --user ID, --user-column NAME or --per-speaker")


def _checked(files: tuple[str, ...], options: Options, cleanup: ExitStack) -> Survey:
    with progress(None, "Checking", "B") as bar:
        bar.unit_scale = True

        def begin(size: int) -> Callable[[int], object]:
            bar.reset(size)
            return bar.update

        return cleanup.enter_context(survey(files, options, begin))


def _require_importable(summary: Summary, skip_bad: bool) -> None:
    if summary.bad and not (skip_bad and summary.messages):
        others = f" (and {summary.bad - 1:,} more)" if summary.bad > 1 else ""
        remedy = "correct the file, or pass --skip-bad" if summary.messages else "no message was found"
        raise InvalidInputError(f"{summary.problems[0]}{others}. Nothing was imported: {remedy}")
    if not summary.messages:
        skips = "".join(f"; skipped {count:,}: {reason}" for reason, count in summary.skipped.items())
        raise InvalidInputError(f"no message was found in the file{skips}")


def _store(store: Store, found: Survey, options: Options) -> None:
    total, done = found.summary.messages, 0
    with store.open(create=True) as memory, progress(total, "Importing", "message") as bar:

        def advance(count: int) -> None:
            nonlocal done
            done += count
            bar.update(count)

        try:
            load(memory, found, options.timezone, advance)
        except (KeyboardInterrupt, UnavailableError):
            bar.close()
            note(f"Stopped after {done:,} of {total:,} messages. Run the same command again to resume.")
            raise


def _tell(summary: Summary) -> None:
    kinds = [_TITLES[name] + (f" ({count:,} files)" if count > 1 else "") for name, count in summary.formats.items()]
    note(f"Read as: {', '.join(kinds)}")
    for text in summary.notes:
        note(f"Note: {text}")
    for problem in summary.problems:
        note(f"Bad: {problem}")


def _emit_summary(summary: Summary, options: Options, dry_run: bool) -> None:
    times = f", from {summary.earliest:%Y-%m-%d} to {summary.latest:%Y-%m-%d}" if summary.earliest else ""
    emit_lines(f"messages  {summary.messages:,}{times}")
    emit_lines(
        "stored    0 (dry run)" if dry_run else f"stored    {summary.stored:,}, by this import or an earlier one"
    )
    if summary.speakers:
        emit_lines(f"speakers  {listed(summary.speakers)}")
    if options.user_column or options.per_speaker:
        emit_lines(f"users     {summary.users:,}: {listed(summary.by_user)}")
    if summary.undated:
        emit_lines(f"undated   {summary.undated:,}: they take the time of the import")
    if summary.bad:
        emit_lines(f"bad       {summary.bad:,}")
    for label in ("repaired", "skipped", "conflict", "failed"):
        reasons: Counter[str] = getattr(summary, label)
        emit_lines(*(f"{label:<10}{count:,}: {reason}" for reason, count in reasons.most_common()))
