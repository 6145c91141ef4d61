"""The response curve of one column to another."""

import numpy as np

from causalbench.toolkit.effects.block import Block
from causalbench.toolkit.effects.design import Design
from causalbench.toolkit.effects.equation import Equation
from causalbench.toolkit.least_squares import NEGLIGIBLE, Regression

_POINTS, _MOST_LISTED_VALUES = 41, 12
_TAIL = 0.01
"""The share of the cause's values left off each end of a curve, where a few rows would decide it."""
_CLEAR_CHANGE = 3.0
"""In standard errors. It is well above 2 because the largest change is picked among all pairs of bins."""
_REAL_TURN = 0.1
"""Of the larger of the rise and the fall. A smaller dip leaves the response's sign as it is."""
_MOST_BINS, _FEWEST_BINS, _ROWS_A_BIN = 20, 5, 100


class Curve:
    """For one column and lag of a block that has all its hinges. Values and responses are in standard deviations."""

    def __init__(self, equation: Equation, block: Block, column: int, lag: int) -> None:
        design, used = equation.design, equation.roots > 0
        self._design, self._block, self._column = design, block, column
        self._residuals, self._roots = block.residuals[used], equation.roots[used]
        lines = block.lines(column)
        self._places = np.append(lines, block.hinges(column))

        def at(lags: np.ndarray | int) -> np.ndarray:
            return design.known[column, design.rows.timeline.before(design.rows.rows[used], lags)]

        # Holding a smooth cause's other lags fixed would show the response to a jolt that the data never hold.
        self._causes = at(lag)
        regression = Regression(np.vstack([self._causes, np.ones(len(self._causes))]))
        self._following = regression.coefficients(at(block.terms.lags[lines, None]))[:, 0]

    def _weights(self, values: np.ndarray) -> np.ndarray:
        """(values, places): those by which the coefficients sum to the response."""
        hinges = self._design.basis.hinges(self._column, values)
        return np.hstack([np.outer(values, self._following), hinges.T])

    def intervals(self) -> tuple[np.ndarray, np.ndarray]:
        """Values across the cause's range, and (3, values): the response relative to its mean, with its interval."""
        recorded = self._design.recorded[self._column]
        values = np.unique(recorded[~np.isnan(recorded)])
        if len(values) > _MOST_LISTED_VALUES:
            low, high = np.quantile(self._causes, [_TAIL, 1 - _TAIL])
            values = np.linspace(low, high, _POINTS) if low < high else np.linspace(values[0], values[-1], _POINTS)
        weights = self._weights(values) - self._weights(self._causes).mean(axis=0)
        return values, self._block.intervals(self._places, weights, robust=True)

    def turns(self) -> bool:
        """Whether the response clearly both rises and falls.

        A curve overshoots where a steep response levels off. So the cause's values are put in bins, and each bin's
        response is the curve's mean there plus the mean residual, which takes the overshoot back.
        """
        count = np.clip(len(self._causes) // _ROWS_A_BIN, _FEWEST_BINS, _MOST_BINS)
        borders = np.quantile(self._causes, np.arange(1, count) / count)
        places = np.searchsorted(borders, self._causes, "left") + np.searchsorted(borders, self._causes, "right")
        bins = np.unique(places, return_inverse=True)[1]
        precisions = np.bincount(bins, self._roots**2) + NEGLIGIBLE
        means = np.array([np.bincount(bins, one * self._roots**2) for one in self._weights(self._causes).T]).T
        means = means / precisions[:, None]
        mean_residuals = np.bincount(bins, self._residuals * self._roots) / precisions
        noise = (
            np.maximum(np.bincount(bins, self._residuals**2) / np.bincount(bins), self._residuals.var()) / precisions
        )

        lower, higher = np.triu_indices(len(means), 1)
        changes, low, _ = self._block.intervals(self._places, means[higher] - means[lower], robust=True)
        errors = np.maximum((changes - low) / 2, np.sqrt(noise[higher] + noise[lower]))
        changes = changes + mean_residuals[higher] - mean_residuals[lower]
        clear = changes[np.abs(changes) > _CLEAR_CHANGE * errors]
        rise, fall = clear.max(initial=0), -clear.min(initial=0)
        return bool(min(rise, fall) > _REAL_TURN * max(rise, fall))


def by_category(design: Design, block: Block, variable: int, lag: int) -> np.ndarray:
    """(3, categories): the response and its interval for the category without a column, then for each that has one."""
    columns, basis = design.columns[variable], design.basis
    indicators = np.eye(len(columns) + 1)[:, 1:]
    lines = np.concatenate([block.lines(column, lag) for column in columns])
    return block.intervals(lines, (indicators - basis.means[columns]) / basis.units[columns], robust=True)
