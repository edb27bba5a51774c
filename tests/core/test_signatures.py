from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from functools import lru_cache, partial, wraps

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from orchestai.core.errors import InputError
from orchestai.core.signatures import Signature
from orchestai.core.tool import Tool, tool


def weekday(day: date, /) -> int:
    """Number a day."""
    return day.weekday()


def keyed(day: date, key: Unimported = "") -> int:  # noqa: F821
    """Number a day."""
    return day.weekday()


class Calendar:
    """Not what the tool does."""

    def __call__(self, day: date) -> int:
        """Number a day."""
        return day.weekday()


def logged(function):
    return wraps(function)(lambda *args, **kwargs: function(*args, **kwargs))


def called(function, **args):
    signature = Signature(function)
    return signature.call(signature.takes.validate_python(args))


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from([weekday, Calendar(), Calendar().__call__, partial(keyed, key="secret")]),
    st.lists(st.sampled_from([partial, lru_cache, logged]), max_size=3),
)
def test_a_callable_is_the_same_tool_however_it_is_wrapped(function, wrappers):
    for wrap in wrappers:
        function = wrap(function)
    made = Tool.from_function(function)
    assert (made.description, list(made.parameters), made.returns) == ("Number a day.", ["day"], {"type": "integer"})
    assert made.parameters["day"].schema["format"] == "date" and called(function, day="2031-05-06") == 1


def test_more_arguments_are_a_list_and_more_options_take_any_name():
    def total(first: int, *more: int, scale: int = 1):
        return (first + sum(more)) * scale

    def options(**named: int):
        return named

    assert Tool.from_function(total).parameters["more"].schema["type"] == "array"
    assert (called(total, first=1), called(total, first=1, more=["2", 3], scale=2)) == (1, 12)
    assert Tool.from_function(options).parameter("any").schema == {"type": "integer"}
    assert called(options, a="1") == {"a": 1} and Tool.from_function(total).parameter("any") is None


def test_a_name_is_the_function_s_or_the_class_s_and_a_mark_is_each_object_s_own():
    @dataclass
    class Visit:
        day: date

    assert [Tool.from_function(f).name for f in (partial(weekday), Calendar(), Visit)] == [
        "weekday",
        "Calendar",
        "Visit",
    ]
    calendar = Calendar()
    marked = tool(name="a", confirm=False)(calendar.__call__), tool(name="b")(calendar.__call__)
    assert [(made.name, made.confirm) for made in map(Tool.from_function, marked)] == [("a", False), ("b", True)]


class Glossary(BaseModel):
    definitions: list[str]


def test_definitions_is_a_name_like_any_other():
    def define(definitions: Glossary) -> Glossary: ...

    made = Tool.from_function(define)
    assert list(made.parameters["definitions"].schema["properties"]) == list(made.fields) == ["definitions"]


def test_a_method_s_postponed_annotations_may_name_what_its_class_holds():
    class Diary:
        class Entry(BaseModel):
            day: date

        def add(self, entry: Entry) -> date:
            return entry.day

        remove = classmethod(add)

    for method in (Diary().add, Diary.remove):
        assert called(method, entry={"day": "2031-05-06"}) == date(2031, 5, 6)


def test_a_type_that_is_not_there_is_named():
    with pytest.raises(InputError, match=r"'keyed'.*Unimported"):
        Tool.from_function(keyed)
