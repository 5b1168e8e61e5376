"""A figure with its coverage and its uncertainty."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from sumparts.arrays import Array

_RESAMPLES = 500


@dataclass(frozen=True)
class Score:
    """One result of an evaluation, with its uncertainty. `float(score)` is its value.

    Attributes:
        value: A correlation from -1 to 1, or a share from 0 to 1. NaN if too few items were used.
        interval: The range that holds 95% of the values when the items are resampled.
        used: How many items were scored. Those with unknown words are left out.
        total: How many items the set has.

    Example:
        >>> score = Score(0.61, (0.55, 0.67), used=300, total=400)
        >>> float(score), score.coverage
        (0.61, 0.75)
    """

    value: float
    interval: tuple[float, float]
    used: int
    total: int

    @property
    def coverage(self) -> float:
        """The share of the set's items that were scored."""
        return self.used / self.total if self.total else 0.0

    def __float__(self) -> float:
        return self.value


def _bootstrap(statistic: Callable[[Array], Array], used: int, total: int) -> Score:
    """`statistic` takes a row of item numbers for each sample."""
    if not used:
        return Score(np.nan, (np.nan, np.nan), used, total)
    random = np.random.default_rng(0)
    with np.errstate(invalid="ignore", divide="ignore"):
        value = float(statistic(np.arange(used)[None])[0])
        samples = np.concatenate(
            [statistic(random.integers(used, size=(10, used))) for _ in range(_RESAMPLES // 10)]
        )
    samples = samples[np.isfinite(samples)]
    low, high = np.percentile(samples, [2.5, 97.5]) if len(samples) else (np.nan, np.nan)
    return Score(value, (float(low), float(high)), used, total)


def share(hits: Array, attempts: Array, total: int) -> Score:
    """Hits over attempts, pooled across the items."""
    return _bootstrap(lambda items: hits[items].sum(1) / attempts[items].sum(1), len(hits), total)


def spearman(first: Array, second: Array, total: int) -> Score:
    def correlation(items: Array) -> Array:
        a, b = (
            rankdata(values[items], axis=1) - (len(first) + 1) / 2 for values in (first, second)
        )
        return (a * b).sum(1) / np.sqrt((a * a).sum(1) * (b * b).sum(1))

    return _bootstrap(correlation, len(first), total)
