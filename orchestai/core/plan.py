"""A plan: a directed acyclic graph of tool calls."""

import os
from collections.abc import Callable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from orchestai.core.errors import InputError, explain, listed, unknown
from orchestai.core.files import PathLike, read_document
from orchestai.core.schema import KINDS, Kind, Schema, fits, item_of, type_of
from orchestai.core.tool import Parameter, Tool

if TYPE_CHECKING:
    import networkx as nx

MAX_STEPS = 100_000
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

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    id: str = Field(min_length=1)
    tool: str
    args: dict[str, Any] = Field(default_factory=dict)
    after: list[str] = Field(default_factory=list, exclude_if=lambda after: not after)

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
        return list(dict.fromkeys([ref.name for _, ref in self.references() if ref.kind == "$step"] + self.after))


def renamed(step: Step, *, steps: Callable[[str], str] = str, inputs: Callable[[str], str] = str) -> Step:
    """The same call, with other names for itself and the steps that it needs, or for its inputs."""

    def rename(item: Any) -> Any:
        ref = reference(item)
        return item | {ref.kind: (steps if ref.kind == "$step" else inputs)(ref.name)} if ref else item

    args = {name: list(map(rename, a)) if isinstance(a, list) else rename(a) for name, a in step.args.items()}
    return Step(id=steps(step.id), tool=step.tool, args=args, after=list(map(steps, step.after)))


def check_graph(steps: list[Step]) -> None:
    """Raise ValueError if steps share an id, need one that is not among them, or form a cycle."""
    needs: dict[str, list[str]] = {}
    ordered = True
    for step in steps:
        if step.id in needs:
            raise ValueError(f"step {step.id}: two steps have this id")
        earlier = step.needs
        ordered = ordered and all(name in needs for name in earlier)
        needs[step.id] = earlier
    if ordered:
        return
    for name, earlier in needs.items():
        if absent := [other for other in earlier if other not in needs]:
            raise ValueError(f"step {name}: {unknown('step', absent[0], needs)}")
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        raise ValueError(f"steps form a cycle: {' -> '.join(error.args[1][:20])}") from None


class Plan(BaseModel):
    """Steps, and what the planner that proposed them thinks of them.

    Any Plan is acyclic and refers only to its own steps. `check` holds it against a catalogue and the inputs.
    `missing` names, as `step.parameter`, the required arguments that the request did not give.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    steps: list[Step] = Field(max_length=MAX_STEPS)
    confidence: float | None = Field(None, ge=0, le=1)
    source: Literal["learned", "llm"] | None = None
    abstained: bool = False
    reason: str | None = None
    missing: list[str] = []  # not a factory, whose signature `model_construct` would inspect on every call
    tools_confidence: float | None = Field(None, ge=0, le=1, exclude=True)  # that it is right but for its literals
    rest_confidence: float | None = Field(None, ge=0, le=1, exclude=True)  # that it is right but for what is missing

    @model_validator(mode="after")
    def _acyclic(self) -> Self:
        check_graph(self.steps)
        return self

    def in_order(self) -> list[Step]:
        """The steps as listed, except that each comes after those it needs."""
        import networkx as nx

        place = {step.id: i for i, step in enumerate(self.steps)}
        return [self.steps[place[name]] for name in nx.lexicographical_topological_sort(self.to_networkx(), place.get)]

    def check(self, tools: Mapping[str, Tool], inputs: Mapping[str, Kind], *, partial: bool = False) -> None:
        """Refuse unknown tools, arguments and inputs, wrong types and, unless `partial`, missing arguments."""
        names = {step.id: step.tool for step in self.steps}
        results = {id: tools.get(name) for id, name in names.items()}
        problems = []
        fitting = set()  # large plans repeat the same few connections, so each is judged once
        for step in self.steps:
            if (tool := results[step.id]) is None:
                problems.append(f"step {step.id}: {unknown('tool', step.tool, tools)}")
                continue
            for name, argument in step.args.items():
                if name not in tool.parameters:
                    problems.append(f"step {step.id} ({tool.name}): {unknown('argument', name, tool.parameters)}")
                    continue
                refs = [ref for item in items(argument) if (ref := reference(item))]
                sources = frozenset((names[r.name], r.field) if r.kind == "$step" else r for r in refs)
                if (connection := (step.tool, name, type(argument), sources)) in fitting:
                    continue
                if problem := _misfit(argument, refs, tool.parameters[name], results, inputs):
                    problems.append(f"step {step.id} ({tool.name}), argument {name!r}: {problem}")
                elif refs:
                    fitting.add(connection)
            for name, parameter in tool.parameters.items():
                if parameter.required and name not in step.args and not partial:
                    problems.append(f"step {step.id} ({tool.name}): the required argument {name!r} is missing")
        if problems:
            raise InputError(listed(problems))

    def to_networkx(self) -> "nx.DiGraph":
        """A node for each step, with its `tool` and `args`, and an edge to each step that needs it."""
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from((step.id, {"tool": step.tool, "args": step.args}) for step in self.steps)
        graph.add_edges_from((earlier, step.id) for step in self.steps for earlier in step.needs)
        return graph

    def to_svg(self, path: PathLike | None = None) -> str:
        """The plan as a picture, which is also written to `path` if given."""
        from orchestai.core.drawing import svg

        picture = svg(self)
        if path is not None:
            Path(path).write_text(picture, encoding="utf-8")
        return picture

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __str__(self) -> str:
        from orchestai.core.drawing import text

        return text(self)


def read_plan(plan: Plan | Mapping[str, Any] | PathLike) -> Plan:
    """A plan to run, from itself, its JSON or a file of that."""
    where = str(plan) if isinstance(plan, str | os.PathLike) else ""
    try:
        plan = plan if isinstance(plan, Plan) else Plan.model_validate(read_document(where) if where else plan)
    except ValidationError as error:
        raise InputError(f"{where or 'plan'}: {explain(error)}") from None
    if not plan.steps and not plan.abstained:
        raise InputError(f"{where or 'plan'}: has no steps")
    return plan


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


def _misfit(
    argument: Any,
    refs: list[Reference],
    parameter: Parameter,
    results: Mapping[str, Tool | None],
    inputs: Mapping[str, Kind],
) -> str | None:
    """Why an argument does not suit its parameter, if it does not."""
    wanted = type_of(parameter.schema)
    if not refs:
        if wanted in ("audio", "image"):
            return f"takes an attached {wanted} file, not a literal"
        if wanted == "string" and isinstance(argument, list | dict) and "enum" not in parameter.schema:
            return None  # arrives as readable text
        return next((error.message[:200] for error in parameter.validator.iter_errors(argument)), None)
    if isinstance(argument, list) and wanted not in ("array", "string", "any"):
        return f"takes one {wanted}, not a list"
    for ref in refs:
        source: Schema = {}
        if ref.kind == "$input":
            if ref.name not in inputs:
                return f"no input named {ref.name!r} is attached"
            source = KINDS[inputs[ref.name]]
        elif tool := results[ref.name]:
            if ref.field is None:
                source = tool.returns
            elif ref.field in tool.fields:
                source = tool.fields[ref.field]
            elif tool.fields or type_of(tool.returns) not in ("object", "any"):
                return f"in the result of {ref.name}, {unknown('field', ref.field, tool.fields)}"
        if not fits(source, parameter.schema):
            return f"takes {type_of(item_of(parameter.schema))}, but {ref.name} is {type_of(source)}"
    return None
