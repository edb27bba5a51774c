"""A step: one call of one tool, whose arguments may refer to inputs and to other steps."""

from collections.abc import Callable, Iterator
from operator import not_
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_ARGUMENT_DEPTH = 32


class Reference(NamedTuple):
    """An argument that stands for a step's result (or one field of it), or for an attached input."""

    kind: Literal["$step", "$input"]
    name: str
    field: str | None = None


def reference(value: Any) -> Reference | None:
    """The reference that a value in a plan spells, or None for a literal."""
    if not isinstance(value, dict):
        return None
    if "$step" in value:
        return Reference("$step", value["$step"], value.get("field"))
    return Reference("$input", value["$input"]) if "$input" in value else None


def items(argument: Any) -> list[Any]:
    """The literals and references that make up an argument."""
    return argument if isinstance(argument, list) else [argument]


class Step(BaseModel):
    """One call of one tool. An argument is a literal, a reference, or a list of these."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, ser_json_bytes="base64")

    id: str = Field(min_length=1)
    tool: str
    args: dict[str, Any] = Field(default_factory=dict)
    after: list[str] = Field(default_factory=list, exclude_if=not_)

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        for name, argument in self.args.items():
            for item in items(argument):
                if problem := _malformed(item):
                    raise ValueError(f"step {self.id}, argument {name!r}: {problem}")
        return self

    def references(self) -> Iterator[tuple[str, Reference]]:
        """Each reference among the arguments, with its parameter's name."""
        for name, argument in self.args.items():
            for item in items(argument):
                if found := reference(item):
                    yield name, found

    @property
    def needs(self) -> list[str]:
        """The ids of the steps that must finish first, each once."""
        needs = []
        for argument in self.args.values():
            for item in argument if isinstance(argument, list) else (argument,):
                if isinstance(item, dict) and "$step" in item:
                    needs.append(item["$step"])
        needs += self.after
        return needs if len(needs) < 2 else list(dict.fromkeys(needs))


def renamed(step: Step, *, steps: Callable[[str], str] = str, inputs: Callable[[str], str] = str) -> Step:
    """The same call, with other names for itself and the steps that it needs, or for its inputs."""

    def rename(item: Any) -> Any:
        ref = reference(item)
        return item | {ref.kind: (steps if ref.kind == "$step" else inputs)(ref.name)} if ref else item

    args = {name: list(map(rename, a)) if isinstance(a, list) else rename(a) for name, a in step.args.items()}
    return Step(id=steps(step.id), tool=step.tool, args=args, after=list(map(steps, step.after)))


def _malformed(value: Any, depth: int = 0) -> str | None:
    if not isinstance(value, dict | list):
        return None
    if depth > MAX_ARGUMENT_DEPTH:
        return f"nested deeper than the limit of {MAX_ARGUMENT_DEPTH}"
    if (ref := reference(value)) is None:
        inner = value.values() if isinstance(value, dict) else value
        return next(filter(None, (_malformed(item, depth + 1) for item in inner)), None)
    if depth:
        return "a reference must be the whole argument, or an item of its list"
    allowed = {"$step", "field"} if ref.kind == "$step" else {"$input"}
    if not (allowed.issuperset(value) and isinstance(ref.name, str) and isinstance(ref.field, str | None)):
        return 'a reference is {"$step": ID}, {"$step": ID, "field": NAME} or {"$input": NAME}'
    return None
