"""Requests, and examples: requests with their right plans."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Protocol, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from orchestai.core.catalogue import Catalogue, Tools
from orchestai.core.inputs import PathLike, kind_of
from orchestai.core.plan import MAX_STEPS, Plan, check_graph
from orchestai.core.schema import Kind
from orchestai.core.step import Step


class Request(BaseModel):
    """What a user asks, and the kind of each attachment.

    `tools` is this request's catalogue, as names or as whole definitions. `history` holds the OpenAI-format messages
    before the request. Relative dates are read against `now`, which is by default the clock.
    """

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    request: str
    inputs: dict[str, Kind] = Field(default_factory=dict)
    tools: list[Any] | None = None
    history: list[dict[str, Any]] = Field(default_factory=list)
    now: datetime | None = None

    @field_validator("inputs", mode="before")
    @classmethod
    def _named_files(cls, inputs: Any) -> Any:
        if isinstance(inputs, str):  # a spreadsheet cell
            inputs = json.loads(inputs) if inputs.lstrip().startswith("{") else _words(inputs, "[,;]")
        if isinstance(inputs, list):
            return {str(name): kind_of(str(name)) for name in inputs}
        return inputs or {}


class Example(Request):
    """A request with its right plan. No steps means that the catalogue cannot do it.

    Bare tool names make a chain of steps whose arguments are unknown: they are neither learnt nor scored.
    """

    steps: list[Step] = Field(max_length=MAX_STEPS)
    bare: bool = False
    hand_over: bool = False  # the tools can do it, but a static plan cannot
    id: str | None = None
    tags: list[str] = Field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def _chain(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        steps = data.get("steps")
        if isinstance(steps, str):
            steps = json.loads(steps) if steps.lstrip().startswith("[") else _words(steps, "-?>|→")
        if isinstance(data.get("tags"), str):
            data = data | {"tags": _words(data["tags"], r"[,;\s]")}
        if steps and isinstance(steps, list) and all(isinstance(step, str) for step in steps):
            chain = [{"id": f"s{i + 1}", "tool": name, "after": [f"s{i}"][:i]} for i, name in enumerate(steps)]
            return data | {"steps": chain, "bare": True}
        return data | {"steps": steps}

    @model_validator(mode="after")
    def _valid(self) -> Self:
        if not self.request.strip() and not self.history:
            raise ValueError("the request is empty")
        check_graph(self.steps)
        return self

    @property
    def plan(self) -> Plan:
        return Plan.model_construct(steps=self.steps)


Examples = PathLike | Iterable[Example | Mapping[str, Any]]


class BasePlanner(Protocol):
    """What the orchestrator asks of a planner."""

    @property
    def catalogue(self) -> Catalogue: ...

    @property
    def examples(self) -> list[Example]:
        """What it was trained on."""

    @property
    def threshold(self) -> float:
        """The confidence below which it abstains."""

    def plan(self, request: str, inputs: Mapping[str, Kind] | None = None) -> Plan: ...

    def plan_batch(self, requests: Sequence[Request]) -> list[Plan]: ...

    def with_tools(self, tools: Tools) -> "BasePlanner":
        """The same planner over another catalogue."""


def _words(cell: str, separator: str) -> list[str]:
    return [word.strip() for word in re.split(separator, cell) if word.strip()]
