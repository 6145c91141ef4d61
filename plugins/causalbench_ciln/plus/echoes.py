"""How much rhythms that are left in the residuals widen the spread of a test.

The tests take a target's residuals to be uncorrelated in time. Real ones keep some of the day or the week, and a
source with the same rhythm then seems to predict them. The variance of a product's sum grows by the factor
1 + 2 sum over k of r(k) r'(k), where r and r' are the two autocorrelations (Bartlett, JRSS Suppl. 8, 1946).
"""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

_MOST_STEPS = 100_000


def inflation(sources: np.ndarray, misses: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """(sources, targets), at least 1. Both arguments have a column for each of `rows`."""
    steps = rows[rows < rows[0] + _MOST_STEPS] - rows[0]
    reach = (steps[-1] + 1) // 4
    taper = 1 - np.arange(1, reach + 1) / (reach + 1)
    return np.maximum(
        1 + 2 * (_autocorrelations(sources, steps, reach) * taper) @ _autocorrelations(misses, steps, reach).T, 1
    )


def _autocorrelations(values: np.ndarray, steps: np.ndarray, reach: int) -> np.ndarray:
    found = np.empty((len(values), reach))
    for row, out in zip(values, found, strict=True):
        spaced = np.zeros(next_fast_len(int(steps[-1]) + 1 + reach, real=True))
        spaced[steps] = row[: len(steps)]
        products = irfft(np.abs(rfft(spaced)) ** 2, len(spaced))
        out[:] = products[1 : reach + 1] / (products[0] + 1e-30)
    return found
