"""`orchestai route` and `orchestai measure`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from orchestai.cli.options import ConfigFiles, Overrides, ToolsFile

commands = Typer()


@commands.command()
def route(
    router: Annotated[Path, Option(metavar="DIR", help="A trained router.")],
    batch: Annotated[Path, Option(metavar="QUERIES.jsonl", help="A 'query' on each line, and its 'tool' if need be.")],
    cost_weight: Annotated[float, Option(metavar="W", min=0, help="How much score a dollar is worth.")] = 0.0,
    config: ConfigFiles = None,
    overrides: Overrides = None,
) -> None:
    """Name, for each query, the worker with the best expected score − W × dollars."""
    from orchestai.core.schema import as_text
    from orchestai.routing.router import Router
    from orchestai.storage.settings import load_settings
    from orchestai.storage.tables import read_table

    rows = [(as_text(row.get("tool")), as_text(row["query"]).strip()) for _, row in read_table(batch, ["query"])]
    loaded = Router.load(router, load_settings(config or None, overrides or ()))
    answers = {
        tool: iter(loaded.route([query for of, query in rows if of == tool], cost_weight, tool))
        for tool in {tool for tool, _ in rows}
    }
    for tool, _ in rows:
        print(json.dumps({"worker": next(answers[tool])}))


@commands.command()
def measure(
    out: Annotated[Path, Option(metavar="FILE", help="A .jsonl file, to which the outcomes are added.")],
    tool: Annotated[str | None, Argument(metavar="[TOOL]", help="The tool whose pool is measured.")] = None,
    cases: Annotated[
        Path | None, Option("--cases", "--examples", metavar="FILE", help="Its parameters and 'expected', as columns.")
    ] = None,
    dataset: Annotated[str | None, Option(metavar="NAME", help="A listed data set, in place of those two.")] = None,
    evaluator: Annotated[
        str | None, Option(metavar="NAME", help="exact, f1 (the default), chrf or module:function.")
    ] = None,
    worker: Annotated[list[str] | None, Option(metavar="NAME", help="Measure only this worker.")] = None,
    limit: Annotated[int, Option(metavar="N", min=1, help="How many of a data set's cases.")] = 200,
    budget: Annotated[float | None, Option(metavar="USD", help="The most that it may cost in all.")] = None,
    tools: ToolsFile = None,
    config: ConfigFiles = None,
    overrides: Overrides = None,
) -> None:
    """Have a tool's workers try labelled cases, and record their scores, costs and latencies."""
    from orchestai.core.errors import InputError
    from orchestai.learning import measuring
    from orchestai.learning.cases import Cases
    from orchestai.orchestrator import Orchestrator
    from orchestai.research.labelled_data import labelled_data

    if out.suffix.lower() != ".jsonl":
        raise InputError(f"{out}: outcomes are written as JSON Lines, so give a .jsonl file")
    source: Cases | None = cases
    if dataset and not cases:
        data = labelled_data(dataset)
        tool, source, evaluator = tool or data.tool, data.cases[:limit], evaluator or data.evaluator
    if not (tool and source):
        raise InputError("give a tool and --cases FILE, or --dataset NAME")
    with redirect_stdout(sys.stderr):
        ai = Orchestrator(tools, config=config or None, overrides=overrides or ())
        outcomes = measuring.measure(ai, tool, source, evaluator or "f1", workers=worker, budget=budget, out=out)
    for (name,), own in outcomes.group_by("worker", maintain_order=True):
        score, usd, ms = own.select("score", "cost_usd", "latency_ms").mean().row(0)
        cost = "cost unknown" if usd is None else f"${1000 * usd:.4f} for 1,000"
        print(f"{name}: score {score:.3f}, {cost}, {ms:.0f} ms, on {len(own)} cases")
