"""Reads the word lists under `data/<language>/`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

DEFAULT_LANGUAGE = "en"
_DATA = Path(__file__).parent / "data"


@cache
def table(name: str, language: str = DEFAULT_LANGUAGE) -> dict[str, Any]:
    """One data file, parsed. The result is shared: do not change it."""
    return tomllib.loads((_DATA / language / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def word_set(name: str, key: str, language: str = DEFAULT_LANGUAGE) -> frozenset[str]:
    """A list that its file writes as one string of words separated by white space."""
    return frozenset(table(name, language)[key].split())
