"""Runs blocking work off the event loop, taking tenants in turn."""

import asyncio
import contextvars
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")


class Lane:
    """A few threads. A tenant with a long queue delays another by one piece of work, not by the queue."""

    def __init__(self, name: str, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads, f"memstream-{name}")
        self._free = threads
        self._queues: dict[str, deque[asyncio.Future[None]]] = {}

    async def run(self, tenant: str, work: Callable[[], Result]) -> Result:
        loop = asyncio.get_running_loop()
        if self._free:
            self._free -= 1
        else:
            turn: asyncio.Future[None] = loop.create_future()
            self._queues.setdefault(tenant, deque()).append(turn)
            try:
                await turn
            except asyncio.CancelledError:
                if not turn.cancelled():
                    self._pass_on()
                raise
        try:
            return await loop.run_in_executor(self._pool, contextvars.copy_context().run, work)
        finally:
            self._pass_on()

    def close(self) -> None:
        self._pool.shutdown()

    def _pass_on(self) -> None:
        while self._queues:
            tenant = next(iter(self._queues))
            queue = self._queues.pop(tenant)
            turn = queue.popleft()
            if queue:
                self._queues[tenant] = queue
            if not turn.cancelled():
                turn.set_result(None)
                return
        self._free += 1
