import numpy as np
import pytest

from orchestai.core.errors import OrchestAIError
from orchestai.core.settings.learning import GateSettings
from orchestai.learning.gate import compare, is_held_out, recheck, submit
from orchestai.storage.files import write_json
from orchestai.storage.versions import Versions

SETTINGS, AUTOMATIC = GateSettings(), GateSettings(approval="automatic")
BASE = np.linspace(0.4, 0.6, 40)
NOISY = BASE + np.array([[-0.2], [0.0], [0.2]])


def prompts(folder, system="Be brief."):
    write_json(folder / "prompts.json", {"summarize": {"system": system}})


def test_a_lift_passes_at_the_threshold_of_its_kind():
    report = compare(BASE, BASE * 1.1, SETTINGS, "prompts")
    assert (report.ground, report.win_rate, report.automatic) == ("lift", 1, True)
    assert 0 < report.low < 0.05 < report.high
    assert "10.0% is needed" in compare(BASE, BASE * 1.09, SETTINGS, "prompts").reason
    assert compare(BASE, BASE * 1.03, SETTINGS, "planner").passed
    assert not compare(BASE, BASE * 1.03, GateSettings(planner={"lift": 0.05}), "planner").passed
    assert compare(BASE * 0, BASE, SETTINGS, "prompts").passed


def test_chance_seldom_passes():
    pairs = np.random.default_rng(0).random((200, 2, 40)) < 0.5
    assert sum(compare(*pair, SETTINGS, "prompts").passed for pair in pairs) <= 10


def test_parity_passes_only_with_less_variance():
    assert compare(NOISY, [BASE - 0.01] * 3, SETTINGS, "prompts").ground == "steadier"
    assert not compare(NOISY, [BASE - 0.03] * 3, SETTINGS, "prompts").passed
    assert not compare(NOISY, NOISY, SETTINGS, "prompts").passed
    assert not compare(NOISY, BASE, SETTINGS, "prompts").passed  # one run shows no variance


@pytest.mark.parametrize("guardrail", [None, (BASE, BASE - 0.01), (BASE, BASE * np.nan)])
def test_a_guardrail_that_is_worse_or_cannot_run_fails_the_candidate(guardrail):
    report = compare(BASE, BASE * 1.5, SETTINGS, "prompts", guardrails={"polite": guardrail})
    assert not report.passed and "polite" in report.reason


def test_too_few_examples_are_a_refusal_and_bad_scores_an_error():
    assert "too few" in compare(BASE[:19], BASE[:19] * 2, SETTINGS, "prompts").reason
    assert "too few" in compare([], [], SETTINGS, "router").reason
    for bad in (BASE[1:], BASE * np.nan):
        with pytest.raises(OrchestAIError):
            compare(BASE, bad, SETTINGS, "prompts")


def test_automatic_approval_counts_confirmed_examples_only(tmp_path):
    versions = Versions(tmp_path)
    few = compare(BASE, BASE * 1.5, SETTINGS, "prompts", confirmed=np.arange(40) < 10)
    enough = compare(BASE, BASE * 1.5, SETTINGS, "prompts", confirmed=np.arange(40) < 20)
    assert few.passed and "10 of them confirmed" in str(few)
    assert submit(versions, "prompts", prompts, few, AUTOMATIC).status == "candidate"
    assert submit(versions, "prompts", prompts, enough, SETTINGS).status == "candidate"
    assert submit(versions, "prompts", prompts, enough, AUTOMATIC).status == "live"


@pytest.mark.parametrize(
    ("first", "again", "guardrails", "rolled_back"),
    [
        (NOISY * 1.2, NOISY * 1.06, None, False),
        (NOISY * 1.2, NOISY * 1.04, None, True),
        (NOISY * 1.2, NOISY * 1.2, {"polite": (BASE, BASE / 2)}, True),
        (NOISY * 1.2, NOISY[:, :5] / 2, None, False),
        ([BASE] * 3, [BASE] * 3, None, False),
        ([BASE] * 3, NOISY, None, True),
        ([BASE] * 3, [BASE - 0.1] * 3, None, True),
    ],
)
def test_a_recheck_rolls_back_what_lost_its_ground(tmp_path, first, again, guardrails, rolled_back):
    versions = Versions(tmp_path)
    live = submit(versions, "prompts", prompts, compare(NOISY, first, SETTINGS, "prompts"), AUTOMATIC)
    report = compare(NOISY[:, : len(again[0])], again, SETTINGS, "prompts", guardrails=guardrails)
    assert recheck(versions, live, report, SETTINGS) == rolled_back
    assert versions.show(live.id).status == ("rolled back" if rolled_back else "live")


def test_many_tries_on_the_same_examples_do_not_make_a_lucky_pass_likely():
    dice, settings = np.random.default_rng(0), GateSettings(prompts={"lift": 0})

    def lucky():
        return any(compare(*dice.random((2, 40)), settings, "prompts", tries=n).passed for n in range(1, 21))

    assert sum(lucky() for _ in range(20)) <= 3  # of 20; with every interval at 95%, about 9


def test_secrets_are_not_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", secret := "hunter2hunter2")
    report = compare(BASE, BASE, SETTINGS, "prompts")
    submit(Versions(tmp_path), "prompts", lambda to: prompts(to, secret), report, SETTINGS, settings={"a": secret})
    assert not [path for path in tmp_path.rglob("*.json*") if secret in path.read_text()]


def test_the_split_depends_on_the_key_alone():
    assert 200 < sum(is_held_out(f"request {n}", 0.25) for n in range(1000)) < 300
    assert all(is_held_out(f"request {n}", 0.25) == is_held_out(f" Request  {n}", 0.25) for n in range(50))
