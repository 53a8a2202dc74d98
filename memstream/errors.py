"""Every error that memstream raises. A name tells the caller what to do next."""


class MemstreamError(Exception):
    """The root of all memstream errors."""


class InvalidInputError(MemstreamError, ValueError):
    """The call is wrong and nothing of it was accepted. Correct it; do not retry it as it is."""


class LimitExceededError(InvalidInputError):
    """The call passes a stated limit, which the message names. Send less, or raise the setting."""


class NotFoundError(MemstreamError, LookupError):
    """This user has no memory with that id."""


class StoreMismatchError(MemstreamError):
    """The store was written in another format or by another embedder. The message names the remedy."""


class UnavailableError(MemstreamError):
    """A store, a model or a server cannot be used now. What was accepted is safe; retry later."""


class OverloadedError(UnavailableError):
    """Too much work is waiting. Slow down, and retry after `retry_after` seconds."""

    def __init__(self, message: str, retry_after: float = 1.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RateLimitedError(OverloadedError):
    """The tenant is past its rate or its quota, until `retry_after` seconds from now."""


class AccessDeniedError(MemstreamError):
    """The server wants another API key: this one is missing, revoked, or lacks the scope."""


def cause_of(error: BaseException) -> str:
    """What may be logged of an error. Another library's message may quote a user's text."""
    return str(error) if isinstance(error, MemstreamError | OSError) else type(error).__name__
