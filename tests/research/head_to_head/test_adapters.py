"""One contract for every adapter. The LLM is a scripted server that always answers rightly."""

import json
from dataclasses import dataclass

import pytest
from support.llm_server import LLMServer, Reply

from orchestai import train_planner
from orchestai.core.step import reference

SEED = 3


@dataclass
class ToolCall(Reply):
    name: str = ""
    args: dict | None = None

    def body(self):
        body, function = super().body(), {"name": self.name, "arguments": json.dumps(self.args)}
        body["choices"][0]["message"] |= {"tool_calls": [{"id": self.text, "type": "function", "function": function}]}
        return body


def oracle(scenario):
    """An LLM that knows the right plans, but learns ids only from tools, and the missing detail only by asking."""

    def answer(call):
        said = [message["content"] or "" for message in call.body["messages"]]
        plain = "\n".join(said).replace("\\", "")  # one prompt quotes the request as JSON
        (task,) = [task for task in scenario.tasks(SEED, "dev") if task.text in plain]
        lacking = task.unclear and scenario.clarification not in plain
        if "tools" not in call.body:
            unclear = [step | {"args": {"name": step["args"].get("name")}} for step in task.steps]
            return json.dumps({"steps": unclear if lacking else task.steps})
        if lacking:
            return ToolCall("asked", name="ask_user", args={"question": "Which email?"})
        results = {message.get("tool_call_id"): message["content"] for message in call.body["messages"]}
        for step in task.steps:
            if step["id"] not in results:
                wired = {name: ref for name, value in step["args"].items() if (ref := reference(value))}
                ids = {name: json.loads(results[ref.name])[ref.field] for name, ref in wired.items()}
                return ToolCall(step["id"], name=step["tool"], args=step["args"] | ids)
        return "Done."

    return answer


@pytest.fixture(scope="module")
def planner(scenario, tmp_path_factory):
    """Too briefly trained to be good, which the contract does not ask of it."""
    folder = tmp_path_factory.mktemp("planner")
    settings = {"epochs": 4, "augment_to": 0, "batch_size": 8, "width": 64, "cache": tmp_path_factory.mktemp("cache")}
    train_planner(scenario.tools, scenario.examples[:60], {"planner": settings}).save(folder / "planner")
    return folder / "planner"


@pytest.mark.parametrize(
    ("adapter", "package", "threshold"),
    [
        ("orchestai", "orchestai", 0),
        ("orchestai hybrid", "orchestai", 1),  # so that every request goes to the LLM
        ("llm planner", "orchestai", None),
        ("langgraph_react:ReAct", "langgraph", None),
    ],
)
def test_contract(adapter, package, threshold, scenario, trial, request, tmp_path):
    options = {}
    if threshold is not None:
        options = {"planner": request.getfixturevalue("planner"), "config": {"planner.threshold": threshold}}
    with LLMServer(oracle(scenario)) as server:
        llm = {"model": "scripted", "api_base": server.url, "parameters": {"temperature": 0}}
        done = trial(adapter, seed=SEED, wording="dev", llm=llm, options=options, limits={"probe_s": 3})

    stored, metrics = json.loads((tmp_path / "trial" / "metrics.json").read_text()), done.metrics
    assert stored["metrics"] == metrics
    assert stored["about"]["version"].startswith(f"{package} ")
    assert [(each["status"], each["attempts"]) for each in stored["requests"]] == [("answered", 1)] * 6
    assert (metrics["TOK_IN"], metrics["TOK_OUT"]) == (10 * len(server.calls), 5 * len(server.calls))
    assert metrics["token_discrepancy"] == 0
    asked = {each.name: each.clarifications[0]["answer"] for each in done.requests if each.clarifications}
    assert asked["register"] == scenario.clarification
    if adapter == "orchestai":
        assert not server.calls
        assert metrics["AEI"] is None
        assert any(each.calls for each in done.requests)
        return
    marks = {name: metrics[name] for name in ("requests_right", "wrong_writes", "CRUDe", "Q*", "HIT")}
    assert marks == {"requests_right": 1, "wrong_writes": 0, "CRUDe": 12, "Q*": 1, "HIT": 1}

    prompt = json.dumps(server.calls[0].body)
    assert all(name in prompt for name in scenario.tools)
    shown = [example.request for example in scenario.examples if example.request in prompt.replace("\\", "")]
    assert len(shown) >= 4
