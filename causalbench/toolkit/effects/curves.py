"""The response curve of one column to another, read from a fit that holds the cause's lines and bends."""

import numpy as np

from causalbench.toolkit.effects.regression import Fit, Kind
from causalbench.toolkit.effects.sample import Sample

_POINTS = 41
_TAIL = 0.01
"""The share of the cause's values left off each end of a curve, where a few rows would decide it."""
_MOST_LISTED_VALUES = 12
_CLEAR_CHANGE = 3.0
"""In standard errors. It is well above 2 because the largest change is picked among all pairs of bins."""
_REAL_TURN = 0.1
"""Of the larger of the rise and the fall. A smaller dip leaves the response's sign as it is."""
_MOST_BINS, _FEWEST_BINS, _ROWS_A_BIN = 20, 5, 100


class Curve:
    """For one column and lag, in any fit: in the goal's standard deviations, at `values` of the cause in its units."""

    def __init__(self, sample: Sample, column: int, lag: int) -> None:
        recorded = sample.recorded(column, lag)
        self.values = np.unique(recorded)
        if len(self.values) > _MOST_LISTED_VALUES:
            low, high = np.quantile(recorded, [_TAIL, 1 - _TAIL])
            low, high = (low, high) if low < high else self.values[[0, -1]]
            self.values = np.linspace(low, high, _POINTS)

        # Holding a smooth cause's other lags fixed would show the response to a jolt that the data never hold.
        here = sample.at(column, lag)
        here -= here.mean()
        products = np.array([here @ sample.at(column, other) for other in range(sample.depth + 1)])
        self._following = products / max(here @ here, np.finfo(float).tiny) / sample.scales[column]
        self._column, self._lag, self._mean, self._spline = column, lag, recorded.mean(), sample.spline(column, lag)

        self._bins = _bins(recorded)
        self._sizes = np.bincount(self._bins)
        self._bin_values = self._bin_means(recorded)
        bends = [self._bin_means(one) for one in self._spline(recorded).T]
        self._bin_bends = np.reshape(bends, (-1, len(self._sizes))).T

    def _bin_means(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._bins, values) / self._sizes

    def _weights(self, fit: Fit, values: np.ndarray, bends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the cause's coefficients, and the weights by which they sum to the response."""
        lines = fit.design.find([self._column], Kind.LINE)
        positions = np.concatenate([lines, fit.design.find([self._column], Kind.BEND, self._lag)])
        return positions, np.hstack([np.outer(values - self._mean, self._following[fit.design.terms[lines, 2]]), bends])

    def intervals(self, fit: Fit) -> np.ndarray:
        return fit.intervals(*self._weights(fit, self.values, self._spline(self.values)), robust=True)

    def turns(self, fit: Fit) -> bool:
        """Whether the response clearly both rises and falls.

        A spline overshoots where a steep response levels off. So the cause's values are put in bins, and each bin's
        response is the curve's mean there plus the mean residual, which takes the overshoot back.
        """
        positions, means = self._weights(fit, self._bin_values, self._bin_bends)
        misses = self._bin_means(fit.residuals)
        noise = np.maximum(fit.residuals.var(), self._bin_means(fit.residuals**2) - misses**2) / self._sizes

        lower, higher = np.triu_indices(len(means), 1)
        changes, errors = fit.contrasts(positions, means[higher] - means[lower], robust=True)
        changes += misses[higher] - misses[lower]
        clear = changes[np.abs(changes) > _CLEAR_CHANGE * np.maximum(errors, np.sqrt(noise[higher] + noise[lower]))]
        rise, fall = clear.max(initial=0), -clear.min(initial=0)
        return bool(min(rise, fall) > _REAL_TURN * max(rise, fall))


def _bins(values: np.ndarray) -> np.ndarray:
    """The number of each value's bin. Equal values share a bin, which is their own if they span a border."""
    count = np.clip(len(values) // _ROWS_A_BIN, _FEWEST_BINS, _MOST_BINS)
    borders = np.quantile(values, np.arange(1, count) / count)
    places = np.searchsorted(borders, values, "left") + np.searchsorted(borders, values, "right")
    return (np.cumsum(np.bincount(places) > 0) - 1).astype(np.uint8)[places]


def by_category(sample: Sample, fit: Fit, variable: int, lag: int) -> np.ndarray:
    """(3, categories): the response and its interval for the category without a column, then for each that has one."""
    columns = sample.columns[variable]
    shares = np.array([sample.recorded(column, lag).mean() for column in columns])
    indicators = np.eye(len(columns) + 1)[:, 1:]
    lines = np.concatenate([fit.design.find([column], Kind.LINE, lag) for column in columns])
    return fit.intervals(lines, (indicators - shares) / sample.scales[columns], robust=True)
