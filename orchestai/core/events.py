"""What a run tells its listeners: the plan, then each step's end, then its own."""

from collections.abc import Callable
from dataclasses import dataclass

from orchestai.core.plan import Plan
from orchestai.core.records import RunRecord
from orchestai.core.result import StepResult
from orchestai.core.step import Step


@dataclass(frozen=True, slots=True)
class Planned:
    """The plan is about to run, or has been abstained on."""

    run_id: str
    plan: Plan


@dataclass(frozen=True, slots=True)
class StepEnded:
    run_id: str
    step: Step
    result: StepResult


@dataclass(frozen=True, slots=True)
class RunEnded:
    """`record` is the run's line in the log, before anything is redacted or left out."""

    run_id: str
    record: RunRecord
    began_ns: int  # since 1970: the moment that its times count from


Event = Planned | StepEnded | RunEnded
Listener = Callable[[Event], object]
