"""What a planner study records of each method."""

from collections import Counter
from collections.abc import Sequence

import polars as pl
from sklearn.metrics import roc_auc_score

from orchestai.core.examples import Example, Request
from orchestai.core.plan import Plan
from orchestai.planning.cached import CachedPlanner
from orchestai.planning.evaluation import MEANS, Scores, score_plans, subset
from orchestai.research.studies.logbook import log_metrics

SMALLEST_RESAMPLED = 50  # smaller subsets are logged as means alone, which keeps the exported tables small


def log_scores(scores: Scores, method: str | None = None) -> None:
    """Log each subset's scores and its predictions. No request's text is logged."""
    for row in scores.overall.iter_rows(named=True):
        name, n = row.pop("subset"), row.pop("n")
        predictions = subset(scores.examples, name).select("example", "predicted", "confidence", *MEANS)
        tables = {"predictions": predictions} if n >= SMALLEST_RESAMPLED else {}
        log_metrics({k: v for k, v in row.items() if v is not None}, method=method, subset=name, n=n, tables=tables)


def size(planner: CachedPlanner) -> pl.DataFrame:
    """What was trained, and so has to be stored. The pretrained encoder is not counted."""
    tensors = planner.checkpoint.tensors
    parameters = sum(tensor.numel() for name, tensor in tensors.items() if name.startswith(("network.", "encoder.")))
    return pl.DataFrame({"parameters": [parameters], "megabytes": [sum(t.nbytes for t in tensors.values()) / 1e6]})


def at_acceptance(scores: Scores, share: float = 0.85) -> dict[str, float]:
    """How many out-of-scope requests fall below the confidence that accepts this share of the others."""
    own, outside = (scores.examples.filter((pl.col("expected") == "") == out)["confidence"] for out in (False, True))
    if outside.is_empty():
        return {}
    refused = outside.to_numpy() < own.quantile(1 - share, "lower")
    return {f"refused_at_{share * 100:.0f}_accepted": refused.mean()}


def given_calls(planner: CachedPlanner, examples: Sequence[Example]) -> dict[str, float]:
    """With the right tools given: micro-F1 of edges between steps and from a field to a parameter, and the literals."""

    def edges(plan: Plan) -> Counter[object]:
        return Counter((earlier, step.id) for step in plan.steps for earlier in step.needs)

    def bindings(plan: Plan) -> Counter[object]:
        return Counter((step.id, *ref) for step in plan.steps for ref in step.references() if ref[1].kind == "$step")

    possible = [example for example in examples if example.steps]
    plans = planner.plan_batch(possible, [[step.tool for step in example.steps] for example in possible])
    scores = {}
    for name, of in {"edge_f1_given_calls": edges, "binding_f1_given_calls": bindings}.items():
        pairs = [(of(plan), of(example.plan)) for plan, example in zip(plans, possible, strict=True)]
        if listed := sum((ours + theirs).total() for ours, theirs in pairs):
            scores[name] = 2 * sum((ours & theirs).total() for ours, theirs in pairs) / listed
    literals = score_plans(plans, possible, planner.catalogue).overall["literals"][0]
    return scores | ({} if literals is None else {"literals_given_calls": literals})


def novelty(planner: CachedPlanner, scores: Scores, foreign: Sequence[Example]) -> dict[str, float]:
    """How well confidence tells the planner's own test requests from another catalogue's."""
    own = scores.examples.filter(pl.col("expected") != "")["confidence"].to_list()
    plans = planner.plan_batch([Request(request=example.request, inputs=example.inputs) for example in foreign])
    return {
        "novelty_auroc": roc_auc_score([1] * len(own) + [0] * len(plans), own + [plan.confidence for plan in plans]),
        "foreign_refused": sum(plan.abstained for plan in plans) / len(plans),
    }
