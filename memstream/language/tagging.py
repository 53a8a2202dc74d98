"""Tokens with their possible parts of speech, their lemma as a verb, and their classes in the grammar."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from memstream.language.lexicon import table

OPAQUE = "\u16df"
"""A letter that stands in for each character of a quotation, which makes the whole of it one token."""

_CHUNK = re.compile(r"(?P<plain>[A-Za-z]++(?:'[a-z]++)?)(?P<mark>[,.!?]?)(?!\S)|\S+")
_DRAWN_OUT = re.compile(r"([a-z])\1{2,}")  # "sooo"
_NONE: frozenset[str] = frozenset()
_MARK = frozenset({"mark"})
_JOINERS = frozenset("-_+#$€£%@/")
_APOSTROPHES = str.maketrans("’‘´ʼ", "''''")


@dataclass(slots=True)
class Token:
    """`word` is lower case and written out. `tags` has parts of speech in capitals, and the grammar's classes.

    The tag `unknown` is for a word in no dictionary, and `mark` for punctuation. `verb` is empty if it cannot be one.
    """

    text: str
    word: str
    start: int
    end: int
    tags: frozenset[str]
    verb: str = ""

    @property
    def is_capitalised(self) -> bool:
        return self.text[:1].isupper() or (self.text[1:2].isupper() and self.text[0].isalpha())

    @property
    def is_gerund(self) -> bool:
        return self.verb not in ("", self.word) and self.word.endswith("ing")

    @property
    def is_past(self) -> bool:
        if self.verb in ("", self.word):
            return self.word in ("quit", "set", "cut")
        return self.word == "was" or not (self.word.endswith(("ing", "s")) or self.word in ("am", "are"))


@dataclass(frozen=True, slots=True)
class _Tools:
    split: Callable[[str], Iterator[Any]]
    lemmas: Callable[[str], Mapping[str, Sequence[str]]]
    classes: dict[str, frozenset[str]]
    entries: dict[str, tuple[frozenset[str], str]]
    contractions: dict[str, str]
    phrases: dict[str, list[list[str]]]


def tag(text: str, masked: str | None = None) -> list[Token]:
    """The tokens of a sentence. `masked` is the same text with the parts blanked that are not to be read."""
    tools = _tools()
    plain = text if masked is None else masked
    pieces = _pieces(plain if plain.isascii() else plain.translate(_APOSTROPHES), tools)
    said = [piece[0] for piece in pieces]
    tokens, at = [], 0
    while at < len(pieces):
        word, start, end = pieces[at]
        if word not in tools.entries and (short := _DRAWN_OUT.sub(r"\1", word)) != word:
            word = short if "closed" in tools.classes.get(short, _NONE) else word
        if word == "its" and at + 1 < len(said) and _follows_verb(said[at + 1], text[pieces[at + 1][1]], tools):
            tokens.append(_token(text[start : end - 1], "it", start, end - 1, tools))
            word, start = "is", end - 1
        for phrase in tools.phrases.get(word, ()):
            if said[at : at + len(phrase)] == phrase:
                at += len(phrase) - 1
                word, end = "_".join(phrase), pieces[at][2]
                break
        tokens.append(_token(text[start:end], word, start, end, tools))
        at += 1
    return tokens


def retag(token: Token, word: str) -> Token:
    """The token read as another word."""
    return _token(token.text, word, token.start, token.end, _tools())


def _follows_verb(word: str, initial: str, tools: _Tools) -> bool:
    """Whether an "its" before the word is "it's"."""
    return not initial.islower() or not tools.classes.get(word, _NONE).isdisjoint(("closed", "naming", "given"))


def _token(text: str, word: str, start: int, end: int, tools: _Tools) -> Token:
    if entry := tools.entries.get(word):
        return Token(text, word, start, end, *entry)
    tags = tools.classes.get(word, _NONE)
    if word.isalpha() and (lemmas := tools.lemmas(word)):
        # Only the dictionary's own words are kept, so that no name or number outlives its erasure.
        entry = tools.entries[word] = tags.union(lemmas), lemmas.get("VERB", ("",))[0]
        return Token(text, word, start, end, *entry)
    if OPAQUE in word:
        return Token(text, OPAQUE, start, end, frozenset({"quoted"}))
    if not any(map(str.isalnum, word)):
        return Token(text, word, start, end, _MARK)
    kind = "number" if word.lstrip("+#$€£")[:1].isdigit() else "compound" if "-" in word else "unknown"
    return Token(text, word, start, end, tags | {kind})


def _pieces(text: str, tools: _Tools) -> list[tuple[str, int, int]]:
    """Most words are plain letters between spaces, which the tokenizer would only hand back, slowly."""
    pieces: list[tuple[str, int, int]] = []
    for found in _CHUNK.finditer(text):
        plain, mark, offset = found["plain"], found["mark"], found.start()
        if plain is None:
            chunk = found[0]
            for start, end in _spans(chunk, tools):
                pieces += _written_out(chunk[start:end], offset + start, offset + end)
            continue
        word, end = plain.lower(), offset + len(plain)
        if "'" in word or word in tools.contractions:
            pieces += _written_out(plain, offset, end)
        else:
            pieces.append((word, offset, end))
        if mark:
            pieces.append((mark, end, end + 1))
    return pieces


def _spans(text: str, tools: _Tools) -> list[tuple[int, int]]:
    """The tokenizer cuts "iPhone", "C++" and "e-mail" apart, and a value needs them whole."""
    spans: list[tuple[int, int]] = []
    joins = False
    for found in tools.split(text):
        value, start = found.value, found.offset
        if not value:
            continue
        is_word = value[-1].isalnum() or value[0].isalnum() or value in _JOINERS
        if is_word and joins and spans[-1][1] == start:
            spans[-1] = (spans[-1][0], start + len(value))
        else:
            spans.append((start, start + len(value)))
        joins = is_word
    return spans


def _written_out(text: str, start: int, end: int) -> list[tuple[str, int, int]]:
    word, grammar = text.lower(), table("grammar")
    if full := grammar["contractions"].get(word):
        return [(part, start, end) for part in full.split()]
    if "'" in word:
        for clitic, meaning in grammar["clitics"].items():
            if word.endswith(clitic) and word != clitic:
                host, cut = word.removesuffix(clitic), end - len(clitic)
                is_verb = meaning == "'s" and not _tools().classes.get(host, _NONE).isdisjoint(("subject", "wh"))
                return [(host, start, cut), ("is" if is_verb else meaning, cut, end)]
    return [(word, start, end)]


@cache
def _tools() -> _Tools:
    # Imported here, so that a process that only reads never pays for the dictionary.
    from lemminflect import getAllLemmas
    from syntok.tokenizer import Tokenizer

    grammar = table("grammar")
    classes: dict[str, frozenset[str]] = {}
    for group in ("closed", "open"):
        for name, listed in grammar[group].items():
            for word in listed.split():
                classes[word] = classes.get(word, _NONE) | {name, group}
    for name, listed in table("proper").items():
        for word in listed.split():
            classes[word] = classes.get(word, _NONE) | {name}
    closed = {word: "" for word, tags in classes.items() if "closed" in tags}
    closed |= {word: getAllLemmas(word)["VERB"][0] for word in [*grammar["closed"]["auxiliary"].split(), "like"]}
    entries = {word: (classes[word], verb) for word, verb in closed.items()}
    phrases: dict[str, list[list[str]]] = {}
    for phrase in sorted((word.split("_") for word in classes if "_" in word), key=len, reverse=True):
        phrases.setdefault(phrase[0], []).append(phrase)
    tokenizer = Tokenizer(emit_hyphen_or_underscore_sep=True, replace_not_contraction=False)
    return _Tools(tokenizer.tokenize, getAllLemmas, classes, entries, grammar["contractions"], phrases)


@cache
def endings(name: str) -> tuple[str, ...]:
    """The endings that mark a kind of word."""
    return tuple(table("grammar")["endings"][name].split())


@cache
def verb_class(name: str) -> frozenset[str]:
    """The lemmas of one of the grammar's classes of verbs."""
    return frozenset(word.replace("_", " ") for word in table("grammar")["verbs"][name].split())
