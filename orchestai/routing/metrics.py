"""How well queries are routed.

Where a metric is not a plain mean, it is given as one value for each query whose mean is the metric, to first order.
Resampling those values then resamples the queries.
"""

from collections.abc import Sequence

import numpy as np

from orchestai.routing.observation import Array
from orchestai.routing.outcome_model import LEAST_CHANCE
from orchestai.routing.outcomes import SCORE, Outcomes, OutcomeSource, folded, read_outcomes
from orchestai.routing.router import Router


def chosen_scores(outcomes: Outcomes, predicted: Array, chosen: Array) -> Array:
    """The score of each query's chosen worker: doubly robust where it was not seen, and exact in a full table."""
    scores = outcomes.values[..., SCORE]
    seen, chance = ~np.isnan(scores), outcomes.chance.copy()
    for tool in set(outcomes.tools):
        rows = outcomes.tools == tool
        chance[rows] = np.where(np.isnan(chance[rows]), seen[rows].mean(0), chance[rows])
    estimates = predicted + np.where(seen, scores - predicted, 0) / chance.clip(LEAST_CHANCE)
    return estimates[np.arange(len(chosen)), chosen]


def logged_value(routers: Sequence[Router], outcomes: OutcomeSource, cost_weight: float = 0.0) -> Array:
    """[routers, queries]: each router's score on outcomes that none has learnt from.

    What was not seen is estimated from these outcomes alone, so that no router marks its own choices. Where a router
    does not know a query's tool, it is given the tool's most used worker.
    """
    table = read_outcomes(outcomes).among([worker for router in routers for worker in router.card.workers])
    column = {folded(name): place for place, name in enumerate(table.workers)}
    values = np.zeros((len(routers), len(table)))
    for tool in set(table.tools):
        own = table.take(rows := table.tools == tool)
        scores, seen = np.nan_to_num(own.values[..., SCORE]), ~np.isnan(own.values[..., SCORE])
        averages = (scores.sum(0) + scores.sum() / max(1, seen.sum())) / (seen.sum(0) + 1)
        for value, router in zip(values, routers, strict=True):
            chosen = np.full(len(own), seen.sum(0).argmax())
            if router.model_for(tool):
                chosen = np.array([column[folded(w)] for w in router.route(list(own.queries), cost_weight, tool)])
            value[rows] = chosen_scores(own, np.broadcast_to(averages, scores.shape), chosen)
    return values


def by_question(values: Array, questions: Array, present: Array, count: int) -> Array:
    """From a value for each workflow, whose steps are `questions`, to one for each question: Hájek's projection."""
    size = present.sum(1)
    surplus = values - (np.bincount(size, values) / np.bincount(size).clip(1))[size]
    return values.mean() + count / len(values) * np.bincount(questions[present], surplus.repeat(size), count)
