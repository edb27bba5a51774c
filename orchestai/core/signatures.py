"""Reading anything callable, with pydantic: what it takes, what it gives, and how to call it with named arguments."""

import inspect
from collections import abc
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, get_args, get_origin, get_type_hints

from pydantic import ConfigDict, PydanticSchemaGenerationError, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from orchestai.core.schema import Schema

_STREAMS = (abc.Iterable, abc.Iterator, abc.Generator, abc.AsyncIterable, abc.AsyncIterator, abc.AsyncGenerator)


def is_wrapper(function: Any) -> bool:
    return isinstance(function, partial) or hasattr(function, "__wrapped__")


def layers(function: Any) -> Iterator[Any]:
    """A callable, and then each that it wraps, down to the function that somebody wrote."""
    yield function
    if is_wrapper(function):
        yield from layers(function.func if isinstance(function, partial) else inspect.unwrap(function))
    elif not inspect.isroutine(function):
        yield function.__init__ if inspect.isclass(function) else function.__call__


class Signature:
    """Every parameter is given by name: `*more` as a list. What a `partial` has bound is no parameter."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        signature, (*outer, written) = inspect.signature(function), layers(function)
        bound = {name for layer in outer if isinstance(layer, partial) for name in layer.keywords}
        self._parameters = [parameter for name, parameter in signature.parameters.items() if name not in bound]

        def arguments(**kwargs: Any) -> dict[str, Any]:
            """Stands in for the function, so that its own errors are not taken for wrong arguments."""
            return kwargs

        hints = {p.name: p.annotation for p in self._parameters}
        hints["return"] = function if inspect.isclass(function) else signature.return_annotation
        arguments.__annotations__ = {name: hint for name, hint in hints.items() if hint is not signature.empty}
        hints = get_type_hints(arguments, getattr(written, "__globals__", {}), _nearby(written), include_extras=True)
        returns = hints.pop("return", Any)
        if (get_origin(returns) or returns) in (abc.Awaitable, abc.Coroutine):
            returns = (Any, *get_args(returns))[-1]
        if (get_origin(returns) or returns) in _STREAMS:  # its items are collected
            returns = list[(*get_args(returns), Any)[0]]  # type: ignore[misc]

        named = []
        for parameter in self._parameters:
            if parameter.kind is parameter.VAR_POSITIONAL:
                hints[parameter.name] = list[hints.get(parameter.name, Any)]  # type: ignore[misc]
                parameter = parameter.replace(kind=parameter.KEYWORD_ONLY, default=[])
            named.append(parameter.replace(kind=max(parameter.kind, parameter.KEYWORD_ONLY)))
        arguments.__annotations__, arguments.__signature__ = hints, inspect.Signature(named)  # type: ignore[attr-defined]
        self.takes, self.returns = _adapter(arguments), _adapter(returns)

    def schemas(self) -> tuple[Schema, Schema]:
        """Of its arguments, and of its result."""
        takes = self.takes.json_schema(schema_generator=_Schemas)
        return takes, self.returns.json_schema(mode="serialization", schema_generator=_Schemas)

    def call(self, validated: dict[str, Any]) -> Any:
        """Call it with what `takes` made of the arguments."""
        positional: list[Any] = []
        if any(p.kind in (p.POSITIONAL_ONLY, p.VAR_POSITIONAL) for p in self._parameters):
            for p in self._parameters:
                if p.kind <= p.VAR_POSITIONAL:
                    positional += validated.pop(p.name) if p.kind is p.VAR_POSITIONAL else [validated.pop(p.name)]
        return self._function(*positional, **validated)


class _Schemas(GenerateJsonSchema):
    """A type that JSON cannot hold, such as a data frame, is "anything": only another step can give one."""

    ignored_warning_kinds = GenerateJsonSchema.ignored_warning_kinds | {"non-serializable-default"}

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Schema:
        return {}


def _adapter(kind: Any) -> TypeAdapter[Any]:
    try:
        return TypeAdapter(kind)
    except PydanticSchemaGenerationError:  # a model may not be given a config, so this cannot come first
        return TypeAdapter(kind, config=ConfigDict(arbitrary_types_allowed=True))


def _nearby(function: Any) -> dict[str, Any]:
    """The names beyond its module's that a postponed annotation may use: its class's, and those that it closes over."""
    kind = owner if inspect.isclass(owner := getattr(function, "__self__", None)) else type(owner)
    names = {name: value for base in reversed(kind.__mro__) for name, value in vars(base).items()}
    names = {name: value for name, value in names.items() if inspect.isclass(value)} | {kind.__name__: kind}
    if inspect.isfunction(getattr(function, "__func__", function)):
        with suppress(ValueError):  # a name that is not yet bound
            names |= inspect.getclosurevars(function).nonlocals
    return names
