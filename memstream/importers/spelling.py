"""One spelling for what files write in several ways."""

import re
import unicodedata
from functools import lru_cache

_BRACKETED = re.compile(r"(?<=\S)\s*[(\[].*[)\]]")
_INVISIBLE = re.compile("[\ufeff\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_DEBRIS = re.compile("\x00|\x1b\\[[0-9;]*m")
_SPACE = re.compile("[\u00a0\u202f]")
_LINE_END = re.compile("\r\n?")


@lru_cache(maxsize=4096)
def _key_of(name: str) -> str:
    letters = unicodedata.normalize("NFKD", _BRACKETED.sub("", name)).casefold()
    return "".join(filter(str.isalnum, letters))


def key_of(name: str) -> str:
    """`Created At`, `createdAt` and `created_at (UTC)` are all `createdat`."""
    return _key_of(name[:100])


def without_debris(text: str) -> str:
    """Without the NULs of fixed-width exports and the colour codes of terminals."""
    return _DEBRIS.sub("", text) if "\0" in text or "\x1b" in text else text


def tidy(text: str) -> str:
    """Composed accents, plain spaces and line ends, and no direction marks or padding."""
    text = without_debris(text)
    if text.isascii() and "\r" not in text:
        return text.strip()
    return unicodedata.normalize("NFC", _LINE_END.sub("\n", _SPACE.sub(" ", _INVISIBLE.sub("", text)))).strip()


def person_of(name: str) -> str:
    """The form in which a flag's name is compared with a speaker's. WhatsApp marks strangers with a tilde."""
    return " ".join(tidy(name).lstrip("~@").casefold().split())


def quoted(value: object) -> str:
    text = str(value)
    return f'"{text}"' if len(text) <= 40 else f'"{text[:37]}..."'
