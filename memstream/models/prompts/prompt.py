"""What all prompts share: the fixed prefix, the bound on their size, and the quoting of other people's text."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from memstream.language.tokens import count_tokens
from memstream.models.replies import as_reply

MAX_TOKENS = 1_000

_HEADROOM = 60  # A tokenizer that spends a token on each digit counts more than our estimate.
_TOKENS_PER_MESSAGE = 5  # What a chat template puts around one.
_TEMPLATE_TOKEN = re.compile(r"<(?=[|｜]|/?(?:s|think|(?:start|end)_of_turn)>)|\[(?=/?INST\])")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_MAX_CHARS_PER_TOKEN = 10


class Prompt:
    """`room` is the tokens that are left for the case."""

    def __init__(self, instructions: str, examples: Sequence[tuple[str, BaseModel]]) -> None:
        self.prefix = [{"role": "system", "content": " ".join(instructions.split())}]
        for case, reply in examples:
            self.prefix += [{"role": "user", "content": case}, {"role": "assistant", "content": as_reply(reply)}]
        self.room = MAX_TOKENS - _HEADROOM - size_of(self.messages(""))

    def messages(self, case: str) -> list[dict[str, str]]:
        return [*self.prefix, {"role": "user", "content": case}]


def size_of(messages: Sequence[dict[str, str]]) -> int:
    return _TOKENS_PER_MESSAGE + sum(_TOKENS_PER_MESSAGE + count_tokens(message["content"]) for message in messages)


def defused(text: str) -> str:
    """Text that cannot spell a chat template's token."""
    return _TEMPLATE_TOKEN.sub("‹", text)


def quoted(text: str, tokens: int, *, keep_end: bool = False) -> str:
    """The text on one line, so that it cannot pose as a part of the prompt, and cut to size."""
    chars = _MAX_CHARS_PER_TOKEN * max(1, tokens)
    line = defused(" ".join(_UNPRINTABLE.sub(" ", text[-chars:] if keep_end else text[:chars]).split()))
    while line and (size := count_tokens(line)) > tokens:
        kept = min(len(line) - 1, len(line) * max(0, tokens) // size)
        if keep_end:
            line = line[len(line) - kept :]
            line = line.partition(" ")[2] or line
        else:
            line = line[:kept].rpartition(" ")[0] or line[:kept]
    return line


def at_most(**bounds: int) -> Any:
    """A bound for the decoder, so that a model that rambles still closes its JSON. Parsing ignores it."""
    return Field(json_schema_extra=dict(bounds))
