"""The public interface on a local folder."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, cast

from pydantic import BaseModel

from memstream.calls import Call
from memstream.embedded import Embedded
from memstream.errors import InvalidInputError, UnavailableError
from memstream.interface import Interface, Result
from memstream.profile import current, is_written, with_cause
from memstream.records import Receipt
from memstream.requests import ChangeRequest, FlushRequest, StatusRequest, UserRequest
from memstream.settings import Settings
from memstream.validation import KEYWORDS, Id, validate


class _Opening(BaseModel):
    tenant: Id
    settings: Annotated[Settings, KEYWORDS]


class Memory(Interface):
    """Opens the store in the folder `path`, or creates it. Several processes may open one folder at once.

    The first start on a machine downloads the embedder, unless the settings name a folder that holds it.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, tenant: str = "default", settings: Settings | None = None
    ) -> None:
        folder = _folder(path)
        opening = validate(_Opening, tenant=tenant, settings=Settings() if settings is None else settings)
        self._tenant = opening.tenant
        self._embedded: Embedded | None = Embedded(folder, opening.settings)

    def close(self) -> None:
        embedded, self._embedded = self._embedded, None
        if embedded:
            embedded.close()

    def _call(self, call: Call[Any, Result], request: Any) -> Result:
        embedded = self._open()
        if isinstance(request, StatusRequest):
            request.receipt = with_cause(request.receipt, None)
        result: Result = getattr(embedded.engine, call.name)(self._tenant, request)
        if isinstance(request, ChangeRequest) and isinstance(result, Receipt):
            embedded.wake()
            if request.wait and result.pending:
                return cast(Result, self._settle(embedded, result, request.timeout))
        return result

    def _settle(self, embedded: Embedded, receipt: Receipt, timeout: float | None) -> Receipt:
        seconds = embedded.engine.settings.timeout if timeout is None else timeout
        embedded.wait_until(lambda: is_written(embedded, self._tenant, receipt), seconds)
        return current(embedded, self._tenant, receipt)

    def _export(self, request: UserRequest) -> Iterator[dict[str, Any]]:
        return self._open().engine.export(self._tenant, request)

    def _flush(self, request: FlushRequest) -> None:
        embedded = self._open()
        if not embedded.wait_until(embedded.engine.barrier(self._tenant, request), request.timeout):
            raise UnavailableError(f"accepted changes are safe but not written yet: {embedded.failure or 'timed out'}")

    def _open(self) -> Embedded:
        if (embedded := self._embedded) is None:
            raise InvalidInputError("this Memory is closed")
        return embedded


def _folder(path: str | os.PathLike[str]) -> Path:
    try:
        if (name := os.fsencode(path)) and b"\0" not in name:
            return Path(path).expanduser().absolute()
    except (TypeError, UnicodeError):
        pass
    except (RuntimeError, OSError):
        raise InvalidInputError("path: the home or working directory that it starts from does not exist") from None
    raise InvalidInputError("path: must be the path of a folder")
