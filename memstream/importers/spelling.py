"""One spelling for what files write in several ways."""

import re
import unicodedata
from functools import lru_cache

_BRACKETED = re.compile(r"(?<=\S)\s*[(\[].*[)\]]")
_INVISIBLE = re.compile("[\x00\ufeff\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_SPACE = re.compile("[\u00a0\u202f]")
_LINE_END = re.compile("\r\n?")


@lru_cache(maxsize=4096)
def _key_of(name: str) -> str:
    letters = unicodedata.normalize("NFKD", _BRACKETED.sub("", name)).casefold()
    return "".join(filter(str.isalnum, letters))


def key_of(name: str) -> str:
    """`Created At`, `createdAt` and `created_at (UTC)` are all `createdat`."""
    return _key_of(name[:100])


def tidy(text: str) -> str:
    """Composed accents, plain spaces and line ends, and no direction marks or padding."""
    if text.isascii() and "\r" not in text and "\0" not in text:
        return text.strip()
    return unicodedata.normalize("NFC", _LINE_END.sub("\n", _SPACE.sub(" ", _INVISIBLE.sub("", text)))).strip()


def person_of(name: str) -> str:
    """The form in which a flag's name is compared with a speaker's. WhatsApp marks strangers with a tilde."""
    return " ".join(tidy(name).lstrip("~@").casefold().split())


def quoted(value: object) -> str:
    text = str(value)
    return f'"{text}"' if len(text) <= 40 else f'"{text[:37]}..."'
