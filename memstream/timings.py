"""How long each stage of one request took. The metrics have only the totals of all requests."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_STAGES: ContextVar[dict[str, float] | None] = ContextVar("stages", default=None)


@contextmanager
def collected(stages: dict[str, float]) -> Iterator[None]:
    """Adds up the seconds of each stage that runs in this context, or in a thread that is given a copy of it."""
    token = _STAGES.set(stages)
    try:
        yield
    finally:
        _STAGES.reset(token)


def note(stage: str, seconds: float) -> None:
    if (stages := _STAGES.get()) is not None:
        stages[stage] = stages.get(stage, 0.0) + seconds
