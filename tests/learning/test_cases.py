from pathlib import Path

import pytest
from support.runs import orchestrator, plan, ref, step, work, workspace  # noqa: F401

from orchestai.core.errors import InputError
from orchestai.core.tool import Tool
from orchestai.learning.cases import logged_calls, read_cases, wanted_reply
from orchestai.toolbox.tools import TOOLS


def test_cells_are_read_as_their_parameters_types():
    Path("cases.csv").write_text('Text,Labels,Expected\nhello,"a, b",a\n')
    cases = read_cases("cases.csv", ["text", "labels"], TOOLS["classify"])
    assert cases == [{"text": "hello", "labels": ["a", "b"], "expected": "a"}]


def test_numbers_and_truths_are_read_as_a_spreadsheet_writes_them():
    def pay(amount: float, fast: bool, order: str): ...

    tool = Tool.from_function(pay)
    Path("cases.csv").write_text("amount;fast;order\n1.200;TRUE;007\n3,25;False;8\n")
    assert [tuple(case.values()) for case in read_cases("cases.csv", [], tool)] == [
        (1200, True, "007"),
        (3.25, False, "8"),
    ]
    assert read_cases([{"amount": 1, "fast": True, "order": 8}], [], tool)[0]["order"] == "8"
    for cell, message in [("NaN", "not a number"), ("1,200", "decimal comma or a thousands separator")]:
        with pytest.raises(InputError, match=f"case 1: amount.*{message}"):
            read_cases([{"amount": cell, "fast": True, "order": "a"}], [], tool)


def test_each_bad_line_is_named():
    Path("cases.csv").write_text("text,language\nhello,xx\n,de\n")
    with pytest.raises(InputError, match=r"line 2: language.*\n.*line 3: no 'text'"):
        read_cases("cases.csv", ["text", "language"], TOOLS["translate"])


def test_the_wanted_reply_has_the_result_s_type():
    assert wanted_reply({"expected": ["one", "another"]}, TOOLS["summarize"]) == "one"
    assert wanted_reply({"expected": "a, b"}, TOOLS["keywords"]) == ["a", "b"]


def test_only_calls_that_the_log_holds_whole_become_cases():
    Path("note.txt").write_text("attached")
    ai = orchestrator(work)
    ai.execute(plan(step("a", text={"$input": "note.txt"}), step("b", text=ref("a")), step("c", text="c")), "note.txt")
    orchestrator(work, config={"log.text": False}).execute(plan(step("a", text="private"), step("b", text=ref("a"))))
    assert [args for *_, args in logged_calls(ai.log, ai.catalogue)] == [{"text": "attached"}, {"text": "c"}]
