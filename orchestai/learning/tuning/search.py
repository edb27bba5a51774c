"""The search: strategies take turns to change one tool's settings, and each candidate races the best so far.

A candidate is scored a few cases at a time, on the same cases as the best, and is dropped once it is clearly behind.
Most candidates are no better, so that saves most of the calls. Only one that finishes can become the best.
"""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import cycle
from random import Random
from time import monotonic
from typing import Any

import numpy as np
from pydantic import ValidationError

from orchestai.core.errors import InputError, explain, unknown
from orchestai.core.settings.tuning import TUNABLE, TuneSettings
from orchestai.core.settings.workers import ToolSettings
from orchestai.core.values import jsonable
from orchestai.learning.cases import Case, wanted_reply
from orchestai.learning.tuning.record import Candidate
from orchestai.learning.tuning.rehearsal import Outage, OverBudget, Rehearsal, Scored
from orchestai.learning.tuning.strategies import STRATEGIES, Brief, Reflective, ScoredCall, Strategy
from orchestai.storage.parts import resolve
from orchestai.storage.redaction import Redactor
from orchestai.workers.llm import chosen_for
from orchestai.workers.pools import Prompts

FEWEST_CASES = 3
LAP = 8  # cases between looks at the race
EXAMPLE_CASES = 24
MOST_FAILURES_IN_A_ROW = 5
GATE_ALLOWANCE = 1.25  # held-out cases may be longer than those of the search


class Search:
    def __init__(self, rehearsal: Rehearsal, cases: Sequence[Case], gate_calls: int, settings: TuneSettings) -> None:
        """`gate_calls` is how many cases each side will run in the gate. The search leaves the money for them."""
        if len(cases) < FEWEST_CASES:
            raise InputError(f"only {len(cases)} cases are left to search on; lower gate.held_out_share")
        self._rehearsal, self._target, self._settings = rehearsal, rehearsal.target, settings
        self._budget, self._gate_calls = rehearsal.run.budget, gate_calls
        shuffled = Random(rehearsal.seed).sample(list(cases), len(cases))
        aside = min(EXAMPLE_CASES, len(shuffled) // 3)
        self._example_cases, self._cases = shuffled[:aside], shuffled[aside : aside + settings.search_cases]
        self.seen = shuffled[: aside + settings.search_cases]
        self._scored = partial(rehearsal.scored, evaluator=self._target.evaluator)
        strategy = cache(self._strategy)  # one that is named twice gets two turns
        self._strategies = [
            (tool, name, strategy(tool, name))
            for tool in self._target.tuned
            for name in settings.search_for(tool).strategy
        ]

    def run(self, current: Prompts) -> Iterator[Candidate]:
        """Each candidate, as it ends. Afterwards `best` holds the best prompts, and `stopped` why it stopped."""
        deadline, limit = monotonic() + 60 * (self._settings.max_minutes or math.inf), self._budget.limit_usd
        self._current = self.best = current
        leader = self._scored(current, self._cases)
        current_usd, losses = self._gate_usd(leader), {_text(current): _loss(leader)}
        trial = idle = failures = 0

        def ended(strategy: str, prompts: Prompts, **facts: Any) -> Candidate:
            facts |= {"best_loss": _loss(leader), "spent_usd": self._budget.spent_usd}
            return Candidate(trial=trial, strategy=strategy, prompts=prompts, **facts)

        yield ended("current", current, status="best", loss=_loss(leader), cases=len(leader))
        for tool, name, strategy in cycle(self._strategies):
            stops = {
                "": trial == self._settings.trials,
                "every search case is right": _loss(leader) == 0,
                "the strategies have nothing new to try": idle > 5 * len(self._strategies),
                "its time ran out": monotonic() > deadline,
            }
            if any(stops.values()):
                self.stopped = next(why for why, stop in stops.items() if stop)
                return
            prompts, self._budget.limit_usd = self.best, limit - current_usd - self._gate_usd(leader)
            try:
                changes = strategy.propose(self._rehearsal.settings(tool, self.best), self._calls(tool, leader))
                prompts = changed(self._rehearsal, self.best, {tool: changes})
                if (text := _text(prompts)) in losses:
                    strategy.observe(losses[text])
                    idle += 1
                    continue
                scored = self._race(prompts, leader)
            except OverBudget:
                self.stopped = "its budget ran out, but for the gate's share"
                return
            except Outage as error:  # perhaps the provider refuses this one temperature; perhaps it is down
                trial, idle, failures = trial + 1, 0, failures + 1
                yield ended(name, prompts, tool=tool, status="failed", error=str(error))
                if failures == MOST_FAILURES_IN_A_ROW:
                    raise
                if prompts is not self.best:
                    strategy.observe(None)
                continue
            finally:
                self._budget.limit_usd = limit

            trial, idle, failures = trial + 1, 0, 0
            loss = losses[text] = min(1.0, _loss(leader) - _gains(scored, leader).mean())
            status = "scored" if len(scored) == len(leader) else "dropped"
            affordable = self._budget.allows(current_usd + self._gate_usd(scored))
            if status == "scored" and loss < _loss(leader) - 1e-9 and affordable:
                self.best, leader, status = prompts, scored, "best"
            strategy.observe(loss)
            yield ended(name, prompts, tool=tool, status=status, loss=loss, cases=len(scored))

    def _race(self, prompts: Prompts, leader: Scored) -> Scored:
        """Score a candidate until the cases end, or it is behind by more than a standard error or for good."""
        scored: Scored = []
        for start in range(0, len(self._cases), LAP):
            scored += self._scored(prompts, self._cases[start : start + LAP])
            gains = _gains(scored, leader)
            still_to_gain = sum(1 - verdict.score for _, verdict in leader[len(scored) :])
            if gains.mean() + gains.std(ddof=1) / len(gains) ** 0.5 < -1e-9 or gains.sum() + still_to_gain <= 0:
                break
        return scored

    def _gate_usd(self, scored: Scored) -> float:
        usd = sum(result.cost_usd for done, _ in scored for result in done.results.values())
        return GATE_ALLOWANCE * self._gate_calls * usd / len(scored)

    def _calls(self, tool: str, scored: Scored) -> list[ScoredCall]:
        calls = []
        for done, verdict in scored:
            wanted = "" if done.case.get("expected") is None else f"The right result is: {done.case['expected']}"
            feedback = "\n".join(filter(None, [verdict.feedback, wanted]))
            for step in self._target.working:
                if step.tool == tool:
                    args = done.args.get(step.id) or self._target.given(done.case)
                    calls.append(ScoredCall(args, done.results[step.id].output, verdict.score, feedback))
        return calls

    def _examples(self, tool: str) -> list[dict[str, Any]]:
        """A tool's labelled cases. Failing those, its own calls in the cases that went best."""
        target = self._target
        if target.tool and (labelled := [c for c in self._example_cases if c.get("expected") not in (None, "")]):
            return [{"args": target.given(case), "output": wanted_reply(case, target.tool)} for case in labelled]
        calls = self._calls(tool, self._scored(self._current, self._example_cases))
        good = sorted((call for call in calls if call.score > 0), key=lambda call: -call.score)
        good = [call for call in good if call.score >= good[len(good) // 2].score]
        return [{"args": call.args, "output": jsonable(call.output)} for call in good]

    def _strategy(self, tool: str, name: str) -> Strategy:
        settings, search = self._rehearsal.lineup.settings, self._settings.search_for(tool)
        kind, reflector = resolve(name, STRATEGIES, "strategy"), search.reflector or chosen_for(settings, "spec")
        llms = [each for each, worker in settings.workers.items() if not worker.python]
        if reflector not in llms and (search.reflector or kind is Reflective):
            raise InputError(f"tune.reflector: {unknown('worker', str(reflector), llms)}")
        examples, ask = cache(partial(self._examples, tool)), partial(self._rehearsal.ask, str(reflector))
        return kind(Brief(self._target.catalogue[tool], search, self._rehearsal.seed, examples, ask))


def changed(rehearsal: Rehearsal, prompts: Prompts, changes: Mapping[str, Any]) -> Prompts:
    """Prompts with changes laid over them. Secrets go now, so that what is measured is what would be stored."""
    result = {tool: dict(fields) for tool, fields in prompts.items()}
    for tool, fields in changes.items():
        if tool not in rehearsal.target.tuned:
            raise InputError(f"candidate: {unknown('tunable tool', tool, rehearsal.target.tuned)}")
        if not isinstance(fields, Mapping):
            raise InputError(f"candidate: expected settings under {tool}, such as 'system'")
        for name in fields.keys() - set(TUNABLE):
            raise InputError(f"candidate: {tool}: {unknown('setting', name, TUNABLE)}")
        try:
            new = ToolSettings.model_validate(dict(fields)).model_dump(include=set(fields))
        except ValidationError as error:
            raise InputError(f"candidate: {tool}: {explain(error)}") from None
        now = rehearsal.settings(tool, prompts).model_dump()
        new = Redactor().value(jsonable(new))
        if news := {name: value for name, value in new.items() if value != now[name]}:
            result[tool] = result.get(tool, {}) | news
    return result


def _gains(scored: Scored, leader: Scored) -> Any:
    return np.array([ours.score - theirs.score for (_, ours), (_, theirs) in zip(scored, leader, strict=False)])


def _loss(scored: Scored) -> float:
    return 1 - sum(verdict.score for _, verdict in scored) / len(scored)


def _text(prompts: Prompts) -> str:
    return json.dumps(prompts, sort_keys=True)
