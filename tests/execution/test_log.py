import errno
import json
import re
import subprocess
import sys
from typing import Any

import pytest
from support.runs import Scripted, orchestrator, plan, pooled, ref, statuses, step, work, workspace  # noqa: F401

from orchestai import OrchestAIError, tool


def text_of(ai):
    return "".join(path.read_text() for path in ai.log.folder.rglob("*.json*"))


def fill_disk(monkeypatch, module, after=0):
    """Let `after` writes through, and stop the next ones half way."""
    writes = []

    def write_all(file, data):
        writes.append(data)
        file.write(data if len(writes) <= after else data[:10])
        if len(writes) > after:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(f"orchestai.{module}.write_all", write_all)


def test_a_run_is_one_line_with_its_plan_attempts_and_outputs():
    ai = pooled(Scripted(ValueError("once"), "fine"))
    result = ai.execute(plan(step("a", text="hi")))
    [path], [record] = ai.log.folder.iterdir(), ai.log
    assert re.fullmatch(r"executions_\d{8}\.jsonl", path.name) and path.stat().st_mode & 0o077 == 0
    assert record["format"] == 1 and record.items() >= result.model_dump(mode="json").items()
    assert [attempt["error"] for attempt in record["steps"]["a"]["history"]] == ["ValueError: once", None]


def test_secrets_are_redacted_but_reach_the_next_step(monkeypatch):
    secrets = ['p@ss"wörd-1', "12345678", "gsk_" + "a1" * 20, "correct horse"]
    monkeypatch.setenv("MY_API_KEY", secrets[0])
    monkeypatch.setenv("DB_PASSWORD", secrets[1])
    worker = Scripted(" ".join(secrets[:3]) * 2000, {"password": secrets[3], "n": 12345678}, ValueError(secrets[0]))
    ai = pooled(worker)
    result = ai.execute(
        plan(step("a", text=secrets[2]), step("b", after="a", text="db://me:horse@host"), step("c", after="b"))
    )
    assert secrets[0] in result.steps["a"].output and result.steps["c"].error == "ValueError: [redacted]"
    assert not any(part in text_of(ai) for part in ("p@ss", "gsk_", "horse", " 12345678"))
    assert next(iter(ai.log))["steps"]["b"]["output"] == {"password": "[redacted]", "n": 12345678}


def test_a_large_output_is_stored_apart():
    ai = pooled(Scripted("x" * 100_000))
    assert len(ai.execute(plan(step("a"), step("b"))).steps["a"].output) == 100_000
    name = next(iter(ai.log))["steps"]["b"]["output"]["$file"]
    assert json.loads((ai.log.folder / name).read_text()) == "x" * 100_000


def test_a_setting_keeps_text_out():
    ai = pooled(Scripted("private" * 20_000, ValueError("private")), config={"log.text": False})
    ai.execute(plan(step("a", text="private"), step("b", text=["private", ref("a")]), reason="private"))
    assert "private" not in text_of(ai)
    assert next(iter(ai.log))["plan"]["steps"][1]["args"] == {"text": ["[omitted]", ref("a")]}


def test_a_generator_is_not_used_up_by_being_recorded():
    @tool(effects="none")
    def total(numbers: Any) -> int:
        return sum(numbers)

    ai = orchestrator({"name": "work"}, total, workers={"work": [Scripted(lambda _: iter([1, 2]))]})
    assert ai.execute(plan(step("a"), step("b", "total", numbers=ref("a")))).steps["b"].output == 3


def test_a_torn_last_line_is_reported_and_loses_no_run(caplog):
    ai = orchestrator(work)
    first = ai.execute(plan(step("a")))
    [path] = ai.log.folder.iterdir()
    path.write_bytes(path.read_bytes() + b'{"format": 1, "run')
    second = ai.execute(plan(step("a")))
    assert "last line is torn" in caplog.text
    assert [record["run_id"] for record in ai.log] == [first.run_id, second.run_id]


def test_a_full_disk_at_the_log_keeps_the_result_the_journal_and_earlier_runs(monkeypatch, caplog):
    ai = orchestrator(work)
    ai.execute(plan(step("a")))
    before = text_of(ai)
    fill_disk(monkeypatch, "storage.jsonl")
    result = ai.execute(plan(step("a", text="kept")))
    assert (result.steps["a"].output, result.logged, text_of(ai)) == ("kept", False, before)
    assert "was not logged: No space left on device" in caplog.text and "journal of run" in caplog.text
    monkeypatch.undo()
    assert ai.resume().steps["a"].attempts == 1 and list(ai.log)[-1]["steps"]["a"]["output"] == "kept"
    assert not list((ai.workspace / "journals").iterdir())


def test_a_full_disk_at_the_journal_stops_unsafe_steps(monkeypatch):
    worker = Scripted()
    ai = orchestrator(work, {"name": "send"}, workers={"send": [worker]})
    steps = plan(step("a"), step("b", "send", after="a"), step("c", after="a"))
    fill_disk(monkeypatch, "execution.journal")
    with pytest.raises(OrchestAIError, match="journal: No space left"):
        ai.execute(steps)
    fill_disk(monkeypatch, "execution.journal", after=1)
    assert statuses(ai.execute(steps)) == {"a": "ok", "b": "failed", "c": "ok"} and not worker.calls
    monkeypatch.undo()
    assert ai.resume("last").status == "ok"


def test_several_processes_share_a_workspace_and_load_no_torch():
    script = """
import sys
from orchestai import Orchestrator

def long() -> str:
    return "x" * 50_000

ai = Orchestrator([long])
for _ in range(30):
    ai.execute({"steps": [{"id": "a", "tool": "long"}]})
assert "torch" not in sys.modules
"""
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(3)]
    assert [process.wait(120) for process in processes] == [0, 0, 0]
    assert len({json.loads(line)["run_id"] for line in text_of(orchestrator(work)).splitlines()}) == 90
