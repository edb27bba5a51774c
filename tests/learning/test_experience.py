import json
from pathlib import Path

import pytest
from support.planners import TOOLS, example
from support.runs import workspace  # noqa: F401

from orchestai import Orchestrator, feedback
from orchestai.core.errors import InputError
from orchestai.learning.learn import experience_of
from orchestai.storage.redaction import Redactor

OSLO, LIMA = (example("", ("weather", {"city": city}))["steps"] for city in ("Oslo", "Lima"))


def logged(ai, request, source="llm", status="ok", steps=OSLO):
    """A real run of these steps, logged again as if it had been planned."""
    ai.execute({"steps": steps})
    record = list(ai.log)[-1]
    record |= {"run_id": f"{record['run_id']}x", "request": request, "status": status}
    record["plan"]["source"] = source
    with next(ai.log.folder.iterdir()).open("ab") as file:
        file.write(Redactor().json(json.dumps(record).encode()) + b"\n")
    return record["run_id"]


def labels(ai):
    found = experience_of(ai).labels.values()
    return {each.example.request: ([s.args for s in each.example.steps], each.confirmed) for each in found}


def test_examples_are_checked_plans_and_fallbacks_that_ran_and_never_its_own_guesses():
    ai = Orchestrator(TOOLS)
    logged(ai, "fallback")
    logged(ai, "failed", status="failed")
    logged(ai, "guess", "learned")
    feedback(logged(ai, "confirmed", "learned"), "good")
    feedback(logged(ai, "corrected"), plan={"steps": LIMA})
    feedback(logged(ai, "beyond", "learned"), plan=[])
    feedback(logged(ai, "bad"), "bad")
    oslo, lima = [{"city": "Oslo"}], [{"city": "Lima"}]
    checked = {"confirmed": (oslo, True), "corrected": (lima, True), "beyond": ([], True)}
    assert labels(ai) == checked | {"fallback": (oslo, False)}
    assert labels(Orchestrator(TOOLS, config={"learn.fallbacks": False})) == checked


def test_bad_feedback_removes_that_plan_wherever_it_came_from_until_it_is_taken_back():
    ai = Orchestrator(TOOLS)
    first = logged(ai, "Weather?")
    logged(ai, "weather? ", steps=[OSLO[0] | {"id": "other"}])
    feedback(first, "bad")
    assert labels(ai) == {}
    feedback(first, "good")
    feedback(logged(ai, "Weather?", "learned", steps=LIMA), "bad")
    assert labels(ai) == {"Weather?": ([{"city": "Oslo"}], True)}


def test_damaged_lines_are_counted_and_skipped():
    ai = Orchestrator(TOOLS)
    feedback(logged(ai, "before"), "good")
    hollow = json.dumps({"format": 1, "run_id": "x", "status": "ok", "plan": {}, "steps": {}}).encode()
    with next(ai.log.folder.iterdir()).open("ab") as file:
        file.write(b'{"format": 1, "ru\n[1]\n\xff\x00\n{"format": 1}\n' + b"[" * 5000 + b"\n" + hollow + b"\n")
    with (ai.workspace / "feedback.jsonl").open("a") as file:
        file.write('{"format": 1, "run')
    logged(ai, "after")
    assert experience_of(ai).skipped["damaged lines"] == 7 and labels(ai).keys() == {"before", "after"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "say good or bad"),
        ({"verdict": "fine"}, "good or bad"),
        ({"run": "absent", "verdict": "good"}, "no run 'absent'"),
        ({"step": "s9", "score": 1}, "unknown step 's9'"),
        ({"step": "s1", "score": 5}, "less than or equal to 1"),
        ({"step": "s1", "score": float("nan")}, "score"),
        ({"score": 1}, "for one step"),
        ({"plan": ["wether"], "tools": TOOLS}, "did you mean 'weather'"),
        ({"plan": [OSLO[0] | {"args": {"city": {"$input": "a.txt"}}}]}, "no input named"),
        ({"plan": {"step": []}}, "steps"),
        ({"plan": Path("absent.json")}, "absent.json"),
    ],
)
def test_bad_feedback_is_refused_and_not_stored(arguments, message):
    ai = Orchestrator(TOOLS)
    with pytest.raises(InputError, match=message):
        feedback(**{"run": logged(ai, "Weather?")} | arguments)
    assert not (ai.workspace / "feedback.jsonl").exists()


def test_a_secret_in_a_correction_is_not_stored(monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hunter2hunter2")
    ai = Orchestrator(TOOLS)
    feedback(logged(ai, "Weather?"), plan=[OSLO[0] | {"args": {"city": "hunter2hunter2"}}])
    assert "hunter2" not in (ai.workspace / "feedback.jsonl").read_text()
