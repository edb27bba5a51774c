import random
from itertools import combinations
from unittest import mock
from xml.etree import ElementTree

import networkx as nx
import pytest

from orchestai import Plan
from orchestai.core.catalogue import Catalogue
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


TAKES = {
    "colours": {"anyOf": [{"type": "array", "items": {"enum": ["red", "blue"]}}, {"type": "null"}]},
    "n": {"type": "integer"},
}
ORDERS = {"type": "array", "items": {"type": "object", "properties": {"order_id": {"type": "integer"}}}}
PAINT = Catalogue([{"name": "paint", "inputSchema": {"properties": TAKES}}, {"name": "orders", "outputSchema": ORDERS}])


def test_the_literals_beside_a_reference_are_checked_in_every_step():
    good, bad = (step(colour, "paint", colours=[{"$step": "a"}, colour]) for colour in ("red", "green"))
    Plan(steps=[step("a", "paint", n=1), good]).check(PAINT, {})
    with pytest.raises(InputError, match=r"step green.*'green' is not one of"):
        Plan(steps=[step("a", "paint", n=1), good, bad]).check(PAINT, {})
    with pytest.raises(InputError, match="step b"):
        Plan(steps=[step("a", "paint", n=1), step("b", "paint", n=True)]).check(PAINT, {})


def test_a_field_may_be_a_path():
    def check(field):
        steps = [{"id": "a", "tool": "orders"}, step("b", "paint", n={"$step": "a", "field": field})]
        Plan(steps=steps).check(PAINT, {})

    check("0.order_id")
    for wrong in ("0", "0.id", "order_id", "0.order_id.x"):
        with pytest.raises(InputError, match="step b"):
            check(wrong)


def test_only_the_problems_that_are_shown_are_worked_out():
    spy = mock.patch("orchestai.core.errors.get_close_matches", return_value=[])
    with spy as searched, pytest.raises(InputError, match=r"\.\.\. and more"):
        Plan(steps=[step(str(i), "sumarize") for i in range(2000)]).check(TOOLS, INPUTS)
    assert searched.call_count == 11


def test_a_long_chain_prints_a_short_line_a_step():
    chain = Plan(steps=[step("0"), *(step(str(i + 1), text={"$step": str(i)}) for i in range(3000))])
    assert len(lines := str(chain).splitlines()) == 3001 and max(map(len, lines)) < 40
    assert "the first 200 of 3,001 steps" in chain.to_svg()


def test_steps_that_can_run_together_share_a_stage():
    plan = Plan(steps=[step("c", after="ab", text="x"), step("a"), step("b")])
    assert str(plan) == '1. a summarize(text=a.txt)\n   b summarize(text=a.txt)\n2. c summarize(text="x", after a, b)'


@pytest.mark.parametrize("seed", range(40))
def test_writes_take_turns_in_the_order_listed_unless_one_needs_a_later(seed):
    dice, names = random.Random(seed), list("abcdefghij")
    steps = [step(name, dice.choice(["read", "write"]), dice.sample(names[:i], i // 4)) for i, name in enumerate(names)]
    dice.shuffle(steps)
    before = Plan(steps=steps)
    after = Plan.model_validate(before.in_turn({"write"}).model_dump())  # which refuses a cycle
    old, new = before.to_networkx(), after.to_networkx()
    writes = [each.id for each in before.steps if each.tool == "write"]
    assert set(old.edges) <= set(new.edges) and after.in_turn({"write"}) == after
    for (i, first), (_, second) in combinations(enumerate(writes), 2):
        needed_earlier = any(nx.has_path(old, second, other) for other in writes[: i + 1])
        assert nx.has_path(new, first, second) or (needed_earlier and nx.has_path(new, second, first))
