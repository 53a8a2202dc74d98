"""Memories as a person reads them."""

from memstream.cli.common import emit_lines
from memstream.records import Hit


def emit_hit(hit: Hit) -> None:
    said = f"{hit.said_at:%Y-%m-%d %H:%M}" if hit.said_at else "undated"
    emit_lines(hit.text, f"    {said}  {hit.kind} {hit.id}  sources: {', '.join(hit.sources)}")
