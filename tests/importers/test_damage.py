"""Whatever is done to a file, the import names a cause or goes through. It never crashes."""

import json
import random

import pytest

from memstream import InvalidInputError
from memstream.requests import Message

ODD = (None, "", " ", "x", 0, -1.5, 10**30, True, [], [None], [[]], {}, {"a": {}}, {"messages": []}, "x" * 600)
ROUNDS = 60


def spoil(value, chance):
    if chance.random() < 0.03:
        return chance.choice(ODD)
    if isinstance(value, dict):
        return {key: spoil(item, chance) for key, item in value.items()}
    return [spoil(item, chance) for item in value] if isinstance(value, list) else value


def is_read(read, content):
    try:
        records = read(content).records
    except InvalidInputError:
        return False
    for item in records:
        assert Message(role=item.role, content=item.text, id=item.id, name=item.name, timestamp=item.said_at).text
    return bool(records)


@pytest.mark.parametrize("name", ["chatgpt.json", "claude.json", "slack/general/2024-02-14.json", "requests.jsonl"])
def test_values_of_the_wrong_type(read, samples, name):
    text, chance = (samples / name).read_text("utf-8"), random.Random(0)
    value = [json.loads(line) for line in text.splitlines()] if name.endswith("l") else json.loads(text)
    assert sum(is_read(read, json.dumps(spoil(value, chance))) for _ in range(ROUNDS)) > ROUNDS / 2


@pytest.mark.parametrize("name", ["android.txt", "ios.txt", "support.csv", "requests.jsonl", "slack.zip"])
def test_bytes_that_are_lost_or_changed(read, samples, zipped, name):
    slack = {path.relative_to(samples).as_posix(): path for path in sorted((samples / "slack").rglob("*.json"))}
    whole, chance = (zipped(slack) if name == "slack.zip" else samples / name).read_bytes(), random.Random(0)
    outcomes = []
    for _ in range(ROUNDS):
        at, byte = chance.randrange(len(whole)), bytes([chance.choice(b'",:;/-[]{\\\n\0 9x\xff')])
        outcomes.append(is_read(read, whole[:at] + byte + whole[at + chance.choice([0, 1, 1, 9]) :]))
    assert any(outcomes)
