import pytest

from orchestai import Plan, Result
from orchestai.core.result import Attempt, StepResult, dollars


def test_text_stays_text_in_a_notebook_and_a_result_survives_json():
    done = StepResult.of("ok", [Attempt("<w>", 0.0, 1.0, cost_usd=0.5)], "<script>", None)
    plan = Plan.model_validate({"steps": [{"id": "<a>", "tool": "<t>"}]})
    result = Result(run_id="r", status="ok", plan=plan, cost_usd=0.5, wall_s=2.0, steps={"<a>": done})
    page = result._repr_html_()
    assert not any(tag in page for tag in ("<script>", "<w>", "<a>", "<t>"))
    assert "&lt;w&gt; · 1.00 s · $0.50" in page and "width:50.0%" in page
    assert Result.model_validate_json(result.model_dump_json()) == result


@pytest.mark.parametrize(("amount", "shown"), [(0, "$0.00"), (1.5, "$1.50"), (2e-5, "$0.00002"), (1e-9, "<$0.000001")])
def test_a_small_cost_is_not_rounded_to_nothing(amount, shown):
    assert dollars(amount) == shown


def test_escapes_are_spelt_out_wherever_a_result_is_printed():
    failed = StepResult.of("failed", [Attempt("w\x1b[1m", 0.0)], None, "\x1b]0;title\x07 \u202e \ud83d")
    plan = Plan.model_validate({"steps": [{"id": "a\x9b2J", "tool": "t\r"}]})
    result = Result(run_id="r", status="failed", plan=plan, cost_usd=0, wall_s=1, steps={"a\x9b2J": failed})
    for shown in (str(result), result._repr_html_()):
        assert shown.replace("\n", "").isprintable() and "\\x1b]0;title" in shown
