"""What is tuned and how it is scored: one tool or a whole workflow, with its evaluators."""

import json
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from orchestai.core.errors import InputError, OrchestAIError, unknown
from orchestai.core.inputs import Input, PathLike
from orchestai.core.plan import Plan
from orchestai.core.result import StepResult
from orchestai.core.schema import as_text
from orchestai.core.step import Step, renamed
from orchestai.core.values import jsonable
from orchestai.execution.log import ExecutionLog
from orchestai.learning.cases import Case, Cases, arguments, check_repeatable, logged_calls, read_cases
from orchestai.learning.evaluators import EVALUATORS, Evaluator, Verdict, evaluator_named, judge, name_of, verdict_of
from orchestai.learning.receipts import digest
from orchestai.lineup import Lineup
from orchestai.storage.plans import read_plan
from orchestai.workers.prompted import PromptedWorker

What = str | Plan | Mapping[str, Any] | PathLike
Results = Mapping[str, StepResult]
STEP = "step:"  # how an evaluator that is a step of the workflow is named


class Target:
    """A tool's cases give its arguments. A workflow's give the texts that its plan names with `$input`."""

    def __init__(
        self,
        what: What,
        lineup: Lineup,
        evaluator: str | Evaluator,
        guardrails: Sequence[str | Evaluator] = (),
        only: Collection[str] = (),
    ) -> None:
        self.catalogue = lineup.catalogue
        is_tool = isinstance(what, str) and (what in lineup.catalogue or not Path(what).suffix)
        if is_tool and what not in lineup.pools:
            raise InputError(unknown("runnable tool", str(what), lineup.pools))
        self.tool = lineup.catalogue[str(what)] if is_tool else None
        self.steps = [Step(id="s1", tool=self.tool.name)] if self.tool else read_plan(what).steps
        self._numbers: dict[str, int] = {}
        self.inputs = sorted({ref.name for step in self.steps for _, ref in step.references() if ref.kind == "$input"})
        if not self.tool:
            Plan(steps=self.steps).check(lineup.catalogue, dict.fromkeys(self.inputs, "text"))
            if not self.inputs:
                raise InputError('the plan is the same for every case; name the cases\' columns as {"$input": NAME}')
        for step in self.steps:
            check_repeatable(lineup.catalogue[step.tool])

        self.evaluator = self._evaluator(evaluator)
        self.guardrails: dict[str, str | Evaluator] = {}
        for guardrail in map(self._evaluator, guardrails):
            name = name_of(guardrail)  # two lambdas have the same
            self.guardrails[f"{name} {len(self.guardrails) + 1}" if name in self.guardrails else name] = guardrail
        self._evaluators = [self.evaluator, *self.guardrails.values()]
        self.judges = {each.removeprefix(STEP) for each in self._evaluators if isinstance(each, str)}
        self.working = [step for step in self.steps if step.id not in self.judges]
        needed = {name for step in self.working for name in step.needs}
        self._last = [step.id for step in self.working if step.id not in needed]

        # A judge's tool is never tuned: the search would teach it to be lenient.
        judging = {step.tool for step in self.steps if step.id in self.judges}
        prompted = {name for name, pool in lineup.pools.items() if any(isinstance(w, PromptedWorker) for w in pool)}
        tunable = list(dict.fromkeys(step.tool for step in self.working if step.tool in prompted - judging))
        self.name = "+".join(dict.fromkeys(step.tool for step in self.working))
        if not tunable:
            raise InputError(f"{self.name}: nothing to tune; put an 'llm' or 'local' worker in tools.NAME.pool")
        for name in set(only) - set(tunable):
            raise InputError(unknown("tunable tool", name, tunable))
        self.tuned = [name for name in tunable if not only or name in only]

    def read(self, source: Cases | None, log: ExecutionLog) -> list[Case]:
        """The distinct cases, oldest first. Of two with one input, the later counts."""
        required = self.inputs + ["expected"] * any(each in EVALUATORS.values() for each in self._evaluators)
        if source is None:
            if not self.tool or "expected" in required:
                raise InputError("give cases: the log has them only for one tool, with an evaluator of your own")
            if not (source := [args for *_, args in logged_calls(log, {self.tool.name: self.tool})]):
                raise InputError(f"the log holds no call of {self.name} with all its arguments; give cases")
        cases = read_cases(source, required, self.tool)
        self._numbers = {self._spelt(case): number for number, case in enumerate(cases, 1)}
        if len(self._numbers) == 1 < len(cases):
            where = source if isinstance(source, str | os.PathLike) else "cases"
            raise InputError(f"{where}: every case gives {self.name} the same input")
        return [cases[number - 1] for number in sorted(self._numbers.values())]

    def number(self, case: Case) -> int:
        """Its place in the source, from 1."""
        return self._numbers[self._spelt(case)]

    def given(self, case: Case) -> dict[str, Any]:
        return arguments(case, self.tool) if self.tool else {name: case[name] for name in self.inputs}

    def key(self, case: Case) -> str:
        """A digest of what a case gives the model, the same for near copies, so that they fall on one side."""
        return digest(sorted(as_text(value).casefold().split() for value in self.given(case).values()))[:16]

    def laid_out(self, case: Case, prefix: str) -> tuple[list[Step], dict[str, Input]]:
        """A case's steps and inputs, with names that let many cases share one plan."""
        if self.tool:
            return [Step(id=f"{prefix}s1", tool=self.tool.name, args=self.given(case))], {}
        steps = [renamed(step, steps=prefix.__add__, inputs=prefix.__add__) for step in self.steps]
        return steps, {prefix + name: Input(prefix + name, "text", as_text(case[name])) for name in self.inputs}

    def output(self, results: Results) -> Any:
        """The last step's output or, where several branches end, each one's by its step's id."""
        outputs = {name: results[name].output for name in self._last}
        return outputs if len(outputs) > 1 else outputs[self._last[0]]

    def verdict(self, evaluator: str | Evaluator, results: Results, case: Case) -> Verdict:
        """A case on which the work failed scores 0. An evaluator's own failure is raised."""
        for step in self.working:
            if results[step.id].status == "failed":
                return Verdict(score=0, feedback=f"{step.tool} failed: {results[step.id].error}")
        if not isinstance(evaluator, str):
            return judge(evaluator, self.output(results), case)
        result = results[evaluator.removeprefix(STEP)]
        if result.status != "ok":
            raise OrchestAIError(f"the evaluator {evaluator} failed: {result.error}")
        return verdict_of(jsonable(result.output), evaluator)

    def _spelt(self, case: Case) -> str:
        return json.dumps(self.given(case), default=str)

    def _evaluator(self, part: str | Evaluator) -> str | Evaluator:
        if not (isinstance(part, str) and part.startswith(STEP)):
            return evaluator_named(part)
        ids = [step.id for step in self.steps]
        if part.removeprefix(STEP) not in ids:
            raise InputError(f"evaluator: {unknown('step', part.removeprefix(STEP), ids)}")
        return part
