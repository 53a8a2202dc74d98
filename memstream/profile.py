"""What a way in needs of a running profile, and how it follows a change until that is written."""

from dataclasses import replace
from typing import Protocol

from memstream.engine import Engine
from memstream.records import Receipt
from memstream.requests import StatusRequest

_HELD_UP = "not written yet: "


class Profile(Protocol):
    @property
    def engine(self) -> Engine: ...

    @property
    def failure(self) -> str | None:
        """Why the writer is held up, if this process can know."""

    def wake(self) -> None:
        """Says that the log has new events."""

    def health(self) -> dict[str, str | None]:
        """For each part that the profile stands on, what is wrong with it, or None. It may block briefly."""

    def close(self) -> None: ...


def is_written(profile: Profile, tenant: str, receipt: Receipt) -> bool:
    """A user's events are applied in order, so the last one speaks for all."""
    last = replace(receipt, messages=tuple(item for item in receipt.messages if item.token)[-1:])
    return not current(profile, tenant, last).pending


def current(profile: Profile, tenant: str, receipt: Receipt) -> Receipt:
    request = StatusRequest.model_construct(user_id=receipt.user_id, receipt=receipt)
    return with_cause(profile.engine.status(tenant, request), profile.failure)


def with_cause(receipt: Receipt, failure: str | None) -> Receipt:
    """Says why pending messages are held up, in place of an earlier cause and after any note of a repair."""
    items = list(receipt.messages)
    for at, item in enumerate(items):
        if item.status == "pending":
            note = (item.reason or "").partition(_HELD_UP)[0].removesuffix("; ")
            items[at] = replace(item, reason="; ".join(filter(None, [note, failure and _HELD_UP + failure])) or None)
    return replace(receipt, messages=tuple(items))
