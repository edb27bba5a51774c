"""Confidence: the probability that a whole plan is right.

It is a logistic model over the network's own probabilities, fitted on the dev split. The dev split holds no strange
requests, so a second factor covers those: it falls below 1 once a request is further from the training data than all
but a few dev requests were.
"""

from collections.abc import Sequence
from functools import cached_property
from statistics import NormalDist

import numpy as np
from pydantic import BaseModel
from scipy.special import expit

from orchestai.planning.drafting import Draft
from orchestai.planning.logistic import logistic

# Before any data, trust the network's odds, and half of its doubts about spans. A small dev split moves this little.
PRIOR = np.array([1.0, 0.0, 0.0, 0.0, 0.0, 0.5, 0.0, 0.0, 0.0])
PRIOR_STRENGTH = 4.0
STRANGE_SHARE = 0.01
LEAST_THRESHOLD = 0.5


def evidence(draft: Draft, nearness: float) -> np.ndarray:
    """`nearness` is the cosine between the request and the closest thing that the planner knows."""
    choices, wiring = sum(draft.choices), sum(draft.filled.wiring)
    logs = [
        choices + wiring + draft.supported,
        choices,
        wiring,
        draft.supported,
        draft.agreement,
    ]
    bounded = np.clip(logs, -12, -1e-4)
    odds = bounded - np.log(-np.expm1(bounded))
    wording = max(sum(draft.filled.wording), -12)
    return np.array([odds[0], *odds[1:] / 4, wording, 4 * (nearness - 0.6), len(draft.filled.steps) / 4, 2.0])


class Calibration(BaseModel):
    """
    Attributes:
        whole, tools: The weights for "all of the plan is right", and for "all but its literal arguments is".
        nearness: The mean and deviation of the dev requests' nearness.
        dev: Each dev request's confidence, and whether its plan was right.
    """

    whole: list[float]
    tools: list[float]
    nearness: tuple[float, float]
    dev: list[tuple[float, bool]] = []

    @classmethod
    def fit(
        cls, drafts: Sequence[Draft], nearness: Sequence[float], right: Sequence[bool], tools_right: Sequence[bool]
    ) -> "Calibration":
        x = np.array(list(map(evidence, drafts, nearness)))
        # A plan that lacks an argument is refused whatever its confidence, so it says nothing about the others.
        complete = np.array([not draft.filled.missing for draft in drafts])
        fitted = cls(
            whole=logistic(x[complete], np.array(right)[complete], PRIOR, PRIOR_STRENGTH),
            tools=logistic(x, np.array(tools_right), PRIOR * (PRIOR == 1), PRIOR_STRENGTH),
            nearness=(float(np.mean(nearness)), max(float(np.std(nearness)), 0.08)),
        )
        judged = zip(drafts, nearness, right, strict=True)
        fitted.dev = [(fitted.judge(draft, near)[0], ok) for draft, near, ok in judged if not draft.filled.missing]
        return fitted

    @cached_property
    def _ranked(self) -> np.ndarray:
        return np.array(sorted(self.dev, reverse=True)).reshape(-1, 2).T

    @cached_property
    def _thresholds(self) -> dict[float, float]:
        return {}

    def usualness(self, nearness: float) -> float:
        return min(1.0, NormalDist(*self.nearness).cdf(nearness) / STRANGE_SHARE)

    def judge(self, draft: Draft, nearness: float) -> tuple[float, float]:
        """The confidence in the whole plan, and in all but its literal arguments."""
        whole, tools = expit(np.array([self.whole, self.tools]) @ evidence(draft, nearness)) * self.usualness(nearness)
        return float(whole), float(max(whole, tools))

    def threshold(self, precision: float) -> float:
        """The lowest threshold at which the accepted dev plans were right as often as `precision`."""
        if precision not in self._thresholds:
            self._thresholds[precision] = self._threshold(precision)
        return self._thresholds[precision]

    def _threshold(self, precision: float) -> float:
        confidence, right = self._ranked
        # Both the count and the calibrated expectation must agree, since a few dev plans can all be right by luck.
        reached = np.minimum(right.cumsum(), confidence.cumsum()) >= precision * np.arange(1, len(right) + 1)
        if not reached.any():
            return max(precision, LEAST_THRESHOLD)
        last = np.flatnonzero(reached)[-1]
        between = np.append(confidence, 0)[last : last + 2].mean()  # halfway to the first plan that is turned away
        return max(float(between), min(precision, LEAST_THRESHOLD))
