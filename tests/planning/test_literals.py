import pytest

from orchestai.planning.literals import date_at, locate, numbers, parse_date


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("pay $1,200.50 by day 3", {"1,200.50": 1200.5, "3": 3}),
        ("twenty-one guests at -4 degrees", {"twenty-one": 21, "-4": -4}),
        ("rooms 3-5", {"3": 3, "5": 5}),
        ("1.5 million or 40k", {"1.5 million": 1_500_000, "40k": 40_000}),
        ("a 25% cut", {"25": 25, "25%": 0.25}),
        ("12,5 metres", {}),
    ],
)
def test_numbers(text, found):
    assert {text[slice(*span)]: value for span, value in numbers(text).items()} == found


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("3rd of March 2027", "2027-03-03"),
        ("March 14, 2027", "2027-03-14"),
        ("2027-04-05", "2027-04-05"),
        ("25/12/2027", "2027-12-25"),
        ("04/05/2027", None),
        ("March 2027", None),
        ("the kitchen", None),
    ],
)
def test_a_date_is_read_only_where_it_has_one_reading(text, date):
    assert parse_date(text, "%Y-%m-%d") == date


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("from [11] to 13 January 2027", "01-11"),
        ("from 11 to [13 January 2027]", "01-13"),
        ("from [11 to 13 January 2027]", None),
        ("on [Jan 11]-13, 2027", "01-11"),
        ("between March 3rd and the [5th], 2027", "03-05"),
        ("from [30] to 2 January 2027", None),
        ("[2027-01-11] to 13 January", "01-11"),
        ("rooms [11] to 13", None),
    ],
)
def test_the_ends_of_a_range_of_days_share_its_month(text, day):
    span = text.index("["), text.index("]") - 1
    assert date_at(text.replace("[", "").replace("]", ""), span, "%Y-%m-%d") == (day and f"2027-{day}")


def test_a_value_is_located_as_whole_words_in_any_spelling():
    text = "Send two cats to the Catskills on 5 May 2027"

    def spelt(value, **schema):
        return [text[slice(*span)] for span in locate(value, schema, text)]

    assert spelt("Cats") == ["cats"] and spelt("cat") == [] and spelt(2) == ["two"]
    assert "5 May 2027" in spelt("2027-05-05", type="string", format="date")
