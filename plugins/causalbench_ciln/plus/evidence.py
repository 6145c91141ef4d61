"""Score tests of whether a source's past says more about a target than the controls do.

A probe is a function of the source's past. Probe and target are both adjusted for the controls, and the mean of
their product is compared with its own standard error (the generalised covariance measure of Shah and Peters). That
needs neither Gaussian nor constant noise, and errors in the two adjustments matter only through their product.
Evidence is -log p throughout, which keeps its order where p would underflow.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, gammaln, log_ndtr, logsumexp

from causalbench_ciln.plus.controls import Adjuster
from causalbench_ciln.plus.curves import FEATURES
from causalbench_ciln.plus.moments import moments

_CHUNK_VALUES = 4_000_000
# Probes times windows that are adjusted for a target even if they show no promise.
_ADJUSTED_VALUES = 5_000_000
_TINY = 1e-10
_REDUNDANT = 1e-3


@dataclass(frozen=True)
class Evidence:
    """For one target. Each array has a row for each source column."""

    overall: np.ndarray
    classical: np.ndarray
    """The same if the noise is taken to be constant. That is no p-value, but it also sees effects of varying sign."""
    by_lag: np.ndarray
    """From each lag alone."""
    beyond: np.ndarray
    """From each lag, given the nearer ones."""
    learned: np.ndarray
    """From the networks' own use of the source, which alone sees pure interactions."""
    miss: np.ndarray
    """(windows,): what the networks and the controls leave of the target."""


class Prober:
    """Tests every column of `past`, which is (columns, lags, features, windows), against one target at a time."""

    def __init__(self, past: np.ndarray, owners: np.ndarray, lag_weights: np.ndarray) -> None:
        self._probes, self._owners = past.reshape(len(past), -1, past.shape[-1]), owners
        self._lag_weights = lag_weights
        self._products = np.array([one @ one.T for one in self._probes], dtype=np.float64)

    def weigh(
        self,
        target: np.ndarray,
        predictions: np.ndarray,
        muted: np.ndarray,
        adjuster: Adjuster,
        wanted: np.ndarray | bool = False,
        sparse: bool = False,
    ) -> Evidence:
        """`predictions` holds the networks' predictions, and then those without each of the `muted` variables.

        Those variables, and the columns marked in `wanted`, always get the full test. Where the screen found the system
        `sparse`, few others do.
        """
        columns, probes, count = self._probes.shape
        # Unadjusted probes give a cheap, conservative test. Among many sources it stands for the least promising.
        residuals = _Residuals(target, predictions, adjuster)
        miss = residuals.of(np.array([0]), np.array([-1]))[1][0]
        variance = miss @ miss / count + _TINY**2
        sums = (self._probes @ miss.astype(np.float32)).astype(np.float64)
        covariances = variance * (self._products + 1e-4 * count * np.eye(probes))
        rough = self._combine(sums, covariances, np.zeros(columns))[0]
        constant = covariances.copy()
        promising = (rough > 3) | np.isin(self._owners, muted) | wanted
        if not sparse:
            promising[np.argsort(-rough)[: _ADJUSTED_VALUES // (probes * count)]] = True

        without = np.zeros(self._owners.max() + 1, int)
        without[muted] = 1 + np.arange(len(muted))
        learned, chosen = np.zeros(columns), np.flatnonzero(promising)
        size = max(1, _CHUNK_VALUES // (probes * count))
        for some in (chosen[start : start + size] for start in range(0, len(chosen), size)):
            owners, others = self._owners[some], without[self._owners[some]]
            # Single precision does for the probes: its error lies among the controls, which the misses are clear of.
            tested = np.empty((len(some), 1 + probes, count), np.float32)
            for one, column, other in zip(tested, some, others, strict=True):
                one[0], one[1:] = predictions[0] - predictions[other], self._probes[column]
            explained = adjuster.explained(adjuster.coefficients(tested), owners, tested.dtype)
            directions, misses = residuals.of(others, owners)
            freedom = count - len(adjuster) - 2
            products, total = map(np.array, zip(*map(moments, tested, explained, directions, misses), strict=True))
            plain, spread = products[:, 0, 1:, 1:], products[:, 1] * (count / freedom)
            noise = np.vecdot(misses, misses) / freedom + _TINY**2
            constant[some] = noise[:, None, None] * (plain + _TINY * count * np.eye(probes))
            spread += _TINY * (count * variance + spread.max(axis=(1, 2), keepdims=True)) * np.eye(1 + probes)
            sums[some], covariances[some] = total[:, 1:], spread[:, 1:, 1:]
            # Each fold's probe was learned on the other folds. That ties the folds, and at most doubles the variance.
            learned[some] = total[:, 0] / np.sqrt(2 * spread[:, 0, 0])
            # Networks may use a source that others determine, though it cannot add to them.
            learned[some[plain[:, 0, 0] / count < _REDUNDANT]] = 0
        overall, by_lag, beyond = self._combine(sums, covariances, learned)
        return Evidence(overall, self._combine(sums, constant, learned)[0], by_lag, beyond, -log_ndtr(-learned), miss)

    def _combine(self, sums: np.ndarray, covariances: np.ndarray, learned: np.ndarray) -> tuple[np.ndarray, ...]:
        """A weighted harmonic mean of p-values: lines and curves, at each lag and up to it, and the learned probe."""
        lags = len(self._lag_weights)
        alone, beyond, up_to = [], [], []
        for width in 1, FEATURES:
            picks = FEATURES * np.arange(lags)[:, None] + np.arange(width)
            alone.append(chi_square_evidence(_whitened_squares(sums, covariances, picks).sum(axis=2), width))
            added = _whitened_squares(sums, covariances, picks.ravel()).reshape(-1, lags, width).sum(axis=2)
            beyond.append(chi_square_evidence(added, width))
            up_to.append(chi_square_evidence(added.cumsum(axis=1), width * np.arange(1, lags + 1)))
        tests = np.column_stack([*alone, *up_to, -log_ndtr(-learned)])
        # A harmonic mean of p-values runs about a fifth too small near 0.05, so the weights sum to 0.8.
        weights = 0.8 * np.append(np.outer([0.3, 0.2, 0.25, 0.1], self._lag_weights), 0.15)
        return (
            logsumexp(tests, axis=1, b=weights),
            np.logaddexp(*alone) - np.log(2),
            np.logaddexp(*beyond) - np.log(2),
        )


class _Residuals:
    """Of a target and its predictions, which are regressed on all controls only once."""

    def __init__(self, target: np.ndarray, predictions: np.ndarray, adjuster: Adjuster) -> None:
        self._values, self._adjuster = np.vstack([predictions, target], dtype=np.float64), adjuster
        self._values -= self._values.mean(axis=1, keepdims=True)
        self._coefficients = adjuster.coefficients(self._values)

    def of(self, predictions: np.ndarray, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each source and the row of its prediction: what that adds to the controls, and what both miss.

        The first is at unit length. Both are (sources, windows).
        """
        rows = np.column_stack([predictions, np.full(len(predictions), -1)])
        explained = self._adjuster.explained(self._coefficients[rows], sources, self._values.dtype)
        for (direction, miss), prediction in zip(explained, predictions, strict=True):
            np.subtract(self._values[prediction], direction, out=direction)
            np.subtract(self._values[-1], miss, out=miss)
            direction /= np.sqrt(direction @ direction + _TINY * len(miss))
            miss -= (miss @ direction) * direction
        return explained[:, 0], explained[:, 1]


def _whitened_squares(sums: np.ndarray, covariances: np.ndarray, picks: np.ndarray) -> np.ndarray:
    """The squared z-score of each picked probe, given those before it along the last axis of `picks`."""
    factor = np.linalg.cholesky(covariances[:, picks[..., None], picks[..., None, :]])
    return np.linalg.solve(factor, sums[:, picks, None])[..., 0] ** 2


def chi_square_evidence(statistic: np.ndarray, freedom: int | np.ndarray) -> np.ndarray:
    """-log of the upper tail, continued by its leading term where the tail underflows."""
    tail, half = chdtrc(freedom, statistic), np.maximum(statistic / 2, 1)
    far = half - (freedom / 2 - 1) * np.log(half) + gammaln(freedom / 2)
    return np.where(tail > 1e-300, -np.log(np.maximum(tail, 1e-300)), far)
