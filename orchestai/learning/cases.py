"""Cases: the arguments of a call, with the result that is `expected` of it."""

import math
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from orchestai.core.errors import InputError, OrchestAIError, listed
from orchestai.core.inputs import PathLike
from orchestai.core.numbers import decimal_mark, number
from orchestai.core.result import StepResult
from orchestai.core.schema import type_of
from orchestai.core.step import Step
from orchestai.core.tool import Parameter, Tool
from orchestai.execution.arguments import Resolver
from orchestai.execution.log import OMITTED, ExecutionLog
from orchestai.planning.asking import read_answer
from orchestai.storage.tables import column_name, read_table

NUMBERS = ("number", "integer")
Case = dict[str, Any]
Cases = PathLike | Iterable[Mapping[str, Any]]


def read_cases(source: Cases, required: Collection[str], tool: Tool | None = None) -> list[Case]:
    """Rows of a table or a list, with the `required` columns. Cells under a `tool`'s parameters take their types."""
    parameters = tool.parameters if tool else {}
    required = list(dict.fromkeys([*(name for name in parameters if parameters[name].required), *required]))
    if isinstance(source, str | os.PathLike):
        spelling = {column_name(name): name for name in [*required, *parameters]}
        table = read_table(source, list(map(column_name, required)))
        rows = [(f"{source}, line {line}", {spelling.get(k, k): v for k, v in row.items()}) for line, row in table]
    else:
        rows = [(f"case {place}", dict(row)) for place, row in enumerate(source, 1)]
    numeric = [name for name, parameter in parameters.items() if type_of(parameter.schema) in NUMBERS]
    mark, problems = decimal_mark(case.get(name) for _, case in rows for name in numeric), []
    for where, case in rows:
        problems += [f"{where}: no {name!r}" for name in required if case.get(name) in (None, "")]
        for name, parameter in parameters.items():
            try:
                if (cell := case.pop(name, None)) not in (None, ""):
                    case[name] = read_answer(_respelt(cell, parameter, mark), parameter)
            except InputError as error:
                problems.append(f"{where}: {error}")
    if problems or not rows:
        raise InputError(listed(problems) or f"{source}: holds no cases")
    return [case for _, case in rows]


def _respelt(cell: Any, parameter: Parameter, mark: str | None) -> Any:
    """A cell as JSON would have it. A spreadsheet writes `TRUE` and `1.200,5`, and makes numbers of some texts."""
    kind = type_of(parameter.schema)
    if not isinstance(cell, str):
        return str(cell) if kind == "string" and type(cell) in (int, float) else cell
    if kind not in NUMBERS or cell.lstrip("-").isdecimal():
        return cell.strip().lower() if kind == "boolean" else cell
    try:
        if math.isfinite(value := number(cell, mark)):
            return int(value) if value.is_integer() else value
        raise ValueError(f"{cell[:40]!r} is not a number")
    except ValueError as error:
        raise InputError(f"{parameter.name}: {error}") from None


def logged_calls(log: ExecutionLog, tools: Mapping[str, Tool]) -> Iterator[tuple[str, Step, Case]]:
    """The run, step and arguments of each call of these tools, unless it read an attachment or omitted text."""
    unreadable = suppress(LookupError, TypeError, ValueError, OrchestAIError)  # also if damaged, or the tool changed
    for record in log:
        for logged in record["plan"].get("steps") or ():
            with unreadable:
                tool, ended = tools[logged["tool"]], record["steps"]
                step = Step.model_validate(logged)
                results = {name: StepResult("ok", log.output(ended[name])) for name in step.needs}
                args = Resolver(tool, {}, results)(step)
                given = all(args.get(name) not in (None, "") for name, p in tool.parameters.items() if p.required)
                if given and ended[step.id]["status"] != "skipped" and OMITTED not in str(args):
                    yield record["run_id"], step, args


def check_repeatable(tool: Tool) -> None:
    """Measuring and tuning call a tool for every case, with nobody to consent, so it may not write."""
    if tool.effects == "unsafe":
        raise InputError(f"{tool.name} is unsafe to repeat, and every case would run it; set its effects if it is not")
    if tool.effects != "none" and tool.confirm:
        raise InputError(f"{tool.name} writes, and every case would run it unasked; confirm=False allows that")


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
