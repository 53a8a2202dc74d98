"""The public interface for asyncio. Each method runs its blocking twin on a thread."""

import asyncio
import functools
import os
from collections.abc import AsyncIterable, AsyncIterator, Callable, Coroutine, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from memstream.errors import InvalidInputError
from memstream.interface import Interface
from memstream.records import Receipt
from memstream.settings import Settings

_THREADS = 64  # Most of them only wait, for a writer or a server.
_EXPORT_STEP = 256

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _awaitable(
    method: Callable[Concatenate[Interface, _Arguments], _Result],
) -> Callable[Concatenate["AsyncInterface", _Arguments], Coroutine[Any, Any, _Result]]:
    @functools.wraps(method)
    async def call(self: "AsyncInterface", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        return await self._run(lambda: method(self._blocking, *args, **kwargs))

    return call


class AsyncInterface:
    """Cancelling a call stops the waiting, not the call: a change may still be accepted."""

    def __init__(self, blocking: Interface) -> None:
        self._blocking = blocking
        self._threads: ThreadPoolExecutor | None = ThreadPoolExecutor(_THREADS, "memstream")

    add = _awaitable(Interface.add)
    status = _awaitable(Interface.status)
    search = _awaitable(Interface.search)
    context = _awaitable(Interface.context)
    ask = _awaitable(Interface.ask)
    facts = _awaitable(Interface.facts)
    memories = _awaitable(Interface.memories)
    get = _awaitable(Interface.get)
    update = _awaitable(Interface.update)
    delete = _awaitable(Interface.delete)
    forget = _awaitable(Interface.forget)
    flush = _awaitable(Interface.flush)

    async def export(self, *, user_id: str) -> AsyncIterator[dict[str, Any]]:
        """The user's written memory as versioned, JSON-ready records, for `async for`."""
        records = await self._run(lambda: self._blocking.export(user_id=user_id))
        while step := await self._run(lambda: list(islice(records, _EXPORT_STEP))):
            for record in step:
                yield record

    async def restore(
        self,
        records: Iterable[Mapping[str, Any]] | AsyncIterable[Mapping[str, Any]],
        *,
        user_id: str,
        wait: bool = True,
        timeout: float | None = None,
    ) -> Receipt:
        """Adds the records of an export to a user. A message that the user already has stays as it is."""
        listed = [record async for record in records] if isinstance(records, AsyncIterable) else records
        return await self._run(lambda: self._blocking.restore(listed, user_id=user_id, wait=wait, timeout=timeout))

    async def close(self) -> None:
        """Lets running calls finish, then releases threads, files and connections."""
        threads, self._threads = self._threads, None
        if threads:
            await asyncio.to_thread(threads.shutdown)
            await asyncio.to_thread(self._blocking.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    async def _run(self, work: Callable[[], _Result]) -> _Result:
        if self._threads is None:
            raise InvalidInputError(f"this {type(self).__name__} is closed")
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)


class AsyncMemory(AsyncInterface):
    """`Memory` for asyncio. Creating it blocks while the embedder loads, so do that at start-up."""

    def __init__(
        self, path: str | os.PathLike[str], *, tenant: str = "default", settings: Settings | None = None
    ) -> None:
        from memstream.memory import Memory

        super().__init__(Memory(path, tenant=tenant, settings=settings))


class AsyncClient(AsyncInterface):
    """`Client` for asyncio."""

    def __init__(self, url: str, *, api_key: str | None = None, timeout: float = 30.0, retries: int = 4) -> None:
        from memstream.client import Client

        super().__init__(Client(url, api_key=api_key, timeout=timeout, retries=retries))
