"""Intervals and significance tests. Each is a pure function of its scores, and those that resample take a seed.

Scores are one value a seed, shape (seeds,), or one for each seed and example, shape (seeds, examples), with NaN where
an example has no score.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orchestai.core.errors import InputError

RESAMPLES = 10_000
CONFIDENCE = 0.95
ONE_SIDED_95 = 1.645  # standard errors
MIN_SEEDS_FOR_RANKS = 5
_BLOCK = 1 << 16  # counts drawn at a time: few enough to be multiplied within the processor's cache


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


class Bootstrap(NamedTuple):
    """A mean, and the means of its resamples."""

    mean: float
    resampled: NDArray[np.float64]

    def interval(self, confidence: float = CONFIDENCE) -> Interval:
        """The percentile interval."""
        tail = (1 - confidence) / 2
        low, high = np.quantile(self.resampled[~np.isnan(self.resampled)], [tail, 1 - tail])
        return Interval(self.mean, float(low), float(high))

    def minus(self, other: "Bootstrap") -> "Bootstrap":
        """The difference of two means, paired along each axis on which their scores are equally long."""
        return Bootstrap(self.mean - other.mean, self.resampled - other.resampled)


def bootstrap(scores: ArrayLike, seed: int = 0, resamples: int = RESAMPLES) -> Bootstrap:
    """Resample seeds and, independently, examples (Owen's pigeonhole bootstrap, 2007).

    SciPy's bootstrap resamples one axis only. Here a resample is a row of counts, so all their means are one matrix
    product, and equally long axes get the same counts: that is what pairs two methods.
    """
    values = np.asarray(scores, dtype=float)
    if values.ndim not in (1, 2) or not values.size:
        raise InputError(f"expected scores by seed, or by seed and example, not an array of shape {values.shape}")
    if values.ndim == 1:
        return Bootstrap(float(values.mean()), _resampled_sums(values, (seed, 0), resamples) / len(values))
    known = ~np.isnan(values.T)
    sums = _resampled_sums(np.where(known, values.T, 0), (seed, 1), resamples)
    sizes = len(known) if known.all() else _resampled_sums(known.astype(float), (seed, 1), resamples)
    with np.errstate(invalid="ignore"):  # a resample may miss every scored example of a seed
        by_seed = sums / sizes
        weights = _counts(len(values), resamples, (seed, 0, 0)) * ~np.isnan(by_seed)
        means = (np.nan_to_num(by_seed) * weights).sum(axis=1) / weights.sum(axis=1)
    return Bootstrap(float(np.nanmean(values, axis=1).mean()), means)


def is_precise(values: ArrayLike, relative: float = 0.1, absolute: float = 0.0) -> bool:
    """Whether the interval's half-width is within `relative` × the mean, or within `absolute`."""
    mean, low, high = bootstrap(values).interval()
    return (high - low) / 2 <= max(relative * abs(mean), absolute) or bool(np.ptp(values) == 0)


def cliffs_delta(a: ArrayLike, b: ArrayLike) -> float:
    """P(a > b) − P(a < b), from −1 to 1. A tie counts for neither."""
    return float(np.sign(np.subtract.outer(np.asarray(a, dtype=float), np.asarray(b, dtype=float))).mean())


class RankTests(NamedTuple):
    kruskal_h: float
    kruskal_p: float
    dunn_p: NDArray[np.float64]  # (groups, groups), two-sided, with Šidák's correction for all the pairs


def rank_tests(groups: Sequence[Sequence[float]], min_size: int = MIN_SEEDS_FOR_RANKS) -> RankTests:
    """Kruskal-Wallis over all the groups, then Dunn's test of each pair."""
    from scikit_posthocs import posthoc_dunn
    from scipy.stats import kruskal

    if len(groups) < 2 or min(map(len, groups)) < min_size:
        raise InputError(f"rank tests need two or more groups of at least {min_size} values")
    if np.ptp(np.concatenate(groups)) == 0:  # no ranks to tell apart, and both statistics would be 0/0
        return RankTests(0.0, 1.0, np.ones((len(groups), len(groups))))
    h, p = kruskal(*groups)
    with np.errstate(divide="ignore"):  # Šidák's correction takes log(1 − p)
        return RankTests(float(h), float(p), posthoc_dunn([list(g) for g in groups], p_adjust="sidak").to_numpy())


def _resampled_sums(values: NDArray[np.float64], stream: tuple[int, ...], resamples: int) -> NDArray[np.float64]:
    rows = max(1, _BLOCK // len(values))
    blocks = [(min(rows, resamples - start), (*stream, start)) for start in range(0, resamples, rows)]
    return np.concatenate([_counts(len(values), *block) @ values for block in blocks])


@lru_cache(maxsize=4096)
def _counts(size: int, resamples: int, stream: tuple[int, ...]) -> NDArray[np.uint8]:
    """How often each of `size` items is drawn in each resample."""
    draws = np.random.default_rng(stream).integers(size, size=(resamples, size)) + size * np.arange(resamples)[:, None]
    return np.bincount(draws.ravel(), minlength=draws.size).astype(np.uint8).reshape(draws.shape)
