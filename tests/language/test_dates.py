from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memstream.language.dates import day_label, find_times

NEW_YORK = ZoneInfo("America/New_York")
WEDNESDAY = datetime(2025, 3, 12, 10, 30, tzinfo=NEW_YORK)

# The expected span is the part in brackets.
LABELS = [
    ("[TODAY] is fine", "12 March 2025"),
    ("İİ see you [tmrw]", "13 March 2025"),
    ("[yday] was long", "11 March 2025"),
    ("slept badly [last night]", "11 March 2025"),
    ("[the day before yesterday]", "10 March 2025"),
    ("[day after tomorrow]", "14 March 2025"),
    ("saw her [the other day]", "about 9 March 2025"),
    ("[last Friday]", "7 March 2025"),
    ("[this past Wednesday]", "5 March 2025"),
    ("[this Friday]", "14 March 2025"),
    ("[next Friday]", "21 March 2025"),
    ("[this coming Monday]", "17 March 2025"),
    ("[Tuesday last week]", "4 March 2025"),
    ("[next week on Tuesday]", "18 March 2025"),
    ("free on [sat]?", "15 March 2025"),
    ("started a new job on [Monday]", "10 March 2025"),
    ("my exam is on [Monday]", "17 March 2025"),
    ("I’ll go on [Friday]", "14 March 2025"),
    ("On [Friday], we went out", "7 March 2025"),
    ("I booked a table for [Friday]", "14 March 2025"),
    ("I studied a lot but the exam is on [Friday]", "14 March 2025"),
    ("I'm sick since [Monday]", "10 March 2025"),
    ("[last week]", "week of 3 March 2025"),
    ("I told her [last week]", "week of 3 March 2025"),
    ("[last weekend]", "weekend of 8 March 2025"),
    ("I went hiking [this weekend]", "weekend of 8 March 2025"),
    ("any ideas for [this weekend]?", "weekend of 15 March 2025"),
    ("we moved over [the weekend]", "weekend of 8 March 2025"),
    ("[the week before last]", "week of 24 February 2025"),
    ("[next month]", "April 2025"),
    ("[last year]", "2024"),
    ("[last summer]", "summer 2024"),
    ("[last winter]", "winter 2024-25"),
    ("in [the summer of 2023]", "summer 2023"),
    ("[last March]", "March 2024"),
    ("[next may]", "May 2025"),
    ("we met in [June]", "June 2024"),
    ("the wedding is in [June]", "June 2025"),
    ("in [June last year]", "June 2024"),
    ("[3 days ago]", "9 March 2025"),
    ("[two weeks back]", "week of 24 February 2025"),
    ("[twenty-five years ago]", "2000"),
    ("[twenty five years ago]", "2000"),
    ("[a month ago]", "February 2025"),
    ("[half a year ago]", "September 2024"),
    ("[a year and a half ago]", "September 2023"),
    ("[2hrs ago]", "12 March 2025, 08:30"),
    ("[a few days ago]", "about 9 March 2025"),
    ("[a couple of years back]", "about 2023"),
    ("[2-3 months ago]", "about December 2024"),
    ("I leave in [3 days]", "15 March 2025"),
    ("[two months from now]", "May 2025"),
    ("I've lived here for [3 years]", "since 2022"),
    ("she has worked there for [six months]", "since September 2024"),
    ("over [the past month]", "since 12 February 2025"),
    ("[2025-03-09]", "9 March 2025"),
    ("[2025-03-09T18:00:00Z]", "9 March 2025, 14:00"),
    ("on [9 March 2021]", "9 March 2021"),
    ("[March 9th, 2025]", "9 March 2025"),
    ("[Sunday, March 9, 2025]", "9 March 2025"),
    ("[16 June, 2023]", "16 June 2023"),
    ("on [the 9th of March]", "9 March 2025"),
    ("[Mar 9]", "9 March 2025"),
    ("it happened on [5 may]", "5 May 2024"),
    ("the next one is on [29 February]", "29 February 2028"),
    ("rent is due on [the 1st]", "1 April 2025"),
    ("[March 2025]", "March 2025"),
    ("since [2019]", "2019"),
    ("[25/12/2024]", "25 December 2024"),
    ("[12/25/2024]", "25 December 2024"),
    ("in [mid-June 2023]", "mid June 2023"),
    ("by [the end of April]", "late April 2025"),
    ("[early 2020]", "early 2020"),
    ("in [the first week of May 2023]", "week of 1 May 2023"),
    ("[the last week of May 2023]", "week of 25 May 2023"),
    ("[the week before 9 June 2023]", "week of 29 May 2023"),
    ("[the weekend after 9 June 2023]", "weekend of 10 June 2023"),
    ("[the Friday before 9 June 2023]", "2 June 2023"),
    ("[two days after 9 June 2023]", "11 June 2023"),
    ("before [9 June 2023]", "9 June 2023"),
    ("[tomorrow at 2pm]", "13 March 2025, 14:00"),
    ("at [14:00 on Friday]", "14 March 2025, 14:00"),
    ("[1:56 pm on 8 May, 2023]", "8 May 2023, 13:56"),
    ("[tonight at 8]", "12 March 2025, 20:00"),
    ("[tonight at 1am]", "13 March 2025, 01:00"),
    ("[tomorrow] at 8", "13 March 2025"),
    ("[today] 5 people came", "12 March 2025"),
]

NOT_TIMES = [
    "",
    "this may be wrong",
    "5 may be enough",
    "log in may fail",
    "we march 5 miles",
    "April and June came with May",
    "a gift for April",
    "I gave May 5 dollars",
    "in June's car",
    "we sat in the sun and they wed",
    "when we last sat down",
    "I fell in the fall line",
    "I love swimming in summer",
    "every Monday and Thursday",
    "on Mondays",
    "I usually run on Sunday",
    "Black Friday deals",
    "the last week of school",
    "the last year of college",
    "my last night in Paris",
    "in her last year at college",
    "the next day we left",
    "the next week we left",
    "version 1.13.2024",
    "it costs $2019",
    "from 2000 users",
    "in 2000 words",
    "I finished it in 3 days",
    "I haven't seen her in 3 years",
    "I lived there for 3 years",
    "I had been there for 3 years",
    "I have a lease for 3 years",
    "03/04/2024",
    "31 February 2021",
    "9 March 9999",
    "2025-13-45",
    "9999 years ago",
    "99999999999999999999 days ago",
    "two hundred five years ago",
]


@pytest.mark.parametrize(("marked", "label"), LABELS)
def test_span_and_label(marked: str, label: str) -> None:
    text = marked.replace("[", "").replace("]", "")
    span = (marked.index("["), marked.index("]") - 1)
    assert [(found.span, found.label) for found in find_times(text, WEDNESDAY)] == [(span, label)]


@pytest.mark.parametrize("text", NOT_TIMES)
def test_no_mention(text: str) -> None:
    assert find_times(text, WEDNESDAY) == []


@pytest.mark.parametrize(
    ("text", "start", "end", "relative", "yearless"),
    [
        ("9 March 2025", "2025-03-09T00:00-05:00", "2025-03-10T00:00-04:00", False, False),
        ("9 March 2025 at 2am", "2025-03-09T03:00-04:00", "2025-03-09T04:00-04:00", False, False),
        ("last night", "2025-03-11T18:00-04:00", "2025-03-12T06:00-04:00", True, False),
        ("last week", "2025-03-03T00:00-05:00", "2025-03-10T00:00-04:00", True, False),
        ("a few days ago", "2025-03-07T00:00-05:00", "2025-03-11T00:00-04:00", True, False),
        ("we met in June", "2024-06-01T00:00-04:00", "2024-07-01T00:00-04:00", True, True),
        ("on 5 May", "2025-05-05T00:00-04:00", "2025-05-06T00:00-04:00", True, True),
        ("I've run for 3 years", "2022-01-01T00:00-05:00", "2025-03-13T00:00-04:00", True, False),
    ],
)
def test_period(text: str, start: str, end: str, relative: bool, yearless: bool) -> None:
    [found] = find_times(text, WEDNESDAY)
    assert (found.start.isoformat(timespec="minutes"), found.end.isoformat(timespec="minutes")) == (
        start,
        end,
    )
    assert (found.relative, found.yearless) == (relative, yearless)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("I accepted a new job at Globex, starting on 16 March", "16 March 2026"),
        ("I accepted a new job, starting on 16 February", "16 February 2026"),
        ("I got a job starting in September", "September 2026"),
        ("I got a job starting Monday", "23 February 2026"),
        ("I signed a lease from 1 July", "1 July 2026"),
        ("I got an essay due on 20 May", "20 May 2026"),
        ("they extended my visa until 30 November", "30 November 2026"),
        ("I promised the draft by 1 June", "1 June 2026"),
        ("we moved the wedding to 12 September", "12 September 2026"),
        ("the trip was postponed to October", "October 2026"),
        ("they pushed the call to Tuesday", "24 February 2026"),
        ("we set the deadline for April 15", "15 April 2026"),
        ("they gave us a deadline of 15 June", "15 June 2026"),
        ("she said the party is on 4 July", "4 July 2026"),
        ("I booked a flight on 5 March", "5 March 2026"),
        ("I bought tickets to the concert on 5 March", "5 March 2026"),
        ("I got an appointment on 30 March", "30 March 2026"),
        ("I booked a flight on 5 February", "5 February 2026"),
        ("the exam was scheduled for 10 February", "10 February 2026"),
        ("the rent was due on 1 February", "1 February 2026"),
        ("I missed the deadline on Monday", "16 February 2026"),
        ("I was ill starting Monday", "16 February 2026"),
        ("I worked there until 30 June", "30 June 2025"),
        ("I finished it by Tuesday", "17 February 2026"),
        ("I moved to Porto on 5 March", "5 March 2025"),
        ("my dog died on 5 March", "5 March 2025"),
        ("it snowed on 5 March", "5 March 2025"),
        ("I bought the car back on 5 March", "5 March 2025"),
        ("I bought the car on 5 June", "5 June 2025"),
        ("I adopted a cat in March", "March 2025"),
        ("we met young and we'll marry on 1 February", "1 February 2027"),
    ],
)
def test_the_nearest_cue_wins(text: str, label: str) -> None:
    assert [found.label for found in find_times(text, datetime(2026, 2, 20, 17, 30, tzinfo=UTC))] == [label]


def test_each_clause_has_its_own_tense() -> None:
    found = find_times("I flew in on Monday and I'll leave on Monday", WEDNESDAY)
    assert [mention.label for mention in found] == ["10 March 2025", "17 March 2025"]


@pytest.mark.parametrize(("text", "anchor"), [("yesterday", datetime.min), ("tomorrow", datetime.max)])  # noqa: DTZ901
def test_beyond_the_calendar(text: str, anchor: datetime) -> None:
    assert find_times(text, anchor.replace(tzinfo=UTC)) == []


def test_day_label() -> None:
    assert day_label(datetime(2021, 3, 9, tzinfo=UTC)) == "9 March 2021"


WORDS = sorted({word.strip("[]") for text in [*dict(LABELS), *NOT_TIMES] for word in text.split()})


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=30).map(" ".join),
    st.datetimes(timezones=st.sampled_from([UTC, NEW_YORK, timezone(timedelta(hours=14))])),
)
def test_any_text_gives_ordered_spans(text: str, anchor: datetime) -> None:
    taken = 0
    for found in find_times(text, anchor):
        assert taken <= found.span[0] < found.span[1] <= len(text)
        assert found.start < found.end
        taken = found.span[1]
