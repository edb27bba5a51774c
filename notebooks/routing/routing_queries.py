"""What the study of single queries measures: cost-quality fronts, and RouteLLM's gap recovered."""

from typing import NamedTuple

import numpy as np
import polars as pl

from orchestai.research.studies.logbook import log_metrics
from orchestai.routing.observation import Array
from orchestai.routing.outcome_model import OutcomeModel
from orchestai.routing.outcomes import FLAGGED, SCORE, USD, Outcomes

FOLDS = 5
RESAMPLES = 500
MOST_EXAMPLES = 1500  # more questions are logged in this many bundles, which resample as they would


class Front(NamedTuple):
    """Each query's cost and score, [points, queries], as the weight on cost falls."""

    usd: Array
    score: Array


def front(values: Array, predicted: Array, escalate: bool = False) -> Front:
    """Route a full table at many cost weights. With `escalate`, a flagged failure goes to a second worker."""
    rows, usd, score = np.arange(len(values)), [], []
    for weight in [*np.geomspace(1000, 1e-3, 49) / predicted[..., USD].mean(), 0]:
        merit = predicted[..., SCORE] - weight * predicted[..., USD]
        got = values[rows, first := merit.argmax(1)]
        merit[rows, first] = -np.inf
        second = values[rows, merit.argmax(1)] * (escalate * got[:, [FLAGGED]])
        usd.append(got[:, USD] + second[:, USD])
        score.append(got[:, SCORE] + second[:, SCORE])
    order = np.mean(usd, 1).argsort(kind="stable")
    return Front(np.array(usd)[order], np.array(score)[order])


def area(curve: Front, values: Array) -> Array:
    """For each query, its mean score along the front, from the cheapest worker's cost to the best worker's."""
    means = values.mean(0)
    costs = np.linspace(means[:, USD].min(), means[means[:, SCORE].argmax(), USD], 1000)
    shares = [np.interp(costs, curve.usd.mean(1), point).mean() for point in np.eye(len(curve.usd))]
    return np.array(shares) @ curve.score


def cost_to_match(curve: Front, values: Array, rows: Array | slice = slice(None)) -> float:
    """The least cost at which the front scores as the best single worker does, as a share of its cost; or infinity."""
    best = values[rows, values[..., SCORE].mean(0).argmax()].mean(0)
    usd, score = curve.usd[:, rows].mean(1), curve.score[:, rows].mean(1)
    if not (reached := score >= best[SCORE]).any():
        return np.inf
    pair = slice(max(0, reached.argmax() - 1), reached.argmax() + 1)
    return float(np.interp(best[SCORE], score[pair], usd[pair]) / best[USD])


def gap_recovered(priority: Array, gap: Array) -> Array:
    """[11, queries]: PGR when the strong worker gets 0%, 10%, ... 100% of queries. `gap` is strong less weak."""
    rank = np.argsort(np.argsort(-priority, kind="stable"))
    gained = (rank < np.linspace(0, len(gap), 11).round()[:, None]) * gap
    pgr = gained.mean(1, keepdims=True) / gap.mean()
    return pgr + (gained - pgr * gap) / gap.mean()


def cross_validated(outcomes: Outcomes, encoder: str | None, seed: int, *, read: bool = True) -> Array:
    """Each query's prediction by a model that saw nothing of its fold, not even in choosing how much to trust."""
    fold, predicted = outcomes.folds(FOLDS, seed), np.empty((*outcomes.values.shape[:2], 7), np.float32)
    queries = outcomes.queries if read else np.full(len(outcomes), "", object)
    table = Outcomes(queries, outcomes.tools, outcomes.groups, outcomes.workers, outcomes.values, outcomes.chance)
    for number in range(FOLDS):
        model = OutcomeModel.blank(len(table.workers), encoder).fitted(table.take(fold != number), seed)[0]
        predicted[fold == number] = model.predict(list(queries[fold == number]))
    return predicted


def baselines(outcomes: Outcomes, seed: int) -> dict[str, Array]:
    """Predictions that do not read the query, or read only its length. Each worker's own cost and score is logged."""
    averages = cross_validated(outcomes, None, seed, read=False)
    if _has_costs(outcomes):
        usd, score = outcomes.values[..., [USD, SCORE]].mean(0).T
        singles = pl.DataFrame({"worker": outcomes.workers, "usd_per_1000": 1000 * usd, "score": score})
        log_metrics({}, method="single workers", tables={"single_workers": singles})
        return {"averages": averages}
    by_length = np.zeros_like(averages)
    by_length[:, -1, SCORE] = list(map(len, outcomes.queries))
    return {"prompt length": by_length}


def log_routing(method: str, outcomes: Outcomes, predicted: Array) -> tuple[dict[str, float], pl.DataFrame]:
    """Log a method's scores and its curve, and return them."""
    if _has_costs(outcomes):
        name, table, (each, scores, curve) = "area", "fronts", _along_costs(outcomes, predicted)
    else:
        name, table, (each, scores, curve) = "apgr", "gap_recovered", _strong_or_weak(outcomes, predicted)
    bundle = np.unique(outcomes.groups, return_inverse=True)[1] % MOST_EXAMPLES
    bundled = each.mean() + np.bincount(bundle, each - each.mean()) / np.bincount(bundle).mean()
    predictions = pl.DataFrame({"example": np.arange(len(bundled)), name: bundled.round(4)})
    scores = {name: float(each.mean())} | scores
    log_metrics(scores, method=method, n=len(outcomes), tables={"predictions": predictions, table: curve})
    return scores, curve


def _along_costs(outcomes: Outcomes, predicted: Array) -> tuple[Array, dict[str, float], pl.DataFrame]:
    values, random = outcomes.values, np.random.default_rng(0)
    direct, escalated = front(values, predicted), front(values, predicted, escalate=True)
    members = [np.flatnonzero(outcomes.groups == group) for group in np.unique(outcomes.groups)]
    resamples = (
        np.concatenate([members[i] for i in random.integers(len(members), size=len(members))]) for _ in range(RESAMPLES)
    )
    low, high = np.quantile(
        [cost_to_match(escalated, values, rows) for rows in resamples], [0.025, 0.975], method="nearest"
    )
    scores = {"cost_to_match": cost_to_match(escalated, values), "cost_to_match_low": low, "cost_to_match_high": high}
    curves = [
        pl.DataFrame(
            {"usd_per_1000": 1000 * each.usd.mean(1), "score": each.score.mean(1), "escalation": each is escalated}
        )
        for each in (direct, escalated)
    ]
    return area(direct, values), scores, pl.concat(curves).unique(maintain_order=True)


def _strong_or_weak(outcomes: Outcomes, predicted: Array) -> tuple[Array, dict[str, float], pl.DataFrame]:
    """The first worker is the weak one. Ties are broken at random, not by the order of the file."""
    gap, priority = (x[:, -1, SCORE] - x[:, 0, SCORE] for x in (outcomes.values, predicted))
    each = gap_recovered(priority + 1e-9 * np.random.default_rng(0).random(len(gap)), gap)
    shares, pgr = np.linspace(0, 1, len(each)), each.mean(1)
    scores = {f"cpt_{x}": float(np.interp(x / 100, np.maximum.accumulate(pgr), shares)) for x in (50, 80)}
    return (each[1:] + each[:-1]).mean(0) / 2, scores, pl.DataFrame({"strong_share": shares, "pgr": pgr})


def _has_costs(outcomes: Outcomes) -> bool:
    return not np.isnan(outcomes.values[..., USD]).any()
