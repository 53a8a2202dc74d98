"""Generates the files of `schemas/` from the code."""

import json
from typing import Any

from pydantic import TypeAdapter

from memstream.api.openapi import openapi
from memstream.backends.milvus.layout import describe
from memstream.events import EVENTS, Notice
from memstream.portable import ExportRecord
from memstream.settings import Settings

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def schema_files() -> dict[str, str]:
    """Each file's text, by its name."""
    documents: dict[str, dict[str, Any]] = {
        "openapi.json": openapi(),
        "events.schema.json": _DIALECT
        | {"title": "An event of the turn log", "required": ["type"]}
        | EVENTS.json_schema(),
        "notice.schema.json": _DIALECT | Notice.model_json_schema(),
        "milvus.json": describe(Settings.model_fields["embedder_dimension"].default),
        "export.schema.json": _DIALECT | {"title": "A record of an export"} | TypeAdapter(ExportRecord).json_schema(),
    }
    return {name: json.dumps(document, indent=2, ensure_ascii=False) + "\n" for name, document in documents.items()}


if __name__ == "__main__":
    import sys
    from pathlib import Path

    for name, text in schema_files().items():
        Path(sys.argv[1], name).write_text(text, encoding="utf-8")
