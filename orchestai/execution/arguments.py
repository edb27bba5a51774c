"""From a step's arguments in the plan to the values that its worker receives."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from orchestai.core.errors import OrchestAIError
from orchestai.core.inputs import Input
from orchestai.core.result import StepResult
from orchestai.core.schema import Schema, item_of, plain, type_of
from orchestai.core.step import Step, items
from orchestai.core.tool import Tool
from orchestai.core.values import readable

JSON_TYPES = {"object": (dict,), "array": (list,), "number": (int, float), "integer": (int,), "boolean": (bool,)}


class Resolver:
    """Resolves the arguments of one tool's steps. Only the plan is searched for references, never a result."""

    def __init__(self, tool: Tool, inputs: Mapping[str, Input], results: Mapping[str, StepResult]) -> None:
        self._inputs, self._results, self._defaults = inputs, results, tool.defaults
        self._types = {name: _types(parameter.schema) for name, parameter in tool.parameters.items()}
        self._others = _types(tool.others.schema if tool.others else {})

    def __call__(self, step: Step) -> dict[str, Any]:
        args = self._defaults.copy()
        for name, argument in step.args.items():
            args[name] = self._argument(argument, *self._types.get(name, self._others))
        return args

    def _argument(self, argument: Any, wanted: str, wanted_item: str, optional: bool) -> Any:
        if isinstance(argument, list):
            value, joins = [], wanted == "array" and wanted_item not in ("array", "any")
            for item in argument:
                part = self._value(item, wanted_item)
                value += part if joins and isinstance(part, list) else [part]  # a result that is a list joins in
        elif (value := self._value(argument, wanted)) is None and optional:
            return None
        if wanted == "array":
            return list(map(_text, items(value))) if wanted_item == "string" else items(value)
        return _text(value) if wanted == "string" else value

    def _value(self, item: Any, wanted: str) -> Any:
        if not isinstance(item, dict):
            return item
        if "$step" not in item:
            return self._inputs[item["$input"]].value if "$input" in item else item
        output = self._results[item["$step"]].output
        if (field := item.get("field")) is not None:
            try:
                output = _field(_parsed(output, (dict, list)), field)
            except (LookupError, TypeError, ValueError):
                raise OrchestAIError(f"the result of {item['$step']} has no field {field!r}") from None
        return _parsed(output, JSON_TYPES[wanted]) if type(output) is str and wanted in JSON_TYPES else output


def _types(schema: Schema) -> tuple[str, str, bool]:
    """A parameter's type, its items' type, and whether it takes null."""
    return type_of(schema), type_of(item_of(schema)), plain(schema) is not schema


def _field(value: Any, path: str) -> Any:
    """The field of this name, or else the one at this path, as in `0.order_id`."""
    while True:
        parts = value if isinstance(value, Mapping | list | tuple) else vars(value)
        if isinstance(parts, Mapping) and path in parts:
            return parts[path]
        first, dot, path = path.partition(".")
        value = parts[first] if isinstance(parts, Mapping) or not first.isdecimal() else parts[int(first)]  # type: ignore[call-overload]
        if not dot:
            return value


def _parsed(output: Any, types: tuple[type, ...]) -> Any:
    """Many tools answer with JSON as text. It is read only where the whole of it is of a type that is wanted."""
    if isinstance(output, str):
        with suppress(ValueError, TypeError):
            if type(value := from_json(output, allow_inf_nan=False)) in types:
                return value
    return output


def _text(value: Any) -> str | bytes:
    return value if isinstance(value, str | bytes) else readable(value)
