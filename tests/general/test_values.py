"""What a span can be read as. No network is involved."""

from datetime import date, datetime, time, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestai.core.tool import Parameter, Tool
from orchestai.planning.general.outline import outline
from orchestai.planning.general.spans import Form, readings

NOW = datetime(2031, 3, 20, 10, tzinfo=timezone(timedelta(hours=2)))  # a Thursday


def read(text, *forms):
    return [reading.value for reading in readings(text, NOW) if reading.form in forms]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        *((f"Send 2{gap}400 euros", [2400]) for gap in (" ", "\u202f", "'", ",")),
        ("twenty five boxes at $4,100.25", [4100.25, 25]),
        ("3.5 million, or 2k", [3_500_000, 2000]),
        ("from -4 to 6e-3", [-4, 0.006]),
        ("12,5 litres", []),
        ("9" * 300 + " trillion", []),
    ],
)
def test_numbers(text, numbers):
    assert read(text, Form.INTEGER, Form.DECIMAL) == numbers


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("Invoices since 3 March", [date(2031, 3, 3)]),
        ("Not tomorrow, the day after", [date(2031, 3, 21), date(2031, 3, 22)]),
        ("on Friday", [date(2031, 3, 14), date(2031, 3, 21)]),
        ("Feb 2nd", [date(2031, 2, 2), date(2032, 2, 2)]),
        ("11 to 13 January 2032", [date(2032, 1, 11), date(2032, 1, 13)]),
        ("04/05/2031", []),
        ("30 February 2031", []),
    ],
)
def test_days_are_read_against_now(text, days):
    assert sorted(read(text, Form.DATE, Form.PAST_DATE)) == days


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("at 2031-05-06T15:00:00+05:30", "2031-05-06T15:00:00+05:30"),
        ("at 2031-05-06T15:00", "2031-05-06T15:00:00+02:00"),
        ("tomorrow at 3pm", "2031-03-21T15:00:00+02:00"),
    ],
)
def test_a_moment_keeps_its_offset_or_takes_that_of_now(text, moment):
    assert [value.isoformat() for value in read(text, Form.MOMENT)] == [moment]


def test_an_hour_alone_may_be_morning_or_evening():
    assert read("at 6", Form.MORNING, Form.TIME) == [time(6), time(18)]


def test_a_date_is_spelt_as_its_description_asks():
    [slot] = outline(
        Tool("t", "", {"day": Parameter("day", {"type": "string", "description": "As DD.MM.YYYY"}, True)})
    ).children
    assert slot.spell(date(2031, 3, 4)) == "04.03.2031"


PIECES = [
    "1",
    "09",
    "31",
    "2031",
    "-",
    "/",
    ".",
    ",",
    ":",
    " ",
    "e",
    "%",
    "may",
    "pm",
    "at ",
    "next ",
    "[",
    "]",
    "٣",
    "²",
    "'",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_is_read_without_an_error_and_within_its_bounds(text):
    assert all(0 <= reading.start < reading.end <= len(text) for reading in readings(text, NOW))
