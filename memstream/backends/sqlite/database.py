"""The SQLite file: its schema, its stamp, and transactions that many threads and processes can share."""

import sqlite3
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from memstream.errors import StoreMismatchError, UnavailableError
from memstream.rows import FORMAT

FILE_NAME = "memstream.db"
SCRUB_OWED = "scrub_owed"
_BUSY_SECONDS = 30
_IDLE_CONNECTIONS = 8

# Text lives only in `vault`. All other tables hold hashes and numbers.
_SCHEMA = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID",
    "CREATE TABLE vault (slot INTEGER PRIMARY KEY, body BLOB NOT NULL)",
    "CREATE TABLE vacant (size INTEGER, slot INTEGER, PRIMARY KEY (size, slot)) WITHOUT ROWID",
    "CREATE TABLE turn_log (seq INTEGER PRIMARY KEY AUTOINCREMENT, scope TEXT NOT NULL, slot INTEGER NOT NULL)",
    "CREATE INDEX turn_log_by_scope ON turn_log (scope, seq)",
    """CREATE TABLE rows (
        n INTEGER PRIMARY KEY AUTOINCREMENT, scope TEXT NOT NULL, id TEXT NOT NULL, kind TEXT NOT NULL,
        seq INTEGER NOT NULL, anchors TEXT NOT NULL, slot INTEGER NOT NULL, UNIQUE (scope, id))""",
    "CREATE INDEX rows_by_kind ON rows (scope, kind, n)",
    """CREATE TABLE users (
        scope TEXT PRIMARY KEY, seq INTEGER NOT NULL, removals INTEGER NOT NULL, erasures INTEGER NOT NULL
    ) WITHOUT ROWID""",
)
# Consolidation's part. A store that lacks it gains it when it is opened.
_CONSOLIDATION = (
    "CREATE TABLE episode_log (n INTEGER PRIMARY KEY AUTOINCREMENT, scope TEXT NOT NULL, slot INTEGER NOT NULL)",
    "CREATE INDEX episode_log_by_scope ON episode_log (scope, n)",
    "CREATE TABLE nodes (id TEXT PRIMARY KEY, slot INTEGER NOT NULL) WITHOUT ROWID",
    "CREATE TABLE edges (source TEXT, rank INTEGER, target TEXT, PRIMARY KEY (source, rank, target)) WITHOUT ROWID",
    "CREATE INDEX edges_by_target ON edges (target)",
    """CREATE TABLE node_vectors (
        n INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, tenant TEXT NOT NULL, slot INTEGER NOT NULL)""",
    "CREATE INDEX node_vectors_by_tenant ON node_vectors (tenant, n)",
    """CREATE TABLE support (
        link TEXT, supporter TEXT, source TEXT, seq INTEGER, anchors TEXT NOT NULL, at REAL NOT NULL,
        PRIMARY KEY (link, supporter, source, seq)) WITHOUT ROWID""",
    "CREATE INDEX support_by_supporter ON support (supporter)",
    "CREATE INDEX support_by_time ON support (at)",
    "INSERT INTO meta VALUES ('support_secret', lower(hex(randomblob(32))))",
)


class Database:
    """Creates the store, or refuses one of another format. Every SQLite failure becomes `UnavailableError`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._idle: deque[sqlite3.Connection] = deque()
        self._write_lock = threading.Lock()
        self._writing = threading.local()
        self._closed = False
        self._embedder: str | None = None
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            # SQLite does not wait for its lock when two processes switch a new file to WAL at once.
            with FileLock(folder / "open.lock"):
                self._prepare()
        except OSError as error:
            raise UnavailableError(f"cannot use {folder} as a store: {error.strerror}") from error
        except BaseException:
            self.close()
            raise

    def require_embedder(self, identity: str, name: str) -> None:
        """Stamps a new store with the embedder, and refuses a store that has another's vectors."""
        with self.read() as sql:
            stamped = meta(sql, "embedder")
        if stamped is None:
            with self.write() as sql:
                sql.executemany(
                    "INSERT OR IGNORE INTO meta VALUES (?, ?)", [("embedder", identity), ("embedder_name", name)]
                )
        with self.read() as sql:
            self._embedder = identity
            if (stamped := meta(sql, "embedder")) != identity:
                raise StoreMismatchError(
                    f"the store in {self.folder} was written with the embedder {meta(sql, 'embedder_name')} "
                    f"({stamped}), not {name} ({identity}). Set MEMSTREAM_EMBEDDER to the first, "
                    f"or run `memstream reembed --data {self.folder}`"
                )

    def confirm_embedder(self, sql: sqlite3.Connection) -> None:
        if self._embedder not in (None, meta(sql, "embedder")):
            raise StoreMismatchError(f"the store in {self.folder} was re-embedded since it was opened; open it again")

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """One snapshot. It never waits for a writer."""
        if outer := self._transaction:
            yield outer
            return
        with self._connection() as sql:
            sql.execute("BEGIN")
            yield sql

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """One transaction. A power cut can undo the latest ones that are not `durable`, but only in order.

        The thread's reads and writes within it are part of it.
        """
        if outer := self._transaction:
            yield outer
            return
        with self._write_lock, self._connection() as sql:
            sql.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            sql.execute("BEGIN IMMEDIATE")
            self._writing.sql = sql
            try:
                yield sql
            finally:
                self._writing.sql = None
            sql.execute("COMMIT")

    def scrub(self) -> None:
        """Empties the write-ahead file, which holds earlier versions of wiped pages, if an erasure owes that."""
        with self.read() as sql:
            owed = meta(sql, SCRUB_OWED)
        if owed is None or self._transaction:
            return
        with self._write_lock, self._connection() as sql:
            # SQLite waits for readers and writers here, but not for another process's checkpoint.
            deadline = time.monotonic() + _BUSY_SECONDS
            while sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    raise UnavailableError(f"an erasure waits for another program to stop reading {self.folder}")
                time.sleep(0.01)
            sql.execute("DELETE FROM meta WHERE key = ? AND value = ?", (SCRUB_OWED, owed))

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()

    @property
    def _transaction(self) -> sqlite3.Connection | None:
        return getattr(self._writing, "sql", None)

    def _prepare(self) -> None:
        with self._connection() as sql:
            found = sql.execute("PRAGMA user_version").fetchone()[0]
            is_new = sql.execute("SELECT count(*) FROM sqlite_master").fetchone()[0] == 0
            if not is_new and found == 0:
                raise StoreMismatchError(f"{self.folder / FILE_NAME} is not a memstream store. Choose another folder")
            if not is_new and found != FORMAT:
                raise StoreMismatchError(
                    f"the store in {self.folder} has format {found}, and this release reads format {FORMAT}. "
                    "Upgrade memstream to open it"
                )
            sql.execute("PRAGMA journal_mode = WAL")
            is_whole = sql.execute("SELECT 1 FROM sqlite_master WHERE name = 'episode_log'").fetchone()
        if not is_whole:
            with self.write() as sql:
                for statement in (*(_SCHEMA if is_new else ()), *_CONSOLIDATION, f"PRAGMA user_version = {FORMAT}"):
                    sql.execute(statement)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            try:
                sql = self._idle.pop()
            except IndexError:
                sql = self._connect()
            try:
                yield sql
            finally:
                sql.rollback()
                if self._closed or len(self._idle) >= _IDLE_CONNECTIONS:
                    sql.close()
                else:
                    self._idle.append(sql)
        except sqlite3.Error as error:
            raise UnavailableError(f"cannot use the store in {self.folder}: {_cause(error)}") from error

    def _connect(self) -> sqlite3.Connection:
        sql = sqlite3.connect(
            self.folder / FILE_NAME, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        sql.execute("PRAGMA secure_delete = ON")
        sql.execute("PRAGMA temp_store = MEMORY")
        return sql


def meta(sql: sqlite3.Connection, key: str) -> str | int | None:
    found = sql.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return found[0] if found else None


def _cause(error: sqlite3.Error) -> str:
    # A quota or a file size limit surfaces as a bare I/O error.
    is_io = getattr(error, "sqlite_errorname", "").startswith("SQLITE_IOERR")
    return f"{error} (is the disk full?)" if is_io else str(error)
