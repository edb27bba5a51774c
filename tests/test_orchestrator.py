"""The orchestrator over a planner that was really trained."""

from pathlib import Path

import pytest
from support.llm_server import LLMServer
from support.runs import ref, step, workspace  # noqa: F401

from orchestai import Orchestrator, tool, train_planner
from orchestai.core.errors import InputError
from orchestai.toolbox.tools import TOOLS

SURE = {"planner.threshold": 0}


@tool(effects="none")
def shout(text: str) -> str:
    """Put a text in capitals."""
    return text.upper()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    note = {"$input": "note.txt"}
    plans = {
        "shout this": [step("s1", "shout", text=note)],
        "list the keywords": [step("s1", "keywords", text=note)],
        "list the keywords and shout them": [step("s1", "keywords", text=note), step("s2", "shout", text=ref("s1"))],
    }
    examples = [
        {"request": f"{before}{request}{after}", "inputs": ["note.txt"], "steps": steps}
        for request, steps in plans.items()
        for before in ("", "please ", "can you ", "now ", "kindly ")
        for after in ("", " for me", ", thanks", " quickly")
    ]
    path = tmp_path_factory.mktemp("planner")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ORCHESTAI_WORKSPACE", str(tmp_path_factory.mktemp("workspace")))
        config = {"planner": {"augment_to": 0, "epochs": 15, "batch_size": 8}}
        train_planner([shout, TOOLS["keywords"]], examples, config).save(path)
    return path


def test_a_request_is_planned_run_and_logged(folder):
    Path("note.txt").write_text("hello")
    ai = Orchestrator([shout, TOOLS["keywords"]], folder, config=SURE)
    result = ai.run("please shout this", inputs=["note.txt"])
    assert (result.plan.source, result.steps["s1"].output) == ("learned", "HELLO")
    assert [(record["request"], record["inputs"]) for record in ai.log] == [("please shout this", {"note.txt": "text"})]


def test_a_planner_alone_brings_its_catalogue_of_which_only_built_in_tools_can_run(folder):
    Path("note.txt").write_text("hello")
    ai = Orchestrator(planner=folder, config=SURE)
    plan = ai.plan("list the keywords and shout them", ["note.txt"])
    assert [worker is not None for worker in ai.route(plan).values()] == [True, False]
    with pytest.raises(InputError, match="shout is only a definition"):
        ai.execute(plan, ["note.txt"])


def test_a_request_too_long_for_the_planner_is_abstained_on_unless_an_llm_can_take_it(folder):
    long = "shout " * 2000
    assert Orchestrator([shout], folder).plan(long).abstained
    with LLMServer('{"steps": [{"id": "s1", "tool": "shout", "args": {"text": "hi"}}]}') as server:
        ai = Orchestrator([shout], folder, config={"workers": {"own": server.worker()}})
        assert ai.run(long).steps["s1"].output == "HI"


def test_the_planner_is_not_loaded_to_run_a_ready_plan():
    ai = Orchestrator([shout], planner="no such folder")
    assert ai.execute({"steps": [step("s1", "shout", text="hi")]}).status == "ok"
    with pytest.raises(InputError, match="no such folder"):
        ai.plan("shout hi")
