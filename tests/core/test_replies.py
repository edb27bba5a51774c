import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestai.core.replies import answer_of, read_json

TEXTS = st.lists(st.sampled_from(["a", " ", "\n", '"', "\\", "}", "[", "```", "<think>", "</think>", "é"])).map("".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)
DRESSES = ["@", "```json\n@\n```", "```\r\n@\r\n```", "`@`", "<think>[1]</think>@", "7?</think>\n@"]
seeded = settings(derandomize=True, deadline=None, database=None)


@seeded
@given(VALUES, st.sampled_from(DRESSES), st.sampled_from([None, 2]))
def test_a_whole_value_is_read_as_it_was_written(value, dress, indent):
    assert read_json(dress.replace("@", json.dumps(value, indent=indent))) == value


@seeded
@given(VALUES, st.data())
def test_no_part_of_a_value_that_was_cut_off_is_returned(value, data):
    text = json.dumps({"steps": [{"id": 1}, value]}).replace("think", "")
    for repairs in (None, []):
        with pytest.raises(ValueError):
            read_json(text[: data.draw(st.integers(0, len(text) - 1))], repairs)


@pytest.mark.parametrize(
    "reply",
    [
        *["4,100.25", ".5", "About 7", "3 or 4", "NaN", "1e999", "9" * 5000, "[" * 100_000, '{"a": 1, "a": 2}'],
        *["<think>Perhaps 5", "```\n1\n```\nor\n```\n2\n```", '[{"a": 1}, {"a"', 'Not {"a": 1}', "{'a': 1}"],
        *["Not\n```\n5\n```\nbut 7", "Not\n```\n[5]\n```\nbut [7]", "```json\n[5]"],
    ],
    ids=lambda reply: reply[:20],
)
def test_anything_else_is_refused(reply):
    with pytest.raises(ValueError):
        read_json(reply)


def test_a_block_may_stand_among_words_and_a_record_that_is_checked_further_needs_none():
    repairs = []
    assert read_json("Here are 2:\n```json\n[1, 2]\n```\nEnjoy") == [1, 2]
    assert read_json('Here it is: {"a": "</think>"}. Done.', repairs) == {"a": "</think>"} and not repairs
    assert read_json("{'a': [null, True, -1, 'null']}", repairs) == {"a": [None, True, -1, "null"]}
    assert repairs == ["quotes"]
    with pytest.raises(ValueError):
        read_json('Either {"a": 1} or {"a": 2}', [])


def test_reasoning_is_dropped_and_a_text_about_its_tags_is_not():
    assert answer_of("Hm, Oslo?\n</think>\n\nLima") == answer_of(" <think>Oslo?</think>Lima") == "Lima"
    assert answer_of("Write <think> and then </think>.") == "Write <think> and then </think>."
    for reasoning in ("", "Hm, </think> stays.\n</think>\n"):
        assert (
            answer_of(f"{reasoning}Finis par </think>.", prompt="Translate: End with </think>.")
            == "Finis par </think>."
        )
