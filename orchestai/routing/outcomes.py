"""Outcomes: the score, cost and latency of workers on queries, any of which may be missing."""

import math
import os
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orchestai.core.errors import InputError, listed, unknown
from orchestai.core.inputs import PathLike
from orchestai.core.numbers import decimal_mark, number
from orchestai.storage.tables import read_table

MAX_WORKERS = 100
MAX_CELLS = 5_000_000
SCORE, FLAGGED, USD, SECONDS = range(4)  # the measures, along the last axis of any array of outcomes
RANGES = {"score": 1.0, "flagged": 1.0, "cost_usd": math.inf, "latency_ms": math.inf, "probability": 1.0}


@dataclass(frozen=True)
class Outcomes:
    """A row for each query, and a column for each worker."""

    queries: NDArray[np.object_]
    tools: NDArray[np.object_]  # each query's tool, or "" for any
    groups: NDArray[np.int_]  # queries that share a group stay on one side of every split
    workers: list[str]
    values: NDArray[np.float64]  # [queries, workers, 4], NaN where missing. Flagged: a check caught the failure
    chance: NDArray[np.float64]  # [queries, workers], the logged probability of that choice; NaN if none was logged

    def __len__(self) -> int:
        return len(self.queries)

    def take(self, rows: Any) -> "Outcomes":
        parts = (self.queries, self.tools, self.groups)
        return Outcomes(*(part[rows] for part in parts), self.workers, self.values[rows], self.chance[rows])  # type: ignore[call-arg]

    def among(self, known: list[str]) -> "Outcomes":
        """The same, with the `known` workers as its first columns, in their spelling."""
        own, keys = {folded(name): place for place, name in enumerate(self.workers)}, set(map(folded, known))
        workers = [*dict.fromkeys(known), *(name for name in self.workers if folded(name) not in keys)]
        columns = [own.get(folded(name), -1) for name in workers]
        values, chance = (np.insert(x, x.shape[1], np.nan, 1)[:, columns] for x in (self.values, self.chance))
        return Outcomes(self.queries, self.tools, self.groups, workers, values, chance)

    def folds(self, count: int, seed: int) -> NDArray[np.int_]:
        """Each query's fold."""
        names, group = np.unique(self.groups, return_inverse=True)
        return np.random.default_rng(seed).permutation(len(names))[group] % count


OutcomeSource = Outcomes | PathLike | Iterable[Mapping[str, Any]] | Any  # or a polars frame


def folded(name: str) -> str:
    """What two spellings of a name or a query share, whatever their letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", name).casefold()).split())


def read_outcomes(
    source: OutcomeSource, pool_of: Callable[[str], Collection[str]] = lambda tool: (), *, logged: bool = False
) -> Outcomes:
    """Read a table with a row for each query and worker. Repeated measurements are averaged.

    Args:
        pool_of: Gives the workers that a tool may have, or none if any will do.
        logged: They come from a log, which may keep no query's text.
    """
    if isinstance(source, Outcomes):
        return source
    if isinstance(source, str | os.PathLike):
        name, rows = str(source), read_table(source, ["query", "worker", "score"])
        where = f"{name}, {'row' if name.lower().endswith('.parquet') else 'line'}"
    else:
        records = source.to_dicts() if hasattr(source, "to_dicts") else source
        name, rows, where = "outcomes", list(enumerate(map(dict, records), 1)), "outcome"
    mark = decimal_mark(row.get(column) for _, row in rows for column in RANGES)

    queries: dict[tuple[str, str], int] = {}
    groups: dict[int, str] = {}
    workers: dict[str, str] = {}  # by their keys
    cells, problems = [], []
    for line, row in rows:
        tool, worker, query = (_text(row.get(column)) for column in ("tool", "worker", "query"))
        key = folded(worker)
        try:
            measures = [_measure(column, row.get(column), mark) for column in RANGES]
            allowed = {folded(known): known for known in pool_of(tool)}
            if not worker or (allowed and key not in allowed):
                raise ValueError(unknown("worker", worker, allowed.values()) if worker else "no worker is named")
        except ValueError as error:
            problems.append(f"{where} {line}: {error}")
            continue
        workers.setdefault(key, allowed.get(key, worker))
        place = queries.setdefault((tool, query or f"\0{line}"), len(queries))  # unknown queries are all different
        groups.setdefault(place, _text(row.get("group")) or folded(query) or f"\0{line}")
        cells.append((place, key, measures))
    if problems:
        raise InputError(listed(problems))
    if all(math.isnan(measures[SCORE]) for *_, measures in cells):
        raise InputError(f"{name}: holds no scores")
    if not logged and all(query.startswith("\0") for _, query in queries):
        raise InputError(f"{name}: every 'query' is empty, so no two workers' rows can be matched")
    if len(workers) > MAX_WORKERS or len(workers) * len(queries) > MAX_CELLS:
        limits = f"{MAX_WORKERS} workers, and {MAX_CELLS:,} queries × workers"
        raise InputError(f"{name}: {len(queries):,} queries and {len(workers):,} workers; the limits are {limits}")

    column = {key: i for i, key in enumerate(workers)}
    at = np.array([(place, column[worker]) for place, worker, _ in cells]).T
    given = np.array([measures for *_, measures in cells]) / [1, 1, 1, 1000, 1]
    sums, counts = np.zeros((2, len(queries), len(workers), len(RANGES)))
    np.add.at(sums, tuple(at), np.nan_to_num(given))
    np.add.at(counts, tuple(at), ~np.isnan(given))
    means = sums / np.where(counts > 0, counts, np.nan)
    means[..., FLAGGED] = np.where(np.isnan(means[..., SCORE]), np.nan, np.nan_to_num(means[..., FLAGGED]))
    tools, texts = np.array([(tool, query.partition("\0")[0]) for tool, query in queries], object).T
    numbers = {group: i for i, group in enumerate(dict.fromkeys(groups.values()))}
    grouped = np.array([numbers[group] for group in groups.values()])
    return Outcomes(texts, tools, grouped, list(workers.values()), means[..., :4], means[..., 4])


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def _measure(column: str, cell: Any, mark: str | None) -> float:
    try:
        value = number(cell, mark)
    except ValueError as error:
        raise ValueError(f"{column}: {error}") from None
    if value < 0 or value > RANGES[column] or math.isinf(value):
        raise ValueError(f"{column} is {cell}, and must be {'from 0 to 1' if RANGES[column] == 1 else '0 or more'}")
    return value
