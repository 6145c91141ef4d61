"""Summaries of one variable, and of the dependence between two.

Values are (samples, rows), so that training reads many samples in one call. A summary is a list of (samples,) arrays.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from causalbench.toolkit.pairs.columns import standardized

HARMONICS = np.arange(1, 7)
TINY = 1e-9

Summary = list[np.ndarray]


def centred(values: np.ndarray) -> np.ndarray:
    return values - values.mean(axis=-1, keepdims=True)


def correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    first, second = centred(first), centred(second)
    sizes = np.sqrt(np.vecdot(first, first) * np.vecdot(second, second))
    return np.vecdot(first, second) / (sizes + 1e-6 * first.shape[-1])


class Column(NamedTuple):
    """A recorded column without its units and its sign."""

    values: np.ndarray
    ranks: np.ndarray
    """From 0 to 1. Equal values share their middle rank."""
    step: float
    """The typical gap between distinct values. Spreading values over it undoes rounding, and barely moves others."""
    coarseness: list[float]
    """How few its values are, how unevenly they are used, and the share of rows in the commonest and at either end."""

    @classmethod
    def read(cls, recorded: np.ndarray) -> "Column":
        values = standardized(recorded)
        values = values if np.vecdot(values * values, values) >= 0 else -values
        levels, positions, counts = np.unique(values, return_inverse=True, return_counts=True)
        shares, one_row = counts / len(values), 1 / len(values)
        coarseness: list[Any] = [
            np.log(len(levels) * one_row),
            len(levels) ** -0.5,
            shares @ np.log(shares * len(levels)),
            *np.sqrt(np.array([shares.max(), shares[0], shares[-1]]) - one_row),
        ]
        step = np.sort(np.diff(levels))[(len(levels) - 1) // 2]
        return cls(values, (np.cumsum(shares) - shares / 2)[positions], step, coarseness)


class Variable:
    """Standardised values without ties, and what is asked of them more than once."""

    def __init__(self, values: np.ndarray) -> None:
        self.rows = values.shape[1]
        values = centred(values)
        self.spread = np.sqrt(np.vecdot(values, values) / self.rows) + TINY
        self.values = values / self.spread[:, None]
        order = np.argsort(self.values)
        self.sorted = np.take_along_axis(self.values, order, axis=1)
        self.ranks = np.empty(values.shape)
        np.put_along_axis(self.ranks, order, (np.arange(self.rows) + 0.5) / self.rows, axis=1)

    @cached_property
    def normal_scores(self) -> np.ndarray:
        return ndtri(self.ranks)

    @cached_property
    def harmonics(self) -> np.ndarray:
        """Cosines of the ranks, which are orthonormal: the first tracks location, the second spread, and so on."""
        return 2**0.5 * np.cos((np.pi * HARMONICS[:, None]).astype(np.float32) * self.ranks[:, None].astype(np.float32))

    def log_gaps(self, reach: int) -> np.ndarray:
        """Minus the log density along the sorted values, from gaps that span `reach` rows either way."""
        positions = np.arange(self.rows)
        low, high = np.maximum(positions - reach, 0), np.minimum(positions + reach, self.rows - 1)
        gaps = (self.sorted.take(high, axis=1) - self.sorted.take(low, axis=1)) * (self.rows / (high - low))
        # The floor keeps a heap of equal values, as at a ceiling, from outweighing all the others.
        return np.log(gaps.astype(np.float32) + 0.02)

    @cached_property
    def surprise(self) -> np.ndarray:
        return self.log_gaps(round(self.rows**0.5 / 2))

    @cached_property
    def entropy(self) -> np.ndarray:
        return self.surprise.mean(axis=1)

    def quantiles(self, *levels: float) -> np.ndarray:
        return self.sorted[:, (np.array(levels) * (self.rows - 1)).round().astype(int)]

    def moments(self) -> Summary:
        squares = self.values**2
        skewness, kurtosis = np.vecdot(squares, self.values) / self.rows, np.vecdot(squares, squares) / self.rows
        return [np.arcsinh(skewness), np.log(kurtosis + 0.1), np.abs(self.values).mean(axis=1)]

    def outline(self) -> Summary:
        """Entropy at three resolutions, which tells lumpy from smooth, and the widths of slices from edge to edge."""
        widths = np.diff(self.quantiles(0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1))
        log_range = np.log(widths.sum(axis=1))
        return [
            *self.moments(),
            self.entropy,
            self.entropy - log_range,
            self.log_gaps(2).mean(axis=1) - self.entropy,
            self.log_gaps(self.rows // 6).mean(axis=1) - self.entropy,
            self.surprise.std(axis=1),
            log_range,
            *np.log(widths + 0.05).T,
        ]


def co_movement(first: Variable, second: Variable) -> np.ndarray:
    """Correlations between harmonics, (samples, first's, second's). Independence makes them all small."""
    return first.harmonics @ second.harmonics.mT / first.rows


def dependence(cause: Variable, noise: Variable) -> Summary:
    """Log chi-squared statistics: in all, and for how the noise's location, spread, skew and finer shape move."""
    squares = cause.rows * co_movement(cause, noise) ** 2
    smooth = 1 / HARMONICS / np.sum(1 / HARMONICS)
    by_aspect = (squares * smooth[:, None]).sum(axis=1)
    totals = [squares.mean(axis=(1, 2)), np.vecdot(by_aspect, smooth), *by_aspect.T[:3], by_aspect[:, 3:].mean(axis=1)]
    return [np.log(total + 0.5) for total in totals]
