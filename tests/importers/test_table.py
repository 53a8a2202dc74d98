import csv
import io

import pytest

ROWS = [
    ("user", "Zoë", 'I moved to Évora, near the "old" walls.', "2024-02-14T21:05:00+00:00", "7"),
    ("assistant", None, "It has a temple;\nand a chapel.", "2024-02-14T21:05:00+00:00", "7"),
    ("user", "Zoë", "My sister is a vet.", "2024-03-02T09:15:00+00:00", "8"),
]
FIELDS = ("role", "name", "text", "said_at", "session_id")


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


SAVED = {
    "semicolons": lambda rows: written(rows, delimiter=";"),
    "pipes": lambda rows: written(rows, delimiter="|"),
    "Excel's Unicode text": lambda rows: written(rows, delimiter="\t").encode("utf-16"),
    "UTF-16 without a mark": lambda rows: written(rows).encode("utf-16-be"),
    "byte-order mark": lambda rows: written(rows, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "cp1252": lambda rows: written(rows).encode("cp1252"),
    "old Mac line ends": lambda rows: written(rows).replace("\r\n", "\r"),
    "decomposed accents": lambda rows: written(rows).replace("ë", "e\u0308").replace("É", "E\u0301"),
    "separator line": lambda rows: "sep=;\n" + written(rows, delimiter=";"),
    "titles": lambda rows: written([["Messages"], ["Date", "1 May, 2024"], [], ["Who", "", "", "", "", "What"], *rows]),
    "blank rows": lambda rows: written([rows[0], [], rows[1], [" "], *rows[2:], [""] * 6]),
    "header in words": lambda rows: written([[name.replace("_", " ").title() + " " for name in rows[0]], *rows[1:]]),
    "other columns": lambda rows: written([["", *reversed(row), "x", ""] for row in rows]),
    "joined files": lambda rows: written(rows[:2]) + "\ufeff" + written([rows[0], *rows[2:]]),
    "newest first": lambda rows: written([rows[0], *reversed(rows[1:])]),
    "numbers with a point": lambda rows: written([rows[0], *([f"{a}.0", f"{b}.0", *c] for a, b, *c in rows[1:])]),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_each_way_of_saving_gives_the_same_messages(read, samples, save):
    with (samples / "support.csv").open(encoding="utf-8", newline="") as file:
        found = read(save(list(csv.reader(file))))
    assert (found(*FIELDS), found("id"), found.summary.bad) == (ROWS, ["7/101", "7/102", "8/103"], 0)


def test_newest_first_also_turns_rows_of_one_day_round(read):
    rows = ["2024-02-14,one", "2024-02-14,two", "2024-02-15,three", "2024-02-15,three"]
    forward, backward = (read("\n".join(["date,text", *order])) for order in (rows, rows[::-1]))
    assert backward("text") == forward("text") == ["one", "two", "three", "three"]
    assert set(backward("id")) == set(forward("id"))


def test_sessions_listed_newest_first_keep_their_own_order(read):
    rows = "date,chat,role,text\n2024-02-15,b,user,3\n2024-02-15,b,bot,4\n2024-02-14,a,user,1\n2024-02-14,a,bot,2"
    assert read(rows)("text") == ["1", "2", "3", "4"]


def test_a_date_and_a_time_in_two_columns_are_one(read):
    assert read("Date,Time,Text\n14/02/2024,9:05 PM,a\n45337,08:00,b\n16/02/2024,,c")("said_at") == [
        "2024-02-14T21:05:00+00:00",
        "2024-02-15T08:00:00+00:00",
        "2024-02-16T00:00:00+00:00",
    ]


def test_a_whole_time_beside_a_date_wins_and_a_lone_clock_is_bad(read):
    assert read("date,time,text\n2020-01-01,14.02.24 21:05,a")("said_at") == ["2024-02-14T21:05:00+00:00"]
    assert read("time,text\n21:05,a").summary.problems[0].startswith('line 2: the time "21:05" has no date')


def test_row_numbers_are_no_ids_unless_the_flag_says_so(read):
    earlier, later = "ID,date,text\n1,2024-02-14,a", "ID,date,text\n1,2024-02-15,b\n2,2024-02-14,a"
    assert read(later)("id")[:1] == read(earlier)("id")
    assert read(earlier, columns={"id": "ID"})("id") == ["1"]


def test_a_header_that_says_utc_wins_over_the_zone(read):
    assert read("Time (UTC),text\n2024-02-14 21:05,a", timezone="Asia/Tokyo")("said_at") == [
        "2024-02-14T21:05:00+00:00"
    ]


def test_a_speaker_column_holds_roles_or_names(read):
    found = read("From,Body\nCustomer,a\nBOT,b\nRui,c\nsystem,d")
    assert found("role", "name", "text") == [("user", None, "a"), ("assistant", None, "b"), ("user", "Rui", "c")]


def test_roles_are_found_under_any_header(read):
    assert read("party,text\nhuman,a\nAI,b")("role") == ["user", "assistant"]


def test_an_unknown_role_is_not_guessed(read):
    text = "role,text\nguest,a\nconcierge,b"
    assert read(text).summary.problems[0].startswith('line 2: the role "guest" is unknown; say who that is with --me')
    assert read(text, me=["Guest"], assistants=["concierge"])("role", "name") == [
        ("user", None),
        ("assistant", "concierge"),
    ]


def test_a_row_may_hold_a_whole_exchange(read):
    found = read("date,Prompt,Response\n2024-02-15,c,d\n2024-02-14,a,b")
    assert found("role", "text") == [("user", "a"), ("assistant", "b"), ("user", "c"), ("assistant", "d")]


def test_flags_name_columns_by_name_or_number(read, refusal):
    text = "Wer;Gesagt;Text\nAda;I keep bees.;a remark"
    assert read(text, columns={"text": "gesagt", "name": "Wer"})("name", "text") == [("Ada", "I keep bees.")]
    assert read("user,a\nbot,b", columns={"role": "1", "text": "2"})("role", "text") == [
        ("user", "a"),
        ("assistant", "b"),
    ]
    assert refusal(text, columns={"time": "Wann"}) == (
        'no column is named "Wann", which was given for the time; line 1 has "Wer", "Gesagt", "Text"'
    )
    assert refusal("Wer;Gesagt\nAda;Hi").startswith('no column of text was found; line 1 has "Wer", "Gesagt".')


def test_one_column_keeps_its_commas(read):
    assert read("text\nI keep bees, and hens.\nmessage")("text") == ["I keep bees, and hens.", "message"]


def test_a_huge_field_is_stored_whole_in_parts(read):
    text = "I keep bees.\n" * 20_000
    found = read(written([["text", "role"], [text, "user"]]))
    assert (len(set(found("id"))), "\n".join(found("text"))) == (3, text.strip())
    assert found.summary.repaired == {"longer than max_message_chars (100,000), so stored in parts": 1}


def test_a_stray_quote_swallows_no_row(read):
    found = read('role\ttext\nuser\t"Dune" is my book\nuser\t"Open\nuser\tI am 5\'9"x\nuser\tlast')
    assert found("text") == ['"Dune" is my book', '"Open', "I am 5'9\"x", "last"]


def test_rows_of_the_wrong_width_are_bad(read):
    problems = read('name,text\nAda,"two\nlines"\nAda,one, two\nand more').summary.problems
    assert [problem.partition(";")[0] for problem in problems] == [
        "line 4: the row has 3 fields and the header 2",
        "line 5: the row has only 1 of the header's 2 fields",
    ]


def test_one_id_for_two_messages_is_found_before_the_store_is(read):
    text = "id,text\nx,a\nx,a\nx,b"
    assert read(text).summary.problems == [
        'line 4: the id "x" is also that of another message, on line 2; --column id= leaves the file\'s ids aside'
    ]
    assert read(text, columns={"id": ""})("text") == ["a", "a", "b"]


def test_a_user_that_a_spreadsheet_rounded_is_bad(read):
    [problem] = read("phone,text\n3.51912E+11,a", user_column="phone").summary.problems
    assert problem == 'line 2: the user "3.51912E+11" was rounded by a spreadsheet; export that column as text'


def test_a_cell_that_quotes_a_chat_does_not_make_it_one(read):
    assert read('role,text\nuser,"See:\n14/02/2024, 21:05 - Rui: Hi"').summary.formats == {"csv": 1}
