"""Words, search terms, and the size of a text in a prompt."""

import math
import re
import threading
import unicodedata
from functools import cache

import Stemmer

from memstream.language.lexicon import DEFAULT_LANGUAGE, table, word_set

_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
# Thai, Lao, Myanmar, Khmer, kana and Han use no spaces. Hangul does, but joins particles to its words.
UNSPACED = f"\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7af{_HAN}"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # `\w` leaves out their vowel signs.
_LETTERS = f"(?:[^\\W_{UNSPACED}]|[{_INDIC}])+"
_WORD = re.compile(f"[{UNSPACED}]+|{_LETTERS}(?:'{_LETTERS})*")
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z0-9]+)*")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_IS_HAN = re.compile(f"[{_HAN}]")
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad\u200b-\u200f]")
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'", "‘": "'"})
_PIECE = re.compile(r" ?(?:[A-Z]?[a-z]{1,8}|[A-Z]{1,3}|[0-9]{1,3}|'[a-z]{1,2}\b|\n|([!-/:-@\[-`{-~])\1{0,2})")
_MAX_TERM_CHARS = 40
_TOKENS_PER_WORD = 1.3

_local = threading.local()


def fold(text: str) -> str:
    """Lower case without accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN)


def words(text: str) -> list[str]:
    """Folded words. A run of an unspaced script counts as one."""
    return (_ASCII_WORD if text.isascii() else _WORD).findall(fold(text))


def stem(word: str) -> str:
    """The stem of a folded word. Irregular forms share the stem of their base form."""
    # A stemmer is not thread-safe. Its cache is off, since it would keep erased words.
    try:
        stemmer = _local.stemmer
    except AttributeError:
        stemmer = _local.stemmer = Stemmer.Stemmer(DEFAULT_LANGUAGE, 0)
    return str(stemmer.stemWord(_base_forms().get(word, word)))


def terms(text: str) -> list[str]:
    """What the keyword view indexes: stems without stop words, and character pairs of unspaced scripts."""
    stop = word_set("words", "stop")
    found: list[str] = []
    for word in words(text):
        if word in stop:
            continue
        if not word.isascii() and _IS_UNSPACED.match(word):
            found += [word[at : at + 2] for at in range(max(1, len(word) - 1))]
            found += _IS_HAN.findall(word) if len(word) > 1 else []
        else:
            found.append(stem(word[:_MAX_TERM_CHARS]))
    return found


@cache
def term_set(key: str) -> frozenset[str]:
    """The stems of a word list."""
    return frozenset(map(stem, word_set("words", key)))


def count_tokens(text: str) -> int:
    """An estimate, on the high side, of the text's tokens in a chat model, whose tokenizer is unknown here.

    It is never more for a whole than for its parts, so a budget can be spent line by line.
    """
    pieces = len(_PIECE.findall(text))
    if not text.isascii():
        extra_bytes = len(text.encode(errors="replace")) - len(text)
        pieces += math.ceil(0.75 * extra_bytes)
    return max(pieces, math.ceil(_TOKENS_PER_WORD * len(text.split())))


@cache
def _base_forms() -> dict[str, str]:
    return {form: base for base, forms in table("words")["irregular"].items() for form in forms.split()}
