import json

from plan_tables import compared

from orchestai import Plan
from orchestai.core.examples import Example
from orchestai.toolbox.tools import TOOLS

FILE = {"$input": "a.txt"}


def step(id, tool, text, **args):
    return {"id": id, "tool": tool, "args": {"text": text, **args}}


def marks(predicted, right, **verdict):
    example = Example.model_validate({"request": "Do it", "inputs": {"a.txt": "text"}, "steps": right})
    table = compared([Plan.model_validate({"steps": predicted, **verdict})], [example], TOOLS)
    rows = table.drop_nulls("step").select("side", "step", "differs", "sources").rows()
    return table["verdict"][0], {(side, id): (differs, json.loads(sources)) for side, id, differs, sources in rows}


def test_ids_and_order_are_no_difference():
    verdict, steps = marks(
        [step("s1", "translate", FILE, language="de"), step("s2", "translate", FILE, language="fr")],
        [step("s1", "translate", FILE, language="fr"), step("s2", "translate", FILE, language="de")],
    )
    assert verdict == "right, accepted"
    assert list(steps.values()) == [(None, {"a.txt": True})] * 4


def test_an_extra_step_a_wrong_source_and_a_wrong_option_are_marked():
    verdict, steps = marks(
        [step("s1", "keywords", FILE), step("s2", "translate", {"$step": "s1"}, language="de")],
        [step("s1", "summarize", FILE), step("s2", "translate", {"$step": "s1"}, language="fr")],
    )
    assert verdict == "wrong, accepted"
    for side in ("predicted", "right"):
        assert steps[side, "s1"] == ("step", {"a.txt": False})
        assert steps[side, "s2"] == ("arguments", {"s1": False})


def test_a_request_out_of_scope_has_no_right_steps():
    verdict, steps = marks([step("s1", "keywords", FILE)], [], abstained=True)
    assert (verdict, list(steps)) == ("out of scope, refused", [("predicted", "s1")])
