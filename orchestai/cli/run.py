"""`orchestai run` and `orchestai resume`."""

import json
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, secho

from orchestai.cli.options import (
    AsJson,
    Budget,
    ConfigFiles,
    InputFiles,
    Overrides,
    PlannerFolder,
    RouterFolder,
    ToolsFile,
)

if TYPE_CHECKING:
    from orchestai.core.events import Event
    from orchestai.core.plan import Plan
    from orchestai.core.result import Result, StepResult
    from orchestai.core.step import Step
    from orchestai.core.tool import Parameter
    from orchestai.execution.consent import Arguments

INTERRUPTED = 130
SHUTDOWN_S = 0.5
MAX_DRAWN_STEPS = 200
MARKS = {"ok": ("✓", "green"), "failed": ("✗", "red"), "skipped": ("-", "yellow")}

Deadline = Annotated[float | None, Option(metavar="SECONDS", help="A time limit for the whole run.")]
Timeout = Annotated[float | None, Option(metavar="SECONDS", help="A time limit for each attempt; 600 by default.")]
MaxParallel = Annotated[int | None, Option(metavar="N", help="How many steps may run at once; 16 by default.")]
Yes = Annotated[
    bool, Option("--yes", "-y", help="Consent to the planned steps that write, and to running an abstained --plan.")
]


def run(
    request: Annotated[str | None, Argument(metavar="[REQUEST]", help="What to do, in plain words.")] = None,
    plan: Annotated[Path | None, Option(metavar="PLAN.json", help="Run this plan in place of a request.")] = None,
    inputs: InputFiles = None,
    tools: ToolsFile = None,
    planner: PlannerFolder = None,
    router: RouterFolder = None,
    budget: Budget = None,
    deadline: Deadline = None,
    timeout: Timeout = None,
    max_parallel: MaxParallel = None,
    yes: Yes = False,
    as_json: AsJson = False,
    config: ConfigFiles = None,
    overrides: Overrides = None,
) -> None:
    """Plan a request and run it, or run a ready plan."""
    from orchestai.core.errors import InputError
    from orchestai.orchestrator import Orchestrator

    if (request is None) == (plan is None):
        raise InputError("give either a request or --plan PLAN.json")
    terminal = Terminal(as_json)
    ai = Orchestrator(tools, planner, router, config=config or None, overrides=overrides or (), **terminal.questions)
    options = terminal.options(budget=budget, deadline=deadline, timeout=timeout, max_parallel=max_parallel, yes=yes)
    terminal.follow(lambda: ai.execute(plan, inputs, **options) if plan else ai.run(request or "", inputs, **options))


def resume(
    run_id: Annotated[str, Argument(metavar="RUN_ID", help="An unfinished run, or 'last'.")],
    repeat: Annotated[
        list[str] | None, Option(metavar="STEP", help="Run this unsafe step again, though it had begun.")
    ] = None,
    budget: Budget = None,
    deadline: Deadline = None,
    timeout: Timeout = None,
    max_parallel: MaxParallel = None,
    yes: Yes = False,
    as_json: AsJson = False,
    config: ConfigFiles = None,
    overrides: Overrides = None,
) -> None:
    """Finish a run that was interrupted or failed. Finished steps are not run again."""
    from orchestai.orchestrator import Orchestrator

    terminal = Terminal(as_json)
    ai = Orchestrator.for_run(run_id, config, overrides or (), **terminal.questions)
    options = terminal.options(budget=budget, deadline=deadline, timeout=timeout, max_parallel=max_parallel, yes=yes)
    terminal.follow(lambda: ai.resume(run_id, repeat or (), **options))


class Terminal:
    """Shows a run as it goes, and asks its questions if somebody is there to answer."""

    def __init__(self, as_json: bool) -> None:
        self.caught_up = threading.Event()
        self.json_out = None
        if as_json:  # whatever a tool or its subprocess prints goes to standard error from now on
            sys.stdout.flush()
            self.json_out = os.fdopen(os.dup(1), "w", encoding="utf-8")
            os.dup2(2, 1)
        self.questions: dict[str, Any] = {}
        if sys.stdin and sys.stdin.isatty():
            self.questions = {"ask": self.ask, "consent": self.consent}

    def options(self, **limits: Any) -> dict[str, Any]:
        return limits | {"on_event": self.show}

    def follow(self, start: "Callable[[], Result]") -> None:
        from orchestai.core.errors import AbstainedError

        try:
            result = start()
        except AbstainedError as error:
            if self.json_out:
                print(json.dumps(error.plan.model_dump(mode="json")), file=self.json_out, flush=True)
            raise
        except KeyboardInterrupt:
            return _leave(INTERRUPTED, abandoned=True)
        self.caught_up.wait()  # a run does not wait for its listeners past its deadline
        self.say(result.summary, bold=True)
        if result.status != "ok":
            print(f"error: the run failed; to take it up again: orchestai resume {result.run_id}", file=sys.stderr)
        elif not result.logged:
            print("error: every step succeeded, but the run could not be logged", file=sys.stderr)
        if self.json_out:
            print(json.dumps(result.model_dump(mode="json")), file=self.json_out, flush=True)
        abandoned = any(attempt.abandoned for step in result.steps.values() for attempt in step.history)
        _leave(0 if result.status == "ok" and result.logged else 1, abandoned)

    def show(self, event: "Event") -> None:
        from orchestai.core.events import Planned, StepEnded

        if isinstance(event, Planned):
            self.show_plan(event.plan)
        elif isinstance(event, StepEnded):
            self.show_step(event.step, event.result)
        else:
            self.caught_up.set()

    def show_plan(self, plan: "Plan") -> None:
        if 0 < len(plan.steps) <= MAX_DRAWN_STEPS:
            self.say(f"{plan}\n")

    def show_step(self, step: "Step", result: "StepResult") -> None:
        mark, colour = MARKS[result.status]
        self.say(f"{mark} {step.id} {step.tool}  ", nl=False, fg=colour, bold=True)
        self.say(" · ".join(filter(None, [result.status * (result.status != "ok"), result.facts])), dim=True)
        if not self.json_out or result.status != "ok":
            self.say("".join(f"  {line}\n" for line in result.text.splitlines()))

    def say(self, text: str, **style: Any) -> None:
        encoding = sys.stdout.encoding
        secho(_harmless(text).encode(encoding, "replace").decode(encoding), err=bool(self.json_out), **style)

    def ask(self, step: "Step", parameter: "Parameter") -> Any:
        from orchestai.core.errors import InputError
        from orchestai.planning.asking import read_answer

        about = f" ({parameter.description})" if parameter.description else ""
        while answer := _prompt(f"{step.tool} needs {parameter.name}{about}. Type it, or nothing to stop: "):
            try:
                return read_answer(answer, parameter)
            except InputError as error:
                print(_harmless(str(error)), file=sys.stderr)
        return None

    def consent(self, step: "Step", args: "Arguments") -> bool:
        from orchestai.core.errors import one_line
        from orchestai.core.values import jsonable

        shown = {name: f"({len(value):,} bytes)" if isinstance(value, bytes) else value for name, value in args.items()}
        lines = [f"Step {step.id}, {step.tool}, may have effects:"]
        lines += [f"  {name} = {jsonable(value)!r}" for name, value in shown.items()]
        lines += [f"Take care: {args.doubts()}."] * bool(args.unstated)
        return _prompt("\n".join(map(one_line, [*lines, "Run it? [y/N] "]))).lower() in ("y", "yes")


def _prompt(question: str) -> str:
    print(_harmless(question), end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


def _harmless(text: str) -> str:
    from orchestai.core.errors import printable

    return printable(text)


def _leave(status: int, abandoned: bool) -> None:
    """Exit. Python's own shutdown would wait for any thread that an abandoned step started, so that gets a limit."""
    sys.stdout.flush()
    if abandoned:
        watchdog = threading.Timer(SHUTDOWN_S, os._exit, [status])
        watchdog.daemon = True
        watchdog.start()
    raise Exit(status)
