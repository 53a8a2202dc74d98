"""The sessions with NebulaGraph: calls with deadlines, that reconnect, and that fail fast during an outage."""

import itertools
import logging
import ssl
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from nebula3.common.ttypes import ErrorCode, Value
from nebula3.Config import SSL_config
from nebula3.Exception import AuthFailedException, ClientServerIncompatibleException, IOErrorException
from nebula3.fbthrift.Thrift import TException
from nebula3.gclient.net.Connection import Connection

from memstream.backends.nebula import ngql
from memstream.errors import UnavailableError
from memstream.settings import Settings

Row = list[str | int | None]

_SESSIONS = 8  # A server allows an account 300 from one address.
_REST_SECONDS = 3.0
_BROKEN = (IOErrorException, ClientServerIncompatibleException, TException, OSError, EOFError)
_EXPIRED = (ErrorCode.E_SESSION_INVALID, ErrorCode.E_SESSION_TIMEOUT, ErrorCode.E_SESSION_NOT_FOUND)


class RefusedError(UnavailableError):
    """The server is up, and did not carry out the statement. `is_unknown` says that it lacks a name in it."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(f"NebulaGraph: {message}"[:300])
        self.is_unknown = code == ErrorCode.E_SEMANTIC_ERROR or "SpaceNotFound" in message
        self.is_expired = code in _EXPIRED or "Session not existed" in message
        self.is_final = code in (ErrorCode.E_SYNTAX_ERROR, ErrorCode.E_BAD_PERMISSION)


@dataclass(slots=True)
class _Session:
    """A session outlives its connections, and the server keeps it for hours, so it is used again."""

    id: int | None = None
    connection: Any = None
    is_in_space: bool = False

    def disconnect(self) -> None:
        if self.connection:
            self.connection.close()
        self.connection, self.is_in_space = None, False


class Sessions:
    """Thread-safe. It connects on first use. Every statement must be safe to send twice."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        addresses = [item.strip().rpartition(":") for item in (settings.nebula_hosts or "").split(",")]
        self._hosts = [(host.strip("[]"), int(port)) for host, _, port in addresses]
        self._turns = itertools.count()
        self._idle: deque[_Session] = deque()
        self._slots = threading.BoundedSemaphore(_SESSIONS)
        self._lock = threading.Lock()
        self._outage: str | None = None
        self._next_try = 0.0
        logging.getLogger("nebula3.logger").setLevel(logging.CRITICAL)

    def run(self, statement: str, *, in_space: bool = True, insists: bool = False) -> list[Row]:
        """Once no host answers, one call at a time tries again, unless another `insists`."""
        timeout = self._settings.nebula_timeout
        with self._lock:
            if self._outage and not insists and time.monotonic() < self._next_try:
                raise UnavailableError(self._outage)
            self._next_try = float("inf")
        try:
            if not self._slots.acquire(timeout=timeout):
                raise UnavailableError("NebulaGraph: every session is busy")
            try:
                return self._with_session(statement, in_space)
            finally:
                self._slots.release()
        finally:
            self._next_try = time.monotonic() + _REST_SECONDS

    def close(self) -> None:
        while self._idle:
            session = self._idle.pop()
            if session.connection and session.id is not None:
                with suppress(*_BROKEN):
                    session.connection.signout(session.id)
            session.disconnect()

    def _with_session(self, statement: str, in_space: bool) -> list[Row]:
        """A connection or a session that has expired while idle costs one more try, and so does each further host."""
        with self._lock:
            session = self._idle.pop() if self._idle else _Session()
        deadline, cause = time.monotonic() + len(self._hosts) * self._settings.nebula_timeout, ""
        try:
            for _ in range(len(self._hosts) + 2):
                try:
                    self._prepare(session, in_space)
                    rows = self._execute(session, statement)
                except RefusedError as error:
                    self._outage, session.is_in_space, cause = None, False, str(error)
                    if not error.is_expired:
                        raise
                    session.id = None
                except AuthFailedException as error:
                    cause = f"NebulaGraph refuses `nebula_user` or `nebula_password`: {_decoded(error.message)}"
                    break
                except _BROKEN as error:
                    session.disconnect()
                    cause = f"NebulaGraph: {_decoded(getattr(error, 'message', None) or str(error))}"[:300]
                else:
                    self._outage = None
                    return rows
                if time.monotonic() >= deadline:
                    break
        except UnavailableError:
            raise
        except BaseException:
            session.disconnect()  # A reply may be half read.
            raise
        finally:
            self._idle.append(session)
        self._outage = cause
        raise UnavailableError(cause)

    def _prepare(self, session: _Session, in_space: bool) -> None:
        settings = self._settings
        if session.connection is None:
            host, port = self._hosts[next(self._turns) % len(self._hosts)]
            connection = Connection()
            connection.open_SSL(host, port, max(1, round(settings.nebula_timeout * 1000)), self._tls())
            session.connection = connection
        if session.id is None:
            signed_in = session.connection.authenticate(
                settings.nebula_user, settings.nebula_password.get_secret_value()
            )
            session.id = signed_in.get_session_id()
        if in_space and not session.is_in_space:
            self._execute(session, ngql.use(settings.cluster_name))
            session.is_in_space = True

    def _execute(self, session: _Session, statement: str) -> list[Row]:
        reply = session.connection.execute(session.id, statement.encode())
        if reply.error_code != ErrorCode.SUCCEEDED:
            raise RefusedError(reply.error_code, _decoded(reply.error_msg))
        return [[_plain(value) for value in row.values] for row in reply.data.rows] if reply.data else []

    def _tls(self) -> Any:
        if self._settings.nebula_ca_file is None:
            return None
        tls = SSL_config()
        tls.ca_certs, tls.cert_reqs, tls.verify_name = str(self._settings.nebula_ca_file), ssl.CERT_REQUIRED, True
        return tls


def _plain(value: Any) -> str | int | None:
    if value.getType() == Value.SVAL:
        return str(value.get_sVal().decode())
    return int(value.get_iVal()) if value.getType() == Value.IVAL else None


def _decoded(message: bytes | str | None) -> str:
    return message.decode(errors="replace") if isinstance(message, bytes) else message or "no reason given"
