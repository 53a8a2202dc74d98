"""Hides the parts of a message that are not the speaker's own words."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from memstream.language.tagging import OPAQUE

_MAX_TITLE_CHARS = 60
_HIDDEN = re.compile(
    r"""
    (?P<block> ```.*?(?:```|\Z) | ~~~.*?(?:~~~|\Z) | ^[ ]{0,3}>[^\n]* | ^(?:[ ]{4}|\t)[^\n]*
             | ^[ ]{0,3}(?:\#|//)[ ][^\n]* )
    | `[^`\n]*`?
    | (?<!\d)"[^"]*"? | “[^”]*”? | „[^“”]*[“”]? | «[^»]*»?
    | (?<![\w.,!?])['‘](?=[^\W\d])(?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,400}+['’](?!\w)
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def mask(sentences: Sequence[str]) -> list[str]:
    """The sentences at their own lengths. A short quotation stays as one opaque word, since it may be a title."""
    text = _HIDDEN.sub(_cover, "".join(sentences))
    return [text[start:end] for start, end in pairwise(accumulate(map(len, sentences), initial=0))]


def _cover(found: re.Match[str]) -> str:
    size = len(found[0])
    if found["block"] or not 2 < size <= _MAX_TITLE_CHARS or found[0][-1].isalnum():
        return "|".ljust(size)
    return f" {OPAQUE * (size - 2)} "
