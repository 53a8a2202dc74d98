import io
import json

import pytest

from memstream import InvalidInputError
from memstream.importers.messages import read_messages
from memstream.importers.reading import Defaults, Problem, Record, Skip

A = {"role": "user", "content": "I live in Évora."}
B = {"role": "assistant", "content": "Do you like it?"}
YES = {"role": "user", "content": "Yes"}
MORE = {"role": "assistant", "content": "Will you stay?"}


def lines(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def read(data, **defaults):
    return list(read_messages(io.BytesIO(data.encode() if isinstance(data, str) else data), Defaults(**defaults)))


def records(data, **defaults):
    return [item for item in read(data, **defaults) if isinstance(item, Record)]


def texts(data):
    return [record.text for record in records(data)]


@pytest.mark.parametrize(
    "data",
    [
        lines(A, B),
        lines([A, B]),
        lines({"messages": [A, B]}),
        json.dumps([{"messages": [A, B]}], indent=2),
        lines({"conversations": [{"from": "human", "value": A["content"]}, {"from": "gpt", "value": B["content"]}]}),
        lines({"ROLE": "User", "Content": [{"Type": "input_text", "Text": A["content"]}]}, B),
        lines(A, B).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lines(A, B).encode("utf-16"),
        lines(A, B).encode("utf-16-be"),
    ],
)
def test_every_shape_gives_the_same_messages(data):
    assert [(record.role, record.text) for record in records(data)] == [
        ("user", "I live in Évora."),
        ("assistant", "Do you like it?"),
    ]


def test_derived_ids_never_change():
    assert [record.id for record in records(lines(A, {"messages": [A]}))] == [
        "7bd3fd853635a279f083fce20f8a145d",
        "a49262c15c8acff9ec55bac17e27c69c",
    ]


@pytest.mark.parametrize("window", [0, 4])
def test_a_request_log_gives_each_message_once(window):
    history = [A, B, YES, MORE, YES, B]
    log = [
        {"id": f"request-{end}", "messages": [{"role": "system", "content": str(end)}, *history[:end][-window:]]}
        for end in (1, 3, 5, 6)
    ]
    assert texts(lines(*log)) == [
        "I live in Évora.",
        "Do you like it?",
        "Yes",
        "Will you stay?",
        "Yes",
        "Do you like it?",
    ]


@pytest.mark.parametrize(
    "data",
    [
        lines(YES, YES),
        lines({"messages": [YES, YES]}),
        lines(*[YES | {"timestamp": "2026-03-10T09:00:00Z"}] * 2),
        lines({"session_id": 1, "messages": [YES]}, {"session_id": 2, "messages": [YES]}),
        lines({"timestamp": "2026-03-10", "messages": [YES]}, {"timestamp": "2026-03-11", "messages": [YES]}),
    ],
)
def test_separate_identical_messages_stay_two(data):
    assert len({record.id for record in records(data)}) == 2


def test_times_and_sessions_come_from_the_message_then_its_line():
    own = B | {"session_id": "own", "timestamp": 1773133200}
    data = lines({"messages": [A, own], "session_id": "line", "timestamp": "2026-07-01 09:00"}, YES)
    found = records(data, session_id="flag", timezone="Europe/Lisbon")
    assert [(record.session_id, record.said_at and record.said_at.isoformat()) for record in found] == [
        ("line", "2026-07-01T09:00:00+01:00"),
        ("own", "2026-03-10T09:00:00+00:00"),
        ("flag", None),
    ]


def test_skips_give_their_reason():
    assert read(lines({"role": "tool", "content": {}}, {"role": "assistant", "content": None})) == [
        Skip("tool messages are not remembered"),
        Skip("the message has no text"),
    ]


def test_reading_goes_on_after_a_broken_line():
    data = lines(A) + '{"role": "user",\n' + lines(B, YES | {"timestamp": "01/02/2026"}) + '{"role": "us'
    assert [item.line for item in read(data) if isinstance(item, Problem)] == [2, 4, 5]
    assert texts(data) == ["I live in Évora.", "Do you like it?"]


@pytest.mark.parametrize(("wrap", "line"), [(list, 12002), (lambda messages: {"messages": messages}, 12003)])
def test_lines_are_counted_across_chunks(wrap, line):
    found = read(json.dumps(wrap([A] * 3000 + [{"role": "user"}]), indent=1))
    assert [item.line for item in found if isinstance(item, Problem)] == [line]
    assert len(found) == 3001


def test_a_message_longer_than_a_chunk_is_whole_and_one_past_the_limit_is_bad():
    first, second = read(lines([A | {"content": "é" * 100_000}, A | {"content": "x" * 100_001}]))
    assert first.text == "é" * 100_000
    assert str(second) == "line 1: the length is 100,001, past the limit max_message_chars of 100,000"


@pytest.mark.parametrize(
    ("data", "error"),
    [
        (lines(B, A).encode("cp1252"), "line 2: not UTF-8 text; save the file as UTF-8 JSON"),
        ("[\n" + lines(A, B) + "]", "line 3: not valid JSON (expecting ',')"),
    ],
)
def test_an_unreadable_file_names_the_line(data, error):
    with pytest.raises(InvalidInputError) as raised:
        read(data)
    assert str(raised.value) == error
