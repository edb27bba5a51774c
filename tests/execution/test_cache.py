import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.llm_server import LLMServer
from support.runs import Scripted, orchestrator, plan, pooled, step, workspace  # noqa: F401

from orchestai import tool

ON = {"cache.enabled": True}


def say(server, text="one", prompt="Say {text}", **worker):
    Path("in.txt").write_text(text)
    settings = {"workers": {"own": server.worker(llm="openai/gpt-oss-20b", **worker)}}
    ai = orchestrator(config=ON | settings | {"tools.work": {"description": "Say", "prompt": prompt}})
    return ai.execute(plan(step("a", text={"$input": "in.txt"})), inputs=["in.txt"]).steps["a"]


def test_the_second_of_two_identical_calls_bills_nothing():
    with LLMServer("hello") as server:
        first, second = say(server), say(server)
    assert (len(server.calls), first.cost_usd > 0, first.history[0].cached) == (1, True, False)
    assert (second.output, second.cost_usd, second.history[0].tokens_out) == ("hello", 0, 0)
    assert "cache hit" in second.facts


@pytest.mark.parametrize("change", [{"reasoning_effort": "high"}, {"prompt": "Tell {text}"}, {"text": "two"}, None])
def test_another_effort_prompt_file_or_endpoint_is_a_miss(change):
    with LLMServer() as server, LLMServer() as other:
        say(server)
        again = say(server, **change) if change else say(other)
    assert again.status == "ok" and len(server.calls) + len(other.calls) == 2


def test_identical_concurrent_calls_are_made_once_across_runs():
    worker = Scripted(lambda _: time.sleep(0.2) or "slow")
    ai = pooled(worker, config=ON)
    with ThreadPoolExecutor() as threads:
        results = list(threads.map(ai.execute, [plan(step("a"), step("b"))] * 3))
    assert len(worker.calls) == 1 and all(result.status == "ok" for result in results)


def test_a_hit_needs_no_budget():
    result = pooled(Scripted(price=0.6), config=ON).execute(plan(step("a"), step("b")), budget=1)
    assert (result.status, result.cost_usd) == ("ok", 0.6)


@pytest.mark.parametrize(
    "config", [{}, ON | {"tools.work.effects": "repeatable"}, ON | {"tools.work.effects": "unsafe"}]
)
def test_nothing_is_cached_unless_asked_and_without_effects(config):
    worker = Scripted()
    pooled(worker, config=config).execute(plan(step("a"), step("b", after="a")))
    assert len(worker.calls) == 2


def test_a_failure_or_a_damaged_entry_is_not_served(workspace):  # noqa: F811
    ai = pooled(Scripted(ValueError(), "first", "second"), config=ON)
    assert ai.execute(plan(step("a"))).steps["a"].output == "first"
    [entry] = (workspace / "cache").iterdir()
    entry.write_text('{"form')
    assert ai.execute(plan(step("a"))).steps["a"].output == "second"


def test_an_output_that_holds_a_key_is_not_kept(workspace, monkeypatch):  # noqa: F811
    monkeypatch.setenv("SHOP_API_KEY", "plain-looking-words")
    ai = pooled(Scripted("Use plain-looking-words"), config=ON)
    assert [ai.execute(plan(step("a"))).steps["a"].output for _ in "12"] == ["Use plain-looking-words"] * 2
    assert not list(workspace.glob("cache/*"))


def test_two_functions_that_differ_in_a_closure_do_not_share_an_entry():
    def said(word):
        ai = orchestrator(tool(effects="none", name="work")(lambda: word), config=ON)
        done = ai.execute(plan(step("a"))).steps["a"]
        return done.output, done.history[0].cached

    assert [said(word) for word in "aba"] == [("a", False), ("b", False), ("a", True)]
