"""Generates the files of `schemas/` from the code."""

import json
from typing import Any

from pydantic import TypeAdapter

from memstream.api.openapi import openapi
from memstream.backends.milvus.layout import describe
from memstream.backends.nebula import ngql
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
    files = {name: json.dumps(document, indent=2, ensure_ascii=False) + "\n" for name, document in documents.items()}
    return files | {"nebula.ngql": _ngql()}


def _ngql() -> str:
    space, partitions, replicas = (
        Settings.model_fields[name].default for name in ("cluster_name", "nebula_partitions", "nebula_replicas")
    )
    lines = [
        "# `memstream cluster init` runs these. By hand, wait two heartbeats (20 s) after the first and the last.",
        *(
            f"{item};"
            for item in (ngql.create_space(space, partitions, replicas), ngql.use(space), *ngql.create_schema())
        ),
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    import sys
    from pathlib import Path

    for name, text in schema_files().items():
        Path(sys.argv[1], name).write_text(text, encoding="utf-8")
