"""Long-term memory for chat platforms. What this module does not export is private."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from memstream.errors import (
    AccessDeniedError,
    InvalidInputError,
    LimitExceededError,
    MemstreamError,
    NotFoundError,
    OverloadedError,
    RateLimitedError,
    StoreMismatchError,
    UnavailableError,
)
from memstream.records import Answer, Context, Fact, Hit, Page, Receipt, Results
from memstream.scene.turtle import to_turtle

if TYPE_CHECKING:
    from memstream.asynchronous import AsyncClient, AsyncMemory
    from memstream.client import Client
    from memstream.filters import Filters
    from memstream.memory import Memory
    from memstream.settings import Settings

__all__ = [
    "AccessDeniedError",
    "Answer",
    "AsyncClient",
    "AsyncMemory",
    "Client",
    "Context",
    "Fact",
    "Filters",
    "Hit",
    "InvalidInputError",
    "LimitExceededError",
    "Memory",
    "MemstreamError",
    "NotFoundError",
    "OverloadedError",
    "Page",
    "RateLimitedError",
    "Receipt",
    "Results",
    "Settings",
    "StoreMismatchError",
    "UnavailableError",
    "to_turtle",
]

# These load on first use, so that `import memstream` pulls in neither pydantic nor the model runtime.
_LAZY = {
    "AsyncClient": "asynchronous",
    "Client": "client",
    "AsyncMemory": "asynchronous",
    "Filters": "filters",
    "Memory": "memory",
    "Settings": "settings",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'memstream' has no attribute {name!r}")
    return getattr(import_module(f"memstream.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
