"""What a release stored still opens. Each archive in `formats/` is a workspace that one wrote: never regenerate it."""

import tarfile
from pathlib import Path

import pytest
from support import released
from support.routers import EASY, HARD, workers
from support.runs import Scripted, plan, pooled, step, workspace  # noqa: F401

from orchestai import Router
from orchestai.core.records import RunRecord
from orchestai.learning.learn import experience_of

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture(autouse=True)
def stored(workspace):  # noqa: F811
    with tarfile.open(FORMATS / "8bdeb5b.tar.gz") as archive:
        archive.extractall(workspace, filter="data")


def test_its_log_versions_prompts_and_router_open_whole():
    ai = pooled(*workers(), config={"router.policy": "learned"})
    assert [RunRecord.model_validate(record).status for record in ai.log] == ["ok", "failed"]
    assert [(version.kind, version.status) for version in ai.versions.list()] == [
        ("router", "live"),
        ("prompts", "live"),
        ("prompts", "rolled back"),
    ]
    assert ai.lineup.prompts == {"work": {"system": "Be brief."}}

    experience = experience_of(ai)
    assert not experience.skipped.total()
    assert ("small", 0.25) in [(outcome.worker, outcome.score) for outcome in experience.outcomes.values()]

    router = Router.load(ai.versions.show("router").folder / "router")
    assert router.models[""].predict([EASY, HARD])[:, 0, 0] == pytest.approx([0.9950, 0.1887], abs=1e-3)
    assert ai.execute(plan(step("a", text=HARD)), budget=0.01).steps["a"].worker == "large"


def test_its_failed_run_resumes_with_its_outputs_inputs_and_spending():
    result = released.orchestrator(Scripted(lambda text: text[-5:], price=0.25)).resume()
    assert [step.output for step in result.steps.values()] == ["sent hello", b"\xff", "hello", "sent hello"]
    assert ([step.attempts for step in result.steps.values()], result.cost_usd) == ([1, 1, 2, 1], 0.75)
