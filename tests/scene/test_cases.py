"""Small conversations with the right result (model-labelled), run end to end.

Each line of a case file has `messages`, added one at a time, and what must then hold. Values match as whole words.

    current, superseded, not_current   values that are current; in the history and not current; not current
    no_facts                           no fact at all
    subjects                           value: a name in its subject
    as_of                              date: a value that held then
    first                              query: text in the first hit
"""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from memstream import Memory
from tests.doubles import HashingEmbedder

FILES = sorted(Path(__file__).with_name("cases").glob("*.jsonl"))
CASES = {f"{file.stem}:{case['id']}": case for file in FILES for case in map(json.loads, file.read_text().splitlines())}
# These ask nothing of search, so they need no real embedder.
WORDINGS = [json.loads(line) for line in Path(__file__).with_name("wordings.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("cases")) as opened:
        yield opened


@pytest.fixture(scope="module")
def light_memory(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("memstream.embedded.load_embedder", lambda settings: HashingEmbedder())
        opened = Memory(tmp_path_factory.mktemp("wordings"))
    with opened:
        yield opened


def holding(facts, value):
    return [fact for fact in facts if re.search(rf"(?<!\w){re.escape(value)}(?!\w)", fact.value, re.IGNORECASE)]


def faults(memory, user, case):
    for message in case["messages"]:
        memory.add([message], user_id=user)
    current, history = memory.facts(user_id=user), memory.facts(user_id=user, history=True)
    for value in case.get("current", ()):
        if not holding(current, value):
            yield f"{value} is not current"
    for value in [*case.get("superseded", ()), *case.get("not_current", ())]:
        if holding(current, value):
            yield f"{value} is current"
    for value in case.get("superseded", ()):
        if not holding(history, value):
            yield f"{value} is not in the history"
    if case.get("no_facts") and history:
        yield "there are facts"
    for value, name in case.get("subjects", {}).items():
        if not any(name.lower() in fact.subject.lower() for fact in holding(history, value)):
            yield f"{value} is not of {name}"
    for day, value in case.get("as_of", {}).items():
        if not holding(memory.facts(user_id=user, as_of=datetime.fromisoformat(day).replace(tzinfo=UTC)), value):
            yield f"{value} did not hold on {day}"
    for query, text in case.get("first", {}).items():
        first = [hit.text for hit in memory.search(query, user_id=user)[:1]]
        if text.lower() not in "".join(first).lower():
            yield f"{query} finds {first}"


@pytest.mark.parametrize("name", CASES)
def test_case(memory, name):
    assert list(faults(memory, name, CASES[name])) == [], memory.facts(user_id=name, history=True)


@pytest.mark.parametrize("case", WORDINGS, ids=lambda case: case["id"])
def test_wording(light_memory, case):
    user = case["id"]
    assert list(faults(light_memory, user, case)) == [], light_memory.facts(user_id=user, history=True)
