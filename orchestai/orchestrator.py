"""The orchestrator: plan, execute, log. The one place that wires the parts together."""

import asyncio
import logging
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from pydantic import ValidationError

from orchestai.core.catalogue import Tools
from orchestai.core.errors import AbstainedError, InputError, OrchestAIError, explain, unknown
from orchestai.core.examples import BasePlanner, Request
from orchestai.core.inputs import Inputs, PathLike
from orchestai.core.plan import Plan
from orchestai.core.policy import Policy
from orchestai.core.result import Attempt, Result, StepResult
from orchestai.core.settings import Config
from orchestai.core.settings.execution import ExecutionSettings
from orchestai.core.step import Step
from orchestai.core.worker import BaseWorker
from orchestai.execution import resuming
from orchestai.execution.journal import Journal
from orchestai.execution.run import Consent, Run
from orchestai.execution.scheduler import Scheduler
from orchestai.execution.workspace import Workspace
from orchestai.lineup import Given, Lineup
from orchestai.planning import fallback
from orchestai.storage.files import workspace
from orchestai.storage.folders import sha256
from orchestai.storage.inputs import attach
from orchestai.storage.plans import read_plan
from orchestai.storage.settings import load_settings
from orchestai.workers.llm import chat_worker

if TYPE_CHECKING:
    from orchestai.routing.router import Router

MAX_REQUEST_CHARACTERS = 1_000_000
LIMITS = {
    "budget": "budget_usd",
    "deadline": "deadline_s",
    "timeout": "timeout_s",
    "max_parallel": "max_parallel_tasks",
}

logger = logging.getLogger(__name__)


class RunOptions(TypedDict, total=False):
    """What one run may be told. A limit that is left out, or None, is that of the `execution` settings."""

    budget: float | None  # dollars, for the whole run
    deadline: float | None  # seconds, for the whole run
    timeout: float | None  # seconds, for one attempt
    max_parallel: int | None
    yes: bool  # consent to the unsafe steps of an LLM's plan, and to `execute` an abstained plan
    on_plan: Callable[[Plan], object] | None  # called before the first step starts, or with an abstained plan
    on_step: Callable[[Step, StepResult], object] | None  # called as each step ends


class Orchestrator:
    """Plans requests and runs plans. One may serve many threads at once.

    Args:
        tools: Functions, definitions, or a file of either. By default the planner's, or else the built-in toolbox.
        planner: A trained planner, or its folder. Without one the live version plans; else the shipped planner for
            the toolbox, and the configured LLM for other tools.
        router: A trained router, its folder, or a policy of your own. Without one the live version routes; else the
            shipped router for the toolbox, and each pool's own order for other tools.
        config: Settings: a YAML file, a mapping, or a list of these. By default `orchestai.yaml`, if there is one.
        overrides: Single settings, as in `execution.retries=0`.
        workers: For some tools, a pool of your own workers in place of the one that the settings give.
        ask: Is given a step and a parameter that the request left out, and returns its value, or None.
        consent: Is given an unsafe step of an LLM's plan and its resolved arguments, and returns whether it may run.
    """

    def __init__(
        self,
        tools: Tools | None = None,
        planner: BasePlanner | PathLike | None = None,
        router: "Router | Policy | PathLike | None" = None,
        config: Config = None,
        *,
        overrides: Sequence[str] = (),
        workers: Mapping[str, Sequence[BaseWorker]] | None = None,
        ask: fallback.Ask | None = None,
        consent: Consent | None = None,
    ) -> None:
        self.settings = settings = load_settings(config, overrides)
        self.workspace, self._ask, self._consent = Workspace(settings), ask, consent
        self.log, self.versions = self.workspace.log, self.workspace.versions
        self._origin = resuming.origin(tools, planner, router, config, overrides)
        given = Given.of(settings, tools, planner, router, workers or {}, self.versions)
        self.catalogue, self._serving, self._switching = given.catalogue, Lineup(given, self.versions), threading.Lock()
        self._key_variables = settings.key_variables
        self._tools_file_sum = self._origin["tools"] and sha256(Path(self._origin["tools"]))
        self._fingerprints: dict[str, str] = {}

    @classmethod
    def for_run(cls, run_id: str, config: Config = None, overrides: Sequence[str] = (), **callbacks: Any) -> Self:
        """An orchestrator with the tools file and the settings that an unfinished run had, to `resume` it."""
        origin = Journal.header(Journal.find(workspace() / "journals", run_id))["origin"]
        if origin["in_python"]:
            raise InputError(f"run {run_id}: its tools were given in Python; call resume on an Orchestrator with them")
        config, overrides = config or origin["config"] or None, [*origin["overrides"], *overrides]
        return cls(origin["tools"], origin["planner"], origin.get("router"), config, overrides=overrides, **callbacks)

    @property
    def planner(self) -> BasePlanner | None:
        """The learned planner over this catalogue, loaded on first use. None where only an LLM can plan."""
        return self._lineup().planners()[0]

    def plan(self, request: str, inputs: Inputs | None = None, *, budget: float | None = None) -> Plan:
        """Plan a request without running it. See `Plan.abstained` before trusting the steps."""
        (asked, run), lineup = self._request(request, inputs, {"budget": budget}), self._lineup()
        return self._decide(lineup, asked, self._guess(lineup, asked), run, self._ask, to_run=False)[0]

    def plan_batch(self, requests: Sequence[Request], *, budget: float | None = None) -> list[Plan]:
        """A plan for each request, in order, asking nobody. Each has the `budget` to itself."""
        problems = [_unplannable(asked.request) for asked in requests]
        lineup = self._lineup()
        sound = [asked for asked, problem in zip(requests, problems, strict=True) if not problem]
        guesses = iter(self._guesses(lineup, sound))
        plans = []
        for asked, problem in zip(requests, problems, strict=True):
            if problem:
                plans.append(Plan(steps=[], confidence=0.0, source="learned", abstained=True, reason=problem))
            elif (guess := next(guesses)) and not guess.abstained:
                plans.append(guess)
            else:
                try:
                    run = self._begin(None, {"budget": budget})
                    plans.append(self._decide(lineup, asked, guess, run, None, to_run=False)[0])
                except OrchestAIError as error:
                    if isinstance(error, InputError):
                        raise
                    plans.append(fallback.given_up(None, str(error)))
        return plans

    def route(self, plan: Plan, **options: Unpack[RunOptions]) -> dict[str, str | None]:
        """For each step, the worker that would try it first, or None if its tool cannot be run."""
        return self._lineup().executor.route(plan, self._begin(None, options))

    def execute(
        self, plan: Plan | Mapping[str, Any] | PathLike, inputs: Inputs | None = None, **options: Unpack[RunOptions]
    ) -> Result:
        """Run a ready plan, or the one in a JSON file. A step's failure is in the result; it is not raised."""
        plan, run = read_plan(plan), self._begin(inputs, options)
        if plan.abstained and not (options.get("yes") and plan.steps):
            raise _abstention(plan, options, "; --yes runs its best guess" if plan.steps else "")
        return self._execute(self._lineup(), plan, run, {"request": None, "fallback": None}, options)

    def run(self, request: str, inputs: Inputs | None = None, **options: Unpack[RunOptions]) -> Result:
        """Plan a request and run the plan. Raises AbstainedError, having run nothing, if no plan can be trusted."""
        return self._run(*self._request(request, inputs, options), options)

    async def arun(self, request: str, inputs: Inputs | None = None, **options: Unpack[RunOptions]) -> Result:
        """`run`, without blocking the event loop. Cancelling it stops the run, which can then be resumed."""
        asked, run = self._request(request, inputs, options)
        thread = ThreadPoolExecutor(1)  # the loop's own few threads would limit how many runs go at once
        try:
            return await asyncio.wrap_future(thread.submit(self._run, asked, run, options))
        finally:
            run.cancelled.set()
            thread.shutdown(wait=False)

    def resume(self, run_id: str = "last", repeat: Collection[str] = (), **options: Unpack[RunOptions]) -> Result:
        """Finish a run that was interrupted, was killed or failed. It keeps its limits, unless given others.

        Args:
            repeat: The unsafe steps that had begun, and may run again.
        """
        path = Journal.find(self.workspace / "journals", run_id)
        journal = Journal(path)
        try:
            header = Journal.header(path)
            for name, fingerprint in header["tools"].items():
                if name not in self.catalogue or self._fingerprint(name) != fingerprint:
                    where = f", or its file {header['origin']['tools']}," if header["origin"]["tools"] else ""
                    raise InputError(f"the tool {name!r}{where} has changed since run {path.stem} began")
            plan, progress = Plan.model_validate(header["plan"]), journal.replay()
            options["yes"] = options.get("yes") or header["yes"]
            run = self._begin(map(resuming.recall, header["inputs"]), options, header["limits"])
            attempts = [attempt for made in progress.attempts.values() for attempt in made]
            run.id, run.journal = path.stem, journal
            run.began -= max((attempt.ended_s for attempt in attempts), default=0.0)
            run.budget.spent_usd = header["planning_usd"] + sum(attempt.cost_usd for attempt in attempts)
            lineup = self._lineup()
            run.versions = lineup.ids
            lineup.executor.check(plan, run)
            scheduler = lineup.executor.schedule(plan, run)
            self._attend(plan, run, options)
            resuming.restore(scheduler, progress, [repeat] if isinstance(repeat, str) else repeat)
        except BaseException:
            journal.close()
            raise
        return self._complete(lineup, plan, scheduler, header["about"] | {"resumed": True})

    def _lineup(self) -> Lineup:
        return self.lineup

    def begin(self, inputs: Inputs | None = None, **options: Unpack[RunOptions]) -> Run:
        """A clock, a budget and limits, for work that drives the line-up's executor itself."""
        return self._begin(inputs, options)

    @property
    def lineup(self) -> Lineup:
        """What serves now. An approval or a rollback, made by any process, takes effect with the next run."""
        if self._serving.stamp != self.versions.stamp():
            with self._switching:
                self._serving = Lineup(self._serving.given, self.versions, self._serving)
        return self._serving

    def _begin(self, inputs: Inputs | None, options: RunOptions, limits: Mapping[str, Any] | None = None) -> Run:
        for name in options.keys() - RunOptions.__optional_keys__:
            raise TypeError(unknown("option", name, sorted(RunOptions.__optional_keys__)))
        changes = {key: value for name, key in LIMITS.items() if (value := options.get(name)) is not None}
        settings = self.settings.execution
        try:
            if limits or changes:
                settings = ExecutionSettings.model_validate({**(limits or vars(settings)), **changes})
        except ValidationError as error:
            raise InputError(explain(error)) from None
        return Run(settings, attach(inputs), self._key_variables)

    def _request(self, request: str, inputs: Inputs | None, options: RunOptions) -> tuple[Request, Run]:
        if problem := _unplannable(request):
            raise InputError(problem)
        run = self._begin(inputs, options)
        kinds = {name: item.kind for name, item in run.inputs.items()}
        return Request(request=request.encode(errors="replace").decode(), inputs=kinds), run

    def _run(self, asked: Request, run: Run, options: RunOptions) -> Result:
        lineup = self._lineup()
        plan, about = self._decide(lineup, asked, self._guess(lineup, asked), run, self._ask, to_run=True)
        if plan.abstained:
            raise _abstention(plan, options)
        try:
            return self._execute(lineup, plan, run, about, options)
        except InputError:
            if about["fallback"]:  # the plan was paid for
                self._log(run, "planned", plan, about)
            raise

    def _guess(self, lineup: Lineup, asked: Request) -> Plan | None:
        """A request that the planner cannot read, such as a very long one, is an error unless an LLM can take it."""
        if (planner := lineup.planners()[0]) is not None and not lineup.has_llm:
            return planner.plan(asked.request, asked.inputs)
        return self._guesses(lineup, [asked])[0]

    def _guesses(self, lineup: Lineup, requests: list[Request]) -> Sequence[Plan | None]:
        if (planner := lineup.planners()[0]) is not None:
            return planner.plan_batch(requests)
        if not lineup.has_llm:
            raise InputError(
                "nothing can plan for these tools: train a planner (orchestai train planner) and give it with "
                "--planner, or add an LLM under 'workers' in the settings"
            )
        return [None] * len(requests)

    def _decide(
        self, lineup: Lineup, asked: Request, guess: Plan | None, run: Run, ask: fallback.Ask | None, to_run: bool
    ) -> tuple[Plan, dict[str, Any]]:
        """The learned guess if it is sure, else the LLM's plan, with what is missing asked for; and what to log."""
        about: dict[str, Any] = {"request": asked.request, "fallback": None}
        if guess and not guess.abstained:
            return guess, about
        (planner, llm), run.versions = lineup.planners(), lineup.ids
        nearly = bool(planner and guess and fallback.only_arguments_in_doubt(guess, planner.threshold, self.catalogue))
        plan, status = guess or fallback.given_up(None, "no plan was made"), "failed"
        try:
            if lineup.has_llm:
                consultation = fallback.Consultation("arguments" if nearly else "plan", guess)
                about["fallback"] = vars(consultation)
                try:
                    plan = llm.plan(asked, consultation, partial(self._chat, run, consultation.attempts))
                except OrchestAIError as error:
                    if guess is None or isinstance(error, InputError):
                        raise
                    plan = fallback.given_up(guess, str(error))
            if ask and (plan.source == "llm" or (planner and (plan.rest_confidence or 0.0) >= planner.threshold)):
                plan = fallback.completed(plan, self.catalogue, ask)
            status = "abstained" if plan.abstained else "planned"
        finally:
            will_run = to_run and status == "planned"  # then the run's own record tells all this
            if (to_run or about["fallback"]) and not will_run:
                self._log(run, status, plan, about)
        return plan, about

    def _chat(self, run: Run, attempts: list[Attempt], task_type: str, messages: fallback.Messages) -> str:
        worker = chat_worker(self.settings, task_type)
        assert worker is not None
        reply = self._serving.executor.call(worker, {"messages": messages}, run, attempts)
        if reply.status != "ok":
            raise OrchestAIError(f"the LLM could not plan: {reply.error}")
        return reply.output

    def _execute(self, lineup: Lineup, plan: Plan, run: Run, about: dict[str, Any], options: RunOptions) -> Result:
        run.versions = lineup.ids
        lineup.executor.check(plan, run)
        lineup.executor.check_budget(plan, run)
        scheduler = lineup.executor.schedule(plan, run)
        self._attend(plan, run, options)
        header = {
            "about": about | {"fallback": None},
            "origin": self._origin,
            "tools": {name: self._fingerprint(name) for name in {step.tool for step in plan.steps}},
            "inputs": [resuming.remember(item) for item in run.inputs.values()],
            "limits": run.limits,
            "planning_usd": run.budget.spent_usd,
            "yes": bool(options.get("yes")),
            "plan": plan,
        }
        run.journal = Journal.create(self.workspace / "journals", run.id, header)
        return self._complete(lineup, plan, scheduler, about)

    def _attend(self, plan: Plan, run: Run, options: RunOptions) -> None:
        """Connect the run to whoever watches it, and show them the plan."""
        run.on_step = options.get("on_step")
        if plan.source == "llm" and not options.get("yes"):
            run.consent = self._consent or (lambda step, args: False)
        if on_plan := options.get("on_plan"):
            on_plan(plan)

    def _complete(self, lineup: Lineup, plan: Plan, scheduler: Scheduler, about: dict[str, Any]) -> Result:
        run, journal = scheduler.run, scheduler.run.journal
        assert journal is not None
        try:
            scheduler.complete()
        except KeyboardInterrupt:
            logger.warning("run %s was interrupted; to finish it: orchestai resume %s", run.id, run.id)
            raise
        finally:
            steps = {step.id: scheduler.results[step.id] for step in plan.steps}
            status = "ok" if all(step.status == "ok" for step in steps.values()) else "failed"
            totals = self._log(run, status, plan, about, steps)
            journal.close(delete=status == "ok")
        if review := getattr(lineup.policy, "review", None):
            review(scheduler.dispatcher.workflow)
        return Result.model_construct(**totals)

    def _log(
        self, run: Run, status: str, plan: Plan, about: dict[str, Any], steps: dict[str, StepResult] | None = None
    ) -> dict[str, Any]:
        """Log a run, and return the fields of its result."""
        cost_usd, wall_s = round(run.budget.spent_usd, 12), monotonic() - run.began
        totals = {"run_id": run.id, "status": status, "plan": plan, "cost_usd": cost_usd, "wall_s": wall_s}
        totals["steps"] = steps or {}
        inputs = {name: item.kind for name, item in run.inputs.items()}
        self.log.append(
            about | {"inputs": inputs, "limits": run.limits, "versions": run.versions} | totals, run.redactor
        )
        return totals

    def _fingerprint(self, name: str) -> str:
        if name not in self._fingerprints:
            prompt = (changes := self.settings.tools.get(name)) and (changes.system, changes.prompt)
            self._fingerprints[name] = resuming.fingerprint(self.catalogue[name], prompt, self._tools_file_sum)
        return self._fingerprints[name]


def _unplannable(request: str) -> str | None:
    if len(request) > MAX_REQUEST_CHARACTERS:
        return f"the request is longer than the limit of {MAX_REQUEST_CHARACTERS:,} characters; attach the text instead"
    return None if request.strip() else "the request is empty"


def _abstention(plan: Plan, options: RunOptions, advice: str = "") -> AbstainedError:
    if on_plan := options.get("on_plan"):
        on_plan(plan)
    return AbstainedError(f"the planner abstained: {plan.reason or 'it is unsure of its plan'}{advice}")
