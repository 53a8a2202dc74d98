"""The variables, and the files that they name."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import get_args

from memstream.api.keys import read_keys
from memstream.doctor.findings import Finding
from memstream.errors import InvalidInputError
from memstream.models.settings import ModelRole
from memstream.recall.ranker import load_ranker
from memstream.scene.relations import load_relations
from memstream.settings import Settings

_PREFIX = "MEMSTREAM_"
_OF_COMMANDS = ("DATA", "URL", "API_KEY")


def check_variables(names: Iterable[str]) -> Iterator[Finding]:
    """`Settings` passes over a variable that it does not know, so a misspelt one has no effect and no error."""
    known = [*map(str.upper, Settings.model_fields), *_OF_COMMANDS]
    for name in sorted(names):
        rest = name.upper().removeprefix(_PREFIX)
        if name.upper().startswith(_PREFIX) and rest not in known and not rest.startswith("TEST_"):
            close = get_close_matches(rest, known, 1, 0.75)
            fix = f"Rename it to {_PREFIX}{close[0]}" if close else "Remove it"
            yield Finding("settings", "warning", f"{name} is no setting, and is ignored", fix)


def check_settings(settings: Settings) -> Iterator[Finding]:
    """Values that are each valid, and do not work together."""
    faults = list(_contradictions(settings))
    yield from faults or [Finding("settings", "ok", f"valid, with {len(settings.model_fields_set)} set")]
    for name, load in (("relations", load_relations), ("ranker", load_ranker)):
        if path := getattr(settings, name):
            try:
                load(path)
                yield Finding(name, "ok", str(path))
            except InvalidInputError as error:
                yield Finding(name, "failed", str(error), f"Correct the file, or unset {_PREFIX}{name.upper()}")


def check_keys(path: Path | None, *, required: bool) -> Iterator[Finding]:
    create = "Make one with `memstream keys create --tenant NAME`"
    if path is None:
        yield Finding(
            "keys", "warning", "no keys file is set, and a cluster's API needs one", f"Set {_PREFIX}KEYS_FILE"
        )
    elif keys := read_keys(path):
        yield Finding("keys", "ok", f"{len(keys)} in {path}; tenants: {len({key.tenant for key in keys})}")
    elif required or path.exists():
        yield Finding("keys", "failed", f"{path} has no key, so a server admits nobody", create)
    else:
        yield Finding("keys", "ok", "none, so a server would listen on loopback only")


def _contradictions(settings: Settings) -> Iterator[Finding]:
    protocol = settings.kafka_protocol
    if protocol.startswith("SASL") and not (settings.kafka_username and settings.kafka_password):
        fix = f"Set {_PREFIX}KAFKA_USERNAME and {_PREFIX}KAFKA_PASSWORD"
        yield Finding("settings", "failed", f"kafka_protocol is {protocol}, without a user and a password", fix)
    if settings.kafka_username and not protocol.startswith("SASL"):
        yield _unused("kafka_username", "KAFKA_PROTOCOL=SASL_SSL")
    if (settings.kafka_ca_file or settings.kafka_cert_file) and not protocol.endswith("SSL"):
        yield _unused("a Kafka certificate", "KAFKA_PROTOCOL=SSL, or SASL_SSL")
    if settings.kafka_cert_file and not settings.kafka_key_file:
        yield Finding("settings", "failed", "kafka_cert_file has no private key", f"Set {_PREFIX}KAFKA_KEY_FILE")
    if settings.milvus_ca_file and not settings.milvus_uri.startswith("https"):
        yield _unused("milvus_ca_file", "MILVUS_URI to an https address")
    built_in = [role for role in get_args(ModelRole) if getattr(settings, role) == "builtin"]
    for role in built_in:
        if getattr(settings, f"{role}_url") or getattr(settings, f"{role}_model"):
            yield _unused(f"the {role}'s model", f"{role.upper()}=generative")
    if settings.llm_url and len(built_in) == len(get_args(ModelRole)):
        yield _unused("llm_url", "WRITER=generative, or another role")


def _unused(what: str, remedy: str) -> Finding:
    return Finding("settings", "warning", f"{what} is set, and not used", f"Set {_PREFIX}{remedy}")
