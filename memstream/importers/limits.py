"""The bounds on what an import reads."""

from memstream.errors import LimitExceededError

MAX_BYTES = 4 << 30  # Of all chat files together, once unpacked.
MAX_FILES = 200_000
MAX_DEPTH = 100
MAX_ENTRY_CHARS = 32_000_000  # Leaves room for an image inside a message.
MAX_ENTRY_VALUES = 1_000_000


def too_long(line: int) -> LimitExceededError:
    return LimitExceededError(f"line {line}: one entry is past the limit of {MAX_ENTRY_CHARS:,} characters")


def too_large() -> LimitExceededError:
    return LimitExceededError(f"the unpacked size is past the limit of {MAX_BYTES:,} bytes; import it in parts")
