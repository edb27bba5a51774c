"""Logistic regression with a prior."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit


def logistic(x: np.ndarray, right: np.ndarray, prior: np.ndarray, pull: float) -> list[float]:
    """The weights are pulled towards `prior`, where scikit-learn's would be pulled towards zero."""

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, away = x @ weights, weights - prior
        loss = -log_expit(np.where(right, logits, -logits)).sum() + pull / 2 * away @ away
        return loss, x.T @ (expit(logits) - right) + pull * away

    return minimize(cost, prior, jac=True, method="L-BFGS-B").x.tolist()
