from concurrent.futures import ThreadPoolExecutor

import pytest
from support.planners import EXAMPLES, TOOLS

from orchestai import Orchestrator, evaluate
from orchestai.core.errors import InputError
from orchestai.core.examples import Request
from orchestai.planning.reading import SHORTLIST, read


def calls(plan):
    return [(step.tool, step.args) for step in plan.steps]


def test_a_value_it_never_saw_is_copied_from_the_request(planner):
    plan = planner.plan("What's the weather in Cairo?")
    assert calls(plan) == [("weather", {"city": "Cairo"})]
    assert not plan.abstained and plan.source == "learned"


def test_numbers_enums_and_lists_get_their_types(planner):
    plan = planner.plan("Order seven small pizzas with tuna and ham")
    assert calls(plan) == [("order", {"count": 7, "size": "small", "toppings": ["tuna", "ham"]})]


def test_a_field_of_an_earlier_result_reaches_the_next_step(planner):
    result = Orchestrator(TOOLS, planner.with_settings(threshold=0)).run("Find Nora and send an invitation")
    assert result.steps["s2"].output == "Invited nora@example.org"


@pytest.mark.parametrize("name", ["a.o'kafor-2+x@mail-1.example.org", "https://example.org/a?b=1", "report_v2.pdf"])
def test_no_span_starts_or_ends_inside_an_address_or_a_file_name(planner, name):
    reading = read(Request(request=f"Use '{name}'.Then stop"), planner.encoder, planner.index)
    starts, _, ends = (column.nonzero()[:, 0].tolist() for column in reading.bounds[1].T)
    spans = {reading.text(first, last) for first in starts for last in ends if first <= last}
    assert {span for span in spans if span in name and span != "'" and span != "."} == {name} and "Then" in spans


def test_a_required_argument_is_reported_missing(planner):
    plan = planner.plan("How warm is it today?")
    assert plan.abstained and plan.missing == ["s1.city"] and "'city'" in plan.reason


@pytest.mark.parametrize("text", ["Play some blues", "Refactor the kernel's scheduler in Rust", "ᚠᚢᚦ 🙂 \x00"])
def test_a_strange_request_is_abstained_on_with_a_reason(planner, text):
    plan = planner.plan(text)
    assert plan.abstained and plan.reason and plan.confidence < planner.threshold


def test_a_request_that_needs_too_many_steps_is_abstained_on(planner):
    plan = planner.with_settings(max_steps=1).plan("Find Ada and send an invitation")
    assert plan.abstained and "limit of 1 steps" in plan.reason


def test_long_and_empty_requests_are_refused_but_do_not_stop_a_batch(planner):
    long = "weather " * 600
    for text, message in [(long, "limit of 512 tokens"), (" \n", "empty")]:
        with pytest.raises(InputError, match=message):
            planner.plan(text)
    plans = planner.plan_batch([Request(request=text) for text in [long, "is it raining in Oslo", ""]])
    assert [plan.abstained for plan in plans] == [True, False, True]


def test_a_batch_and_threads_give_what_one_at_a_time_gives(planner):
    texts = [example["request"] for example in EXAMPLES[::5]]
    alone = [planner.plan(text) for text in texts]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(planner.plan, texts)) == alone
    batch = planner.plan_batch([Request(request=text) for text in texts])
    assert list(map(calls, batch)) == list(map(calls, alone))
    assert [plan.confidence for plan in batch] == pytest.approx([plan.confidence for plan in alone], abs=0.01)


def test_a_beam_finds_the_same_plans_where_the_planner_is_sure(planner):
    for text in ["Invite Omar to the party", "Forecast for Lima, please"]:
        assert calls(planner.with_settings(beam=4).plan(text)) == calls(planner.plan(text))


@pytest.mark.parametrize("distractors", [0, SHORTLIST + 50])
def test_it_chooses_a_tool_it_never_saw_by_its_description(planner, distractors):
    tools = [
        {"name": "water_plants", "description": "Turn on the sprinklers to water the plants in the garden"},
        {"name": "lock_doors", "description": "Lock all the doors of the house"},
        *({"name": f"ledger_{n}", "description": f"Audit ledger number {n}"} for n in range(distractors)),
    ]
    other = planner.with_tools(tools)
    assert other.plan("please lock the doors").steps[0].tool == "lock_doors"
    assert other.plan("the plants need some water").steps[0].tool == "water_plants"
    assert planner.plan("is it raining in Oslo").steps[0].tool == "weather"


def test_a_higher_precision_never_lowers_the_threshold(planner):
    thresholds = [planner.with_settings(precision=precision).threshold for precision in (0.5, 0.9, 0.999)]
    assert thresholds == sorted(thresholds) and thresholds[0] < thresholds[-1]


def test_evaluate_counts_a_wrong_label_as_wrong(planner):
    scores = evaluate(planner, [EXAMPLES[0], {"request": EXAMPLES[0]["request"], "steps": ["invite"], "tags": ["odd"]}])
    assert scores.examples["exact"].to_list() == [1, 0]
    assert scores.overall.select("subset", "n", "accuracy").rows() == [("all", 2, 0.5), ("odd", 1, 0)]


def test_evaluate_gives_the_same_columns_whatever_it_could_score(planner):
    usual, none_accepted = (evaluate(planner.with_settings(threshold=least), EXAMPLES[:2]).overall for least in (0, 1))
    assert none_accepted.schema == usual.schema and none_accepted["precision"].to_list() == [None]
