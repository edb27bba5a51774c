"""A tool: what can be done, with typed parameters and a typed result."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast, get_args, get_type_hints, overload

import docstring_parser
import jsonref
from pydantic import PydanticUserError, TypeAdapter

from orchestai.core.errors import InputError, unknown
from orchestai.core.schema import Schema, plain

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

Effects = Literal["none", "repeatable", "unsafe"]
Function = TypeVar("Function", bound=Callable[..., Any])

MAX_SCHEMA_DEPTH = 12  # a recursive type is followed this far, and is "anything" below


@dataclass(frozen=True)
class Parameter:
    name: str
    schema: Schema
    required: bool

    @property
    def description(self) -> str:
        return str(self.schema.get("description") or "")

    @cached_property
    def validator(self) -> "Validator":
        from jsonschema import Draft202012Validator

        return Draft202012Validator(self.schema)


@dataclass(frozen=True)
class Tool:
    """A tool. Without a `function` or a worker from the settings, it can be planned with but not run."""

    name: str
    description: str = ""
    parameters: dict[str, Parameter] = field(default_factory=dict)
    returns: Schema = field(default_factory=dict)
    effects: Effects = "unsafe"
    task_type: str = "conversation"
    function: Callable[..., Any] | None = field(default=None, compare=False)
    check: Callable[[Any], object] | None = field(default=None, compare=False)
    confirm: bool = True  # False lets a planner's step run with no consent, although it writes
    defaults: dict[str, Any] = field(default_factory=dict)  # from the settings, for arguments that a step leaves out
    others: Schema | None = None  # the schema of arguments under any other name, if it takes them

    def parameter(self, name: str) -> Parameter | None:
        """The parameter that an argument of this name is for, if there is one."""
        return self.parameters.get(name) or (None if self.others is None else Parameter(name, self.others, False))

    @property
    def fields(self) -> dict[str, Schema]:
        """The parts of the result that a later step may name."""
        return plain(self.returns).get("properties", {})

    def definition(self) -> dict[str, Any]:
        """The tool as an MCP definition, which `from_definition` reads back."""
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": {
                "type": "object",
                "properties": {name: parameter.schema for name, parameter in self.parameters.items()},
                "required": [name for name, parameter in self.parameters.items() if parameter.required],
            },
            "outputSchema": self.returns,
        }

    @classmethod
    def from_definition(cls, definition: Any) -> "Tool":
        """Read an OpenAI function definition, wrapped or bare, or an MCP tool definition."""
        from jsonschema import Draft202012Validator, SchemaError

        if isinstance(definition, dict):
            definition = definition.get("function", definition)
        if not isinstance(definition, dict) or not isinstance(name := definition.get("name"), str) or not name.strip():
            raise InputError("a tool definition is an object with a 'name'")
        spellings = ("parameters", "inputSchema", "input_schema")
        takes: Schema = next((definition[key] for key in spellings if definition.get(key)), {})
        returns = definition.get("outputSchema") or {}
        try:
            for schema in (takes, returns):
                if schema:
                    Draft202012Validator.check_schema(schema)
            parameters, returns = _parameters(takes), _inline(returns)
        except (SchemaError, jsonref.JsonRefError) as error:
            raise InputError(f"tool {name!r}: not a valid JSON Schema: {error.message}") from None
        if "properties" not in takes and any(isinstance(value, dict) for value in takes.values()):
            raise InputError(f"tool {name!r}: list its parameters under 'properties'")
        return cls(name.strip(), str(definition.get("description") or ""), parameters, returns)

    @classmethod
    def from_function(cls, function: Callable[..., Any]) -> "Tool":
        """Read a function or bound method: its signature, its docstring, and what `@tool` noted on it."""
        options: dict[str, Any] = {"name": getattr(function, "__name__", type(function).__name__)}
        options |= getattr(function, "__tool__", {})
        doc = docstring_parser.parse(inspect.getdoc(function) or "")
        try:
            parameters = _parameters(TypeAdapter(cast(Any, function)).json_schema())
            hint = get_type_hints(function, include_extras=True).get("return", Any)
            returns = _inline(TypeAdapter(hint).json_schema(mode="serialization"))
        except (PydanticUserError, NameError) as error:
            problem = str(error).split(". ")[0]
            raise InputError(f"tool {options['name']!r}: its types must be ones pydantic knows: {problem}") from None
        for described in doc.params:
            if described.arg_name in parameters and described.description:
                parameters[described.arg_name].schema.setdefault("description", described.description)
        description = " ".join((doc.description or "").split())
        return cls(description=description, parameters=parameters, returns=returns, function=function, **options)


@overload
def tool(function: Function, /) -> Function: ...
@overload
def tool(
    *,
    effects: Effects = ...,
    name: str = ...,
    task_type: str = ...,
    check: Callable[[Any], object] | None = ...,
    confirm: bool = ...,
) -> Callable[[Function], Function]: ...
def tool(
    function: Any = None,
    /,
    *,
    effects: Effects = "unsafe",
    name: str = "",
    task_type: str = "conversation",
    check: Callable[[Any], object] | None = None,
    confirm: bool = True,
) -> Any:
    """Mark a function or method, sync or async, as a tool. It stays callable as before.

    Args:
        effects: `none` may be retried and cached, `repeatable` may be retried, and `unsafe` is never run twice.
        name: The tool's name, if not the function's.
        task_type: What the static policy looks up to pick an LLM worker.
        check: Takes a result. The attempt fails where it returns False or raises.
        confirm: False lets a planner's step run with no consent, although its effects are not `none`.
    """
    if effects not in get_args(Effects):
        raise InputError(unknown("effects", effects, get_args(Effects)))

    def mark(function: Function) -> Function:
        options = {
            "name": name or function.__name__,
            "effects": effects,
            "task_type": task_type,
            "check": check,
            "confirm": confirm,
        }
        getattr(function, "__func__", function).__tool__ = options  # type: ignore[union-attr]
        return function

    return mark if function is None else mark(function)


def _parameters(schema: Schema) -> dict[str, Parameter]:
    schema = _inline(schema)
    required = schema.get("required", ())
    return {
        name: Parameter(name, value if isinstance(value, dict) else {}, name in required)
        for name, value in schema.get("properties", {}).items()
    }


def _inline(schema: Schema) -> Schema:
    """A schema with its `$ref`s replaced, so that each parameter's part stands alone."""

    def refuse(uri: str) -> None:
        raise ValueError(f"only references within the schema are followed, not {uri}")

    def copy(node: Any, depth: int) -> Any:
        if isinstance(node, dict):
            items = node.items() if depth < MAX_SCHEMA_DEPTH else ()
            return {key: copy(value, depth + 1) for key, value in items if key not in ("$defs", "definitions")}
        return [copy(item, depth) for item in node] if isinstance(node, list) else node

    return copy(jsonref.replace_refs(schema, loader=refuse, proxies=False, merge_props=True), 0)
