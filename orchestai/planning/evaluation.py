"""Scoring a planner on held-out examples."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from orchestai.core.catalogue import Catalogue
from orchestai.core.examples import BasePlanner, Example, Examples
from orchestai.core.plan import Plan
from orchestai.planning.metrics import calibration_error, score
from orchestai.storage.examples import read_examples

MEANS = ["node_f1", "link_f1", "accuracy", "exact", "whole", "right", "accepted", "refused"]
COUNTS = ["links_shared", "links_listed", "literals_right", "literals_given"]


class Scores(NamedTuple):
    """`overall` has a row for all examples, then one for each tag. `examples` has a row for each example."""

    overall: pl.DataFrame
    examples: pl.DataFrame

    def _repr_html_(self) -> str:
        return self.overall._repr_html_()


def evaluate(planner: BasePlanner, examples: Examples) -> Scores:
    """Plan each example's request, and score the best guess, abstained on or not."""
    held_out = read_examples(examples, planner.catalogue)
    return score_plans(planner.plan_batch(held_out), held_out, planner.catalogue)


def score_plans(plans: Sequence[Plan], examples: Sequence[Example], catalogue: Catalogue) -> Scores:
    rows = [
        {
            "example": example.id or str(number),
            "request": example.request,
            "tags": example.tags,
            "expected": " > ".join(step.tool for step in example.steps),
            "predicted": " > ".join(step.tool for step in plan.steps),
            "confidence": plan.confidence,
            "abstained": plan.abstained,
        }
        | score(plan, example, example.catalogue(catalogue) if example.definitions else catalogue)
        for number, (plan, example) in enumerate(zip(plans, examples, strict=True), 1)
    ]
    text = dict.fromkeys(["example", "request", "expected", "predicted"], pl.String)
    numbers = dict.fromkeys(["confidence", *MEANS, *COUNTS], pl.Float64)
    table = pl.DataFrame(rows, schema={**text, "tags": pl.List(pl.String), "abstained": pl.Boolean, **numbers})
    tags = dict.fromkeys(tag for example in examples for tag in example.tags if tag != "all")
    overall = pl.concat(
        _summary(subset(table, name)).select(pl.lit(name).alias("subset"), pl.all()) for name in ["all", *tags]
    )
    return Scores(overall, table)


def subset(table: pl.DataFrame, tag: str) -> pl.DataFrame:
    return table if tag == "all" else table.filter(pl.col("tags").list.contains(tag))


def _summary(table: pl.DataFrame) -> pl.DataFrame:
    """One row. A score that nothing counts towards, such as the precision of no accepted plans, is null."""
    ranked = table.drop_nulls("confidence").sort("confidence", descending=True, maintain_order=True)
    accuracy = ranked["accuracy"].drop_nulls()
    ece = calibration_error(ranked["confidence"].to_numpy(), ranked["right"].to_numpy()) if len(ranked) else None
    return table.select(
        pl.len().cast(int).alias("n"),
        pl.col(MEANS).mean(),
        micro_link_f1=2 * pl.sum("links_shared") / pl.sum("links_listed"),
        literals=pl.sum("literals_right") / pl.sum("literals_given"),
        precision=pl.col("right").filter(~pl.col("abstained")).mean(),
        confident_half=pl.lit(accuracy.head((len(accuracy) + 1) // 2).mean(), pl.Float64),
        ece=pl.lit(ece, pl.Float64),
    ).fill_nan(None)
