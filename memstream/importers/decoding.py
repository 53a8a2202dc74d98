"""From bytes to lines of text, whatever the encoding and the line ends."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from memstream.errors import InvalidInputError
from memstream.importers import limits
from memstream.importers.files import File, refuse_foreign

_CHUNK = 1 << 16
_SAMPLE = 20_000
_WESTERN = "cp1252"
_LATIN = (_WESTERN, "cp1250", "cp1254", "cp1257", "mac-roman")
_OTHER_SCRIPTS = ("cp1251", "cp1253", "cp1255", "cp1256", "cp874", "cp932", "cp949", "gb18030", "big5hkscs", "euc-jp")
# On a few words the detector's best guess is often wrong, so it has to beat the commonest code page by a margin.
_MARGIN, _FEW_BYTES = 0.045, 200
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
_PHRASE = re.compile(rb"[^\r\n\x80-\xff]{0,24}(?:[\x80-\xff][^\r\n\x80-\xff]{0,24})+")


@dataclass(slots=True)
class Text:
    """A file that is known to decode. `remark` tells of a guess or a repair."""

    file: File
    encoding: str
    size: int
    remark: str | None = None
    advance: Callable[[int], object] | None = None

    def pieces(self, *, quietly: bool = False) -> Iterator[str]:
        """The lines with their ends, which are all "\\n". A long line comes in several pieces."""
        advance = None if quietly else self.advance
        with self.file.open() as raw, io.TextIOWrapper(raw, self.encoding, "replace") as text:
            told = unreported = 0
            while piece := text.readline(_CHUNK):
                yield piece.lstrip("\ufeff")  # Files that were joined carry byte-order marks inside.
                unreported += len(piece)
                if advance and unreported >= _CHUNK:
                    advance(raw.tell() - told)
                    told, unreported = raw.tell(), 0
            if advance:
                advance(self.size - told)

    def lines(self) -> Iterator[str]:
        number, held = 1, []
        for piece in self.pieces():
            held.append(piece)
            if piece.endswith("\n"):
                yield "".join(held)
                number, held = number + 1, []
            elif len(held) * _CHUNK > limits.MAX_ENTRY_CHARS + _CHUNK:
                raise limits.too_long(number)
        if held:
            yield "".join(held)

    def head(self) -> str:
        with self.file.open() as raw, io.TextIOWrapper(raw, self.encoding, "replace") as text:
            return text.read(_CHUNK).replace("\ufeff", "")


def decode(file: File, encoding: str | None = None, *, mend: bool = False, room: int | None = None) -> Text:
    """Reads the file through, to find its encoding and size. With `mend`, bad bytes become U+FFFD."""
    room = limits.MAX_BYTES if room is None else room
    with file.open() as raw:
        head = raw.read(512)
    refuse_foreign(head)
    evident = json.detect_encoding(head)  # By a byte-order mark, or by the zero bytes of UTF-16 and UTF-32.
    is_stated = encoding is not None or evident != "utf-8"
    encoding = _known(encoding) if encoding and evident == "utf-8" else evident
    size, bad_line = _checked(file, encoding, room)
    if bad_line is None:
        return Text(file, encoding, size)
    if not is_stated and (guess := _legacy(file)) and _checked(file, guess[0], room)[1] is None:
        remark = f'not UTF-8, so read as {guess[0]}, as in "{guess[1]}". If that looks wrong, pass --encoding'
        return Text(file, guess[0], size, remark)
    cause = f"line {bad_line}: not {encoding.removesuffix('-sig').upper()} text"
    if not mend:
        raise InvalidInputError(
            f"{cause}. Save the file as UTF-8, name its encoding with --encoding, or pass --skip-bad to replace the "
            "bad bytes"
        )
    return Text(file, encoding, size, f"{cause}; the bad bytes, there and later, became U+FFFD")


def _known(encoding: str) -> str:
    try:
        "".encode(encoding)
        name = codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise InvalidInputError(f"--encoding: {encoding} is unknown; examples are utf-8, cp1252, shift_jis") from None
    return name


def _checked(file: File, encoding: str, room: int) -> tuple[int, int | None]:
    """The size, and the first line that does not decode."""
    decoder = codecs.getincrementaldecoder(encoding)()
    size, line, bad_line = 0, 1, None
    with file.open() as raw:
        while True:
            chunk = raw.read(_CHUNK)
            if (size := size + len(chunk)) > room:
                raise limits.too_large()
            try:
                if bad_line is None:
                    line += decoder.decode(chunk, final=not chunk).count("\n")
            except UnicodeDecodeError as error:
                bad_line = line + error.object[: error.start].count(b"\n")
            except UnicodeError:
                bad_line = line
            if not chunk:
                return size, bad_line


def _legacy(file: File) -> tuple[str, str] | None:
    """A code page and a few words in it. None for what is partly UTF-8, or no text at all."""
    sample = bytearray()
    with file.open() as raw:
        while len(sample) < _SAMPLE and (chunk := raw.readline(_CHUNK)):
            if not chunk.isascii():
                sample += b"\n".join(_PHRASE.findall(chunk)) + b"\n"
    runs = _HIGH_RUN.findall(sample)
    high = sum(map(len, runs))
    # Text in a code page seldom has a whole run of high bytes that is also UTF-8.
    if b"\0" in sample or sum(len(run) for run in runs if "\ufffd" not in run.decode(errors="replace")) > high / 5:
        return None

    import chardet

    # Accents stand alone among ASCII letters; other scripts come in runs.
    candidates = _LATIN + (_OTHER_SCRIPTS if high >= 1.5 * len(runs) else ())
    found = chardet.detect_all(bytes(sample), ignore_threshold=True, include_encodings=candidates, compat_names=False)
    scores = {name: item["confidence"] for item in found if (name := item["encoding"])}
    best = max(scores, key=scores.__getitem__, default=_WESTERN)
    if _WESTERN in scores and scores[best] - scores[_WESTERN] <= (_MARGIN if high < _FEW_BYTES else 0):
        best = _WESTERN
    words = (word for word in re.findall(r'[^\s,;"]+', sample.decode(best, "replace")) if not word.isascii())
    return best, " ".join(list(dict.fromkeys(words))[:3])[:40]
