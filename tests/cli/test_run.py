"""`run` and `resume` as real processes, with real signals and a real terminal."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.runs import plan, ref, step, workspace  # noqa: F401

COMMAND = [sys.executable, "-c", "from orchestai.cli import main; main()"]
TOOLS = """
import os, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from orchestai import tool

def note(text):
    with Path(__file__).with_name("calls.txt").open("a") as file:
        print(text, file=file)

@tool(effects="none")
def work(text: str = "") -> str:
    note(text)
    print("chatter"); os.write(1, b"more chatter")
    while text.startswith("slow") and not Path(__file__).with_name("go").exists():
        time.sleep(0.02)
    return text

@tool
def send(text: str) -> str:
    return work(text)

@tool
def hang() -> None:
    ThreadPoolExecutor().submit(time.sleep, 3600).result()
"""


def run_of(*steps, **notes):
    Path("tools.py").write_text(TOOLS)
    Path("plan.json").write_text(json.dumps(plan(*steps, **notes)))
    return ["run", "--plan", "plan.json", "--tools", "tools.py"]


def orchestai(*arguments, stdin=subprocess.DEVNULL, **options):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, timeout=120, stdin=stdin, **options)


def calls():
    return sorted(Path("calls.txt").read_text().split()) if Path("calls.txt").exists() else []


def stopped(arguments, how, once):
    """Run a command, and send it a signal once these calls have begun."""
    process = subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    give_up = time.monotonic() + 120
    while calls() != once and process.poll() is None and time.monotonic() < give_up:
        time.sleep(0.02)
    process.send_signal(how)
    errors = process.communicate(timeout=120)[1]
    Path("go").touch()
    return process.returncode, errors


def test_it_shows_each_result_with_its_worker_time_and_cost_as_plain_text():
    Path("in.txt").write_text("[red]:smile: \x1b[2J")
    done = orchestai(*run_of(step("a", text={"$input": "in.txt"}), step("b", text=ref("a"))), "-i", "in.txt")
    assert done.returncode == 0 and "ok: 2 of 2 steps" in done.stdout
    assert "b work  function · " in done.stdout and " s · $0.00\n  [red]:smile: \\x1b[2J\n" in done.stdout


def test_json_is_alone_on_standard_output_and_a_hung_step_fails_the_run():
    done = orchestai(*run_of(step("a", text="hi"), step("b", "hang")), "--json", "--timeout", "2")
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"], result["steps"]["a"]["output"]) == (1, "failed", "hi")
    assert result["steps"]["b"]["error"].startswith("outcome unknown")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", " "], "the request is empty"),
        (["run"], "either a request or --plan"),
        (["run", "Summarise", "-i", "absent.txt"], "absent.txt: No such file"),
        (["run", "Summarise", "-i", "empty.txt"], "empty.txt: the file is empty"),
        (["run", "--plan", "plan.json"], "plan.json: step a: unknown step 'z'"),
        (["resume", "last"], "no unfinished run"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(arguments, message):
    run_of(step("a", after="z"))
    Path("empty.txt").touch()
    done = orchestai(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1) and message in done.stderr


def test_escapes_in_an_error_are_spelt_out():
    done = orchestai(*run_of(step("a\x1b[2J", "wrok")))
    assert done.returncode == 2 and "step a\\x1b[2J" in done.stderr


def test_a_run_that_cannot_be_logged_says_so_and_exits_1(workspace):  # noqa: F811
    workspace.mkdir()
    (workspace / "execution_logs").touch()
    done = orchestai(*run_of(step("a", "send", text="once")))
    assert done.returncode == 1 and "could not be logged" in done.stderr and "is kept" in done.stderr
    (workspace / "execution_logs").unlink()
    assert (orchestai("resume", "last").returncode, calls()) == (0, ["once"])


def test_an_abstained_plan_needs_yes():
    command = run_of(step("a"), abstained=True, reason="unsure", confidence=0.2, source="learned")
    refused = orchestai(*command, "--json")
    assert (refused.returncode, json.loads(refused.stdout)["reason"], calls()) == (3, "unsure", [])
    assert orchestai(*command, "--yes").returncode == 0


def test_consent_is_asked_for_at_a_terminal():
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\nn\n")
    steps = [step("a", "send", text="one"), step("b", "send", text=[ref("a"), "two"])]
    done = orchestai(*run_of(*steps, source="llm"), stdin=terminal)
    os.close(keyboard), os.close(terminal)
    assert (done.returncode, calls()) == (1, ["one"]) and "text = 'one, two'" in done.stderr


def test_ctrl_c_logs_finished_work_and_the_run_resumes_from_any_folder(workspace):  # noqa: F811
    command = run_of(step("a", text="first"), step("b", after="a", text="slow1"), step("c", after="a", text="slow2"))
    status, errors = stopped(command, signal.SIGINT, once=["first", "slow1", "slow2"])
    [log] = (workspace / "execution_logs").iterdir()
    record = json.loads(log.read_text())
    assert (status, record["steps"]["a"]["output"]) == (130, "first")
    assert f"orchestai resume {record['run_id']}" in errors and "Traceback" not in errors
    assert orchestai("resume", record["run_id"], cwd=workspace).returncode == 0
    assert calls() == ["first", "slow1", "slow1", "slow2", "slow2"]


def test_after_kill_9_an_unsafe_step_in_flight_is_reported_and_repeated_only_on_request():
    command = run_of(step("a", "send", text="first"), step("b", "send", after="a", text="slow"))
    stopped(command, signal.SIGKILL, once=["first", "slow"])
    reported = orchestai("resume", "last", "--json")
    assert reported.returncode == 1 and "outcome unknown" in json.loads(reported.stdout)["steps"]["b"]["error"]
    Path("tools.py").write_text(TOOLS.replace("0.02", "0.03"))
    changed = orchestai("resume", "last", "--repeat", "b")
    assert (changed.returncode, "has changed" in changed.stderr, calls()) == (2, True, ["first", "slow"])
    Path("tools.py").write_text(TOOLS)
    assert (orchestai("resume", "last", "--repeat", "b").returncode, calls()) == (0, ["first", "slow", "slow"])
