"""The fallback: an LLM plans where the learned planner is unsure, or where there is none.

The LLM is shown the most relevant tools, the nearest examples, the learned guess, and the name and kind of each
attachment, but never an attachment's content. Its plan is held to the same checks as any other.
"""

import ast
import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from orchestai.core.errors import InputError, explain
from orchestai.core.examples import Example, Request
from orchestai.core.plan import Plan
from orchestai.core.result import Attempt
from orchestai.core.schema import type_of
from orchestai.core.settings.execution import FallbackSettings
from orchestai.core.step import Step, items, reference
from orchestai.core.tool import Parameter, Tool

Messages = list[dict[str, str]]
Chat = Callable[[str, Messages], str]
"""Takes a task type and messages, and gives the reply's text."""
Ask = Callable[[Step, Parameter], Any]
"""Gives the value of an argument that the request left out, or None. Text is read as the parameter's type."""

MAX_REPLY_CHARACTERS = 200_000
MAX_CANDIDATES = 200  # opening braces that are tried as the start of a plan

PLAN_PROMPT = """\
You turn a request into a plan: a graph of tool calls. Reply with one JSON object and nothing else:
{"steps": [{"id": "s1", "tool": NAME, "args": {PARAMETER: ARGUMENT}}]}

An argument is one of these, or a list of them:
- a literal value, taken from the request
- {"$input": NAME}: an attachment, by its name
- {"$step": ID}: an earlier step's result, or {"$step": ID, "field": NAME} for one field of it
Nothing is substituted inside a string. Add "after": [ID] to a step that must wait for one whose result it does not use.

Use only the tools below, and only for what is asked. Never invent a value: leave out an argument that the request \
does not give. If these tools cannot do the whole request, reply {"steps": [], "reason": WHY}.

Tools:
"""

ARGUMENTS_PROMPT = """\
A plan's tools are settled, but its literal arguments are in doubt. Take their values from the request. Reply with one \
JSON object and nothing else: {STEP ID: {PARAMETER: VALUE}}. Never invent a value: give null where the request gives \
none, or asks for one that is not allowed. Keep the plan's value where it is right.

Parameters to fill:
"""


@dataclass
class Consultation:
    """What the log says of one fallback."""

    asked_for: Literal["plan", "arguments"]
    guess: Plan | None
    repairs: list[Literal["quotes", "asked again"]] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)


class Fallback:
    def __init__(self, tools: Mapping[str, Tool], examples: Sequence[Example], settings: FallbackSettings) -> None:
        self._tools, self._settings = tools, settings
        self._examples = [example for example in examples if all(step.tool in tools for step in example.steps)]

    def plan(self, request: Request, consultation: Consultation, chat: Chat) -> Plan:
        """The LLM's plan. If even its second reply is invalid, the learned guess, abstained on."""
        guess = consultation.guess
        tools = {name: self._tools[name] for name in request.tools or self._tools if name in self._tools}
        if guess and consultation.asked_for == "arguments":
            slots = _literal_slots(guess, tools)
            schemas = {step: {name: p.schema for name, p in slot.items()} for step, slot in slots.items()}
            task_type, system = "extraction", ARGUMENTS_PROMPT + _json(_untitled(schemas))
            messages = [_message("user", f"{_question(request)}\nPlan: {_steps(guess.steps)}")]
        else:
            slots, nearest = None, self.nearest(request.request)
            shown = self._relevant(request.request, tools, [*([guess] if guess else []), *nearest])
            task_type, system = (
                "planning",
                PLAN_PROMPT + "\n".join(_json(_untitled(tool.definition())) for tool in shown),
            )
            if nearest:
                system += "\n\nExamples:\n" + "\n\n".join(map(_worked, nearest))
            hint = (
                f"\nA small model's guess, which may be wrong: {_steps(guess.steps)}" if guess and guess.steps else ""
            )
            messages = [_message("user", _question(request) + hint)]
        messages.insert(0, _message("system", system))

        problem = ""
        for again in (False, True):
            if again:
                consultation.repairs.append("asked again")
                messages = [*messages, _message("user", f"That is not valid: {problem}\nReply with the JSON alone.")]
            reply = chat(task_type, messages)
            try:
                found, requoted = _first(reply, {"steps"} if slots is None else set(slots))
                draft = _filled(guess, slots, found) if guess and slots is not None else _drafted(found)
                draft.check(tools, request.inputs, partial=True)
            except ValueError as error:
                problem, messages = explain(error), [*messages, _message("assistant", reply)]
                continue
            if requoted:
                consultation.repairs.append("quotes")
            confidence = guess.confidence if guess else 0.0
            return judged(draft.model_copy(update={"source": "llm", "confidence": confidence}), tools)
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
        names = list(self._tools)
        used = dict.fromkeys(step.tool for plan in plans for step in plan.steps)
        nearest = [names[i] for i in self._tool_index.ranked(request)]
        first = list(used)[: self._settings.tools // 2]
        return [tools[name] for name in dict.fromkeys([*first, *nearest]) if name in tools][: self._settings.tools]

    @cached_property
    def _example_index(self) -> "_Index":
        return _Index([example.request for example in self._examples])

    @cached_property
    def _tool_index(self) -> "_Index":
        texts = [" ".join([tool.name, tool.description, *tool.parameters]) for tool in self._tools.values()]
        return _Index([text.replace("_", " ") for text in texts])


class _Index:
    """TF-IDF over pieces of words, so that misspellings and inflections still match."""

    def __init__(self, texts: list[str]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self._vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True)
        self._vectors = self._vectoriser.fit_transform(texts)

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
    if not absent or not all(_takes_literal(parameter) for _, parameter in absent):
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
        with suppress(ValueError):
            readings.append(json.loads({"yes": "true", "no": "false"}.get(answer.lower(), answer)))
        with suppress(ValueError):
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
            if name not in step.args and (parameter.required or f"{step.id}.{name}" in also):
                yield step, parameter


def _takes_literal(parameter: Parameter) -> bool:
    return type_of(parameter.schema) not in ("audio", "image")


def _literal_slots(plan: Plan, tools: Mapping[str, Tool]) -> dict[str, dict[str, Parameter]]:
    """For each step, the parameters that no reference feeds."""
    slots = {}
    for step in plan.steps:
        wired = {name for name, _ in step.references()}
        if free := {n: p for n, p in tools[step.tool].parameters.items() if n not in wired and _takes_literal(p)}:
            slots[step.id] = free
    return slots


def _filled(guess: Plan, slots: Mapping[str, Mapping[str, Parameter]], values: dict[str, Any]) -> Plan:
    """The guess with the LLM's literals. Its tools and references cannot change."""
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
    return Plan.model_validate({"steps": found["steps"], "reason": str(found.get("reason") or "")[:500] or None})


def _first(reply: str, keys: set[str]) -> tuple[dict[str, Any], bool]:
    """The first complete object that has one of `keys`, and whether it was in Python's quotes.

    One that was cut short is never patched up: the steps that it lost may matter.
    """
    reply = re.sub(r"(?s)\A.*</think>", "", reply[:MAX_REPLY_CHARACTERS])
    for brace in list(re.finditer(r"\{", reply))[:MAX_CANDIDATES]:
        for requoted, parse in ((False, _from_json), (True, _from_python)):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if isinstance(found := parse(reply[brace.start() :]), dict) and keys & found.keys():
                    return found, requoted
    raise ValueError(f"the reply holds no complete JSON object with the key {min(keys)!r}")


def _from_json(text: str) -> Any:
    return json.JSONDecoder(strict=False).raw_decode(text)[0]


_CONSTANTS = {"true": "True", "false": "False", "null": "None"}
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[{}]|\b(?:true|false|null)\b""")


def _from_python(text: str) -> Any:
    """The object at the start of `text`, with strings in either kind of quotes and constants in either spelling."""
    depth = 0
    for token in _TOKEN.finditer(text):
        if not (depth := depth + {"{": 1, "}": -1}.get(token[0], 0)):
            source = _TOKEN.sub(lambda part: _CONSTANTS.get(part[0], part[0]), text[: token.end()])
            return json.loads(json.dumps(ast.literal_eval(source)))
    return None


def _untitled(schema: Any) -> Any:
    """A schema without the titles that pydantic makes up, which only lengthen a prompt."""
    if isinstance(schema, list):
        return list(map(_untitled, schema))
    if not isinstance(schema, dict):
        return schema
    return {key: _untitled(part) for key, part in schema.items() if not (key == "title" and isinstance(part, str))}


def _question(request: Request) -> str:
    return f"Request: {_json(request.request)}\nAttachments: {_json(request.inputs)}"


def _worked(example: Example) -> str:
    if example.bare:  # its arguments are unknown, and showing none would teach that
        return f"{_question(example)}\nTools, in order: {', '.join(step.tool for step in example.steps)}"
    return f"{_question(example)}\n{_steps(example.steps)}"


def _steps(steps: Sequence[Step]) -> str:
    return _json({"steps": [step.model_dump(mode="json") for step in steps]})


def _message(role: str, content: str) -> dict[str, str]:
    return {"role": role, "content": content}


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
