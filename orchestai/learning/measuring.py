"""Measuring a tool's workers on labelled cases. The outcomes are what a router is trained on."""

import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
from tqdm import tqdm

from orchestai.core.errors import InputError, OrchestAIError, unknown
from orchestai.core.inputs import PathLike
from orchestai.core.plan import Plan
from orchestai.core.policy import query_of
from orchestai.core.result import StepResult
from orchestai.core.step import Step
from orchestai.core.worker import BaseWorker, WorkerError, WorkerOutput
from orchestai.execution.run import Run
from orchestai.learning.cases import Cases, arguments, check_repeatable, read_cases
from orchestai.learning.evaluators import EVALUATORS, Evaluator, evaluator_named, judge, name_of
from orchestai.learning.receipts import digest, with_process
from orchestai.lineup import Lineup
from orchestai.orchestrator import Orchestrator
from orchestai.storage.files import workspace
from orchestai.storage.jsonl import append_line, open_private, parse_lines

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
    out: PathLike | None = None,
) -> pl.DataFrame:
    """Have each worker of a tool's pool try each case once, and give the outcomes, ready for `train_router`.

    Ctrl-C, the end of the budget or an evaluator's error stops it early, with a warning and the outcomes so far.
    Outcomes are kept as they come, and the same call goes on from where it stopped or was killed.

    Args:
        cases: A table or a list, with a column for each of the tool's parameters and one named `expected`.
        evaluator: `exact`, `f1`, `chrf`, a function of the output and the case, or `module:function`.
        workers: Only these of the pool.
        budget: Dollars, for the whole measurement.
        out: A JSON Lines file to which they are added. What it holds already is not measured again.
    """
    lineup, score = ai.lineup, evaluator_named(evaluator)
    if tool not in lineup.pools:
        raise InputError(unknown("runnable tool", tool, lineup.pools))
    definition, pool = ai.catalogue[tool], {worker.name: worker for worker in lineup.pools[tool]}
    check_repeatable(definition)
    for name in set(workers or ()) - pool.keys():
        raise InputError(f"in the pool of {tool}, {unknown('worker', name, pool)}")
    required = [name for name, parameter in definition.parameters.items() if parameter.required]
    labelled = read_cases(cases, required + ["expected"] * (score in EVALUATORS.values()), definition)

    path = Path(out) if out else workspace() / "receipts" / f"{digest(['measure', tool, workers, labelled])}.jsonl"
    open_private(path).close()  # before any money is spent
    with path.open("rb") as file:
        kept = {row["key"]: row for _, row in parse_lines(file, path) if isinstance(row, dict) and "key" in row}
    run, rows = ai.begin(budget=budget), []
    retries, run.limits = run.limits.retries, run.limits.model_copy(update={"retries": 0})
    try:
        for name in workers or pool:  # a worker at a time, so that its model stays in memory
            held: list[dict[str, Any]] = []  # a bad key or a server that is down says nothing of a worker
            for number, case in enumerate(tqdm(labelled, desc=name, unit="case", leave=False, disable=None), 1):
                if (key := digest([tool, name, pool[name].identity, name_of(score), number, case])) in kept:
                    rows.append(kept[key])
                    continue
                args = arguments(case, definition)
                step = _tried(lineup, run, Step(id="s1", tool=tool, args=args), pool[name], retries)
                failed = step.status != "ok"
                if failed and len(held) + 1 == MOST_FAILURES_IN_A_ROW:
                    raise OrchestAIError(f"{name}: {step.error}")
                attempt = step.history[-1]
                value = 0.0 if failed else judge(score, step.output, case).score
                cost = None if attempt.estimated and not attempt.cost_usd else attempt.cost_usd
                latency = attempt.latency_ms or 1000 * (attempt.ended_s - attempt.started_s)
                cells = number, tool, query_of(definition, args), name, value, cost, latency, failed
                held.append(dict(zip(COLUMNS, cells, strict=True)) | {"key": key})
                if not failed:
                    rows += _stored(held, path)
            rows += _stored(held, path)
    except (KeyboardInterrupt, OrchestAIError) as error:
        if not rows:
            raise
        logger.warning("measuring stopped after %d outcomes: %s", len(rows), str(error) or "interrupted")
    else:
        if not out:
            path.unlink(missing_ok=True)
    return pl.DataFrame([[row.get(name) for name in COLUMNS] for row in rows], COLUMNS, orient="row")


def _stored(held: list[dict[str, Any]], path: Path) -> list[dict[str, Any]]:
    rows, held[:] = list(held), []
    for row in rows:
        append_line(path, json.dumps(row).encode())
    return rows


def _tried(lineup: Lineup, run: Run, step: Step, worker: BaseWorker, retries: int) -> StepResult:
    """A worker's one try at a case. A rate limit is no try: its endpoint cools down, and it is asked again."""
    limits: list[WorkerError] = []

    def process(args: dict[str, Any]) -> WorkerOutput:
        try:
            return worker.process(args)
        except WorkerError as error:
            limits.extend([error] * (error.rate_limited or error.retry_after_s is not None))
            raise

    for earlier in range(retries + 1):
        result = lineup.rehearse(Plan(steps=[step]), run, {step.tool: [with_process(worker, process)]})[step.id]
        if len(limits) == earlier:
            break
    if len(limits) > retries or not result.history:
        raise OrchestAIError(f"{worker.name}: {result.error}")
    return result
