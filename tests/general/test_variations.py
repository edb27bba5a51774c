"""A variation's plan is what its words now ask for."""

import re
from random import Random

from orchestai.core.catalogue import Catalogue
from orchestai.core.examples import Example
from orchestai.planning.general.commands import NO, YES, another_action, is_agreed_to, is_command, unordered
from orchestai.planning.general.variations import Variations
from orchestai.planning.general.wording import amended


def example(request, invoice, **more):
    return Example(request=request, steps=[{"id": "s1", "tool": "refund", "args": {"invoice": invoice}}], **more)


COMMAND = example("Refund invoice A77 in full", "A77")


def test_only_a_yes_leaves_a_command_to_be_carried_out():
    varied = [unordered(COMMAND, Random(seed)) for seed in range(300)]
    for each in varied:
        Example.model_validate(each.model_dump())
        assert "A77" in f"{each.request} {each.history}"
    planned = [each for each in varied if each.is_plannable]
    assert planned and all(each.history and each.request.startswith(tuple(YES)) for each in planned)
    assert not any(each.request.rstrip(".!") in NO for each in planned)
    assert any("invoice A77 was refunded in full" in each.request for each in varied)
    assert any(not each.request and each.history[-1]["role"] == "tool" for each in varied)


def test_another_action_keeps_the_arguments_and_is_handed_over():
    command, plea = (
        another_action(COMMAND, "charge", 15),
        another_action(example("pls, money back on A77", "A77"), "lock", 19),
    )
    assert (command.request, plea.request) == ("Charge invoice A77 in full", "lock A77")
    assert command.steps == COMMAND.steps and not command.is_plannable


def test_what_counts_as_a_command_and_as_a_yes():
    asked = [{"role": "assistant", "content": "Refund A77?"}]
    assert is_command(COMMAND) and not is_command(example("Where is the refund for A77?", "A77"))
    assert is_agreed_to(example("Yes, thanks", "A77", history=asked))
    assert not is_agreed_to(example("Yesterday's", "A77", history=asked)) and not is_agreed_to(example("Yes", "A77"))


def test_a_correction_names_another_value_and_keeps_the_plan():
    variations = Variations([COMMAND, example("Refund B12", "B12")], Random(0))
    corrected = [each for _ in range(30) if (each := variations.correct(COMMAND, set())) != COMMAND]
    assert any("B12" in each.request for each in corrected)
    assert all(each.steps == COMMAND.steps and "A77" in each.request for each in corrected)


def test_an_amendment_repeats_the_call_with_the_value_that_it_names():
    [tool] = Catalogue([{"name": "refund", "inputSchema": {"properties": {"invoice": {"type": "string"}}}}]).values()
    varied = amended(COMMAND, tool, lambda name, value: "B12", Random(0))
    assert varied.request.startswith(COMMAND.request) and "B12" in varied.request
    assert [step.args for step in varied.steps] == [{"invoice": "A77"}, {"invoice": "B12"}]
    assert amended(COMMAND, tool, lambda name, value: value, Random(0)) == COMMAND


def test_an_extended_request_names_each_of_its_calls_and_none_twice():
    siblings = [COMMAND, example("Refund B12", "B12")]
    variations = Variations(siblings, Random(0))
    extended = [variations.extend(COMMAND, set(), siblings) for _ in range(60)]
    assert {len(each.steps) for each in extended} == {1, 2, 3}
    for each in extended:
        invoices = [step.args["invoice"] for step in Example.model_validate(each.model_dump()).steps]
        assert invoices == re.findall(r"[AB]\d\d", each.request) and len(set(invoices)) == len(invoices)
