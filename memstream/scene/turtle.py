"""Facts as RDF Turtle."""

import json
from collections.abc import Iterable
from urllib.parse import quote

from memstream.records import Fact

_PREFIXES = """\
@prefix ms: <urn:memstream:vocabulary:> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


def to_turtle(facts: Iterable[Fact]) -> str:
    """Each current fact as a triple, and each fact as an `rdf:Statement` with its status, times and sources."""
    blocks = [_PREFIXES]
    for fact in facts:
        subject, predicate, value = _iri("subject", fact.subject), _iri("relation", fact.relation), _literal(fact.value)
        times = {"ms:validFrom": fact.valid_from, "ms:validTo": fact.valid_to}
        properties = [
            "a rdf:Statement",
            f"rdf:subject {subject}",
            f"rdf:predicate {predicate}",
            f"rdf:object {value}",
            f"ms:status {_literal(fact.status)}",
            *(f'{name} "{moment.isoformat()}"^^xsd:dateTime' for name, moment in times.items() if moment),
            *(f"ms:source {_literal(source)}" for source in fact.sources),
        ]
        triple = f"{subject} {predicate} {value} .\n" if fact.status == "current" else ""
        blocks.append(triple + "[] " + " ;\n    ".join(properties) + " .\n")
    return "\n".join(blocks)


def _iri(kind: str, name: str) -> str:
    return f"<urn:memstream:{kind}:{quote(name, safe='')}>"


def _literal(text: str) -> str:
    """JSON's escapes are all Turtle's too. C1 controls are escaped besides, for the sake of terminals."""
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(f"\\u{ord(char):04X}" if "\x7f" <= char <= "\x9f" else char for char in quoted)
