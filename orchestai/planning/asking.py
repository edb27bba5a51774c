"""Arguments that a request left out, and asking the user for them."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from orchestai.core.errors import InputError
from orchestai.core.plan import Plan
from orchestai.core.schema import type_of
from orchestai.core.step import Step
from orchestai.core.tool import Parameter, Tool

Ask = Callable[[Step, Parameter], Any]
"""Gives the value of an argument that the request left out, or None. Text is read as the parameter's type."""


def judged(plan: Plan, tools: Mapping[str, Tool]) -> Plan:
    """The plan, abstained on exactly if it has no steps or lacks a required argument."""
    missing = [f"{step.id}.{parameter.name}" for step, parameter in _absent(plan, tools)]
    reason = f"the request does not give {', '.join(missing)}" if missing else None
    if not plan.steps:
        reason = plan.reason or "the tools cannot do this request"
    return plan.model_copy(update={"abstained": reason is not None, "reason": reason, "missing": missing})


def completed(plan: Plan, tools: Mapping[str, Tool], ask: Ask) -> Plan:
    """Ask for each missing argument. Unless all are given, the plan stays as it is."""
    absent = list(_absent(plan, tools, also=plan.missing))
    if not absent or not all(takes_literal(parameter) for _, parameter in absent):
        return plan
    args = {step.id: dict(step.args) for step in plan.steps}
    for step, parameter in absent:
        if (answer := ask(step, parameter)) is None:
            return plan
        args[step.id][parameter.name] = read_answer(answer, parameter)
    steps = [step.model_copy(update={"args": args[step.id]}) for step in plan.steps]
    return judged(
        plan.model_copy(update={"steps": steps, "confidence": plan.rest_confidence or plan.confidence}), tools
    )


def read_answer(answer: Any, parameter: Parameter) -> Any:
    """A typed answer as a value for the parameter: the text itself, its JSON, or a list split at commas."""
    readings = [answer]
    if isinstance(answer, str):
        with suppress(ValueError, RecursionError):
            readings.append(json.loads({"yes": "true", "no": "false"}.get(answer.lower(), answer)))
        with suppress(ValueError, RecursionError):
            readings.append(json.loads(f"[{answer}]"))
        readings.append([part.strip() for part in answer.split(",") if part.strip()])
    for value in readings:
        if parameter.validator.is_valid(value):
            return value
    raise InputError(f"{parameter.name}: {next(parameter.validator.iter_errors(answer)).message[:200]}")


def _absent(plan: Plan, tools: Mapping[str, Tool], also: Collection[str] = ()) -> Iterator[tuple[Step, Parameter]]:
    """The required parameters that have no argument. `also` names optional ones whose value could not be read."""
    for step in plan.steps:
        for name, parameter in tools[step.tool].parameters.items():
            needed = parameter.required and name not in tools[step.tool].defaults
            if name not in step.args and (needed or f"{step.id}.{name}" in also):
                yield step, parameter


def takes_literal(parameter: Parameter) -> bool:
    return type_of(parameter.schema) not in ("audio", "image")
