"""How large a target's noise is expected to be in each row, and how far a row may pull the fit."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from causalbench.toolkit.least_squares import NEGLIGIBLE, Selection
from causalbench.toolkit.prepare.columns import fading_sums, resolution

_OUTLYING = 3.0
"""In standard deviations. Capping normal noise here loses 0.1% of its information (Huber 1964)."""
_LEAST_SHARE = 0.1
"""Of the mean variance. The floor keeps a few rows that seem quiet from deciding a fit."""
_MEMORIES = (0.7, 0.97)
"""Of the running means of past residuals' sizes: over about three rows, and over about thirty."""


@dataclass(frozen=True)
class Family:
    """A quasi-likelihood: the mean is the sum of the terms, and the family says how the variance follows from it."""

    kind: Literal["continuous", "count", "binary"]
    lowest: float
    step: float
    """Between neighbouring values. To be one step off is never to be an outlier."""

    @classmethod
    def of(cls, values: np.ndarray) -> "Family":
        seen, step = values[~np.isnan(values)], resolution(values)
        if not step:
            return cls("continuous", 0.0, 0.0)
        units = (seen - seen.min()) / step
        # Counts lie on a grid, and reach down to their floor more often than a rounded measurement to its lowest value.
        counted = np.allclose(units, units.round(), atol=1e-6) and np.mean(units < 0.5) > np.mean(
            units > units.max() / 2
        )
        return cls("binary" if units.max() < 1.5 else "count" if counted else "continuous", seen.min(), step)

    def variance(self, means: np.ndarray) -> np.ndarray | float:
        """Up to a factor: 1, the mean, or the mean times its complement."""
        if self.kind == "continuous":
            return 1.0
        units = (means - self.lowest) / self.step
        variances = np.maximum(units * (1 - units) if self.kind == "binary" else units, 0)
        return variances + _LEAST_SHARE * variances.mean(axis=-1, keepdims=True) + 1 / means.shape[-1]

    def deviations(self, means: np.ndarray, residuals: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The noise's standard deviation in each row, up to a factor, from what is known before that row.

        Beyond the family's own variance, it may follow the mean and the size of recent residuals.
        """
        own = np.sqrt(self.variance(means)) + 0 * means
        if self.kind == "binary":
            return own
        sizes = np.abs(self.capped(residuals, own, weights)) / own
        usual = sizes @ weights / weights.sum() + NEGLIGIBLE
        recent = [fading_sums(np.append(0, (weights * (sizes - usual))[:-1]), memory) for memory in _MEMORIES]
        guides = np.vstack([np.ones(len(means)), means, np.abs(means - means.mean()), *recent])
        prices = np.append(0, np.full(len(guides) - 1, 2 * np.log(len(means))))
        expected = Selection(guides, sizes, np.sqrt(weights), prices, weights.sum()).coefficients @ guides
        return own * np.maximum(expected / usual, _LEAST_SHARE**0.5)

    def capped(self, residuals: np.ndarray, deviations: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The residuals as Huber's likelihood counts them: an outlier pulls no harder than a large ordinary one."""
        capped = residuals
        for _ in range(3):
            scale = np.sqrt((capped / deviations) ** 2 @ weights / weights.sum())
            bound = np.maximum(_OUTLYING * scale * deviations, self.step)
            capped = residuals.clip(-bound, bound)
        return capped
