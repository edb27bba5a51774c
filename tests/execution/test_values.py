"""Whatever a tool returns or a plan holds, it reaches the next step, the journal, the cache and the log."""

import json
import math
from http import HTTPStatus
from typing import Any

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.runs import Scripted, orchestrator, plan, pooled, ref, step, work, workspace  # noqa: F401

from orchestai import tool
from orchestai.core.errors import InputError
from orchestai.core.records import RunRecord
from orchestai.core.result import encode
from orchestai.core.values import copied, jsonable, pack, readable, unpack
from orchestai.execution.cache import Cache
from orchestai.storage.files import parse_json

SCALARS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.text(st.characters(categories=["L", "Cc", "Cs"]), max_size=4),
    st.binary(max_size=4),
    st.dates(),
    st.datetimes().map(lambda moment: moment.replace(fold=0)),
    st.timedeltas(),
    st.decimals(allow_nan=False),
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(SCALARS | st.text(max_size=2), inner),
    max_leaves=8,
)
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)
ANY = {"name": "take", "parameters": {"properties": {"text": {}}}}


@SEEDED
@given(VALUES, VALUES)
def test_a_value_is_copied_stored_and_hashed_exactly_and_can_always_be_logged(value, other):
    spelt = ascii(value)
    assert ascii(copied(value)) == ascii(unpack(json.loads(encode(pack(value))))) == spelt
    assert parse_json(encode(jsonable(value)), "log") == jsonable(value)
    assert isinstance(readable(value), str) and ascii(value) == spelt
    keys = [Cache.key("tool", Scripted(), {"text": each}) for each in (value, other)]
    assert (keys[0] == keys[1]) == (spelt == ascii(other))


class Awkward:
    def __repr__(self):
        raise RuntimeError("no")

    __eq__ = __deepcopy__ = __repr__


def awkward(name):
    import polars as pl

    itself, deep = {}, []
    itself["itself"] = itself
    for _ in range(5000):
        deep = [deep]
    values = {"frame": pl.DataFrame({"a": [1]}), "itself": itself, "deep": deep, "object": [Awkward()]}
    return (values | {"huge": {"n": math.factorial(3000)}, "infinite": {"x": math.inf}, "half": "\ud83d"})[name]


@pytest.mark.parametrize("name", ["frame", "itself", "deep", "object", "huge", "infinite", "half"])
def test_any_result_is_logged_shown_and_given_to_the_next_step(name):
    value, got = awkward(name), []

    @tool(effects="none")
    def make() -> Any:
        return awkward(name)

    @tool(effects="none")
    def take(it: Any) -> None:
        got.append(it)

    ai = orchestrator(make, take, work, config={"cache.enabled": True})
    result = ai.execute(plan(step("a", "make"), step("b", "take", it=ref("a")), step("c", text=ref("a"))))
    [record] = map(RunRecord.model_validate, ai.log)
    assert result.status == record.status == "ok", str(result)
    assert type(got[0]) is type(value)
    assert record.steps["a"].output == jsonable(got[0]) or name == "object"
    assert json.loads(result.model_dump_json())["status"] == "ok" and str(result).encode() and result._repr_html_()


def test_an_edit_in_place_is_seen_by_no_retry_sibling_source_or_plan():
    seen = []

    def edit(rows):
        seen.append(repr(rows))
        rows[0]["tags"].add("edited")
        raise ValueError

    literal, source = [{"tags": set()}], Scripted(lambda _: [{"tags": set()}])
    ai = orchestrator(
        ANY,
        {"name": "work"},
        workers={"work": [source], "take": [Scripted(edit)]},
        config={"tools.take.effects": "none"},
    )
    steps = [
        step("a"),
        step("b", "take", text=ref("a")),
        step("c", "take", text=ref("a")),
        step("d", "take", text=literal),
    ]
    result = ai.execute(plan(*steps))
    assert seen == [repr(literal)] * 9 and result.steps["a"].output == literal == [{"tags": set()}]


def failed_with(literal):
    worker = Scripted(ValueError(), lambda text: [text])
    ai = orchestrator(ANY, workers={"take": [worker]}, config={"tools.take.effects": "none", "execution.retries": 0})
    return ai, ai.execute(plan(step("a", "take", text=literal))).run_id


@settings(SEEDED, max_examples=40, suppress_health_check=list(HealthCheck))
@given(VALUES)
def test_a_literal_is_the_same_after_resuming(literal):
    ai, run_id = failed_with(literal)
    assert ascii(ai.resume(run_id).steps["a"].output) == ascii([literal])


def test_a_literal_that_cannot_be_stored_is_refused_before_the_run():
    with pytest.raises(InputError, match="step a: an argument is an object that cannot be stored"):
        failed_with(object())


def test_a_tool_that_returns_its_own_state_cannot_edit_an_earlier_result():
    cart = []
    ai = pooled(Scripted(lambda text: cart.append(text) or cart))
    steps = ai.execute(plan(step("a", text="tea"), step("b", after="a", text="jam"))).steps
    assert (steps["a"].output, steps["b"].output) == (["tea"], ["tea", "jam"])


def test_records_that_all_hold_each_other_are_spelt_once_and_shared_ones_each_time():
    people = [{"name": str(number)} for number in range(25)]
    for person in people:
        person["friends"] = people.copy()
    assert json.dumps(jsonable(people)).count('"name"') == 25
    assert jsonable([shared := {HTTPStatus.OK}, shared, b"a"]) == [[200], [200], "YQ=="]


def test_a_field_is_found_by_its_path_even_in_json_text():
    ai = pooled(Scripted('[{"order.id": 7, "lines": [{"sku": "x"}]}]', lambda text: text))
    fields = {"b": "0.order.id", "c": "0.lines.0.sku", "d": "1", "e": "0.lines.sku"}
    steps = ai.execute(plan(step("a"), *(step(id, text=ref("a", field)) for id, field in fields.items()))).steps
    assert [steps[id].output or steps[id].error for id in fields] == [
        "7",
        "x",
        "the result of a has no field '1'",
        "the result of a has no field '0.lines.sku'",
    ]
