"""API keys. A file holds their hashes; a key itself is shown once, when it is made."""

import hashlib
import logging
import os
import secrets
import threading
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, get_args

from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError

from memstream.calls import Permission
from memstream.errors import InvalidInputError, NotFoundError, UnavailableError
from memstream.validation import Id, explain, validate

_log = logging.getLogger(__name__)

FILE_NAME = "keys.json"
PERMISSIONS: tuple[Permission, ...] = get_args(Permission)


class Key(BaseModel):
    """`sha256` needs no salt or stretching, since a key is 256 random bits."""

    id: Id
    tenant: Id
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    scopes: tuple[Permission, ...] = PERMISSIONS
    created_at: datetime | None = None


class _Document(BaseModel):
    format: Literal[1] = 1
    keys: list[Key]


def fingerprint(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def read_keys(path: Path) -> list[Key]:
    try:
        return _Document.model_validate_json(path.read_bytes()).keys
    except FileNotFoundError:
        return []
    except OSError as error:
        raise UnavailableError(f"cannot read the keys in {path}: {error.strerror}") from error
    except ValidationError as error:
        raise InvalidInputError(f"{path} is not a keys file: {explain(error)}") from None


def create_key(path: Path, tenant: str, scopes: Iterable[Permission], now: datetime) -> tuple[str, Key]:
    key_id = secrets.token_hex(6)
    secret = f"ms_{key_id}_{secrets.token_urlsafe(32)}"
    key = validate(Key, id=key_id, tenant=tenant, sha256=fingerprint(secret), scopes=tuple(scopes), created_at=now)
    _rewrite(path, lambda keys: [*keys, key])
    return secret, key


def revoke_key(path: Path, id_or_secret: str) -> None:
    def without(keys: list[Key]) -> list[Key]:
        kept = [key for key in keys if key.id != id_or_secret and key.sha256 != fingerprint(id_or_secret)]
        if len(kept) == len(keys):
            raise NotFoundError(f"{path} has no such key")
        return kept

    _rewrite(path, without)


def _rewrite(path: Path, change: Callable[[list[Key]], list[Key]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with FileLock(path.with_name(f"{path.name}.lock")):
        document = _Document(keys=change(read_keys(path)))
        draft = path.with_name(f"{path.name}.new")
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as file:  # noqa: PTH123
            file.write(document.model_dump_json(indent=2) + "\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


class Keyring:
    """The keys of a file, read again whenever it changes.

    Once the file has been seen, keys are `required` for good: losing it, or revoking the last key, admits nobody.
    A file that cannot be read admits nobody either, since it may be hiding a revocation.
    """

    def __init__(self, path: Path, *, required: bool = False) -> None:
        self.path = path
        self._required = required
        self._lock = threading.Lock()
        self._seen = self._stamp()
        self._keys = {key.sha256: key for key in read_keys(path)}
        self._fault: str | None = None

    @property
    def required(self) -> bool:
        self._required = self._required or self._seen is not None or self._stamp() is not None
        return self._required

    @property
    def is_readable(self) -> bool:
        with self._lock:
            self._refresh()
            return self._fault is None

    def find(self, secret: str) -> Key | None:
        with self._lock:
            self._refresh()
            if self._fault:
                raise UnavailableError("the server cannot read its keys")
            return self._keys.get(fingerprint(secret))

    def _refresh(self) -> None:
        if (stamp := self._stamp()) == self._seen and not self._fault:
            return
        self._required = True
        try:
            self._keys, self._fault = {key.sha256: key for key in read_keys(self.path)}, None
        except (InvalidInputError, UnavailableError) as error:
            if str(error) != self._fault:
                _log.error("%s", error)
            self._fault = str(error)
        self._seen = stamp

    def _stamp(self) -> tuple[int, ...] | None:
        """It follows links, which is how Kubernetes swaps a mounted secret."""
        try:
            found = self.path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            return ()
        return found.st_ino, found.st_mtime_ns, found.st_ctime_ns, found.st_size
