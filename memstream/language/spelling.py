"""The terms that a slip of the finger makes of a term."""

from string import ascii_lowercase

_MIN_LETTERS, _MAX_LETTERS = 5, 16
_MIN_REPLACED = 7  # In a shorter word, a replaced letter too often makes another word: "horse", "house".


def slips(term: str) -> list[str]:
    """An inner letter dropped or doubled, or two letters swapped. Codes and other scripts have none."""
    if not _is_plain(term):
        return []
    inner = range(1, len(term) - 1)
    return [
        *(term[:at] + term[at + 1 :] for at in inner if len(term) > _MIN_LETTERS),
        *(term[: at + 1] + term[at:] for at in inner),
        *(term[:at] + term[at + 1] + term[at] + term[at + 2 :] for at in inner if term[at] != term[at + 1]),
    ]


def intended(term: str) -> list[str]:
    """What an unknown term may stand for."""
    if not _is_plain(term):
        return []
    inner = range(1, len(term))
    found = slips(term) + [term[:at] + letter + term[at:] for at in inner for letter in ascii_lowercase]
    if len(term) >= _MIN_REPLACED:
        found += [term[:at] + letter + term[at + 1 :] for at in inner for letter in ascii_lowercase]
    return found


def _is_plain(term: str) -> bool:
    return _MIN_LETTERS <= len(term) <= _MAX_LETTERS and term.isascii() and term.isalpha()
