"""Memories and facts as a person reads them."""

from collections.abc import Iterable

from memstream.cli.common import emit_lines
from memstream.records import Fact, Hit


def emit_hit(hit: Hit) -> None:
    said = f"{hit.said_at:%Y-%m-%d %H:%M}" if hit.said_at else "undated"
    emit_lines(hit.text, f"    {said}  {hit.kind} {hit.id}  sources: {', '.join(hit.sources)}")


def sources_of(hits: Iterable[Hit]) -> list[str]:
    return list(dict.fromkeys(source for hit in hits for source in hit.sources))


def emit_facts(facts: Iterable[Fact], indent: str = "") -> None:
    for fact in facts:
        ends = {"from": fact.valid_from, "until": fact.valid_to}
        held = " ".join(f"{word} {moment:%Y-%m-%d}" for word, moment in ends.items() if moment) or "undated"
        emit_lines(
            f"{indent}{fact.subject}, {fact.relation}: {fact.value}",
            f"{indent}    {fact.status}  {held}  fact {fact.id}  sources: {', '.join(fact.sources)}",
        )
