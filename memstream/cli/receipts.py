"""The outcome of a change, as output and as an exit status."""

from memstream.cli.common import emit_json, emit_lines
from memstream.errors import MemstreamError
from memstream.records import Receipt, Status


def report(receipt: Receipt, as_json: bool, noun: str, *done: Status) -> None:
    if as_json:
        emit_json(receipt)
    else:
        emit_lines(*("  ".join(filter(None, [item.status, item.id, item.reason])) for item in receipt.messages))
    require_done(receipt, noun, *done)


def require_done(receipt: Receipt, noun: str, *done: Status) -> None:
    """Raises with the reason of the first part whose status is not among `done`."""
    if left := [item for item in receipt.messages if item.status not in done]:
        first = left[0]
        reason = first.reason or ("it is not written yet" if first.status == "pending" else "it was not written")
        others = f" (and {len(left) - 1:,} more)" if len(left) > 1 else ""
        raise MemstreamError(f"{noun} {first.id}: {first.status}: {reason}{others}")
