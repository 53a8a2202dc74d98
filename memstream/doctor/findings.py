"""What a check found."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from memstream.errors import MemstreamError, StoreMismatchError


@dataclass(frozen=True, slots=True)
class Finding:
    """`fix` is None where nothing is wrong, or where `detail` names the remedy itself."""

    check: str
    status: Literal["ok", "warning", "failed", "skipped"]
    detail: str
    fix: str | None = None


def guarded(check: str, findings: Iterable[Finding], fix: str | None = None) -> Iterator[Finding]:
    """Ends the check with a failure if it raises, so that the other checks still run."""
    try:
        yield from findings
    except StoreMismatchError as error:
        yield Finding(check, "failed", str(error))
    except (MemstreamError, OSError) as error:
        yield Finding(check, "failed", str(error), fix)
    except ImportError as error:
        yield Finding(check, "failed", str(error), 'Install the cluster\'s packages: pip install ".[cluster]"')
