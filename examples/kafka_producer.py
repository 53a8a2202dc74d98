"""Writes turns straight to a cluster's turn log. It needs the published schema, and nothing else of memstream.

pip install confluent-kafka jsonschema
echo '{"user_id": "ada", "id": "m1", "role": "user", "text": "I moved to Porto."}' |
    python examples/kafka_producer.py --servers 127.0.0.1:9092 --tenant acme
"""

import argparse
import hashlib
import json
import sys
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from confluent_kafka import KafkaError, Producer
from jsonschema import Draft202012Validator, ValidationError

SCHEMA = json.loads((Path(__file__).parents[1] / "schemas" / "events.schema.json").read_text("utf-8"))
TURN = Draft202012Validator({"$ref": "#/$defs/TurnEvent", "$defs": SCHEMA["$defs"]})
CONFIG = {
    # A user's events must share one partition. This is Java's partitioner; librdkafka's default is another.
    "partitioner": "murmur2_random",
    # Retries then neither reorder nor repeat events, and all in-sync replicas acknowledge each.
    "enable.idempotence": True,
    "message.timeout.ms": 30_000,
}


def key_of(tenant: str, user_id: str) -> str:
    """32 hex digits of the SHA-256 of `["tenant","user"]`, with no spaces, and all but ASCII as \\u escapes."""
    return hashlib.sha256(json.dumps([tenant, user_id], separators=(",", ":")).encode()).hexdigest()[:32]


def turn_of(line: bytes, tenant: str) -> dict[str, Any]:
    fields = json.loads(line)
    if not isinstance(fields, dict):
        raise ValueError("it is not a JSON object")
    envelope = {"format": 1, "type": "turn", "tenant": tenant, "accepted_at": datetime.now(UTC).isoformat()}
    turn: dict[str, Any] = fields | envelope
    TURN.validate(turn)
    if turn.get("said_at") is not None:  # jsonschema does not check formats by itself.
        turn["said_at"] = datetime.fromisoformat(turn["said_at"]).isoformat()
    return turn


def main() -> int:
    parser = argparse.ArgumentParser(description="Reads one turn a line, as JSON, from standard input.")
    parser.add_argument("--servers", required=True, help="bootstrap servers, as host:port,host:port")
    parser.add_argument("--tenant", required=True)
    parser.add_argument("--topic", default="memstream-turns-0")
    arguments = parser.parse_args()

    producer = Producer({"bootstrap.servers": arguments.servers, **CONFIG})
    failed = []

    def report(number: int, cause: KafkaError | str | None, message: object = None) -> None:
        if cause is not None:
            failed.append(number)
            print(f"line {number}: {cause}", file=sys.stderr)

    for number, line in enumerate(sys.stdin.buffer, 1):
        if not line.strip():
            continue
        try:
            turn = turn_of(line, arguments.tenant)
        except (ValueError, ValidationError) as error:
            report(number, error.message if isinstance(error, ValidationError) else str(error))
            continue
        key = key_of(turn["tenant"], turn["user_id"])
        producer.produce(arguments.topic, json.dumps(turn), key, on_delivery=partial(report, number))
        if number % 1000 == 0:  # Keeps the producer's queue from filling.
            producer.flush()
    producer.flush()
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
