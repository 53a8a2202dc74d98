"""The public interface on a local folder."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from pydantic import BaseModel

from memstream.calls import Call
from memstream.embedded import Embedded
from memstream.errors import InvalidInputError, UnavailableError
from memstream.interface import Interface, Result
from memstream.records import Receipt
from memstream.requests import ChangeRequest, FlushRequest, StatusRequest
from memstream.settings import Settings
from memstream.validation import Id, validate


class _Opening(BaseModel):
    tenant: Id
    settings: Settings


class Memory(Interface):
    """Opens the store in the folder `path`, or creates it. Several processes may open one folder at once.

    The first start on a machine downloads the embedder, unless the settings name a folder that holds it.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, tenant: str = "default", settings: Settings | None = None
    ) -> None:
        if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in str(path):
            raise InvalidInputError("path: must be the path of a folder")
        opening = validate(_Opening, tenant=tenant, settings=Settings() if settings is None else settings)
        self._tenant = opening.tenant
        self._embedded: Embedded | None = Embedded(Path(path).expanduser().absolute(), opening.settings)

    def close(self) -> None:
        embedded, self._embedded = self._embedded, None
        if embedded:
            embedded.close()

    def _call(self, call: Call[Any, Result], request: Any) -> Result:
        embedded = self._open()
        result: Result = getattr(embedded.engine, call.name)(self._tenant, request)
        if isinstance(request, ChangeRequest) and isinstance(result, Receipt):
            embedded.wake()
            if request.wait and result.pending:
                return cast(Result, self._settle(embedded, result, request.timeout))
        return result

    def _settle(self, embedded: Embedded, receipt: Receipt, timeout: float | None) -> Receipt:
        def read(receipt: Receipt) -> Receipt:
            return embedded.engine.status(self._tenant, StatusRequest(user_id=receipt.user_id, receipt=receipt))

        # A user's events are applied in order, so the last one speaks for all.
        last = replace(receipt, messages=tuple(item for item in receipt.messages if item.token)[-1:])
        embedded.wait_until(
            lambda: not read(last).pending, embedded.engine.settings.timeout if timeout is None else timeout
        )
        receipt = read(receipt)
        if not (failure := embedded.failure):
            return receipt
        items = [replace(item, reason=failure) if item.status == "pending" else item for item in receipt.messages]
        return replace(receipt, messages=tuple(items))

    def _flush(self, request: FlushRequest) -> None:
        embedded = self._open()
        if not embedded.wait_until(embedded.engine.barrier(self._tenant, request), request.timeout):
            raise UnavailableError(f"accepted changes are safe but not written yet: {embedded.failure or 'timed out'}")

    def _open(self) -> Embedded:
        if (embedded := self._embedded) is None:
            raise InvalidInputError("this Memory is closed")
        return embedded
