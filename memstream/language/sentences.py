"""Cuts text into sentences, and sentences into passages that an embedder reads whole."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from memstream.language.lexicon import word_set
from memstream.language.tokens import count_tokens

_BREAK = re.compile(r"""(?<![.!?…])[.!?…]++["'”’)\]*]*+\s+|[。！？।؟]+[”’」』）]*\s*|\n\s*""")
_LAST_WORD = re.compile(r"(?:^|[\s(])([\w.]+)$")
_QUESTION_END = re.compile(r"""[?？؟][!"'”’)\]*\s]*[^\w]*$""")
_PASSAGE_TOKENS = 96
_SENTENCE_TOKENS = 80
_SENTENCE_CHARS = 420


def split_sentences(text: str) -> list[str]:
    """Sentences with their trailing space: joined, they are the text again. Endless ones are cut."""
    cuts = [0]
    for found in _BREAK.finditer(text):
        if found.end() < len(text) and _ends_sentence(text, cuts[-1], found):
            cuts.append(found.end())
    return [piece for start, end in pairwise([*cuts, len(text)]) for piece in _bounded(text[start:end])]


def passages(sizes: Sequence[int]) -> list[slice]:
    """Groups sentences of these sizes, in tokens, into runs of about equal size."""
    total = sum(sizes)
    target = total / max(1, -(-total // _PASSAGE_TOKENS))
    cuts, size = [0], 0
    for at, tokens in enumerate(sizes):
        if size and (size >= target or size + tokens > _PASSAGE_TOKENS * 1.25):
            cuts.append(at)
            size = 0
        size += tokens
    return [slice(start, end) for start, end in pairwise([*cuts, len(sizes)])]


def ends_as_question(sentence: str) -> bool:
    return _QUESTION_END.search(sentence[-24:]) is not None


def _ends_sentence(text: str, start: int, found: re.Match[str]) -> bool:
    if "\n" in found.group() or not found.group().startswith(". "):
        return True
    last = _LAST_WORD.search(text[max(start, found.start() - 12) : found.start()])
    if last is None:
        return True
    word = last.group(1)
    is_initial = len(word) == 1 and word.isupper() and word != "I"
    is_list_number = word.isdigit() and found.start() - start == len(word) <= 2
    return not (is_initial or is_list_number or word.lower() in word_set("words", "abbreviations"))


def _bounded(sentence: str) -> Iterator[str]:
    at = 0
    while at < len(sentence):
        piece = sentence[at : at + _SENTENCE_CHARS]
        while len(piece) > _SENTENCE_TOKENS // 2 and count_tokens(piece) > _SENTENCE_TOKENS:
            piece = piece[: len(piece) * 3 // 4]
        if at + len(piece) < len(sentence):
            half = len(piece) // 2
            cut = max(piece.rfind(mark, half) for mark in (", ", "; ", "，", "、")) + 1
            cut = cut or piece.rfind(" ", half) + 1 or len(piece)
            piece = piece[: cut + (piece[cut : cut + 1] == " ")]
        yield piece
        at += len(piece)
