"""Finds the files in what a person names: a file, a pipe, a folder, a zip or a gzip."""

import gzip
import io
import os
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, cast

from memstream.errors import InvalidInputError, LimitExceededError
from memstream.importers import limits

_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)
_DAMAGED = "the archive is damaged or cut short; download it again"
_SPREADSHEET = "this is a spreadsheet; save it as CSV UTF-8"
_UNPACK = "only zip and gzip archives are read; unpack this one and import the folder"
_FOREIGN = {
    rb"\xd0\xcf\x11\xe0": "this is an Office file; save it as CSV UTF-8 or as plain text",
    rb"%PDF-": "this is a PDF; export the chat as JSON, CSV or plain text",
    rb"\{\\rtf": "this is rich text; save it as plain text",
    rb"SQLite format 3": "this is a database; export its messages as CSV",
    rb"PAR1\x15": "this is a Parquet file; export it as CSV or JSONL",
    rb"7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|PK\x03\x04|.{257}ustar[\0 ]": _UNPACK,
}
_BUNDLED = {
    "xl/workbook.xml": _SPREADSHEET,
    "Index/Document.iwa": "this is a Numbers or Pages file; export it as CSV or as plain text",
    "META-INF/manifest.xml": "this is an OpenDocument file; save it as CSV or as plain text",
    "word/document.xml": "this is a Word file; save it as plain text",
}


@dataclass(frozen=True, slots=True)
class File:
    """`path` starts with the name of the folder or archive, if the file is in one."""

    path: PurePosixPath
    opener: Callable[[], IO[bytes]]

    @classmethod
    def holding(cls, content: bytes) -> "File":
        return cls(PurePosixPath(), partial(io.BytesIO, content))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as file:
                yield file
        except _DAMAGE:
            raise InvalidInputError(_DAMAGED) from None


def files_of(name: str, cleanup: ExitStack) -> File | list[File]:
    """One file, or all that a folder or a zip holds. Nothing is unpacked to disk. `-` is standard input."""
    path = Path(name)
    shown = _shown(path.resolve().name if name != "-" else "standard input")
    if name == "-":
        path = _kept(sys.stdin.buffer, cleanup)
    elif path.is_dir():
        return _limited(
            File(shown / _shown(found.relative_to(path).as_posix()), partial(_open, found))
            for found in path.rglob("*")
            if found.is_file() and not _is_hidden(found.relative_to(path).parts)
        )
    elif not path.is_file():
        path = _kept(cleanup.enter_context(path.open("rb")), cleanup)
    with path.open("rb") as file:
        is_zip = file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
    return _members(path, shown, cleanup) if is_zip else File(shown, partial(_open, path))


def refuse_foreign(head: bytes) -> None:
    for signature, remedy in _FOREIGN.items():
        if re.match(signature, head, re.DOTALL):
            raise InvalidInputError(remedy)


def _shown(name: str) -> PurePosixPath:
    """A name may become a session's id, which must not depend on the locale."""
    return PurePosixPath(os.fsencode(name).decode(errors="replace"))


def _open(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        is_gzip = file.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(path)) if is_gzip else path.open("rb")


def _kept(pipe: IO[bytes], cleanup: ExitStack) -> Path:
    """A file is read more than once, which a pipe does not allow."""
    path = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="memstream-"))) / "input"
    with path.open("wb") as copy:
        while chunk := pipe.read(1 << 20):
            if copy.tell() + len(chunk) > limits.MAX_BYTES:
                raise limits.too_large()
            copy.write(chunk)
    return path


def _members(path: Path, shown: PurePosixPath, cleanup: ExitStack) -> list[File]:
    try:
        archive = cleanup.enter_context(zipfile.ZipFile(path))
    except (*_DAMAGE, UnicodeDecodeError, NotImplementedError):
        raise InvalidInputError(_DAMAGED) from None
    for marker, remedy in _BUNDLED.items():
        if marker in archive.NameToInfo:
            raise InvalidInputError(remedy)
    return _limited(
        File(shown.joinpath(*parts), partial(_open_member, archive, member))
        for member in archive.infolist()
        if (parts := _parts(member)) and not member.is_dir() and not _is_hidden(parts)
    )


def _parts(member: zipfile.ZipInfo) -> tuple[str, ...]:
    name = member.filename
    if not member.flag_bits & 0x800:
        # Many writers store UTF-8 names without saying so, which `zipfile` then takes for cp437.
        try:
            name = name.encode("cp437").decode()
        except UnicodeError:
            name = member.filename
    return PurePosixPath(name.replace("\\", "/").lstrip("/")).parts


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & 1:
        raise InvalidInputError("it has a password; unpack the archive and import the folder")
    # `zipfile` unpacks the other methods without a bound on one read.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InvalidInputError("it is not packed by the usual method, Deflate; unpack it and import the folder")
    if member.file_size > limits.MAX_BYTES:
        raise limits.too_large()
    try:
        return archive.open(member)
    except (OSError, ValueError, NotImplementedError):  # Such as a seek to before the start.
        raise InvalidInputError(_DAMAGED) from None


def _is_hidden(parts: tuple[str, ...]) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in parts)


def _limited(files: Iterator[File]) -> list[File]:
    found = list(islice(files, limits.MAX_FILES + 1))
    if len(found) > limits.MAX_FILES:
        raise LimitExceededError(f"it holds more files than the limit of {limits.MAX_FILES:,}; import it in parts")
    return sorted(found, key=lambda file: file.path)
