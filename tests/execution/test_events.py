"""Listeners and questions never hold up or change a run."""

import asyncio
import json
import subprocess
import sys
import threading

from support.runs import Scripted, orchestrator, plan, pooled, ref, statuses, step, work, workspace  # noqa: F401

from orchestai import tool

PATIENCE_S = 60


def test_every_event_has_been_heard_in_order_when_the_run_returns():
    events = []
    result = orchestrator(work).execute(plan(step("a"), step("b", after="a")), on_event=events.append)
    assert [type(event).__name__ for event in events] == ["Planned", "StepEnded", "StepEnded", "RunEnded"]
    assert {event.run_id for event in events} == {result.run_id} and events[-1].record.steps == result.steps


def test_a_listener_that_fails_or_edits_changes_nothing(caplog):
    edited = threading.Event()

    def meddle(_, result):
        result.output.clear()
        edited.set()
        raise SystemExit("no")

    ai = pooled(Scripted(lambda _: ["kept"], lambda _: [edited.wait(PATIENCE_S)], lambda text: [text]))
    steps = plan(step("a"), step("b", after="a"), step("c", after="b", text=ref("a")))
    result = ai.execute(steps, on_step=meddle, on_plan=lambda _: 1 / 0)
    assert (result.steps["c"].output, caplog.text.count("a listener failed")) == (["kept"], 4)


def test_the_deadline_is_kept_while_a_callback_hangs():
    release = threading.Event()
    ai = pooled(Scripted("quick", lambda _: release.wait(PATIENCE_S)))
    result = ai.execute(
        plan(step("a"), step("b", after="a")), deadline=0.5, on_step=lambda *_: release.wait(PATIENCE_S)
    )
    release.set()
    assert statuses(result) == {"a": "ok", "b": "failed"} and "deadline" in result.steps["b"].error


def test_a_step_is_retried_while_a_question_is_open():
    retried, writer = threading.Event(), Scripted()
    workers = {"work": [Scripted(ValueError(), lambda _: retried.set() or "")], "send": [writer]}
    ai = orchestrator(work, {"name": "send"}, workers=workers, consent=lambda *_: retried.wait(PATIENCE_S))
    assert ai.execute(plan(step("a"), step("b", "send"), source="llm")).status == "ok"


def test_consent_that_comes_after_the_deadline_starts_nothing():
    ended, writer = threading.Event(), Scripted()
    ai = orchestrator({"name": "send"}, workers={"send": [writer]}, consent=lambda *_: ended.wait(PATIENCE_S))
    result = ai.execute(plan(step("a", "send"), source="llm"), deadline=0.3, on_step=lambda *_: ended.set())
    assert (statuses(result), writer.calls) == ({"a": "skipped"}, [])


def test_an_async_tool_is_cancelled_at_each_time_limit():
    cancelled = threading.Semaphore(0)

    @tool(effects="none")
    async def hang() -> None:
        try:
            await asyncio.sleep(3600)
        finally:
            cancelled.release()

    assert orchestrator(hang).execute(plan(step("a", "hang")), timeout=0.3).steps["a"].attempts == 3
    assert all(cancelled.acquire(timeout=PATIENCE_S) for _ in range(3))


TRACED = """
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export
from orchestai import Orchestrator

def greet(name: str) -> str:
    raise ValueError(name)

trace.set_tracer_provider(provider := TracerProvider())
exporter = export.ConsoleSpanExporter(formatter=lambda span: span.to_json(None) + "\\n")
provider.add_span_processor(export.SimpleSpanProcessor(exporter))
with trace.get_tracer("test").start_as_current_span("caller"):
    Orchestrator([greet]).execute({"steps": [{"id": "s1", "tool": "greet", "args": {"name": "private"}}]})
"""


def test_spans_nest_under_the_callers_and_hold_no_text():
    printed = subprocess.run([sys.executable, "-c", TRACED], capture_output=True, text=True, check=True).stdout
    run, attempt, caller = map(json.loads, printed.splitlines())
    assert (run["name"], attempt["name"]) == ("invoke_workflow orchestai", "execute_tool greet")
    assert (run["parent_id"], attempt["parent_id"]) == (caller["context"]["span_id"], run["context"]["span_id"])
    assert run["start_time"] <= attempt["start_time"] <= attempt["end_time"] <= run["end_time"]
    assert attempt["status"]["status_code"] == "ERROR" and "private" not in printed
