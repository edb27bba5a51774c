"""The leaderboard and the comparisons of one study."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from orchestai.core.errors import InputError, unknown
from orchestai.core.statistics import MIN_SEEDS_FOR_RANKS, Bootstrap, bootstrap, cliffs_delta, rank_tests
from orchestai.research.export.schema import GROUP, TABLES
from orchestai.research.studies.definition import Study

MAX_METHODS_FOR_ALL_PAIRS = 12
ROUNDING = 1e-3  # how far a logged metric may be from the mean of its column, and still be that mean


@dataclass
class _Scores:
    """One method's scores on one metric."""

    method: str
    seeds: list[int]
    values: list[float]
    examples: list[str] | None = None
    by_example: NDArray[np.float64] | None = None  # (seeds, examples)

    @cached_property
    def over_seeds(self) -> Bootstrap:
        return bootstrap(self.values)

    @cached_property
    def over_all(self) -> Bootstrap:
        if self.by_example is None:
            return self.over_seeds
        return bootstrap(self.by_example)._replace(mean=self.over_seeds.mean)


def summarise(study: Study, metrics: pl.DataFrame, predictions: pl.DataFrame) -> dict[str, pl.DataFrame]:
    # Where several trials of one seed log the same method, as each might a baseline, that seed still counts once.
    # A mean over just the seeds that had a value would flatter a method that fails on the others.
    by_seed = metrics.filter(~pl.col("value").has_nulls().over(GROUP)).group_by(*GROUP, "seed", maintain_order=True)
    results = (
        by_seed.agg(pl.mean("value"), pl.max("n"), pl.col("trial").str.join(" "))
        .group_by(GROUP, maintain_order=True)
        .agg(pl.col("seed", "value").sort_by("seed"), pl.max("n"), pl.col("trial").str.join(" "))
    )
    grids = {key: _grid(rows) for key, rows in predictions.partition_by(GROUP[:-1], as_dict=True).items()}
    leaderboard, comparisons = [], []
    for _, contest in results.group_by("dataset", "subset", "metric", maintain_order=True):
        entrants = []
        for row in contest.iter_rows(named=True):
            labels = {key: row[key] for key in GROUP}
            scores = _scores(row, grids.get(tuple(labels.values())[:-1]))
            entrants.append(scores)
            about = {"seeds": len(scores.seeds), "n": row["n"], "trials": row["trial"]}
            leaderboard.append(labels | about | _interval("mean", scores.over_all, [scores]))
        if not study.metrics or labels["metric"] in study.metrics:
            comparisons += [labels | comparison for comparison in _compare(entrants, study.baseline)]
    return {
        name: pl.DataFrame(rows, TABLES[name].empty().schema)
        for name, rows in {"leaderboard": leaderboard, "comparisons": comparisons}.items()
    }


def check_logged(key: str, names: list[str], logged: pl.Series) -> None:
    """Refuse a name under the study file's `key` that no trial logged."""
    known = logged.unique(maintain_order=True).to_list()
    if absent := [name for name in names if name not in known]:
        raise InputError(f"{key}: not logged by any trial: {unknown(logged.name, absent[0], known)}")


def _grid(predictions: pl.DataFrame) -> pl.DataFrame:
    """One row for every seed and example, in that order, with the numeric columns alone."""
    means = predictions.group_by("seed", "example").agg((pl.selectors.numeric() | pl.selectors.boolean()).mean())
    cells = means.select(pl.col("seed").unique()).join(means.select(pl.col("example").unique()), how="cross")
    return cells.join(means, on=["seed", "example"], how="left").sort("seed", "example")


def _scores(row: dict[str, Any], grid: pl.DataFrame | None) -> _Scores:
    scores = _Scores(row["method"], row["seed"], row["value"])
    if grid is None or row["metric"] not in grid.columns[2:]:
        return scores
    grid = grid.select("seed", "example", row["metric"]).filter(pl.col("seed").is_in(scores.seeds))
    means = grid.group_by("seed", maintain_order=True).agg(pl.nth(2).fill_nan(None).mean()).to_series(1).to_numpy()
    if len(means) == len(scores.seeds) and np.allclose(means, scores.values, rtol=ROUNDING, atol=ROUNDING):
        scores.by_example = grid.to_series(2).to_numpy().astype(float).reshape(len(means), -1)
        scores.examples = grid["example"].head(scores.by_example.shape[1]).to_list()
    return scores


def _compare(entrants: list[_Scores], baseline: str | None) -> Iterator[dict[str, Any]]:
    reference = next((scores for scores in entrants if scores.method == baseline), None)
    if reference or len(entrants) > MAX_METHODS_FOR_ALL_PAIRS:
        reference = reference or entrants[0]
        pairs = [(reference, scores) for scores in entrants if scores is not reference]
    else:
        pairs = list(itertools.combinations(entrants, 2))
    ranked = {scores.method: scores.values for scores in entrants if len(scores.seeds) >= MIN_SEEDS_FOR_RANKS}
    tests = rank_tests(list(ranked.values())) if len(ranked) > 1 else None
    place = {method: i for i, method in enumerate(ranked)}
    for b, a in pairs:
        by_example = bool(a.examples and b.examples)
        difference = a.over_all.minus(b.over_all) if by_example else a.over_seeds.minus(b.over_seeds)
        row = _interval("difference", difference, [a, b]) | {
            "method": a.method,
            "baseline": b.method,
            "paired": a.seeds == b.seeds and (not by_example or a.examples == b.examples),
            "seeds": min(len(a.seeds), len(b.seeds)),
        }
        if tests and a.method in place and b.method in place:
            row["cliffs_delta"] = cliffs_delta(a.values, b.values)
            row["kruskal_p"], row["dunn_p"] = tests.kruskal_p, tests.dunn_p[place[a.method], place[b.method]]
        yield row


def _interval(name: str, estimate: Bootstrap, sources: list[_Scores]) -> dict[str, Any]:
    by_example = all(scores.examples for scores in sources)
    row = {name: estimate.mean, "resampled": "examples and seeds" if by_example else "seeds"}
    if by_example or any(len(scores.seeds) > 1 for scores in sources):
        _, row["low"], row["high"] = estimate.interval()
    return row
