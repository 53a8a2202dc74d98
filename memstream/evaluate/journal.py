"""Keeps a model's answers in a file as they come, so that a run can be resumed."""

import json
import threading
from pathlib import Path

from pydantic import BaseModel, ValidationError

from memstream.errors import InvalidInputError

_LINE_START = b'{"key": '


class Line(BaseModel):
    """`key` hashes the model and the whole prompt, so a changed context is asked again and nothing else is."""

    key: str
    context: str
    question: str
    answer: str | None
    invalid: bool = False


class Journal:
    """Thread-safe. Without a path it keeps nothing between runs."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock = threading.Lock()
        self.lines = {line.key: line for line in _recover(path)} if path else {}

    def add(self, line: Line) -> None:
        with self._lock:
            if self._path:
                with self._path.open("a", encoding="ascii") as file:
                    file.write(json.dumps(line.model_dump()) + "\n")
            self.lines[line.key] = line


def _recover(path: Path) -> list[Line]:
    """Cuts off a last line that an interruption left unfinished."""
    try:
        with path.open("a+b") as file:
            file.seek(0)
            *whole, rest = file.read().split(b"\n")
            lines = [Line.model_validate_json(line) for line in whole]
            if not _LINE_START.startswith(rest[: len(_LINE_START)]):
                raise InvalidInputError(f"{path} is not a file of answers")
            file.truncate(file.tell() - len(rest))
    except ValidationError:
        raise InvalidInputError(f"{path} is not a file of answers") from None
    except OSError as error:
        raise InvalidInputError(f"cannot keep answers in {path}: {error.strerror}") from error
    return lines
