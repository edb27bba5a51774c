"""Tuning against a server whose skill depends on its prompt in a known way. The notebook tunes a real model."""

import json
import re
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from support.llm_server import LLMServer, Reply
from support.runs import orchestrator, plan, ref, step, workspace  # noqa: F401

from orchestai import OrchestAIError, tool, tune
from orchestai.core.errors import InputError
from orchestai.learning.tuning.record import tunings

WORDS = [f"word{n}" for n in range(40)]
CASES = [{"text": word, "expected": word.upper()} for word in WORDS]
RULE = "Use capitals."
GOOD = {"shout": {"system": RULE}}
SECRET = "sk-abcdefghij0123456789ABCDEF"


def pupil(call):
    """It shouts if it is told or shown how, and otherwise only every third word."""
    *before, last = (message["content"] for message in call.body["messages"])
    if "Write a better instruction" in last:
        return (
            f"Try this:\n```text\n{RULE} Never write {{placeholders}}.\n```"
            if "too quiet" in last
            else "```\nTry.\n```"
        )
    taught = any(RULE in text or re.fullmatch(r"WORD\d+", text) for text in before)
    return last.upper() if taught or int(re.search(r"\d+", last)[0]) % 3 == 0 else last


def loud(output, case):
    return (1, "") if output == case["text"].upper() else (0, "too quiet")


@tool(effects="none")
def grade(text: str) -> dict:
    """Say how loud a text is."""
    return {"score": float(text.isupper()), "feedback": "" if text.isupper() else "too quiet"}


@pytest.fixture
def server():
    with LLMServer(pupil) as server:
        yield server


def settings(server, **more):
    return {
        "workers": {"own": server.worker(max_tokens=20)},
        "tools": {"shout": {"description": "Shout a word", "system": "Shout.", "prompt": "{text}"}},
        "gate": {"held_out_share": 0.4, "min_examples": 8},
        "tune": {"repeats": 1, "trials": 2, "min_new": 5},
    } | {key.replace("__", "."): value for key, value in more.items()}


def ai_of(server, *tools, **more):
    return orchestrator(grade, *tools, config=settings(server, **more))


def shouted(ai, text):
    return ai.execute(plan(step("s1", "shout", text=text))).steps["s1"].output


def test_a_better_prompt_serves_only_between_approval_and_rollback(server):
    ai = ai_of(server)
    tuning = tune(ai, "shout", CASES, loud)
    assert tuning.report.ground == "lift" and tuning.report.candidate == 1
    assert tuning.curve["best_loss"].to_list() == [tuning.candidates[0].loss, 0]
    assert not list(ai.log) and shouted(ai, "word100") == "word100"
    ai.versions.approve(tuning.version)
    assert shouted(ai, "word100") == "WORD100"
    ai.versions.rollback("prompts")
    assert shouted(ai, "word100") == "word100"
    assert [run.model_dump() for run in tunings()] == [tuning.model_dump()]


@pytest.mark.parametrize("strategy", ["bayesian", "reflective"])
def test_the_search_never_sees_a_held_out_case(server, strategy):
    searched = []
    note = lambda _: searched.__setitem__(slice(None), server.calls)  # noqa: E731
    tuning = tune(ai_of(server, tune__strategy=strategy), "shout", CASES, loud, on_candidate=note)
    held_out = {WORDS[int(number) - 1] for number in tuning.scores}
    seen = {word for call in searched for word in re.findall(r"word\d+", call.prompt.lower())}
    assert tuning.report.passed and len(held_out) >= 8 and len(seen) >= 8 and not held_out & seen


def test_a_rewrite_reads_the_feedback_and_its_braces_stay_text(server):
    tuning = tune(ai_of(server, tune__strategy="reflective"), "shout", CASES, loud)
    assert tuning.report.passed
    assert server.calls[-1].body["messages"][0]["content"] == f"{RULE} Never write {{placeholders}}."


def test_a_seed_repeats_a_search_of_hyperparameters():
    def warm(call):
        return call.body["messages"][-1]["content"].upper() if call.body.get("top_p", 0) > 0.9 else "quiet"

    space = {"top_p": {"low": 0.2, "high": 1.0, "step": 0.2}, "max_tokens": {"low": 5, "high": 9}, "stop": [["."], "!"]}
    with LLMServer(warm) as server:
        ai = ai_of(server, tune__tools={"shout": {"strategy": "bayesian", "space": space, "max_examples": 0}})
        first, again, other = (tune(ai, "shout", CASES, loud, trials=25, seed=seed) for seed in (1, 1, 2))
    tried = [[candidate.prompts for candidate in tuning.candidates] for tuning in (first, again, other)]
    assert tried[0] == tried[1] != tried[2]
    assert first.report.passed and tried[0][-1]["shout"]["top_p"] == 1


class Mumble:
    def __init__(self, brief):
        self.turns = count()

    def propose(self, best, calls):
        return {"system": f"Mumble {next(self.turns)} {SECRET}"}

    def observe(self, loss):
        pass


def test_a_loser_is_dropped_early_and_no_secret_is_stored(workspace, monkeypatch):  # noqa: F811
    monkeypatch.setitem(sys.modules, "mine", sys.modules[__name__])
    with LLMServer(lambda call: "hm" if "Mumble" in call.prompt else pupil(call)) as server:
        ai = ai_of(server, tune__strategy="mine:Mumble")
        tuning = tune(ai, "shout", CASES, loud)
        assert [each.status for each in tuning.candidates] == ["best", "dropped", "dropped"]
        assert tuning.candidates[1].cases < tuning.candidates[0].cases
        assert tuning.version is None and "no candidate beat" in tuning.note
        assert tune(ai, "shout", CASES, loud, candidate={"shout": {"system": f"{RULE} {SECRET}"}}).report.passed
    stored = "".join(path.read_text() for path in workspace.rglob("*.json*"))
    assert "Mumble 1 [redacted]" in stored and SECRET not in stored


def test_a_workflow_is_scored_by_its_own_step_whose_tool_is_left_alone(server):
    steps = [step("s1", "shout", text={"$input": "Word List"}), step("echo", "echo", text=ref("s1"))]
    Path("plan.json").write_text(json.dumps(plan(*steps, step("judge", "grade", text=ref("s1")))))
    Path("cases.csv").write_text("\n".join(["word list", *WORDS]))
    ai = ai_of(server, tools__echo={"prompt": "{text}"})
    tuning = tune(ai, "plan.json", "cases.csv", "step:judge", guardrails="step:judge", only="shout")
    assert tuning.report.passed and tuning.report.guardrails["step:judge"][1] == 1
    assert tuning.candidates[-1].prompts["shout"]["examples"]  # its own best calls, as no case has an answer
    with pytest.raises(InputError, match="unknown tunable tool 'echo'"):
        tune(ai, plan(*steps), "cases.csv", "step:echo", only="echo")


def broken(output, case):
    raise ConnectionError("no judge")


def quiet(output, case):
    return output.islower()


@pytest.mark.parametrize(("guardrail", "reason"), [(quiet, "quiet is worse"), (broken, "broken could not run")])
def test_a_guardrail_refuses_a_candidate_that_scores_higher(server, guardrail, reason):
    ai = ai_of(server, gate__approval="automatic")
    tuning = tune(ai, "shout", CASES, loud, guardrails=[guardrail], candidate=GOOD)
    assert tuning.report.lift > 0.1 and reason in tuning.report.reason and not ai.versions.live()


def test_a_second_try_on_the_same_cases_needs_a_wider_interval(server):
    ai = ai_of(server)
    assert [tune(ai, "shout", CASES, loud, candidate=GOOD).report.level for _ in range(2)] == [0.95, 0.9875]


def test_a_misspelt_tool_under_tune_is_refused(server):
    with pytest.raises(InputError, match="did you mean 'shout'"):
        tune(ai_of(server, tune__tools={"shuot": {"max_examples": 0}}), "shout", CASES, loud)


@pytest.mark.parametrize(("evaluator", "cause"), [(broken, "no judge"), (lambda *_: 7, "less than or equal to 1")])
def test_an_evaluator_s_error_halts_the_run(server, evaluator, cause):
    ai = ai_of(server)
    with pytest.raises(OrchestAIError, match=cause):
        tune(ai, "shout", CASES, evaluator)
    [run] = tunings()
    assert run.status == "failed" and cause in run.note and not ai.versions.list()


def test_an_outage_is_never_scored_but_a_bad_reply_is():
    def fails_untaught(reply):
        return lambda call: pupil(call) if RULE in call.prompt else reply

    with LLMServer(fails_untaught(Reply("down", status=503))) as server, pytest.raises(OrchestAIError, match="down"):
        tune(ai_of(server), "shout", CASES, loud, candidate=GOOD)
    with LLMServer(fails_untaught(" ")) as server:
        assert tune(ai_of(server), "shout", CASES, loud, candidate=GOOD).report.current == 0


def test_a_setting_that_the_provider_refuses_fails_only_its_candidate():
    with LLMServer(lambda call: Reply("fixed", status=400) if "temperature" in call.body else pupil(call)) as server:
        tuning = tune(ai_of(server), "shout", CASES, loud)
    assert [each.status for each in tuning.candidates] == ["best", "failed", "best"] and tuning.report.passed


def test_the_budget_is_kept_and_leaves_enough_for_the_gate():
    def stubborn(call):  # some case is always wrong, so only the budget can end the search
        return "no" if call.prompt[-1] in "12" else pupil(call)

    with LLMServer(stubborn) as server:
        tuning = tune(ai_of(server), "shout", CASES, loud, trials=500, budget=0.003)
        assert "budget ran out" in tuning.note and tuning.report.passed
        assert tuning.spent_usd == pytest.approx(len(server.calls) * 20e-6) and tuning.spent_usd <= 0.003
        with pytest.raises(OrchestAIError, match="budget is too small"):
            tune(ai_of(server), "shout", CASES, loud, budget=0.0001)


def test_the_budget_of_a_run_holds_for_tuning_too(server):
    with pytest.raises(OrchestAIError, match="budget is too small"):
        tune(ai_of(server, execution__budget_usd=0.0001), "shout", CASES, loud)
    assert len(server.calls) * 20e-6 <= 0.0001


def test_replies_that_were_paid_for_before_a_kill_are_used_again(server, workspace):  # noqa: F811
    def dying(candidate):
        raise SystemExit

    with pytest.raises(SystemExit):
        tune(ai_of(server), "shout", CASES, loud, on_candidate=dying)
    paid, tuning = len(server.calls), tune(ai_of(server), "shout", CASES, loud)
    assert paid and tuning.report.passed and tuning.spent_usd == pytest.approx(len(server.calls) * 20e-6)
    assert not list((workspace / "receipts").iterdir())


def test_too_few_held_out_cases_are_refused_before_any_call(server):
    assert "too few" in tune(ai_of(server), "shout", CASES[:6], loud).report.reason and not server.calls


def test_a_case_that_the_candidate_shows_is_not_held_out(server):
    examples = [{"args": {"text": case["text"]}, "output": case["expected"]} for case in CASES]
    assert tune(ai_of(server), "shout", CASES, loud, candidate={"shout": {"examples": examples}}).report.examples == 0


def test_a_steadier_candidate_passes_at_parity():
    tries = {}

    def erratic(call):
        word = call.body["messages"][-1]["content"]
        return "0.5" if "temperature" in call.body else str(next(tries.setdefault(word, count())) % 2)

    with LLMServer(erratic) as server:
        ai = ai_of(server, tune__repeats=2)
        tuning = tune(ai, "shout", CASES, lambda output, _: float(output), candidate={"shout": {"temperature": 0}})
    assert tuning.report.ground == "steadier"


def test_a_recheck_rolls_back_once_the_lift_is_gone(server):
    ai = ai_of(server, gate__approval="automatic")
    with pytest.raises(InputError, match="no prompts are live"):
        tune(ai, "shout", CASES, loud, recheck_only=True)
    first = tune(ai, "shout", CASES, loud)
    kept = tune(ai, "shout", CASES, loud, recheck_only=True)
    assert first.live and not kept.rolled_back and kept.recheck.examples == first.report.examples
    with pytest.raises(InputError, match="is for shout by loud"):
        tune(ai, "shout", CASES, quiet, recheck_only=True)
    server.script = [lambda call: call.body["messages"][-1]["content"].upper()]  # the provider's model got better
    assert tune(ai, "shout", CASES, loud).rolled_back == first.version and not ai.versions.live()


def test_logged_calls_are_cases_and_enough_new_ones_make_it_due(server):
    ai = ai_of(server)

    def use(words):
        ai.execute(plan(*(step(word, "shout", text=word) for word in words)))

    use(WORDS)
    assert tune(ai, "shout", evaluator=loud, if_due=True).report.passed
    use([f"word{n}" for n in range(36, 44)])
    assert tune(ai, "shout", evaluator=loud, if_due=True) is None
    use(["word44"])
    assert tune(ai, "shout", evaluator=loud, if_due=True).status == "done"


def test_every_llm_of_the_pool_is_measured(server):
    with LLMServer(pupil) as second:
        ai = ai_of(server, workers__two=second.worker(), tools__shout__pool=["own", "two"])
        tune(ai, "shout", CASES, loud, candidate=GOOD)
    asked = [[call.body["messages"][-1]["content"] for call in each.calls] for each in (server, second)]
    assert all(asked) and not set(asked[0]) & set(asked[1])


def test_a_run_shows_as_running_and_keeps_its_candidates_when_interrupted(server):
    def interrupt(candidate):
        assert tunings()[0].status == "running"
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tune(ai_of(server), "shout", CASES, loud, on_candidate=interrupt)
    [path] = Path("workspace/tuning").glob("*.jsonl")
    assert tunings()[0].status == "interrupted"
    path.write_bytes(path.read_bytes()[:-20])  # as kill -9 might leave it
    assert tunings()[0].status == "interrupted" and len(tunings()[0].candidates) == 1


@tool
def send(text: str) -> str:
    """Send it."""


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("shuot", {}, "did you mean 'shout'"),
        ("grade", {}, "nothing to tune"),
        (plan(step("a", "shout", text={"$input": "text"}), step("b", "send", text=ref("a"))), {}, "unsafe to repeat"),
        (plan(step("a", "shout", text="same")), {}, "the same for every case"),
        ("shout", {"cases": [{"text": "a"}]}, "case 1: no 'expected'"),
        ("shout", {"cases": None}, "give cases"),
        ("shout", {"evaluator": "step:nope"}, "unknown step"),
        ("shout", {"trials": 0}, "trials"),
        ("shout", {"candidate": {"shout": {"pool": ["own"]}}}, "unknown setting 'pool'"),
        ("shout", {"candidate": {"shout": {"temperature": -1}}}, "temperature"),
    ],
)
def test_bad_input_is_refused_before_any_call(server, target, options, message):
    with pytest.raises(InputError, match=message):
        tune(ai_of(server, send), target, **{"cases": CASES} | options)
    assert not server.calls


def test_the_command(server):
    def orchestai(*arguments):
        command = [sys.executable, "-P", "-c", "from orchestai.cli import main; main()", "tune", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done

    Path("orchestai.yaml").write_text(json.dumps(settings(server)))
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, CASES)))
    Path("mine.py").write_text("def loud(output, case):\n    print('chatter')\n    return output.isupper()\n")
    arguments = ["shout", "--cases", "cases.jsonl", "--evaluator", "mine:loud", "--if-due"]
    done = orchestai(*arguments, "--json")
    assert json.loads(done.stdout)["report"]["ground"] == "lift" and "trial 1 (bayesian on shout)" in done.stderr
    assert orchestai(*arguments).stdout == "Not due.\n"
    assert "orchestai versions approve prompts-" in orchestai("--status").stdout
