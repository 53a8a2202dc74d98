import json

import pytest

A = {"role": "user", "content": "I live in Évora."}
B = {"role": "assistant", "content": "Do you like it?"}
YES = {"role": "user", "content": "Yes"}
MORE = {"role": "assistant", "content": "Will you stay?"}


def lines(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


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
        lines(A, B).encode("cp1252"),
        "// exported by hand\n" + json.dumps([A, B]),
        '{"messages": [\n' + json.dumps(A) + ",\n" + json.dumps(B) + "\n]}",
        json.dumps(A, indent=1) + json.dumps(B, indent=1),
        json.dumps([A | {"name": float("nan")}, B]),
        lines({"conversations": [{"messages": [A, B]}]}),
        lines({"input": [A], "output": [{"type": "reasoning"}, B]}),
        lines({"prompt": A["content"], "completion": B["content"]}),
        lines({"type": "human", "data": {"content": A["content"]}}, {"type": "ai", "data": {"content": B["content"]}}),
        lines({"contents": [{"role": "user", "parts": [{"text": A["content"]}]}, B]}),
        lines({"sender": "user", "text": A["content"], "items": []}, B),
        lines(A, B).encode("utf-16-be"),
    ],
)
def test_every_shape_gives_the_same_messages(read, data):
    assert read(data)("role", "text") == [
        ("user", "I live in Évora."),
        ("assistant", "Do you like it?"),
    ]


def test_derived_ids_never_change(read):
    assert read(lines(A, {"messages": [A]}))("id") == [
        "7bd3fd853635a279f083fce20f8a145d",
        "a49262c15c8acff9ec55bac17e27c69c",
    ]


@pytest.mark.parametrize("window", [0, 4])
def test_a_request_log_gives_each_message_once(read, window):
    history = [A, B, YES, MORE, YES, B]
    log = [
        {"id": f"request-{end}", "messages": [{"role": "system", "content": str(end)}, *history[:end][-window:]]}
        for end in (1, 3, 5, 6)
    ]
    assert read(lines(*log))("text") == [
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
def test_separate_identical_messages_stay_two(read, data):
    assert len(set(read(data)("id"))) == 2


def test_times_and_sessions_come_from_the_message_then_its_line(read):
    own = B | {"session_id": "own", "timestamp": 1773133200}
    data = lines({"messages": [A, own], "session_id": "line", "timestamp": "2026-07-01 09:00"}, YES)
    found = read(data, session_id="flag", timezone="Europe/Lisbon")
    assert found("session_id", "said_at") == [
        ("own", "2026-03-10T09:00:00+00:00"),
        ("flag", None),
        ("line", "2026-07-01T09:00:00+01:00"),
    ]


def test_skips_give_their_reason(read):
    found = read(lines({"role": "tool", "content": {}}, {"role": "assistant", "content": None}, {"role": "assistant"}))
    assert found.summary.skipped == {"tool messages are not remembered": 1, "the message has no text": 2}


def test_a_logged_answer_is_not_stored_again_from_the_next_history(read, samples):
    assert read(samples / "requests.jsonl")("role", "text", "said_at") == [
        ("user", "I moved to Évora.", "2024-02-14T21:05:00+00:00"),
        ("assistant", "It has a temple.", "2024-02-14T21:05:00+00:00"),
        ("user", "My sister is a vet.", "2024-02-14T21:06:00+00:00"),
    ]


def test_reading_goes_on_after_a_broken_line(read):
    found = read('{"role": "user",\n' + lines(A, YES | {"timestamp": "soon"}, B, MORE) + '{"role": "us')
    assert [problem.partition(":")[0] for problem in found.summary.problems] == ["line 1", "line 3", "line 6"]
    assert found("text") == ["I live in Évora.", "Do you like it?", "Will you stay?"]


@pytest.mark.parametrize(("wrap", "line"), [(list, 12002), (lambda messages: {"messages": messages}, 12003)])
def test_a_bad_message_is_named_by_its_line(read, wrap, line):
    found = read(json.dumps(wrap([A] * 3000 + [{"role": "user"}]), indent=1))
    assert (found.summary.problems, len(found.records)) == ([f"line {line}: a user message needs `content`"], 3000)


@pytest.mark.parametrize("padding", [0, *range(65_480, 65_510, 3)])
def test_escapes_are_whole_wherever_a_long_line_is_cut(read, padding):
    text = "x" * padding + '\U0001f41d \ud83d!\udc1d \\ud83d a": NaN, b'
    assert read([A | {"content": text}])("text") == ["x" * padding + '\U0001f41d \ufffd!\ufffd \\ud83d a": NaN, b']


def test_keys_can_be_named(read, refusal):
    data = [{"by": "bot", "said": "Hello", "for": 7}]
    found = read(data, columns={"role": "by", "text": "said"}, user_column="for")
    assert found("user_id", "role", "text") == [("7", "assistant", "Hello")]
    assert refusal([A], user_column="for") == 'no entry has the key "for", which was named for the user'


@pytest.mark.parametrize(
    ("data", "error"),
    [
        ("[\n" + lines(A, B) + "]", "line 3: not valid JSON (expecting ',')"),
        (json.dumps([A, B], indent=1)[:-30], "line 8: not valid JSON (it ends too early)"),
        ("[" + json.dumps(A) + ",]", "line 1: not valid JSON (expecting a value; JSON has no comma before a closing"),
        (str([A]), "line 1: not valid JSON (a character that has no place there, such as a single or a curly quote)"),
        *(('[{"a": "' + "é" * 40 + '"' + " " * n + "é", "line 1: not valid JSON (a character that") for n in (0, 1)),
        ("My chats\n" + lines(A), "the JSON starts on line 2; remove the text above it"),
    ],
)
def test_broken_json_names_the_line(refusal, data, error):
    assert refusal(data).startswith(error)
