"""What a run stores: its line in the log, and the header of its journal."""

from operator import not_
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from orchestai.core.plan import Plan
from orchestai.core.result import Attempt, StepResult
from orchestai.core.schema import Kind
from orchestai.core.settings.execution import ExecutionSettings

FORMAT = 1
Status = Literal["ok", "failed", "abstained", "planned"]
LogRecord = dict[str, Any]
"""A `RunRecord` as it is read from the log. It stays JSON, which is several times quicker to go through."""


class Record(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Consultation(Record):
    """One fallback to an LLM."""

    asked_for: Literal["plan", "arguments"]
    guess: Plan | None
    repairs: list[Literal["quotes", "asked again"]] = []
    attempts: list[Attempt] = []


class Asked(Record):
    """What a run was asked. For a ready plan, nothing."""

    request: str | None = None
    history: list[dict[str, Any]] = Field([], exclude_if=not_)
    now: str | None = None


class RunRecord(Asked):
    format: int = FORMAT
    time: str
    run_id: str
    status: Status
    resumed: bool = Field(False, exclude_if=not_)
    inputs: dict[str, Kind]
    limits: ExecutionSettings
    versions: dict[str, str]
    fallback: Consultation | None
    plan: Plan
    cost_usd: float
    wall_s: float
    steps: dict[str, StepResult]


class Origin(Record):
    """How to make an orchestrator again in another process, from any folder."""

    tools: str | None
    planner: str | None
    router: str | None = None
    in_python: bool
    config: list[Any]
    overrides: list[str]


class Attachment(Record):
    """A file's place and hash, or the content itself of an input that came from no file."""

    name: str
    kind: Kind
    path: Any = None  # text that, like any file's name, may not be Unicode
    sha256: str | None = None
    text: Any = None
    base64: str | None = None


class JournalHeader(Record):
    format: int = FORMAT
    about: Asked
    origin: Origin
    tools: dict[str, str]  # a fingerprint of each that the plan uses
    inputs: list[Attachment]
    limits: ExecutionSettings
    planning_usd: float
    yes: bool
    plan: Plan
    literals: dict[str, dict[str, Any]] = {}  # by step, the packed arguments that the plan's JSON cannot hold
