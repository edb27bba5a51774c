"""Consent: a write that a planner or an LLM planned runs only once somebody has agreed to its arguments."""

import reprlib
from collections.abc import Callable
from typing import Any

from orchestai.core.plan import Plan
from orchestai.core.step import Step
from orchestai.core.values import copied, leaves


class Arguments(dict[str, Any]):
    """A step's resolved arguments. `unstated` has, by its path, each planned value that the conversation lacks."""

    unstated: dict[str, Any]

    def doubts(self) -> str:
        values = ", ".join(f"{path} = {reprlib.repr(value)}" for path, value in self.unstated.items())
        return values and f"the conversation does not hold {values}"


Consent = Callable[[Step, Arguments], bool]
"""Is shown a step that writes and its resolved arguments, and says whether it may run."""
Objection = Callable[[Step, dict[str, Any]], str | None]
"""Says why a step may not run, if it may not."""


def objection(plan: Plan, consent: Consent | None) -> Objection:
    """Asks for consent. With nobody to ask, there is none."""

    def ask(step: Step, args: dict[str, Any]) -> str | None:
        shown, paths = Arguments(copied(args)), set(plan.unstated.get(step.id, ()))
        shown.unstated = {path: value for path, value in leaves(step.args) if path in paths}
        if consent and consent(step, shown) in (True,):  # "no" and a coroutine are truthy too
            return None
        needs = "not run: a planned step that writes needs consent, which --yes or consent= gives"
        return "; ".join(filter(None, [needs, shown.doubts()]))

    return ask
