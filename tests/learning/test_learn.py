"""The loop from an LLM planner to a local one, with real training. The LLM is scripted: it knows the right plans."""

import json
import subprocess
import sys
from itertools import cycle, product
from pathlib import Path
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient
from support import planners
from support.llm_server import LLMServer
from support.planners import TOOLS, example, trained
from support.runs import workspace  # noqa: F401

from orchestai import Orchestrator, Plan, Planner, feedback, learn, tool
from orchestai.core.errors import AbstainedError, InputError
from orchestai.core.examples import Example
from orchestai.learning.experience import Label
from orchestai.learning.gate import is_held_out
from orchestai.learning.planners import _compare
from orchestai.server.app import create_app

QUICK = {"planner.augment_to": 200, "planner.epochs": 5, "planner.batch_size": 16, "gate.min_examples": 8}
PLACES = ["Paris", "Oslo", "Lima", "Rome", "Cairo", "Quito", "Hanoi", "Perth", "Delhi", "Accra", "Riga", "Bern"]


@tool(effects="none")
def clock(city: str) -> str:
    """Tell the local time."""
    return f"Noon in {city}"


def asking(name, *asks):
    return [example(ask.format(city), (name, {"city": city})) for ask, city in product(asks, PLACES)]


WEATHER = asking("weather", "Will it snow in {}?", "weather in {} please")
CLOCK = asking("clock", "Are they awake in {}?", "is it bedtime in {}", "How late is it in {} now?", "{} o'clock")


def correct(ai, examples):
    for each in examples:
        try:
            ai.run(each["request"])
        except AbstainedError:
            with pytest.raises(InputError, match="nothing ran"):
                feedback("last", "good")
        feedback("last", plan=each["steps"])


def test_from_an_llm_to_a_local_planner_and_back():
    right = {each["request"]: json.dumps({"steps": each["steps"]}) for each in WEATHER + CLOCK}

    def teacher(call):
        return next(plan for request, plan in right.items() if request in call.body["messages"][-1]["content"])

    with LLMServer(teacher) as llm:
        ai = Orchestrator([planners.weather, clock], config=QUICK | {"workers": {"llm": llm.worker()}})
        client = TestClient(create_app(ai), base_url="http://127.0.0.1")
        runs = [ai.run(request) for request in right]
        automatic = Orchestrator([planners.weather, clock], config=[ai.settings, {"gate.approval": "automatic"}])
        candidate = learn(automatic, if_due=True).planner
        assert candidate.gate.passed and candidate.gate.confirmed == 0 and candidate.status == "candidate"
        assert not any(is_held_out(each.request, 0.25) for each in Planner.load(candidate.folder).examples)
        assert not learn(ai, if_due=True).due

        def source():
            return client.post("/predict", json={"request": "weather in Oslo please"}).json()["plan"]["source"]

        assert source() == "llm"
        ai.versions.approve(candidate.id)
        assert source() == "learned"
        assert ai.run("weather in Oslo please").plan.source == "learned"
        assert list(ai.log)[-1]["versions"] == {"planner": candidate.id}
        assert "stays live" in str(again := learn(ai)) and again.planner is None

        for run, request in zip(runs, right, strict=True):  # it turns out that none of them should have been run
            if is_held_out(request, 0.25):
                feedback(run, plan=[])
        assert f"Rolled back {candidate.id}" in str(learn(ai, only="planner"))
        assert source() == "llm"


def test_a_users_own_planner_learns_a_new_tool_keeps_the_old_and_can_be_gone_back_to():
    trained().save("mine")
    ai = Orchestrator([*TOOLS, clock], "mine", config=QUICK | {"gate.approval": "automatic"})
    correct(ai, CLOCK)
    feedback(Orchestrator(TOOLS, trained().with_settings(threshold=0)).run("Forecast for Oslo, please"), "bad")
    version = learn(ai).planner
    assert version.status == "live", version.gate
    assert version.gate.confirmed == version.gate.examples and "earlier examples" in version.gate.guardrails

    live = Orchestrator([*TOOLS, clock])
    assert live.plan("How late is it in Kyiv now?").steps[0].tool == "clock"
    assert live.plan("Look up Ada").steps[0].args == {"name": "Ada"}
    requests = {each.request for each in live.planner.examples}
    assert {each["request"] for each in planners.EXAMPLES} - requests == {"Forecast for Oslo, please"}
    assert not {each.request for each in live.planner.splits[1]} & {each.request for each in trained().splits[0]}
    assert f"+data: {version.data}" in ai.versions.diff(version.id)

    assert "nothing new" in str(learn(ai))  # it goes on from the live version, not from "mine"
    assert ai.versions.rollback() == version.parent
    assert live.planner.examples == trained().examples


def test_with_no_planner_of_your_own_it_fine_tunes_general_and_then_its_successor():
    ai = Orchestrator([planners.weather, clock], config={"planner.epochs": 1})
    first = learn(ai, examples=WEATHER[::3] + CLOCK[:24:3]).planner
    assert first.parent is None and Planner.load(first.folder).settings.network == "general"
    ai.versions.approve(first.id, force=True)
    second = learn(ai, examples=CLOCK[24::3]).planner
    earlier, later = ({each.request for each in Planner.load(v.folder).examples} for v in (first, second))
    assert second.parent == first.id and earlier < later


def test_being_killed_while_a_version_is_stored_leaves_the_live_one_serving():
    ai = Orchestrator(TOOLS)
    live = ai.versions.add("planner", lambda folder: trained().save(folder / "planner"))
    ai.versions.approve(live.id, force=True)
    code = """
import os
from orchestai import Versions
from orchestai.learning.schedule import turn
with turn("learn", 1, if_due=False, min_new=1, max_age_days=1):
    Versions().add("planner", lambda folder: [(folder / "half").touch(), os.kill(os.getpid(), 9)])
"""
    environment = {"PYTHONPATH": str(Path(__file__).parents[2]), "ORCHESTAI_WORKSPACE": str(ai.workspace)}
    assert subprocess.run([sys.executable, "-c", code], env=environment).returncode == -9
    assert [version.id for version in ai.versions.list()] == [live.id]
    assert ai.plan("Look up Ada").source == "learned"
    assert "No new planner" in str(learn(ai))  # the lock died with it


@pytest.mark.parametrize("enabled", [False, True])
def test_rewards_alone_make_a_candidate_only_with_rl(enabled):
    ai = Orchestrator(TOOLS, trained().with_settings(threshold=0), config={"learn.rl.enabled": enabled})
    for each, score in zip([each for each in trained().splits[0] if each.steps][-12:], cycle([0.2, 0.9])):
        feedback(ai.run(each.request), step="s1", score=score)
    version = learn(ai).planner
    assert "too few" in version.gate.reason if enabled else version is None


def test_the_gate_prefers_a_careful_planner_to_one_that_takes_on_more_and_is_often_wrong():
    asked = [
        example(f"Forecast for {city} at {hour}", ("weather", {"city": city})) for hour in range(40) for city in PLACES
    ]
    right = {each["request"]: each["steps"] for each in asked}

    def planner(answers):
        """Each request in turn gets the right plan, a wrong one or a handover."""
        steps = {
            "r": right.get,
            "w": lambda _: [{"id": "s1", "tool": "weather", "args": {"city": "Mars"}}],
            "-": lambda _: [],
        }
        plans = {text: Plan(steps=steps[a](text), abstained=a == "-") for text, a in zip(right, cycle(answers))}
        return SimpleNamespace(
            examples=[], settings=ai.settings.planner, plan_batch=lambda rows: [plans[row.request] for row in rows]
        )

    ai = Orchestrator(TOOLS)
    labels = [Label(Example(**each), confirmed=True) for each in asked]
    careful, bold = planner("rrr----"), planner("rrrrww-")
    experience = SimpleNamespace(requests={}, labels={})
    assert _compare(ai, bold, careful, labels, experience, 0).passed
    assert not _compare(ai, careful, bold, labels, experience, 0).passed
