"""The learned ranker: a linear model, plus one small hidden layer for what depends on two features at once."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from memstream.errors import InvalidInputError
from memstream.models.embedder import Vectors
from memstream.recall.features import Column

WEIGHTS_FILE = Path(__file__).with_name("ranker.json")
_BLOCK = 128  # BLAS hands larger products to its threads, and on a busy machine waits long for them.


@dataclass(frozen=True, slots=True)
class Ranker:
    """A score is a log-odds: a difference of 1 makes a candidate e times as likely to be evidence.

    `absence` holds the weights of the absence gate, which is fitted on this ranker's scores.
    """

    names: tuple[str, ...]
    linear: Vectors
    hidden: Vectors
    bias: Vectors
    output: Vectors
    absence: dict[str, float] = field(default_factory=dict)

    def score(self, features: Mapping[str, Column]) -> Vectors:
        return self.score_matrix(np.array([features[name] for name in self.names], np.float32).T)

    def score_matrix(self, matrix: Vectors) -> Vectors:
        hidden = np.concatenate([matrix[at : at + _BLOCK] @ self.hidden for at in range(0, len(matrix), _BLOCK)])
        return matrix @ self.linear + np.tanh(hidden + self.bias) @ self.output

    def save(self, path: Path) -> None:
        """One line for each feature: its linear weight, then its weights into the hidden layer."""

        def rounded(values: Vectors) -> str:
            return json.dumps([round(value, 3) for value in values.tolist()])

        table = np.column_stack([self.linear, self.hidden])
        lines = ",\n".join(f'    "{name}": {rounded(row)}' for name, row in zip(self.names, table, strict=True))
        rest = {"bias": rounded(self.bias), "output": rounded(self.output), "absence": json.dumps(self.absence)}
        tail = ",\n".join(f'  "{key}": {value}' for key, value in rest.items())
        path.write_text(f'{{\n  "features": {{\n{lines}\n  }},\n{tail}\n}}\n')


@cache
def load_ranker(path: Path | None = None) -> Ranker:
    path = path or WEIGHTS_FILE
    try:
        saved = json.loads(path.read_text())
        table = np.array(list(saved["features"].values()), np.float32)
        bias, output = (np.array(saved[key], np.float32) for key in ("bias", "output"))
        return Ranker(tuple(saved["features"]), table[:, 0], table[:, 1:], bias, output, saved["absence"])
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InvalidInputError(f"{path} is not a weights file from `memstream fit`: {error!r}") from error
