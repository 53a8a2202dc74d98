"""A WhatsApp chat as Android or iOS exports it: a time, a name and a text, which may go on over further lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from memstream.errors import InvalidInputError
from memstream.importers import limits
from memstream.importers.decoding import Text
from memstream.importers.reading import NO_TEXT, Item, Note, Problem, Reading, Record, Skip
from memstream.importers.spelling import tidy, without_debris
from memstream.importers.times import HALF_DAY
from memstream.rows import digest

_MARK = "\u200e"
_DATE = r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{2,4}\.?|\d{4}\. \d{1,2}\. \d{1,2}\.|\d{1,4}[-/.]\d{1,2}[-/.]\d"
_DATE += r"|\d{1,2}[- ][A-Za-z]{3,9}\.?[- ]\d{2,4}|[A-Za-z]{3,9}\.? \d{1,2},? \d{4}"
_CLOCK = rf"(?:(?:{HALF_DAY}) ?)?\d{{1,2}}[:.h]\d\d(?:[:.]\d\d)?(?: ?(?:{HALF_DAY}|Uhr))?"
_STAMP = rf"(?:{_DATE})[,،]? (?:(?:at|um|à|às|klo|kl\.) )?{_CLOCK}"
# Android's export, iOS's export, and text copied from the desktop app.
_STYLES = tuple(
    re.compile(pattern + r"(.*)", re.DOTALL)
    for pattern in (rf"({_STAMP}) [-–—] ", rf"\[({_STAMP})\] ", rf"\[({_CLOCK}, (?:{_DATE}))\] ")
)
_SPOKEN = re.compile(r"([^:\n]{1,100}?):(?:[ \n]|$)(.*)", re.DOTALL)
# An event has a colon only in what it quotes, such as a group's new name.
_EVENT = re.compile(r'^[^"]*"[^"]*$|[“„«][^”“»]*$| (?:changed|created) (?:the |this |group )')
_MEDIA = re.compile(
    r"<(?:attached: [^<>]+|[^\W\d][\w'’-]*(?: [\w'’-]+){1,4}|[^\x00-\x7f]{3,})>"
    r"|[^\n]+\.\w{2,5} \(file attached\)|(?:IMG|VID|PTT|AUD|STK|DOC)-\d{8}-WA\d+\.?\w* \([^()]+\)"
    r"|(?:image|video|audio|sticker|GIF|video note|Contact card) omitted|(?:[^\n]+\.\w{2,5} [^\n]*)?document omitted"
    r"|null|live location shared",
    re.IGNORECASE,
)
_NOTICE = re.compile(
    r"(?:This message was deleted|You deleted this message|Missed (?:group )?(?:voice|video) call)\.?"
    r"|(?:Messages and calls are end-to-end encrypted\.|Waiting for this message).*",
    re.IGNORECASE,
)
_TRAILER = re.compile(
    rf"\s*{_MARK}?<This message was edited>$|\s*{_MARK}(?:<[^<>\n]+>|(?:image|video|audio|GIF) omitted)$", re.IGNORECASE
)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Ww]e)\b")
_TITLE = re.compile(r".*?WhatsApp.*?(?: (?:with|mit|con|com|avec|met|-|–) )(.+?)(?: ?\(\d+\))?(?:\.txt|\.zip)?", re.I)
_LINES_ABOVE = 20


@dataclass(slots=True)
class _Entry:
    line: int
    stamp: str
    is_marked: bool
    lines: list[str]
    size: int = 0


def first_line(head: str) -> int | None:
    """The number of the first line that starts a message, if it is near the top."""
    lines = without_debris(head).split("\n")[:_LINES_ABOVE]
    return next((at for at, line in enumerate(lines, 1) if any(_start(style, line) for style in _STYLES)), None)


def read(text: Text, reading: Reading) -> Iterator[Item]:
    options, copies = reading.options, reading.scratch.map()
    session_id = options.session_id or _title(text.file.path)
    for entry in _entries(text):
        if not isinstance(entry, _Entry):
            yield entry
            continue
        place = f"line {entry.line}"
        try:
            said_at = reading.calendar.read(entry.stamp, place, is_sequence=True)
        except InvalidInputError as error:
            yield Problem(place, str(error))
            continue
        if isinstance(said := _said(entry), Skip):
            yield said
            continue
        # Neither the file's name nor the zone is in the id, nor the seconds that only iOS writes.
        content = digest("whatsapp", f"{said_at:%Y-%m-%d %H:%M}", *said)
        own_id = digest(content, copies.count(content))
        yield Record(place, own_id, "user", said[1], said_at, said[0], session_id, options.agent_id)


def _start(style: re.Pattern[str], line: str) -> tuple[str, str] | None:
    """The time and the rest. Direction marks lie within the time in some languages, and mean something after it."""
    if not (found := style.match(tidy(line[:80]) + " ")):
        return None
    closing = "]" if found.string.startswith("[") else found.string[found.end(1) + 1]
    return found[1], line.split(closing, found.string.count(closing, 0, found.start(2)))[-1].lstrip(" \u00a0")


def _entries(text: Text) -> Iterator[_Entry | Skip | Note]:
    styles: tuple[re.Pattern[str], ...] = _STYLES
    entry: _Entry | None = None
    has_other_style = False
    for number, line in enumerate(map(without_debris, text.lines()), 1):
        for style in styles:
            if start := _start(style, line):
                if entry:
                    yield entry
                # A line in another style is one that somebody pasted into a message.
                styles, entry = (style,), _Entry(number, start[0], style is not _STYLES[0], [start[1]])
                break
        else:
            if entry:
                if not has_other_style and (has_other_style := any(_start(style, line) for style in _STYLES)):
                    yield Note(
                        f"line {number} is written like another export, so such lines count as text pasted into the "
                        "message above them. If exports were joined, import them as separate files"
                    )
                entry.lines.append(line)
                entry.size += len(line)
                if entry.size > limits.MAX_ENTRY_CHARS or len(entry.lines) > limits.MAX_ENTRY_VALUES:
                    raise limits.too_long(entry.line)
            elif line.strip():
                yield Skip("lines above the first message")
    if entry:
        yield entry


def _said(entry: _Entry) -> tuple[str, str] | Skip:
    """The speaker and the words."""
    found = _SPOKEN.match("".join(entry.lines).replace(":\u00a0", ": ", 1))
    if not found or _EVENT.search(found[1]) or not (name := tidy(found[1]).lstrip("~ ")):
        return Skip("joins, calls and other events")
    body = found[2].strip()
    first, _, rest = tidy(_TRAILER.sub("", body)).partition("\n")
    if _MEDIA.fullmatch(first.strip()) or (body and not first):
        caption = rest.strip()
        # Android repeats a document's name as its caption.
        return (name, caption) if caption and not first.startswith(caption) else Skip("only media")
    # iOS starts its own notices with a mark, in every language.
    is_notice = entry.is_marked and body.startswith(_MARK) and not _FIRST_PERSON.search(first)
    if is_notice or _NOTICE.fullmatch(first.strip()):
        return Skip("joins, calls and other events")
    words = "\n".join(line.rstrip() for line in f"{first}\n{rest}".split("\n")).strip()
    return (name, words) if words else NO_TEXT


def _title(path: PurePosixPath) -> str:
    """The chat's name, from that of the file or of its archive."""
    titles = (tidy(found[1]) for part in reversed(path.parts) if (found := _TITLE.fullmatch(part)))
    return next(filter(None, titles), "whatsapp")
