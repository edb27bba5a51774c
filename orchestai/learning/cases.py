"""Cases: the arguments of a call, with the result that is `expected` of it."""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from orchestai.core.errors import InputError, OrchestAIError, listed
from orchestai.core.inputs import PathLike
from orchestai.core.result import StepResult
from orchestai.core.schema import type_of
from orchestai.core.step import Step
from orchestai.core.tool import Parameter, Tool
from orchestai.execution.arguments import Resolver
from orchestai.execution.log import OMITTED
from orchestai.planning.asking import read_answer
from orchestai.storage.tables import column_name, read_table

Case = dict[str, Any]
Cases = PathLike | Iterable[Mapping[str, Any]]


def read_cases(source: Cases, required: Collection[str], tool: Tool | None = None) -> list[Case]:
    """Rows of a table or a list. Cells under a `tool`'s parameters are read as their types."""
    if isinstance(source, str | os.PathLike):
        spelling = {column_name(name): name for name in [*required, *(tool.parameters if tool else ())]}
        table = read_table(source, list(map(column_name, required)))
        rows = [(f"{source}, line {line}", {spelling.get(k, k): v for k, v in row.items()}) for line, row in table]
    else:
        rows = [(f"case {number}", dict(row)) for number, row in enumerate(source, 1)]
    problems = []
    for where, case in rows:
        problems += [f"{where}: no {name!r}" for name in required if case.get(name) in (None, "")]
        for name, parameter in tool.parameters.items() if tool else ():
            try:
                if (cell := case.pop(name, None)) not in (None, ""):
                    case[name] = read_answer(cell, parameter)
            except InputError as error:
                problems.append(f"{where}: {error}")
    if problems or not rows:
        raise InputError(listed(problems) or f"{source}: holds no cases")
    return [case for _, case in rows]


def logged_cases(records: Iterable[Mapping[str, Any]], tool: Tool) -> list[Case]:
    """A tool's logged calls. Those that read an attachment, or text that the log left out, cannot be made again."""
    cases = []
    for record in records:
        with suppress(KeyError, TypeError):  # a run that never began, or a damaged line
            for step in record["plan"]["steps"]:
                if step["tool"] == tool.name and record["steps"][step["id"]]["status"] != "skipped":
                    with suppress(KeyError, ValueError, OrchestAIError):
                        cases.append(_resolved(Step.model_validate(step), record["steps"], tool))
    return cases


def _resolved(step: Step, logged: Mapping[str, Any], tool: Tool) -> Case:
    results = {name: StepResult("ok", logged[name]["output"]) for name in step.needs}
    stored_apart = any(isinstance(result.output, dict) and "$file" in result.output for result in results.values())
    args = Resolver(tool, {}, results)(step)
    lacking = any(args.get(name) in (None, "") for name, parameter in tool.parameters.items() if parameter.required)
    if stored_apart or OMITTED in str(args) or lacking:
        raise KeyError(step.id)
    return args


def check_repeatable(tool: Tool) -> None:
    """Measuring and tuning call a tool for every case, with nobody to consent, so it may not write."""
    if tool.effects == "unsafe":
        raise InputError(f"{tool.name} is unsafe to repeat, and every case would run it; set its effects if it is not")
    if tool.effects != "none" and tool.confirm:
        raise InputError(
            f"{tool.name} writes, and every case would run it unasked; give it confirm=False to allow that"
        )


def arguments(case: Case, tool: Tool) -> dict[str, Any]:
    return {name: case[name] for name in tool.parameters if name in case}


def wanted_reply(case: Case, tool: Tool) -> Any:
    """The expected result as the tool would give it: the first of several alternatives, in the result's own type."""
    expected = case["expected"]
    if expected and isinstance(expected, list) and type_of(tool.returns) != "array":
        expected = expected[0]
    with suppress(InputError):  # a CSV holds only text
        return read_answer(expected, Parameter("expected", tool.returns, required=True))
    return expected
