"""Some coefficients of an equation, and how sure they are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from causalbench.toolkit.least_squares import NEGLIGIBLE, surprise
from causalbench.toolkit.model.terms import Shape, Terms

FEWEST_SPARE_ROWS = 5
UPPER_QUANTILE = 0.975
_NONLINEAR = 0.01
"""The p-value below which a response counts as nonlinear."""


@dataclass(frozen=True)
class Block:
    """A variance is the classical one, or if `robust` the larger of that and White's sandwich estimate.

    The sandwich allows for noise of changing size, but alone it is too small where a few rows carry the estimate.
    """

    terms: Terms
    """What each coefficient stands for. Its values are the weights by which it sums the equation's outcome."""
    estimates: np.ndarray
    residuals: np.ndarray
    freedom: int

    def lines(self, column: int | None = None, lag: int | np.ndarray | None = None) -> np.ndarray:
        """Their places: of any column or one, at any lag or some."""
        return self._find(self.terms.shapes == Shape.RECORDED, column, lag)

    def hinges(self, column: int | None = None) -> np.ndarray:
        return self._find(self.terms.shapes >= Shape.READABLE_HINGE, column, None)

    def _find(self, wanted: np.ndarray, column: int | None, lag: int | np.ndarray | None) -> np.ndarray:
        """In an order that is the same in any equation."""
        terms = self.terms
        if column is not None:
            wanted &= terms.columns == column
        if lag is not None:
            wanted &= np.isin(terms.lags, lag)
        order = np.lexsort((terms.shapes, terms.lags, terms.columns))
        return order[wanted[order]]

    @property
    def unexplained(self) -> float:
        """With a floor, so that rounding errors in an exact fit are no evidence."""
        return float(self.residuals @ self.residuals + NEGLIGIBLE * len(self.residuals) / 10)

    @property
    def explained(self) -> float:
        """How much more would be unexplained without these terms."""
        return wald(self.estimates, self.terms.values @ self.terms.values.T)

    @property
    def is_nonlinear(self) -> bool:
        """Whether its hinges are needed."""
        return self.freedom >= FEWEST_SPARE_ROWS and self.p_value(self.hinges()) < _NONLINEAR

    def covariances(self, places: np.ndarray, robust: bool) -> list[np.ndarray]:
        influence = self.terms.values[places]
        classical = influence @ influence.T * self.unexplained / self.freedom
        if not robust:
            return [classical]
        scores = influence * self.residuals
        return [classical, scores @ scores.T * np.count_nonzero(self.residuals) / self.freedom]

    def intervals(self, places: np.ndarray, weights: np.ndarray, robust: bool) -> np.ndarray:
        """(3, sums): for each row of `weights`, that sum of the coefficients and the ends of its 95% interval."""
        variances = [np.sum(weights @ one * weights, axis=1) for one in self.covariances(places, robust)]
        return interval(weights @ self.estimates[places], np.sqrt(np.max(variances, axis=0).clip(0)), self.freedom)

    def p_value(self, places: np.ndarray) -> float:
        """Of the robust F-test that these coefficients are all zero."""
        statistic = min(wald(self.estimates[places], one) for one in self.covariances(places, robust=True))
        return float(np.exp(-surprise(statistic / max(len(places), 1), len(places), self.freedom)))


def share(blocks: Sequence[Block]) -> float:
    """The part that the blocks explain of what the other terms leave unexplained, in all their equations' outcomes."""
    explained = sum(block.explained for block in blocks)
    return explained / (explained + sum(block.unexplained for block in blocks))


def interval(estimates: np.ndarray, errors: np.ndarray, freedom: float) -> np.ndarray:
    reach = stdtrit(freedom, UPPER_QUANTILE) * errors
    return np.array([estimates, estimates - reach, estimates + reach])


def wald(estimates: np.ndarray, covariance: np.ndarray) -> float:
    """The squared length of the estimates, in standard errors."""
    spreads = np.sqrt(np.maximum(np.diag(covariance), np.finfo(float).tiny ** 0.5))
    correlations = covariance / np.outer(spreads, spreads) + NEGLIGIBLE * np.eye(len(spreads))
    return abs(float(estimates / spreads @ np.linalg.solve(correlations, estimates / spreads)))
