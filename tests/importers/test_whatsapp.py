import pytest


def chat(*stamps):
    return "".join(f"{stamp} - Ada: I keep bees.\n" for stamp in stamps)


def test_android(read, samples):
    found = read(samples / "android.txt", timezone="Europe/Berlin")
    assert found("said_at", "name", "text") == [
        (
            "2024-02-03T21:05:00+01:00",
            "Ada Simões",
            "I moved to Évora.\nPacking list: tent\n\n[01/01/2024, 10:00:00] Mia: pasted from another chat",
        ),
        ("2024-02-03T21:07:00+01:00", "Rui Costa", "Bring the tent"),
        ("2024-02-03T21:07:00+01:00", "Rui Costa", "Bring the tent"),
        ("2024-02-14T09:01:00+01:00", "Ada Simões", "My sister is a vet."),
    ]
    assert found.summary.skipped == {"joins, calls and other events": 3, "only media": 1}
    assert found.summary.notes[0].startswith("line 6 is written like another export")


def test_ios_with_the_month_first(read, samples):
    found = read(samples / "ios.txt")
    assert found("said_at", "name", "text") == [
        ("2024-02-03T21:05:33+00:00", "Ada Simões", "I moved to Évora.\nPacking list: tent"),
        ("2024-02-03T21:07:01+00:00", "Rui Costa", "Bring the tent"),
        ("2024-02-03T21:07:01+00:00", "Rui Costa", "Bring the tent"),
        ("2024-02-14T09:01:00+00:00", "Ada Simões", "My sister is a vet."),
    ]
    assert found.summary.skipped == {"joins, calls and other events": 2, "only media": 2}
    assert "the dates are read month first" in found.summary.notes


def test_ids_outlast_a_change_of_phone_zone_and_file_name(read, samples):
    android = read(samples / "android.txt", timezone="Asia/Tokyo", session_id="trip")("id")
    assert android[1:] == read(samples / "ios.txt")("id")[1:]
    assert android[1:3] == ["653a7972b811665924ccd38b3065a117", "9198711161cd48d7c71d87341dfba8e5"]


@pytest.mark.parametrize(
    "start",
    [
        "14.02.24, 21:05 - ",
        "14-02-2024 21:05 - ",
        "2024-02-14, 21:05 - ",
        "2024/2/14 下午9:05 - ",
        "2024. 2. 14. 오후 9:05 - ",
        "14/2/2024, 9:05\u202fp.\u00a0m. - ",
        "14/02/2024 à 21:05 - ",
        "14/02/24 21.05 – ",
        "\u200f١٤\u200f/٢\u200f/٢٠٢٤، ٩:٠٥ م - ",
        "14 Feb 2024, 21:05 - ",
        "[14.2.2024 klo 21.05.00] ",
        "[2024-02-14, 9:05:00 PM] ",
        "[21:05, 14/02/2024] ",
    ],
)
def test_each_locales_time(read, start):
    assert read(f"{start}Ada: Meet at 9 - or [later]: ok?")("said_at", "name", "text") == [
        ("2024-02-14T21:05:00+00:00", "Ada", "Meet at 9 - or [later]: ok?")
    ]


@pytest.mark.parametrize(
    "body",
    ["<Medien ausgeschlossen>", "<Mídia oculta>", "<媒体已忽略>", "null", "plan.pdf (file attached)\nplan.pdf", ""],
)
def test_placeholders_are_skipped(read, body):
    found = read(f"14/02/2024, 21:05 - Ada: {body}\n")
    assert (found.records, found.summary.skipped.total()) == ([], 1)


@pytest.mark.parametrize("body", ["<3", "<b>", "The image omitted my dog", "Rui left", "14/02/2024 was fun"])
def test_words_that_look_like_placeholders_are_kept(read, body):
    assert read(f"[14/02/2024, 21:05:00] Ada: {body}\n")("text") == [body]


def test_colour_codes_and_nuls_hide_no_message(read):
    text = "\x1b[32m14/02/2024, 21:05 - Ada: one\x1b[0m\n14/02/2024, 21:06 - Ada: two <This message was edited>\0"
    assert read(text)("text") == ["one", "two"]


def test_a_phone_number_loses_its_direction_marks(read):
    assert read("14/02/2024, 21:05 - \u202a+351 912\u00a0345\u202c: Hello")("name") == ["+351 912 345"]


def test_the_order_of_messages_can_settle_the_order_of_dates(read):
    days = read(chat("1/12/24, 9:00", "2/1/24, 9:00", "2/3/24, 9:00"))("said_at")
    assert [day[:10] for day in days] == ["2024-01-12", "2024-02-01", "2024-02-03"]


def test_dates_that_stay_ambiguous_need_the_flag(read, refusal):
    text = chat("01/02/2024, 21:05", "01/03/2024, 21:05")
    assert refusal(text) == (
        "no date shows whether the day comes first in 01/02/2024 (line 1): pass --date-order dmy or --date-order mdy"
    )
    assert read(text, date_order="mdy")("said_at")[0] == "2024-01-02T21:05:00+00:00"


def test_a_short_year_in_front_is_not_taken_for_the_day(read, refusal):
    text = chat("24/02/14, 21:05", "24/02/15, 21:05")
    assert refusal(text).endswith("pass --date-order dmy or --date-order ymd")
    assert read(text, date_order="ymd")("said_at")[0] == "2024-02-14T21:05:00+00:00"


def test_an_impossible_date_is_a_bad_record(read):
    assert read(chat("14/02/2024, 21:05", "31/02/2024, 21:05")).summary.problems == [
        'line 2: "31/02/2024, 21:05" is not a readable time, such as 2026-03-10 09:00'
    ]


def test_the_session_is_the_chats_name_and_attachments_are_no_chats(read, samples, saved, zipped):
    members = {"_chat.txt": samples / "ios.txt", "00000003-budget.csv": "text\nan attachment"}
    assert read(zipped(members, "WhatsApp Chat - Trip.zip"))("session_id") == ["Trip"] * 4
    assert read(saved(chat("14/02/2024, 21:05"), "WhatsApp Chat with Rui (2).txt"))("session_id") == ["Rui"]
