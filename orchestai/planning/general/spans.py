"""Spans: the stretches of a conversation that an argument can be copied from, each in the forms that it can take."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from enum import IntEnum, auto
from typing import Any, NamedTuple

from orchestai.planning.general.dates import days, stamps, times
from orchestai.planning.general.numbers import numbers

MAX_LITERAL_CHARACTERS = 2000

QUOTED = re.compile(r"""(?<!\w)(?:"([^"\n]+)"|“([^”\n]+)”|'([^\n]{1,400}?)'(?!\w)|‘([^\n]{1,400}?)’(?!\w)|`([^`]+)`)""")
# An address, a link, a file's name or a number is copied whole or not at all.
WORD = re.compile(r"""\w+://[^\s"'<>,]*[\w/=]|\w+(?:[-+.]\w+)*@\w+(?:[-.]\w+)*|\w+(?:\.\w+)*|\S""")


class Form(IntEnum):
    TEXT = 0
    QUOTED = auto()
    INTEGER = auto()
    DECIMAL = auto()
    FRACTION = auto()
    DATE = auto()
    PAST_DATE = auto()
    MORNING = auto()  # two forms of time, so that "at 6" can be either
    TIME = auto()
    MORNING_MOMENT = auto()
    MOMENT = auto()
    PAST_MOMENT = auto()
    LITERAL = auto()  # a list or record, spelt as in JSON or Python


class Reading(NamedTuple):
    """Some characters, and the value other than text that they stand for."""

    start: int
    end: int
    form: Form
    value: Any
    relative: bool = False  # it depends on the day on which it was said


def readings(text: str, now: datetime) -> Iterator[Reading]:
    for number in numbers(text):
        form = Form.FRACTION if number.fraction else Form.INTEGER if isinstance(number.value, int) else Form.DECIMAL
        yield Reading(number.start, number.end, form, number.value)
    yield from _literals(text)

    for start, end, moment in stamps(text):
        moment = moment if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)
        yield Reading(start, end, Form.MOMENT, moment)
        yield Reading(start, start + len("2000-01-01"), Form.DATE, moment.date())
        text = text[:start] + " " * (end - start) + text[end:]
    dates = days(text, now.date())
    hours = [hour for hour in times(text) if not any(day.start < hour.end and hour.start < day.end for day in dates)]
    for day in dates:
        yield Reading(day.start, day.end, Form.PAST_DATE if day.past else Form.DATE, day.value, day.relative)
        if not hours:
            midnight = datetime.combine(day.value, time(), now.tzinfo)
            yield Reading(day.start, day.end, Form.PAST_MOMENT if day.past else Form.MOMENT, midnight, day.relative)
    for hour in hours:
        early = hour.value.hour < 12
        yield Reading(hour.start, hour.end, Form.MORNING if early else Form.TIME, hour.value)
        form = Form.MORNING_MOMENT if early else Form.MOMENT
        if not dates:
            yield Reading(hour.start, hour.end, form, datetime.combine(now.date(), hour.value, now.tzinfo), True)
        gaps = [max(day.start - hour.end, hour.start - day.end) for day in dates]
        for day, gap in zip(dates, gaps, strict=True):  # a time belongs to the nearest day
            if gap == min(gaps):
                moment = datetime.combine(day.value, hour.value, now.tzinfo)
                yield Reading(hour.start, hour.end, Form.PAST_MOMENT if day.past else form, moment, day.relative)


def _literals(text: str) -> Iterator[Reading]:
    opened: list[int] = []
    for bracket in re.finditer(r"[\[\]{}]", text):
        if bracket.group() in "[{":
            opened.append(bracket.start())
        elif opened and bracket.end() - (start := opened.pop()) <= MAX_LITERAL_CHARACTERS and len(opened) < 2:
            for parse in (json.loads, ast.literal_eval):
                try:
                    with warnings.catch_warnings(action="ignore"):
                        value = json.loads(json.dumps(parse(text[start : bracket.end()]), allow_nan=False))
                except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                    continue
                yield Reading(start, bracket.end(), Form.LITERAL, value)
                break
