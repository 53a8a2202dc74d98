"""Which speakers a word of a query may mean."""

import re
from collections.abc import Sequence
from functools import cache

from memstream.language.lexicon import table, word_set
from memstream.language.tokens import words
from memstream.scene.fold import Scene

Aliases = Sequence[tuple[str, str]]

_HANDLE_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|\d+")
_NAME_RELATIONS = ("name", "nickname")
_MIN_PREFIX = 3
_MIN_SLIPPED = 6


def aliases_of(scene: Scene, speakers: Sequence[str]) -> Aliases:
    """Each name that a speaker goes by, as in "call me Kate", with that speaker."""
    subjects = {speaker: scene.subjects.resolve(speaker) for speaker in speakers}
    return [
        (span.value, speaker)
        for speaker, subject in subjects.items()
        for relation in _NAME_RELATIONS
        for span in scene.slots.get((subject, relation), ())
    ]


class Speakers:
    """A speaker is known by any word of their name or of an alias. In "AdaLima92", "ada" is such a word."""

    def __init__(self, speakers: Sequence[str], aliases: Aliases) -> None:
        self._several = len(speakers) > 1
        self.known = [
            (word, speaker)
            for name, speaker in (*zip(speakers, speakers, strict=True), *aliases)
            for word in dict.fromkeys(words(f"{name} {_HANDLE_BREAK.sub(' ', name)}"))
            if len(word) > 1 and not word.isdecimal()
        ]

    def called(self, word: str, *, is_name: bool) -> list[str]:
        """A word that stands as a name may also be its first letters, a slip of the finger, or a nickname.

        With one speaker, who is then the asker, a nickname more likely means somebody else.
        """
        if not is_name and word in word_set("words", "stop"):
            return []
        exact = [speaker for name, speaker in self.known if name == word]
        if exact or not is_name or word in word_set("words", "stop") or word in word_set("words", "calendar"):
            return exact
        forms = _nicknames().get(word, ()) if self._several else ()
        return [
            speaker
            for name, speaker in self.known
            if name in forms or (len(word) >= _MIN_PREFIX and name.startswith(word)) or _is_slip(word, name)
        ]


def _is_slip(word: str, name: str) -> bool:
    """One letter missing, added or swapped with the next. A replaced one too often makes another name."""
    if len(name) < _MIN_SLIPPED or word[0] != name[0]:
        return False
    shorter = [{text[:at] + text[at + 1 :] for at in range(len(text))} for text in (word, name)]
    return word in shorter[1] or name in shorter[0] or (sorted(word) == sorted(name) and bool(shorter[0] & shorter[1]))


@cache
def _nicknames() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for forms in map(str.split, table("nicknames")["names"].splitlines()):
        for form in forms:
            found.setdefault(form, set()).update(forms)
    return found
