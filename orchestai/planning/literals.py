"""Literal arguments: from a stretch of the request to a typed value, and from a value back to where it stands."""

import re
import time
from datetime import datetime
from functools import lru_cache
from typing import Any

from text_to_num import Token, find_numbers

from orchestai.core.schema import Schema, type_of

Span = tuple[int, int]

_NUMERAL = re.compile(
    r"(?P<digits>(?:(?<![\w)%])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?<![\w.])(?=\.\d))(?:\.\d+)?(?:e-?\d{1,2}\b)?)"
    r"(?P<scale>k\b| (?:thousand|million|billion|trillion)\b)?"
)
_PERCENT = re.compile(r" ?(?:%|per ?cent\b)")
_SCALES = {"k": 1e3, " thousand": 1e3, " million": 1e6, " billion": 1e9, " trillion": 1e12}
_DECIMAL_COMMA = re.compile(r"(?<![\d,])\d+,\d{1,2}(?!,?\d)")
_DATE_FORMATS = {"date": "%Y-%m-%d", "date-time": "%Y-%m-%dT%H:%M:%S", "time": "%H:%M:%S"}
_DAY, _MONTH = r"\d\d?(?:st|nd|rd|th)?\b", r"(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]{0,6}\b"
_DAYS = re.compile(
    rf"(?i)(?<![:./-])\b(?:(?P<before>{_MONTH})\.? (?:the )?)?(?P<first>{_DAY})"
    rf"(?: ?[-–] ?| (?:to|until|till|through|and) (?:the )?)(?P<last>{_DAY})(?![:.]\d| ?[ap]\.?m\b)"
    rf"(?: (?:of )?(?P<after>{_MONTH}))?(?:,? (?P<year>\d{{4}})\b)?"
)


class _Word(Token):
    def __init__(self, match: re.Match[str]) -> None:
        self.match = match

    def text(self) -> str:
        return self.match.group()


def numbers(text: str) -> dict[Span, int | float]:
    """Every number in a text, whether in digits or in words.

    `25%` holds both 25 and 0.25, and the examples teach which is meant. `12,5` could be one number or two, so it is
    neither.
    """
    found: dict[Span, int | float] = {}
    for match in _NUMERAL.finditer(_DECIMAL_COMMA.sub(lambda match: " " * len(match.group()), text)):
        digits = match["digits"].replace(",", "")
        if len(digits) < 300:
            value = int(digits) if digits.lstrip("-").isdigit() else float(digits)
            found[match.span()] = round(value * _SCALES[match["scale"]], 6) if match["scale"] else value
            if unit := _PERCENT.match(text, match.end()):
                found[match.start(), unit.end()] = round(value / 100, 12)
    words = [_Word(match) for match in re.finditer(r"\w+|[^\w\s-]", text)]
    for number in find_numbers(words, "en", threshold=0):
        start, end = words[number.start].match.start(), words[number.end - 1].match.end()
        if not any(first < end and start < last for first, last in found):
            found[start, end] = number.value
    return {span: int(value) if value == int(value) else value for span, value in found.items()}


def date_format(schema: Schema) -> str | None:
    """How a parameter wants a date or time written, if it wants one."""
    spelt_out = "yyyy-mm-dd" in (description := str(schema.get("description")).lower()) and "hh" not in description
    return _DATE_FORMATS.get(schema.get("format", "date" if spelt_out and type_of(schema) == "string" else ""))


def parse_date(text: str, format: str) -> str | None:
    """A date in `format`. None where there is none, where its day is not given, or where it reads two ways."""
    return _parse_date(text, format, minute=int(time.time() // 60))


@lru_cache(maxsize=10_000)
def _parse_date(text: str, format: str, minute: int) -> str | None:
    """Training meets the same words again and again. What "tomorrow" means changes, so a reading lasts a `minute`."""
    import dateparser

    def parse(order: str) -> datetime | None:
        settings: Any = {"PREFER_DATES_FROM": "future", "DATE_ORDER": order}
        if "%d" in format:
            settings["REQUIRE_PARTS"] = ["day", "month"]
        return dateparser.parse(
            re.sub(r"(?i)^(next|this|on) (?=\w+day)", "", text), languages=["en"], settings=settings
        )

    orders = ["YMD"] if re.match(r"\d{4}\D", text) else ["MDY", "DMY"] if re.search(r"\d", text) else ["MDY"]
    readings = {date.strftime(format) for date in map(parse, orders) if date}
    return readings.pop() if len(readings) == 1 else None


def date_at(text: str, span: Span, format: str) -> str | None:
    """The date that a part of a text gives. Both ends of "11 to 13 January" have its month; the whole is no date."""
    for days in _DAYS.finditer(text) if "%d" in format else ():
        has_first, has_last = (span[0] < days.end(end) and days.start(end) < span[1] for end in ("first", "last"))
        if (has_first or has_last) and (days["before"] or days["after"]):
            first, last = (int(re.sub(r"\D", "", days[end])) for end in ("first", "last"))
            day, month = (first, days["before"]) if has_first else (last, days["after"])
            if has_first == has_last or (not month and first >= last):
                return None
            if not month:
                return parse_date(f"{day} {days['before'] or days['after']} {days['year'] or ''}".strip(), format)
            if has_first and days["year"] and not days["after"]:
                return parse_date(f"{day} {month} {days['year']}", format)
    return parse_date(text[slice(*span)].strip(), format)


def locate(value: Any, schema: Schema, text: str) -> list[Span]:
    """The places where a text gives a value."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return []
    if not isinstance(value, str):
        return [span for span, number in numbers(text).items() if number == value]
    if not value.strip():
        return []
    pattern = r"(?<![^\W_])" + r"\s+".join(map(re.escape, value.split())) + r"(?![^\W_])"
    if found := list(re.finditer(pattern, text)) or list(re.finditer(pattern, text, re.IGNORECASE)):
        return [match.span() for match in found]
    format = date_format(schema)
    return _locate_date(value, format, text) if format else []


def _locate_date(value: str, format: str, text: str) -> list[Span]:
    """The longest few words that give a date. Failing that, its only date: "tomorrow" was another day back then."""
    words = [match.span() for match in re.finditer(r"\w+(?:[-/:.]\w+)*", text)]
    hints = [i for i, (start, end) in enumerate(words) if re.search(r"(?i)\d|day|tomorrow|noon|night", text[start:end])]
    near = {
        (words[i][0], words[j][1]) for k in hints for i in range(max(0, k - 2), k + 1) for j in range(k, len(words))[:4]
    }
    dates = {span: date for span in sorted(near) if (date := date_at(text, span, format))}
    spans = [
        span for span, date in dates.items() if date[4 * ("%Y" in format) :] == value[4 * ("%Y" in format) : len(date)]
    ]
    if not spans and dates and max(start for start, _ in dates) < min(end for _, end in dates):
        spans = list(dates)
    return sorted(spans, key=lambda span: span[0] - span[1])[:4]
