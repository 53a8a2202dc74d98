"""The embedded profile's folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from memstream.backends.sqlite.database import FILE_NAME, Database
from memstream.doctor.findings import Finding
from memstream.settings import Settings

_LEAST_FREE_BYTES = 256 << 20


def check_folder(folder: Path, settings: Settings, embedder: str | None) -> Iterator[Finding]:
    """`embedder` is the embedder's identity, or None if it cannot be loaded."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        fix = "Name another with --data, or give this user the folder"
        yield Finding("store", "failed", f"{nearest} is not a folder that can be written", fix)
        return
    if (free := shutil.disk_usage(nearest).free) < _LEAST_FREE_BYTES:
        yield Finding("store", "warning", f"the disk has {free >> 20} MiB free", "Make room: a full disk stops writes")
    if not (folder / FILE_NAME).exists():
        yield Finding("store", "ok", f"none yet in {folder}; the first change creates it")
        return
    with closing(Database(folder)) as database:
        if embedder:
            database.require_embedder(embedder, settings.embedder)
        with database.read() as sql:
            verdict = sql.execute("PRAGMA quick_check(1)").fetchone()[0]
            waiting = sql.execute("SELECT count(*) FROM turn_log").fetchone()[0]
    if verdict != "ok":
        yield Finding("store", "failed", f"{folder / FILE_NAME} is damaged: {verdict}", "Restore it from a backup")
    elif waiting > settings.max_pending // 2:
        fix = "Leave a server running on it, and look in its log for `the writer is held up`"
        yield Finding("store", "warning", f"{waiting:,} events wait, over half of max_pending", fix)
    else:
        yield Finding("store", "ok", f"{folder} is sound; events waiting: {waiting:,}")
