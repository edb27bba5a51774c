import os
import threading
import time
from pathlib import Path

import pytest
from support.runs import Scripted, orchestrator, plan, pooled, ref, statuses, step, unsure, work, workspace  # noqa: F401

from orchestai.core.errors import InputError
from orchestai.core.inputs import Input
from orchestai.execution import journals
from orchestai.execution.resuming import origin

ONCE = {"execution.retries": 0}


def test_only_unfinished_steps_run_and_success_deletes_the_journal():
    worker = Scripted(b"\xff", ValueError(), lambda text: text)
    ai = pooled(worker, config=ONCE)
    inputs = [Input("note", "text", "from no file")]
    failed = ai.execute(
        plan(step("a"), step("b", text=ref("a")), step("c", after="b", text={"$input": "note"})), inputs
    )
    [journal] = (ai.workspace / "journals").iterdir()
    assert journal.stat().st_mode & 0o077 == 0
    result = ai.resume(failed.run_id)
    assert [step.output for step in result.steps.values()] == [b"\xff", b"\xff", "from no file"]
    assert (result.run_id, len(worker.calls), journal.exists()) == (failed.run_id, 4, False)
    with pytest.raises(InputError, match="no unfinished run"):
        ai.resume("last")


def test_the_budget_and_the_spending_are_remembered():
    ai = pooled(Scripted(price=0.6))
    ai.execute(plan(step("a"), step("b")), budget=1)
    assert "over budget" in ai.resume().steps["b"].error
    assert ai.resume(budget=2).cost_usd == 1.2


def test_an_unsafe_step_that_began_runs_again_only_when_named():
    worker = Scripted("sent", ValueError("bounced"), "sent")
    ai = pooled(worker, config={"tools.work.effects": "unsafe"})
    ai.execute(plan(step("a"), step("b", after="a"), step("c", after="b")))
    assert "--repeat b" in ai.resume().steps["b"].error
    for name, message in [("a", "has finished"), ("z", "unknown step")]:
        with pytest.raises(InputError, match=message):
            ai.resume(repeat=[name])
    assert (ai.resume(repeat=["b"]).status, len(worker.calls)) == ("ok", 4)


def test_an_output_that_could_not_be_stored_is_made_again_only_if_needed():
    seen = []
    failures = [ValueError()]
    worker = Scripted(
        lambda text: seen.append(text) or (failures.pop() if text == "range(1, 3)" and failures else range(1, 3))
    )
    ai = pooled(worker, config=ONCE)
    ai.execute(plan(step("a", text="needed"), step("b", text="unread"), step("c", after="b", text=ref("a"))))
    assert ai.resume().status == "ok"
    assert seen[3:] == ["needed", "range(1, 3)"]


def test_a_changed_input_or_tool_is_refused():
    def other(text: str = "") -> str:
        """Give the text back."""
        return ""

    other.__name__ = "work"
    Path("in.txt").write_text("one")
    ai = orchestrator(work, workers={"work": [Scripted(ValueError())]})
    ai.execute(plan(step("a")), ["in.txt"])
    with pytest.raises(InputError, match="tool 'work' has changed"):
        orchestrator(other, config={"tools.work.effects": "none"}).resume()
    Path("in.txt").write_text("two")
    with pytest.raises(InputError, match=r"in\.txt: has changed"):
        ai.resume()
    Path("in.txt").write_text("one")
    assert orchestrator(work).resume().status == "ok"


def test_a_run_that_is_still_running_is_refused():
    ai = pooled(Scripted(lambda _: ai.resume()))
    assert "is still running" in ai.execute(plan(step("a"))).steps["a"].error


def test_a_damaged_journal_is_refused_by_line():
    ai = pooled(Scripted(ValueError()))
    ai.execute(plan(step("a")))
    [journal] = (ai.workspace / "journals").iterdir()
    journal.write_text(journal.read_text().replace('{"step"', '{"stop"', 1))
    with pytest.raises(InputError, match="line 2: damaged"):
        ai.resume()


def test_a_journal_cut_anywhere_is_resumed_or_refused():
    ai = pooled(Scripted(ValueError()), config=ONCE)
    ai.execute(plan(step("a")))
    [journal] = (ai.workspace / "journals").iterdir()
    whole = journal.read_bytes()
    header = whole.index(b"\n")
    for size in (0, 1, header // 2, header):
        journal.write_bytes(whole[:size])
        with pytest.raises(InputError, match="line 1: damaged"):
            ai.resume()
    for size in (header + 1, len(whole) - 1):
        journal.write_bytes(whole[:size])
        assert ai.resume().steps["a"].attempts == 1


def test_a_run_that_was_made_again_is_superseded():
    worker = Scripted(ValueError(), ValueError(), "paid")
    ai = pooled(worker, config=ONCE)
    other = ai.execute(plan(step("a", text="another job")))
    failed = ai.execute(plan(step("a", text="pay")))
    again = ai.execute(plan(step("renamed", text="pay")))
    for name in ("last", failed.run_id):
        with pytest.raises(InputError, match=f"superseded by run {again.run_id}"):
            ai.resume(name)
    assert (len(worker.calls), ai.resume(other.run_id).status) == (3, "ok")


def test_the_same_calls_in_another_order_supersede():
    ai = pooled(Scripted(ValueError(), ValueError(), "paid"), config=ONCE)
    ai.execute(plan(step("a", text="x"), step("b", text="y"), step("c", text=ref("a"))))
    assert ai.execute(plan(step("1", text=ref("3")), step("2", text="y"), step("3", text="x"))).status == "ok"
    with pytest.raises(InputError, match="superseded"):
        ai.resume()


def test_the_same_request_supersedes_though_its_plan_differs_and_fails_after_writing():
    def run(*steps, script):
        ai = orchestrator(
            work, planner=unsure(*steps, tools=[work]), workers={"work": [Scripted(*script)]}, config=config
        )
        return ai, ai.run("sure", yes=True)

    config = ONCE | {"tools.work.effects": "repeatable"}
    _, first = run(step("a"), script=[ValueError()])
    ai, second = run(step("a", text="pay"), step("b"), script=["paid", ValueError(), "told"])
    with pytest.raises(InputError, match="superseded"):
        ai.resume(first.run_id)
    assert ai.resume(second.run_id).status == "ok"


def test_a_write_that_may_still_land_is_neither_retried_nor_built_on():
    release = threading.Event()
    worker = Scripted(lambda _: release.wait(60), "set")
    ai = pooled(worker, config={"tools.work.effects": "repeatable"})
    late = ai.execute(plan(step("a"), step("b", after="a")), timeout=0.1)
    assert statuses(late) == {"a": "failed", "b": "skipped"} and "outcome unknown" in late.steps["a"].error
    assert "still going on" in ai.resume().steps["a"].error and len(worker.calls) == 1
    release.set()
    assert any(ai.resume(timeout=60).status == "ok" for _ in range(1000))


def test_journals_are_pruned_by_size_and_age(monkeypatch):
    def fail(number):
        return ai.execute(plan(step("a", text=str(number))), [Input("big", "text", "x" * 300_000)]).run_id

    def kept():
        return {path.stem for path in (ai.workspace / "journals").iterdir()}

    monkeypatch.setattr(journals, "KEPT_MB", 1)
    ai, runs = pooled(Scripted(ValueError()), config=ONCE), []
    for number in range(8):
        runs.append(fail(number))
        os.utime(ai.workspace.journals.path(runs[-1]), (moment := time.time() - 100 + number, moment))
    assert kept() == set(runs[-4:])
    os.utime(ai.workspace.journals.path(runs[-1]), (0, 0))
    assert kept() - {runs[-1]} | {fail(8)} == kept()


def test_settings_given_in_python_leave_no_servers_secret_in_the_journal():
    config = {"mcp": {"own": {"headers": {"X-Key": "private"}}}, "log.text": False}
    stored = origin(None, None, None, config, ["mcp.own.env.KEY=private", "execution.retries=1"])
    assert (stored.config, stored.overrides) == ([{"log.text": False}], ["execution.retries=1"])
