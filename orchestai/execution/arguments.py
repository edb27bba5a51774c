"""From a step's arguments in the plan to the values that its worker receives."""

from collections.abc import Mapping
from typing import Any

from orchestai.core.errors import OrchestAIError
from orchestai.core.inputs import Input
from orchestai.core.result import StepResult
from orchestai.core.schema import Schema, as_text, item_of, plain, type_of
from orchestai.core.step import Step, items, reference
from orchestai.core.tool import Tool


class Resolver:
    """Resolves the arguments of one tool's steps. Only the plan is searched for references, never a result."""

    def __init__(self, tool: Tool, inputs: Mapping[str, Input], results: Mapping[str, StepResult]) -> None:
        self._inputs, self._results = inputs, results
        self._types = {name: _types(parameter.schema) for name, parameter in tool.parameters.items()}

    def __call__(self, step: Step) -> dict[str, Any]:
        return {name: self._argument(argument, *self._types[name]) for name, argument in step.args.items()}

    def _argument(self, argument: Any, wanted: str, wanted_item: str, optional: bool) -> Any:
        many = isinstance(argument, list)
        value = list(map(self._value, argument)) if many else self._value(argument)
        if value is None and optional:
            return None
        if wanted == "string":
            return _text(value)
        if wanted != "array":
            return value
        values = items(value)
        if many and wanted_item not in ("array", "any"):  # a result that is a list joins in
            values = [item for part in values for item in items(part)]
        return list(map(_text, values)) if wanted_item == "string" else values

    def _value(self, item: Any) -> Any:
        if (ref := reference(item)) is None:
            return item
        if ref.kind == "$input":
            return self._inputs[ref.name].value
        output = self._results[ref.name].output
        if ref.field is None:
            return output
        try:
            return output[ref.field] if isinstance(output, Mapping) else vars(output)[ref.field]
        except (KeyError, TypeError):
            raise OrchestAIError(f"the result of {ref.name} has no field {ref.field!r}") from None


def _types(schema: Schema) -> tuple[str, str, bool]:
    """A parameter's type, its items' type, and whether it takes null."""
    return type_of(schema), type_of(item_of(schema)), plain(schema) is not schema


def _text(value: Any) -> str | bytes:
    return value if isinstance(value, str | bytes) else as_text(value)
