import gzip
import json
import tracemalloc

import pytest

from memstream.importers import limits
from memstream.importers.options import Options
from memstream.importers.survey import survey

LOG = '{"role": "user", "content": "I keep bees."}\n'


@pytest.mark.parametrize(
    ("name", "kind"),
    [("chatgpt.json", "chatgpt"), ("claude.json", "claude"), ("ios.txt", "whatsapp"), ("support.csv", "csv")],
)
def test_the_content_decides_the_format_also_when_packed(read, samples, saved, zipped, name, kind):
    content = (samples / name).read_bytes()
    for path in (saved(content, "a.jsonl"), saved(gzip.compress(content), "b.csv"), zipped({"c.log": content}, "d")):
        found = read(path)
        assert (found.summary.formats, found("id")) == ({kind: 1}, read(samples / name)("id"))


def test_what_is_no_chat_in_a_folder_is_named_and_left_out(read, saved, tmp_path):
    saved(LOG, "log.jsonl"), saved({"theme": "dark"}, "settings.json"), saved("Read me.", "notes.txt")
    found = read(tmp_path)
    assert found("text") == ["I keep bees."]
    assert found.summary.notes == ["these files are not read: notes.txt, settings.json"]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "I live in Évora."),
        ("cp1252", "très bien, à côté"),
        ("cp1252", "Zoë said “it’s £5 – fine”"),
        ("cp1250", "Mieszkam w Łodzi, a mój żółw też."),
        ("cp1251", "Я живу в Москве"),
        ("cp932", "東京に住んでいます"),
        ("gb18030", "我住在北京，喜欢喝茶"),
        ("cp949", "서울에 살고 있어요"),
    ],
)
def test_a_code_page_is_guessed_aloud(read, encoding, text):
    found = read(f"role\ttext\nuser\t{text}\n".encode(encoding))
    assert found("text") == [text]
    assert found.summary.notes[0].startswith(f"not UTF-8, so read as {encoding}, as in")


def test_the_encoding_can_be_named(read, refusal):
    assert read("text\nGröße".encode("cp850"), encoding="CP850")("text") == ["Größe"]
    assert refusal("text\na", encoding="rot13").startswith("--encoding: rot13 is unknown")


def test_a_bad_byte_does_not_turn_utf8_into_a_code_page(read, refusal):
    content = "text\nÉvora é ótima\n".encode() + b"caf\xe9\n"
    assert refusal(content).startswith("line 3: not UTF-8 text. Save the file as UTF-8")
    assert read(content, skip_bad=True)("text") == ["Évora é ótima", "caf\ufffd"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no message was found in the file"),
        (b"%PDF-1.7\n", "this is a PDF"),
        (b"{\\rtf1 hello}", "this is rich text"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff", "this is not text"),
        (b"<!DOCTYPE html><html>", "this is HTML or XML"),
        (b"```json\n[]\n```", "it starts with a Markdown code fence"),
        (b"Dear diary\nIt rained.", "this is no chat log that memstream knows"),
        (b"PK\x03\x04 cut short", "the archive is damaged or cut short"),
        (gzip.compress(LOG.encode(), mtime=0)[:-9], "the archive is damaged or cut short"),
        (b'{"format": 1, "type": "message", "digest": "0"}', "this is a file of `memstream export`"),
    ],
)
def test_other_files_are_refused_by_name(refusal, content, cause):
    assert refusal(content).startswith(cause)


def test_other_archives_are_refused_by_name(refusal, zipped):
    assert refusal(zipped({"xl/workbook.xml": "<x/>"})) == "this is a spreadsheet; save it as CSV UTF-8"
    assert refusal(zipped({"a.jpg": "x"})).endswith("holds no chat log among its 1 files: a.jpg")
    assert "another archive" in refusal(zipped({"inner.zip": "x"}))


def test_sizes_are_limited_as_they_unpack(refusal, zipped, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    for content in (LOG * 30, gzip.compress(LOG.encode() * 30), zipped({"a.jsonl": LOG * 15, "b.jsonl": LOG * 15})):
        assert "the unpacked size is past the limit of 1,000 bytes" in refusal(content)
    monkeypatch.setattr(limits, "MAX_FILES", 1)
    assert "more files than the limit of 1" in refusal(zipped({"a.jsonl": LOG, "b.jsonl": LOG}))


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([{"role": "user", "content": "x" * 400_000}]),
        json.dumps([{"role": "user", "content": "x," * 200_000}]),
        "role,text\nuser," + "x" * 400_000,
        'role,text\nuser,"' + "x\n" * 200_000,
        "14/02/2024, 21:05 - Ada: " + "a long line\n" * 40_000,
    ],
    ids=["string", "string with commas", "row", "open quote", "chat"],
)
def test_one_entry_is_limited(refusal, monkeypatch, content):
    monkeypatch.setattr(limits, "MAX_ENTRY_CHARS", 100_000)
    assert "one entry is past the limit of 100,000 characters" in refusal(content)


@pytest.mark.parametrize("opening", ["[", '{"a":', '{"messages":['])
def test_nesting_is_limited(refusal, opening):
    assert refusal(opening * 5000) == "line 1: nested past the limit of 100 levels"


def chain(count, text):
    message = {"author": {"role": "user"}, "content": {"parts": [text]}}
    return {str(at): {"parent": str(at - 1), "message": message} for at in range(count)}


@pytest.mark.parametrize(
    "conversation",
    [
        lambda count, text: [{"mapping": chain(count, text)}],
        lambda count, text: [{"chat_messages": [{"sender": "human", "text": text}] * count}],
        lambda count, text: {"messages": [{"role": "user", "content": text}] * count},
    ],
    ids=["chatgpt", "claude", "messages"],
)
def test_one_huge_conversation_is_never_in_memory(saved, monkeypatch, conversation):
    monkeypatch.setattr(limits, "MAX_ENTRY_CHARS", 200_000)
    path = saved(conversation(500, "I keep bees, " * 1000))
    tracemalloc.start()
    try:
        with survey([str(path)], Options()) as found:
            count = sum(1 for _ in found.staging.records())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 500
    assert peak < path.stat().st_size / 4
