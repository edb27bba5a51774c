"""The fallback: an LLM plans where the learned planner is unsure, or where there is none.

It is shown the most relevant tools, the nearest examples and the learned guess. Its plan is checked like any other.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from orchestai.core.errors import explain
from orchestai.core.examples import Example, Request
from orchestai.core.plan import Plan
from orchestai.core.records import Consultation
from orchestai.core.replies import read_json
from orchestai.core.settings.execution import FallbackSettings
from orchestai.core.step import Step, items, reference
from orchestai.core.tool import Parameter, Tool
from orchestai.core.values import is_json
from orchestai.planning import prompts
from orchestai.planning.asking import judged, takes_literal

Chat = Callable[[str, prompts.Messages], str]
"""Takes a task type and messages, and gives the reply's text."""


class Fallback:
    def __init__(self, tools: Mapping[str, Tool], examples: Sequence[Example], settings: FallbackSettings) -> None:
        self._tools, self._settings = tools, settings
        self._examples = [  # one that is handed over has no steps, and would teach the LLM to decline
            each for each in examples if not each.hand_over and all(step.tool in tools for step in each.steps)
        ]

    def plan(self, request: Request, tools: Mapping[str, Tool], consultation: Consultation, chat: Chat) -> Plan:
        """The LLM's plan over the request's tools. If even its second reply is invalid, the guess, abstained on."""
        guess, slots, problem = consultation.guess, None, ""
        if guess and consultation.asked_for == "arguments":
            slots = _literal_slots(guess, tools)
            task_type, messages = "extraction", prompts.for_arguments(request, guess, slots)
        else:
            nearest = self.nearest(request.request)
            shown = self._relevant(request.request, tools, [*([guess] if guess else []), *nearest])
            task_type, messages = "planning", prompts.for_plan(request, shown, nearest, guess)
        for again in (False, True):
            if again:
                consultation.repairs.append("asked again")
            reply = chat(task_type, messages)
            try:
                if not isinstance(found := read_json(reply, consultation.repairs), dict) or not is_json(found):
                    raise ValueError("the reply is not one JSON object of well-formed text")
                draft = _filled(guess, slots, found) if guess and slots is not None else _drafted(found)
                draft.check(tools, request.inputs, partial=True)
            except ValueError as error:
                messages = [*messages, *prompts.again(reply, problem := explain(error))]
                continue
            notes = {"source": "llm", "confidence": guess.confidence if guess else 0.0}
            return judged(draft.model_copy(update=notes), tools)
        return given_up(guess, f"the LLM gave no valid plan: {problem}")

    def nearest(self, request: str) -> list[Example]:
        """The examples that the LLM is shown, nearest first."""
        if not self._examples or not self._settings.examples:
            return []
        return [self._examples[i] for i in self._example_index.ranked(request)[: self._settings.examples]]

    def _relevant(self, request: str, tools: Mapping[str, Tool], plans: Sequence[Plan | Example]) -> list[Tool]:
        """Those that the guess and the examples use, then the nearest by description, up to the limit."""
        if len(tools) <= self._settings.tools:
            return list(tools.values())
        names, index = list(tools), self._tool_index if tools is self._tools else _Index.of_tools(tools)
        used = dict.fromkeys(step.tool for plan in plans for step in plan.steps if step.tool in tools)
        first, nearest = list(used)[: self._settings.tools // 2], [names[i] for i in index.ranked(request)]
        return [tools[name] for name in dict.fromkeys([*first, *nearest])][: self._settings.tools]

    @cached_property
    def _example_index(self) -> "_Index":
        return _Index([example.request for example in self._examples])

    @cached_property
    def _tool_index(self) -> "_Index":
        return _Index.of_tools(self._tools)


class _Index:
    """TF-IDF over pieces of words, so that misspellings and inflections still match."""

    def __init__(self, texts: list[str]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self._vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True)
        self._vectors = self._vectoriser.fit_transform(texts)

    @classmethod
    def of_tools(cls, tools: Mapping[str, Tool]) -> "_Index":
        return cls([" ".join([t.name, t.description, *t.parameters]).replace("_", " ") for t in tools.values()])

    def ranked(self, query: str) -> list[int]:
        similarity = (self._vectors @ self._vectoriser.transform([query]).T).toarray().ravel()
        return (-similarity).argsort(kind="stable").tolist()


def only_arguments_in_doubt(plan: Plan, threshold: float, tools: Mapping[str, Tool]) -> bool:
    return (plan.tools_confidence or 0.0) >= threshold and bool(_literal_slots(plan, tools))


def given_up(guess: Plan | None, why: str) -> Plan:
    """The learned guess, still abstained on, and why the LLM did not help."""
    if guess is None:
        return Plan(steps=[], confidence=0.0, source="llm", abstained=True, reason=why)
    return guess.model_copy(update={"reason": f"{guess.reason}; {why}"})


def _literal_slots(plan: Plan, tools: Mapping[str, Tool]) -> dict[str, dict[str, Parameter]]:
    """For each step, the parameters that no reference feeds."""
    slots = {}
    for step in plan.steps:
        wired = {name for name, _ in step.references()}
        if free := {n: p for n, p in tools[step.tool].parameters.items() if n not in wired and takes_literal(p)}:
            slots[step.id] = free
    return slots


def _filled(guess: Plan, slots: Mapping[str, Mapping[str, Parameter]], values: dict[str, Any]) -> Plan:
    """The guess with the LLM's literals. Its tools and references cannot change."""
    if not values.keys() & slots.keys():
        raise ValueError(f"the reply has no key {min(slots)!r}")
    steps = []
    for step in guess.steps:
        if not isinstance(given := values.get(step.id) or {}, dict):
            raise ValueError(f"step {step.id}: expected an object of arguments")
        given = {name: value for name, value in given.items() if name in slots.get(step.id, ())}
        if any(reference(item) for value in given.values() for item in items(value)):
            raise ValueError(f"step {step.id}: give literal values, not references")
        args = {name: value for name, value in (step.args | given).items() if value is not None}
        steps.append(Step(id=step.id, tool=step.tool, args=args, after=step.after))
    return Plan(steps=steps)


def _drafted(found: dict[str, Any]) -> Plan:
    """Only the steps and the reason are the LLM's to say: not its plan's source, nor how far to trust it."""
    if len(found) == 1 and isinstance(wrapped := found.get("plan"), dict):
        found = wrapped
    return Plan.model_validate({"steps": found.get("steps"), "reason": str(found.get("reason") or "")[:500] or None})
