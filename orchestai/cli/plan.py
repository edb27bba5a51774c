"""`orchestai plan` and `orchestai eval`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from orchestai.cli.options import AsJson, Budget, ConfigFiles, InputFiles, Overrides, PlannerFolder, ToolsFile

SHOWN = ["subset", "n", "node_f1", "link_f1", "accuracy", "exact", "whole", "accepted", "refused", "precision"]


def plan(
    request: Annotated[str | None, Argument(metavar="[REQUEST]", help="What to do, in plain words.")] = None,
    batch: Annotated[
        Path | None, Option(metavar="REQUESTS.jsonl", help="Plan each of these, and print a line of JSON for each.")
    ] = None,
    inputs: InputFiles = None,
    tools: ToolsFile = None,
    planner: PlannerFolder = None,
    budget: Budget = None,
    as_json: AsJson = False,
    config: ConfigFiles = None,
    overrides: Overrides = None,
) -> None:
    """Plan a request without running it."""
    from orchestai.core.errors import AbstainedError, InputError
    from orchestai.orchestrator import Orchestrator
    from orchestai.storage.examples import read_requests

    if (request is None) == (batch is None):
        raise InputError("give either a request or --batch REQUESTS.jsonl")
    if batch and inputs:
        raise InputError("with --batch, each line names its own inputs")
    with redirect_stdout(sys.stderr):  # a tools file may print as it is imported
        ai = Orchestrator(tools, planner, config=config or None, overrides=overrides or ())
        if batch:
            plans = ai.plan_batch(read_requests(batch), budget=budget)
        else:
            plans = [ai.plan(request or "", inputs, budget=budget)]
    for made in plans:
        print(json.dumps(made.model_dump(mode="json")) if batch or as_json else made)
    if not batch and plans[0].abstained:
        raise AbstainedError(plans[0])


def evaluate(
    file: Annotated[
        Path | None, Argument(metavar="[EXAMPLES]", help="Held-out examples, or a folder that `data import` wrote.")
    ] = None,
    examples: Annotated[Path | None, Option(metavar="FILE", help="The same, as an option.")] = None,
    tools: ToolsFile = None,
    planner: PlannerFolder = None,
    llm_cost: Annotated[float | None, Option(metavar="USD", min=0, help="What an LLM is paid for one plan.")] = None,
    as_json: AsJson = False,
    config: ConfigFiles = None,
    overrides: Overrides = None,
) -> None:
    """Score a planner, by default the live one, and say what it would save. No LLM is asked."""
    from rich.console import Console
    from rich.table import Table

    from orchestai.core.errors import InputError
    from orchestai.storage.settings import load_settings

    if (source := file or examples) is None:
        raise InputError("give a file of examples to score")
    settings = load_settings(config or None, overrides or ())

    from orchestai.learning.savings import assess

    with redirect_stdout(sys.stderr):
        overall, saved = assess(source, tools, planner, settings, llm_cost)
    if as_json:
        whole, *subsets = overall.to_dicts()
        print(json.dumps(whole | saved._asdict() | {"subsets": subsets}))
        return
    columns = [name for name in SHOWN if overall[name].is_not_null().any()]
    table = Table(*columns, box=None, pad_edge=False)
    for row in overall.select(columns).rows():
        table.add_row(
            *(f"{cell:.3f}" if isinstance(cell, float) else "-" if cell is None else str(cell) for cell in row)
        )
    Console(markup=False, emoji=False, width=120).print(table)
    print(f"\n{saved}")
