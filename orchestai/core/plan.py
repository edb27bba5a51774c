"""A plan: a directed acyclic graph of tool calls."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from orchestai.core.errors import InputError, listed, unknown
from orchestai.core.schema import KINDS, Kind, Schema, fits, item_of, type_of
from orchestai.core.step import Reference, Step, items, reference
from orchestai.core.tool import Parameter, Tool

if TYPE_CHECKING:
    import networkx as nx

MAX_STEPS = 100_000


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

    def to_svg(self) -> str:
        """The plan as a picture."""
        from orchestai.core.drawing import svg

        return svg(self.steps, self.to_networkx(), _verdict(self))

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __str__(self) -> str:
        from orchestai.core.drawing import text

        return text(self.steps, self.to_networkx(), _verdict(self))


def _verdict(plan: Plan) -> str:
    confidence = "" if plan.confidence is None else f", confidence {plan.confidence:.2f}"
    if plan.abstained:
        return f"Abstained{confidence}." + " Best guess:" * bool(plan.steps)
    return {"learned": f"Learned plan{confidence}", "llm": "An LLM's plan", None: ""}[plan.source]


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
