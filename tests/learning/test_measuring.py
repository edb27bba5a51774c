import json
from pathlib import Path

import pytest
from support.commands import orchestai  # noqa: F401
from support.llm_server import LLMServer, Reply
from support.runs import Scripted, orchestrator, pooled, workspace  # noqa: F401

from orchestai import OrchestAIError, WorkerError, measure

CASES = [{"text": word, "expected": word.upper()} for word in ["a", "b", "c", "d", "e", "f", "g", "h"]]


def test_each_worker_tries_each_case_and_nothing_is_logged():
    ai = pooled(Scripted(str.upper, name="right", price=0.5), Scripted("A", WorkerError("no"), "B", name="poor"))
    outcomes = measure(ai, "work", CASES[:3], "exact")
    assert outcomes.select("query", "worker", "score", "cost_usd", "flagged").rows() == [
        *((query, "right", 1.0, 0.5, False) for query in "abc"),
        *[("a", "poor", 1.0, 0.0, False), ("b", "poor", 0.0, 0.0, True), ("c", "poor", 0.0, 0.0, False)],
    ]
    assert not list(ai.log)


def test_the_budget_ends_it_with_the_outcomes_so_far(caplog):
    assert len(measure(pooled(Scripted(price=0.4)), "work", CASES, budget=1)) == 2
    assert "over budget" in caplog.text


def test_a_worker_that_is_down_is_reported_and_not_scored():
    with pytest.raises(OrchestAIError, match="scripted: no key"):
        measure(pooled(Scripted(WorkerError("no key"))), "work", CASES)


def test_a_rate_limit_is_waited_out_and_never_scored():
    limit = WorkerError("slow down", rate_limited=True, retry_after_s=0.001)
    outcomes = measure(pooled(Scripted(limit, limit, str.upper)), "work", CASES[:2], "exact")
    assert outcomes.select("score", "flagged").rows() == [(1.0, False)] * 2
    assert measure(pooled(Scripted(str.upper, limit)), "work", CASES, "exact")["score"].to_list() == [1.0]


def test_an_llms_outage_is_waited_out_but_its_bad_replies_are_scored_however_many():
    cut = Reply("A", finish_reason="length")
    with LLMServer(Reply(status=429), Reply(status=503), "A", cut, " ", "<think>", cut, cut, cut, "H") as server:
        ask = {"description": "Ask", "prompt": "{text}"}
        outcomes = measure(orchestrator(config={"workers.own": server.worker(), "tools.ask": ask}), "ask", CASES)
    assert outcomes["score"].to_list() == [1, 0, 0, 0, 0, 0, 0, 1] and len(server.calls) == 10


def test_the_budget_of_a_run_holds_for_the_whole_measurement():
    assert len(measure(pooled(Scripted(price=0.4), config={"execution.budget_usd": 1}), "work", CASES)) == 2


@pytest.mark.parametrize("out", [None, "outcomes.jsonl"])
def test_what_was_paid_for_before_a_kill_is_not_paid_for_again(out):
    def dying(output, case):
        if len(worker.calls) == 4:
            raise SystemExit
        return 1

    ai = pooled(worker := Scripted(price=0.1))
    with pytest.raises(SystemExit):
        measure(ai, "work", CASES, dying, out=out)
    assert measure(ai, "work", CASES, dying, out=out)["query"].to_list() == list("abcdefgh")
    assert len(worker.calls) == len(CASES) + 1
    assert out is None or len(Path(out).read_text().splitlines()) == len(CASES)


def test_a_tool_that_writes_is_not_run_unasked():
    with pytest.raises(OrchestAIError, match="confirm=False"):
        measure(pooled(Scripted(), config={"tools.work.effects": "repeatable"}), "work", CASES)


def test_an_unsafe_tool_is_not_repeated():
    def send(text: str) -> str:
        return text

    with pytest.raises(OrchestAIError, match="unsafe"):
        measure(orchestrator(send), "send", CASES)


def test_the_command_adds_outcomes_that_can_be_trained_on(orchestai):  # noqa: F811
    with LLMServer(Reply("yes")) as server:
        tools = {"ask": {"description": "Ask", "prompt": "{text}", "pool": ["one", "two"]}}
        settings = {"workers": {"one": server.worker(), "two": server.worker()}, "tools": tools}
        Path("orchestai.yaml").write_text(json.dumps(settings))
        Path("cases.csv").write_text("Text;Expected\nfirst;yes\nsecond;no\n")
        for worker in ("one", "two"):
            status, printed, _ = orchestai(
                "measure", "ask", "--cases", "cases.csv", "--out", "o.jsonl", "--worker", worker
            )
            assert status == 0 and printed.startswith(f"{worker}: score 0.500, $0.0200 for 1,000")
    assert [json.loads(line)["worker"] for line in Path("o.jsonl").read_text().splitlines()] == ["one"] * 2 + [
        "two"
    ] * 2
