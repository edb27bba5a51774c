"""Measuring a tool's workers on labelled cases. The outcomes are what a router is trained on."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
from tqdm import tqdm

from orchestai.core.errors import InputError, OrchestAIError, unknown
from orchestai.core.plan import Plan
from orchestai.core.policy import query_of
from orchestai.core.step import Step
from orchestai.learning.cases import Cases, arguments, read_cases
from orchestai.learning.evaluators import EVALUATORS, Evaluator, evaluator_named, judge
from orchestai.orchestrator import Orchestrator

MOST_FAILURES_IN_A_ROW = 5
COLUMNS: Mapping[str, Any] = {
    "case": int,
    **dict.fromkeys(["tool", "query", "worker"], str),
    **dict.fromkeys(["score", "cost_usd", "latency_ms"], float),
    "flagged": bool,
}

logger = logging.getLogger(__name__)


def measure(
    ai: Orchestrator,
    tool: str,
    cases: Cases,
    evaluator: str | Evaluator = "f1",
    *,
    workers: Sequence[str] | None = None,
    budget: float | None = None,
) -> pl.DataFrame:
    """Have each worker of a tool's pool try each case once, and give the outcomes, ready for `train_router`.

    Ctrl-C, the end of the budget or an evaluator's error stops it early, with a warning and the outcomes so far.

    Args:
        cases: A table or a list, with a column for each of the tool's parameters and one named `expected`.
        evaluator: `exact`, `f1`, `chrf`, a function of the output and the case, or `module:function`.
        workers: Only these of the pool.
        budget: Dollars, for the whole measurement.
    """
    lineup, score = ai._lineup(), evaluator_named(evaluator)
    if tool not in lineup.pools:
        raise InputError(unknown("runnable tool", tool, lineup.pools))
    definition, pool = ai.catalogue[tool], {worker.name: worker for worker in lineup.pools[tool]}
    if definition.effects == "unsafe":
        raise InputError(f"{tool} is unsafe to repeat, and every worker would run it; set its effects if it is not")
    for name in set(workers or ()) - pool.keys():
        raise InputError(f"in the pool of {tool}, {unknown('worker', name, pool)}")
    required = [name for name, parameter in definition.parameters.items() if parameter.required]
    labelled = read_cases(cases, required + ["expected"] * (score in EVALUATORS.values()), definition)

    run = ai._begin(None, {"budget": budget})
    run.limits = run.limits.model_copy(update={"retries": 0})
    rows: list[tuple[Any, ...]] = []
    try:
        for name in workers or pool:  # a worker at a time, so that its model stays in memory
            failures = 0
            for number, case in enumerate(tqdm(labelled, desc=name, unit="case", leave=False, disable=None), 1):
                args = arguments(case, definition)
                plan = Plan(steps=[Step(id="s1", tool=tool, args=args)])
                step = lineup.rehearse(plan, run, {tool: [pool[name]]})["s1"]
                failures = 0 if step.status == "ok" else failures + 1
                if not step.history or failures == MOST_FAILURES_IN_A_ROW:
                    del rows[len(rows) - failures + 1 :]  # a bad key or a server that is down says nothing of a worker
                    raise OrchestAIError(f"{name}: {step.error}")
                [attempt] = step.history
                value = 0.0 if failures else judge(score, step.output, case).score
                cost = None if attempt.estimated and not attempt.cost_usd else attempt.cost_usd
                latency = attempt.latency_ms or 1000 * (attempt.ended_s - attempt.started_s)
                rows.append((number, tool, query_of(definition, args), name, value, cost, latency, failures > 0))
    except (KeyboardInterrupt, OrchestAIError) as error:
        if not rows:
            raise
        logger.warning("measuring stopped after %d outcomes: %s", len(rows), str(error) or "interrupted")
    return pl.DataFrame(rows, COLUMNS, orient="row")
