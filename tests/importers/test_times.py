from datetime import UTC

import pytest

from memstream import InvalidInputError
from memstream.importers.times import Calendar
from memstream.validation import localise


def moment(value, zone=None):
    return localise(Calendar(None, zone).read(value, "line 1"), None).astimezone(UTC).isoformat()


@pytest.mark.parametrize(
    "value",
    [
        "2024-02-14T21:05:00Z",
        "2024-02-14t21:05:00z",
        " 2024-02-14 21:05 ",
        "2024-02-15T02:35:00+0530",
        "2024-02-14 21:05:00 UTC",
        "2024-02-14 22:05:00 +0100 CET",
        "2024-02-14 22:05:00 UTC+1",
        "2024-02-14 16:05:00-05",
        "2024-02-14 22:05 Europe/Berlin",
        "2024-02-14T22:05:00+01:00[Europe/Berlin]",
        "2024-02-14 21.05",
        "2024/2/14 21:05",
        "2024.02.14 21:05",
        "2024年2月14日 21:05",
        "２０２４－０２－１４ ２１：０５",
        "14/02/2024 21:05:00.000",
        "2/14/24, 9:05\u202fPM",
        "2/14/2024 9:05pm",
        "14.02.2024 21.05 Uhr",
        "14-Feb-24 21:05",
        "February 14th, 2024 at 9:05 p.m.",
        "Wed, 14 Feb 2024 16:05:00 EST",
        "Wed Feb 14 2024 22:05:00 GMT+0100 (Central European Standard Time)",
        "Wed Feb 14 21:05:00 +0000 2024",
        "20240214T210500Z",
        "20240214210500",
        1707944700,
        "1707944700.0",
        1707944700000,
        "1707944700000000",
        1707944700000000000,
        "45336.87847222222",
        "45336,878472",
    ],
)
def test_spellings_of_one_moment(value):
    assert moment(value) == "2024-02-14T21:05:00+00:00"


@pytest.mark.parametrize(
    "value",
    [
        *("Feb 14", "February 2024", "21:05", "Monday", "yesterday", "2024", "14/02", "31/02/2024", "########"),
        *("14/02/2024 25:00", "1.70794E+12", "2024-02-14 21:05 Mars/Olympus", "2024-02-14T21:05+99:00"),
        *("01 02 2024", 45336, 0, -5, True, [], 1e300, float("inf")),
    ],
)
def test_nothing_is_filled_in(value):
    with pytest.raises(InvalidInputError, match="is not a readable time"):
        moment(value)


def test_an_abbreviation_with_several_meanings_needs_its_zone():
    with pytest.raises(InvalidInputError, match="the zone IST is unknown or has several meanings; pass --timezone"):
        moment("2024-02-15 02:35 IST")
    assert moment("2024-02-15 02:35 IST", "Asia/Kolkata") == "2024-02-14T21:05:00+00:00"


def table(*days):
    return "\n".join(["date,text", *(f"{day},a" for day in days)])


@pytest.mark.parametrize(
    ("days", "first"),
    [
        (["01/02/2024", "13/02/2024"], "2024-02-01"),
        (["01/02/2024", "02/13/2024"], "2024-01-02"),
        (["01.02.2024"], "2024-02-01"),
        (["01.02.2024", "02.13.2024"], "2024-01-02"),
        (["02/02/2024"], "2024-02-02"),
        (["01/02/24", "13/02/24"], "2024-02-01"),
    ],
)
def test_a_later_date_settles_the_earlier_ones(read, days, first):
    assert read(table(*days))("said_at")[0][:10] == first


def test_a_tables_order_of_rows_is_no_evidence(refusal):
    assert refusal(table("1/12/2024", "2/1/2024")).endswith("pass --date-order dmy or --date-order mdy")


def test_mixed_orders_name_both_lines(read, refusal):
    mixed = table("13/02/2024", "02/14/2024")
    assert refusal(mixed).startswith(
        "the dates follow no one order: 02/14/2024 (line 3) is not day first, and 13/02/2024 (line 2) is not month"
    )
    assert read(mixed, date_order="dmy").summary.problems == ['line 3: "02/14/2024" is not a date in the order dmy']
