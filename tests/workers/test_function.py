import asyncio
import math
import os
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Awaitable
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import lru_cache, partial
from itertools import count
from types import ModuleType

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from orchestai.core import cancellation
from orchestai.core.tool import Tool, tool
from orchestai.core.worker import WorkerError
from orchestai.workers.function import FunctionWorker


class Trip(BaseModel):
    city: str
    day: date


def worker(function):
    return FunctionWorker(Tool.from_function(function))


def test_arguments_take_the_functions_types_and_the_result_is_json():
    def postpone(trip: Trip, days: int = Field(1), *, city: str | None = None) -> Trip:
        return Trip(city=city or trip.city, day=date.fromordinal(trip.day.toordinal() + days))

    trip = {"city": "Oslo", "day": "2026-02-28"}
    assert worker(postpone).process({"trip": trip}).output == {"city": "Oslo", "day": "2026-03-01"}
    assert worker(postpone).process({"trip": trip, "days": "2"}).output["day"] == "2026-03-02"


def test_wrong_arguments_are_not_retried_but_the_tools_own_validation_error_is():
    def book(nights: int):
        Trip(city="Oslo", day="never")

    with pytest.raises(WorkerError, match="wrong arguments: nights") as wrong:
        worker(book).process({"nights": "many"})
    with pytest.raises(WorkerError, match="ValidationError") as own:
        worker(book).process({"nights": 2})
    assert (wrong.value.retryable, own.value.retryable) == (False, True)


def test_a_result_of_the_wrong_type_fails():
    def several() -> int:
        return "several"

    with pytest.raises(WorkerError, match="return type"):
        worker(several).process({})


@pytest.mark.parametrize("value", [object(), b"\xff", "$1.50", {"$step": "s1"}, None, {"x": [math.inf]}, [b"ab"]])
def test_an_untyped_result_is_passed_on_unchanged(value):
    assert worker(lambda: value).process({}).output == value


def test_async_methods_share_a_loop_and_work_inside_another():
    class Service:
        async def loop_id(self, offset: int) -> int:
            return id(asyncio.get_running_loop()) + offset

    call = worker(Service().loop_id).process

    async def notebook():
        return call({"offset": 0}).output

    assert asyncio.run(notebook()) == call({"offset": 0}).output


def test_a_tool_that_exits_fails_alone():
    async def leave():
        sys.exit(3)

    async def stay():
        return 1

    for function in (leave, lambda: sys.exit(3)):
        with pytest.raises(WorkerError, match="3"):
            worker(function).process({})
    assert worker(stay).process({}).output == 1


def test_what_json_cannot_hold_is_passed_on_as_it_is():
    def rows() -> np.ndarray:
        return np.arange(3)

    def total(rows: np.ndarray) -> dict[str, int]:
        return {"n": math.factorial(1000 * rows.sum())}

    assert worker(total).process({"rows": worker(rows).process({}).output}).output == {"n": math.factorial(3000)}
    itself = {}
    itself["itself"] = itself
    assert worker(lambda: itself).process({}).output is itself


def test_a_generator_is_collected_and_its_errors_are_the_tool_s():
    async def numbers(n: int) -> AsyncIterator[int]:
        for number in range(n):
            yield number

    assert Tool.from_function(numbers).returns["type"] == "array"
    assert worker(numbers).process({"n": 3}).output == [0, 1, 2]
    with pytest.raises(WorkerError, match="ZeroDivisionError"):
        worker(lambda: (1 / n for n in (1, 0))).process({})
    with pytest.raises(WorkerError, match="limit"):
        worker(lambda: iter(int, 1)).process({})


def test_a_function_may_give_something_to_await():
    def later() -> Awaitable[int]:
        return asyncio.sleep(0, 7)

    assert (Tool.from_function(later).returns, worker(later).process({}).output) == ({"type": "integer"}, 7)


def test_a_cancelled_generator_is_read_no_further():
    attempt, numbers = cancellation.Cancellation(), count()
    with (
        ThreadPoolExecutor(initializer=cancellation.current.set, initargs=[attempt]) as thread,
        pytest.raises(WorkerError, match="cancelled"),
    ):
        thread.submit(worker(lambda: (n == 2 and attempt.cancel() for n in numbers)).process, {}).result()
    assert next(numbers) == 3


SLEEPER = """
import asyncio, time
from orchestai import Orchestrator, tool

running = []

@tool(effects="none")
async def sleep():
    running.append(len(running))
    print(len(running))
    try:
        await asyncio.to_thread(time.sleep, 600)
    finally:
        running.pop()

limits = {"execution": {"timeout_s": 0.3, "retries": 1, "backoff_s": 0.1}}
print(Orchestrator([sleep], config=limits).execute({"steps": [{"id": "a", "tool": "sleep"}]}).status)
"""


def test_an_async_tool_is_cancelled_at_its_time_limit_and_the_process_exits(tmp_path):
    done = subprocess.run([sys.executable, "-c", SLEEPER], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["1", "1", "failed"], done.stderr


class Holder:
    def __init__(self, value):
        self.value, self.calls = value, 0

    def __repr__(self):
        return "Holder"

    def __call__(self):
        self.calls += 1
        return self.value


def in_a_notebook(value):
    names = {"VALUE": value}
    exec("def helper(): return VALUE\ndef work(): return helper()", names)
    return names["work"]


def in_a_module(value):
    names = {"config": ModuleType("__main__")}
    names["config"].RATE = value
    return eval("lambda: config.RATE", names)


HIDING_PLACES = [
    in_a_module,
    lambda value: lambda: value,
    lambda value: lambda x=value: x,
    lambda value: lambda *, x=value: x,
    lambda value: partial(lambda x: x, value),
    lambda value: lru_cache(lambda: value),
    lambda value: Holder(value),
    lambda value: Holder(Holder(value)).__call__,
    lambda value: Holder(np.array([0] * 2000 + [value] + [0] * 2000)),
    in_a_notebook,
]


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(st.sampled_from(HIDING_PLACES), st.integers(0, 9999))
def test_identity_follows_a_value_wherever_it_is_held(hide, value):
    first, same, other = (worker(hide(each)).identity for each in (value, value, value + 1))
    assert first and first == same != other


def test_identity_follows_code_and_is_not_shared_through_what_cannot_be_read():
    assert worker(lambda x: x + 1).identity != worker(lambda x: x + 2).identity
    first, other = (worker(Holder(threading.Lock())) for _ in range(2))
    assert first.identity and first.identity == first.identity != other.identity
    assert worker(Holder(np.zeros(3_000_000))).identity is None


def test_identity_follows_later_changes_but_not_the_tool_s_own():
    holder = Holder(1)
    read = worker(tool(effects="none")(holder))
    before = read.identity
    read.process({})
    assert read.identity == before
    holder.value = 2
    assert read.identity != before


def test_identity_follows_the_environment_variables_that_the_code_names(monkeypatch):
    read = worker(lambda: os.environ.get("SHOP_URL"))
    before = read.identity
    monkeypatch.setenv("SHOP_URL", "elsewhere")
    assert before and read.identity != before


def test_a_write_during_a_call_is_not_taken_for_the_tool_s_own_change():
    rates, overlap = {"eur": 1}, threading.Barrier(2)
    meet = overlap.wait

    @tool(effects="none")
    def rate():
        return rates["eur"], meet(), meet()

    read, write = worker(rate), worker(lambda: (meet(), rates.update(eur=2), meet()))
    before = read.identity
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda each: each.process({}), [read, write]))
    assert read.identity != before
