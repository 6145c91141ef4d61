"""How much more a test scatters in this recording than it would over independent windows.

Real series have moods: busy weeks, wet summers, slow recoveries. Two unrelated ones can be in step for a while, and
the many windows of that while then count as much evidence. The recording itself shows how often that happens.
"""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from causalbench_ciln.plus.controls import Adjuster
from causalbench_ciln.plus.evidence import Evidence

_WORTH_CHECKING = 3.0
"""-log 0.05. Fainter edges are not asserted anyway."""
_STRETCHES = 20
_NEAR_SHARE = 0.02
"""Shifts of less than this share of the recording may still hold the effect itself."""
_TINY = 1e-9


def excess_scatter(past: np.ndarray, tested: Evidence, adjuster: Adjuster, owners: np.ndarray) -> np.ndarray:
    """For each source column, a ratio of variances: the larger of two estimates, at the lag where it tells most."""
    ratios = np.ones(len(past))
    if not len(sources := np.flatnonzero(tested.overall > _WORTH_CHECKING)):
        return ratios
    adjusted = past[sources, tested.by_lag[sources].argmax(axis=1)]
    adjuster.subtract(adjusted, owners[sources])
    shifts = Shifts(tested.miss)
    for source, probes in zip(sources, adjusted, strict=True):
        if len(probes := probes[(probes**2).mean(axis=1) > 1e-6].astype(np.float64)):
            ratios[source] = max(shifts.scatter(probes), over_stretches(probes, tested.miss))
    return ratios


class Shifts:
    """The tests against one target's `miss` of probes that are moved in time, so that they cannot be causes."""

    def __init__(self, miss: np.ndarray) -> None:
        self._size, self._near = next_fast_len(len(miss), real=True), 1 + int(_NEAR_SHARE * len(miss))
        self._spectra = {power: rfft(miss**power, self._size).conj() for power in (1, 2)}

    def scatter(self, probes: np.ndarray) -> float:
        """The largest mean squared z-score of a probe."""
        size, near = self._size, self._near
        sums, squares = (irfft(rfft(probes**power, size) * miss, size) for power, miss in self._spectra.items())
        return float((sums**2 / np.maximum(squares, _TINY * squares.max() + 1e-300))[:, near:-near].mean(axis=1).max())


def over_stretches(probes: np.ndarray, miss: np.ndarray) -> float:
    """The variance of the test's sums over stretches of the recording, over what independent terms would give."""
    terms = probes * miss
    terms -= terms.mean(axis=1, keepdims=True)
    stretches = min(_STRETCHES, len(miss))
    sums = np.add.reduceat(terms, np.arange(stretches) * len(miss) // stretches, axis=1)
    whitened = np.linalg.pinv(terms @ terms.T, _TINY, hermitian=True) @ sums @ sums.T
    return float(np.trace(whitened) / len(probes) * stretches / (stretches - 1))
