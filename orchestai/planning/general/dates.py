"""The dates and times in a text, read against `now`."""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_COUNTS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_NEAR = {"yesterday": -1, "last night": -1, "tomorrow": 1, "tmrw": 1, "day after": 2, "day before": -2}

_MONTH = "(?:" + "|".join(f"{name}|{name[:3]}" for name in _MONTHS) + r"|sept)\b"
_WEEKDAY = "(?:" + "|".join(f"{name}|{name[:3]}" for name in _WEEKDAYS) + r"|tues|thurs)\b"
_COUNT = rf"(?:\d{{1,3}}|{'|'.join(_COUNTS)})"
_DAY = r"\d\d?(?:st|nd|rd|th)?\b(?![:.]\d| ?[ap]\.?m\b)"
_YEAR = r"(?:,? (?:of )?(?P<year>\d{4}|(?:this|next|last) year)\b)?"
_TO = r"(?: ?[-–] ?| (?:to|until|till|through|and|or) (?:the )?)"

# Where two overlap, the earlier in this list wins. `other` is the far end of a range that shares its month.
_DAYS = [
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
    r"(?P<either>\d\d?[-/.]\d\d?)[-/.](?P<year>\d{4})\b",
    rf"(?:(?P<other>{_DAY}){_TO})?(?P<day>{_DAY}) (?:of )?(?P<month>{_MONTH})(?! \d\d?\b(?![:.]\d| ?[ap]m)){_YEAR}",
    rf"(?P<month>{_MONTH})\.? (?:the )?(?P<day>{_DAY})(?:{_TO}(?P<other>{_DAY})(?! (?:of )?{_MONTH}))?{_YEAR}",
    r"(?P<day>\d\d?(?:st|nd|rd|th))\b(?: of (?P<shift>this|next|last) month)?",
    rf"(?:(?P<shift>this|next|last|coming) (?:week,? (?:on )?)?)?(?P<weekday>{_WEEKDAY})(?:,? (?:of )?(?P<week>this|next|last) week)?",  # noqa: E501
    rf"(?P<ahead>in )?(?P<count>{_COUNT}|a) (?P<unit>day|week)s?(?(ahead)| (?P<way>ago|from now|from today))\b",
    r"(?P<near>day after(?: tomorrow)?|day before(?: yesterday)?)\b",
    r"(?P<near>yesterday|last night|tomorrow|tmrw|today|tonight|this (?:morning|afternoon|evening))\b",
]
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?:Z|[-+]\d\d:?\d\d)?")
_PART = "morning|afternoon|evening|night"
_TIME = re.compile(
    rf"(?<![\w:.$])(?:(?P<before>{_PART}) (?:at )?)?(?:(?P<offset>half past|quarter past|quarter to) )?"
    rf"(?P<hour>\d\d?|noon|midday|midnight|{'|'.join(_COUNTS)})(?:(?P<mark>[:.])(?P<minute>\d\d)(?::(?P<second>\d\d))?)?"
    rf"(?P<clock> o['’\"]?clock)?(?: ?(?P<half>[ap])\.?m\b| (?:in the|at) (?P<after>{_PART}))?(?!\w)",
    re.IGNORECASE | re.ASCII,
)
_SHIFTS = {"next": 1, "last": -1}


class Day(NamedTuple):
    start: int
    end: int
    value: date
    past: bool = False  # the earlier of two readings, as of "3 March" on 20 March
    relative: bool = False  # its words name no day of a month


class Time(NamedTuple):
    start: int
    end: int
    value: time


def days(text: str, today: date) -> list[Day]:
    """Words that read two ways, as "Friday" does, give both days. Digits that do, as `04/05/2027` does, give none."""
    found: list[Day] = []
    taken: set[int] = set()
    for pattern in _DAYS:
        for match in re.finditer(rf"(?<![\w:./]){pattern}", text, re.IGNORECASE | re.ASCII):
            if taken.isdisjoint(range(*match.span())):
                taken.update(range(*match.span()))
                with suppress(ValueError, OverflowError):  # no such day
                    readings = list(_read(match, today))
                    looks_back = re.search(r"(?i)\bsince (the )?$", text[max(0, match.start() - 10) : match.start()])
                    found += [day for day in readings if not looks_back or day.value <= today] or readings
    return found


def _read(match: re.Match[str], today: date) -> Iterator[Day]:
    said = {name: words.lower() for name, words in match.groupdict().items() if words}
    shift = _SHIFTS.get(said.get("week") or said.get("shift", ""), 0)
    if "near" in said:
        ahead = next((_NEAR[words] for words in _NEAR if said["near"].startswith(words)), 0)
        yield Day(*match.span(), today + timedelta(ahead), relative=True)
    elif "count" in said:
        ahead = _count(said["count"]) * (7 if said["unit"] == "week" else 1)
        yield Day(*match.span(), today + timedelta(-ahead if said.get("way") == "ago" else ahead), relative=True)
    elif "weekday" in said:
        ahead = [name[:3] for name in _WEEKDAYS].index(said["weekday"][:3]) - today.weekday()
        if shift > 0 or "week" in match.group().lower():
            ahead += 7 * shift
        else:
            if "shift" not in said:
                yield Day(*match.span(), today - timedelta(-ahead % 7), past=True, relative=True)
            ahead = -(-ahead % 7 or 7) if shift else ahead % 7 or 7 * ("shift" not in said)
        yield Day(*match.span(), today + timedelta(ahead), relative=True)
    elif "either" in said:
        low, high = sorted(map(int, re.split(r"\D", said["either"])))
        if high > 12 or low == high:
            yield Day(*match.span(), date(int(said["year"]), low, high))
    else:
        for name in sorted(said.keys() & {"day", "other"}):
            span = match.span(name) if "other" in said else match.span()
            dates = _dates(int(re.sub(r"\D", "", said[name])), said, shift, today)
            if coming := [each for each in dates if each >= today or len(dates) == 1]:
                yield Day(*span, coming[0])
            if len(dates) > 1 and today not in dates and (gone := [each for each in dates if each < today]):
                yield Day(*span, gone[-1], past=True)


def _dates(day: int, said: dict[str, str], shift: int, today: date) -> list[date]:
    """The dates around today that a day of a month could be, in order."""
    if "month" not in said:
        moves = [shift] if "shift" in said else [-1, 0, 1]
        months = [divmod(12 * today.year + today.month - 1 + move, 12) for move in moves]
    else:
        name, year = said["month"], said.get("year", "")
        month = int(name) - 1 if name.isdigit() else [each[:3] for each in _MONTHS].index(name[:3])
        moves = [_SHIFTS.get(year[:4], 0)] if year else [-1, 0, 1]
        months = [(int(year) if year.isdigit() else today.year + move, month) for move in moves]
    return [date(year, month + 1, day) for year, month in months if day <= monthrange(year, month + 1)[1]]


def times(text: str) -> list[Time]:
    """An hour with no sign of its half of the day, as in "at 6", gives both."""
    found = []
    for match in _TIME.finditer(text):
        said = {name: words.lower() for name, words in match.groupdict().items() if words}
        named = {"noon": 12, "midday": 12, "midnight": 0}.get(said["hour"])
        part = said.get("half") or said.get("before") or said.get("after")
        led = re.search(r"(?i)\b(at|by|from|to|until|till|around|about|for) $", text[: match.start()][-8:])
        if not (part or led or named is not None or said.get("mark") == ":" or said.keys() & {"offset", "clock"}):
            continue
        hour = _count(said["hour"]) if named is None else named
        if named is not None or hour > 12 or (said["hour"].startswith("0") and not part):
            hours = [hour]
        else:
            hours = [hour % 12 + 12 * (part not in ("a", "morning"))] if part else [hour % 12, hour % 12 + 12]
        offset = {"half past": 30, "quarter past": 15, "quarter to": -15}.get(said.get("offset", ""), 0)
        minute, second = int(said.get("minute", 0)), int(said.get("second", 0))
        if hour < 24 and minute < 60 and second < 60:
            found += [Time(*match.span(), time(*divmod((60 * h + minute + offset) % 1440, 60), second)) for h in hours]
    return found


def stamps(text: str) -> Iterator[tuple[int, int, datetime]]:
    """ISO date-times, with their offsets."""
    for match in _ISO.finditer(text):
        with suppress(ValueError):
            yield *match.span(), datetime.fromisoformat(match.group())


def _count(word: str) -> int:
    return int(word) if word.isdigit() else 1 if word == "a" else _COUNTS.index(word) + 1
