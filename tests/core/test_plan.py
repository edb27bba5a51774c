from xml.etree import ElementTree

import pytest

from orchestai import Plan
from orchestai.core.errors import InputError
from orchestai.toolbox.tools import TOOLS

INPUTS = {"a.txt": "text", "b.wav": "audio"}


def step(id, tool="summarize", after=(), **args):
    return {"id": id, "tool": tool, "args": args or {"text": {"$input": "a.txt"}}, "after": list(after)}


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([step("a", after="b"), step("b", after="a")], "cycle"),
        ([step("a", text={"$step": "a"})], "cycle"),
        ([step("a"), step("a")], "step a: two steps"),
        ([step("a", text={"$step": "z"})], "step a: unknown step 'z'"),
        ([step("a", text={"$step": "b", "extra": 1}), step("b")], "a reference is"),
    ],
)
def test_no_plan_has_a_broken_graph(steps, message):
    with pytest.raises(ValueError, match=message):
        Plan(steps=steps)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (step("x", "sumarize"), "did you mean 'summarize'"),
        (step("x", txt="hello"), "unknown argument 'txt'"),
        (step("x", "translate"), "'language' is missing"),
        (step("x", "translate", text="hello", language="es"), "'es' is not one of"),
        (step("x", text={"$input": ".env"}), "no input named '.env'"),
        (step("x", text={"$input": "b.wav"}), "b.wav is audio"),
        (step("x", "transcribe", audio="b.wav"), "not a literal"),
        (step("x", "transcribe", audio={"$step": "fine"}), "fine is string"),
    ],
)
def test_check_names_the_step(bad, message):
    with pytest.raises(InputError, match=f"step x.*{message}"):
        Plan(steps=[step("fine"), bad]).check(TOOLS, INPUTS)


def test_references_and_after_are_the_edges():
    plan = Plan(steps=[step("c", after="b", text={"$step": "a"}), step("a"), step("b")])
    assert set(plan.to_networkx().edges) == {("a", "c"), ("b", "c")}
    assert [each.id for each in plan.in_order()] == ["a", "b", "c"]


def test_pictures_keep_text_as_text():
    plan = Plan(steps=[step("<b>", text="</text><script>\x1b[2J")])
    picture = ElementTree.fromstring(plan.to_svg())
    assert "<b> summarize" in "".join(picture.itertext())
    assert not [element for element in picture.iter() if "script" in element.tag]
    assert "\x1b" not in str(plan)
