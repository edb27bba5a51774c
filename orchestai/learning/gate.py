"""The gate: one test for planners, routers and prompts, which decides whether a candidate may go live, and stay so."""

import hashlib
import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orchestai.core.errors import InputError, OrchestAIError
from orchestai.core.settings.learning import GateSettings, Thresholds
from orchestai.core.statistics import bootstrap
from orchestai.storage.versions import Kind, Report, Version, Versions

RESAMPLES = 4000
ROUNDING = 1e-9
Scores = NDArray[np.float64]  # (repeats, examples)

logger = logging.getLogger(__name__)


def is_held_out(key: str, share: float) -> bool:
    """Whether an example is kept from the optimiser. Its key alone decides, so it never changes sides as data grows."""
    digest = hashlib.sha256(" ".join(key.casefold().split()).encode(errors="replace")).digest()
    return int.from_bytes(digest[:8]) < share * 2**64


def compare(
    current: ArrayLike,
    candidate: ArrayLike,
    settings: GateSettings,
    kind: Kind,
    *,
    confirmed: ArrayLike | None = None,
    guardrails: Mapping[str, tuple[ArrayLike, ArrayLike] | None] | None = None,
    seed: int = 0,
    tries: int = 1,
) -> Report:
    """Compare two versions on the same held-out examples. Higher scores are better.

    Args:
        current: Scores of shape (repeats, examples), or (examples,) for a single run. Likewise `candidate`.
        confirmed: For each example, whether someone vouched for its right answer. By default all are.
        guardrails: By name, the current and the candidate's scores on other evaluators; None if one could not run.
        tries: How many candidates these examples have judged, with this one. Each is a chance of a lucky pass.
    """
    old, new = (np.atleast_2d(np.asarray(scores, dtype=float)) for scores in (current, candidate))
    if old.shape[1:] != new.shape[1:] or old.ndim != 2:
        raise OrchestAIError(f"the gate needs scores on the same examples, not of shapes {old.shape} and {new.shape}")
    if not (np.isfinite(old).all() and np.isfinite(new).all()):
        raise OrchestAIError("the gate was given a score that is not a number")
    vouched = np.ones(old.shape[1], dtype=bool) if confirmed is None else np.asarray(confirmed, dtype=bool)
    guarded = {name: _means(pair) for name, pair in (guardrails or {}).items()}
    confidence = 1 - 0.05 / tries**2  # the chances then add up to under twice the first
    blank = Report(ground=None, reason="", examples=0, confirmed=vouched.sum(), guardrails=guarded, level=confidence)
    report = _judged(blank, old, new, settings, kind, seed)
    sure = report if vouched.all() else _judged(blank, old[:, vouched], new[:, vouched], settings, kind, seed)
    return report.model_copy(update={"automatic": report.passed and sure.passed})


def submit(
    versions: Versions,
    kind: Kind,
    fill: Callable[[Path], object],
    report: Report,
    settings: GateSettings,
    /,
    **about: Any,
) -> Version:
    """Store a candidate with its report. Where approval is automatic and the report allows it, it goes live."""
    version = versions.add(kind, fill, gate=report, **about)
    if settings.approval == "automatic" and report.automatic:
        try:
            return versions.approve(version.id, reason=report.reason, who="gate")
        except InputError as error:  # another version went live while this one was being made
            logger.warning("%s", error)
    return version


def recheck(versions: Versions, live: Version, report: Report, settings: GateSettings) -> bool:
    """Roll a live version back if a fresh comparison with its parent goes against it, and say whether it did."""
    if report.examples < settings.min_examples or versions.live().get(live.kind) != live.id:
        return False
    limits: Thresholds = getattr(settings, live.kind)
    fault = _guardrail_fault(report.guardrails, limits) or _lost_ground(live.gate, report, limits)
    if fault:
        versions.rollback(live.id, reason=f"recheck on {report.examples} examples: {fault}", who="gate")
    return bool(fault)


def _judged(blank: Report, old: Scores, new: Scores, settings: GateSettings, kind: Kind, seed: int) -> Report:
    """A report, filled in."""
    limits: Thresholds = getattr(settings, kind)
    facts, ground = dict(blank) | {"examples": (count := old.shape[1])}, None
    if count < settings.min_examples:
        reason = f"too few held-out examples: {count}, where {settings.min_examples} are needed"
        return Report.model_validate(facts | {"reason": reason})

    gains = (new.mean(axis=0) - old.mean(axis=0)).round(12)
    gain, low, high = bootstrap(gains, seed, RESAMPLES).interval(blank.level)
    lift = gain / abs(old.mean()) if old.mean() else None
    facts |= {"current": old.mean(), "candidate": new.mean(), "lift": lift, "low": low, "high": high}
    facts["win_rate"] = (gains > 0).sum() / np.count_nonzero(gains) if gains.any() else None
    steadier = False
    if min(len(old), len(new)) > 1:
        before, after = old.var(axis=0, ddof=1), new.var(axis=0, ddof=1)
        facts["variance"] = before.mean(), after.mean()
        steadier = bootstrap(before - after, seed, RESAMPLES).interval(blank.level).low > ROUNDING

    size = f"a gain of {gain:.3f}" if lift is None else f"a lift of {lift:.1%}"
    if fault := _guardrail_fault(blank.guardrails, limits):
        reason = fault
    elif low > 0 and (lift is None or lift >= limits.lift - ROUNDING):
        ground, reason = "lift", f"{size}, with an interval above zero"
    elif steadier and low >= -limits.margin - ROUNDING:
        ground, reason = "steadier", f"parity within {limits.margin:g}, and less variance between repeated runs"
    elif gain <= 0:
        reason = "it scores lower than the current version" if gain else "it scores the same as the current version"
    elif low <= 0:
        reason = f"{size}, but its interval includes zero"
    else:
        reason = f"{size}, where {limits.lift:.1%} is needed"
    return Report.model_validate(facts | {"ground": ground, "reason": reason})


def _guardrail_fault(guardrails: Mapping[str, tuple[float, float] | None], limits: Thresholds) -> str | None:
    for name, pair in guardrails.items():
        if pair is None:
            return f"the guardrail {name} could not run"
        if pair[1] < pair[0] - limits.guardrail_margin - ROUNDING:
            return f"the guardrail {name} is worse"
    return None


def _lost_ground(passed: Report | None, now: Report, limits: Thresholds) -> str | None:
    """Staying asks less than passing did, and no interval, so that a version near the line does not flap."""
    assert now.current is not None and now.candidate is not None
    ground, gain = passed and passed.ground, now.candidate - now.current
    if ground == "lift":
        least = limits.lift / 2 if limits.recheck_lift is None else limits.recheck_lift
        if gain <= 0 if now.lift is None else now.lift < least - ROUNDING:
            return f"its lift is {now.lift or 0:.1%}, under {least:.1%}"
    if ground == "steadier" and not now.passed:
        if gain < -limits.margin - ROUNDING:
            return f"it scores more than {limits.margin:g} below its parent"
        if now.variance and now.variance[1] >= now.variance[0]:
            return "it no longer varies less than its parent"
    return None


def _means(pair: tuple[ArrayLike, ArrayLike] | None) -> tuple[float, float] | None:
    """A guardrail with a score missing did not run."""
    sides = [np.asarray(side, dtype=float) for side in pair or ()]
    if not sides or not all(side.size and np.isfinite(side).all() for side in sides):
        return None
    return float(sides[0].mean()), float(sides[1].mean())
