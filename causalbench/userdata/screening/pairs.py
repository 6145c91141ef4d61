"""Pairs whose direction the data cannot tell, whatever score a method gives them."""

from collections.abc import Sequence

import numpy as np

from causalbench.data.pairs import MIN_ROWS
from causalbench.toolkit.prepare.derived import find_derived

SAME_COLUMN = "one column is the other in different units"
_LEVEL = 0.01
_LEAST_MEMORY, _MEMORY_ERRORS = 0.3, 4
"""A correlation between neighbouring rows counts if it is this large, and this many standard errors from 0."""
_CURVE_DEGREE = 8
_HEAP = 0.1
"""A column is coarse if one value fills more than this share of it."""


def why_undecidable(standard: np.ndarray) -> str | None:
    """Why this standardised (n, 2) sample has no direction to find, or None."""
    correlation = np.mean(standard[:, 0] * standard[:, 1])
    if 1 - correlation**2 < 1e-9 or (abs(correlation) > 0.9 and _is_rounded_copy(standard)):
        return SAME_COLUMN
    if _independence_p_value(standard) > _LEVEL:
        return "no dependence between the columns was found"
    if _normality_p_value(standard, correlation) > _LEVEL:
        return "a straight line with Gaussian noise fits, and it fits both ways equally"
    return None


def _is_rounded_copy(standard: np.ndarray) -> bool:
    return any(not derived.width for derived in find_derived(standard.T, ["first", "second"]))


def describe_coarseness(sample: np.ndarray, names: Sequence[str]) -> str | None:
    """What the coarser column's record hides, or None if both are fine."""
    tallies = (np.unique(column, return_counts=True) for column in sample.T)
    name, (levels, counts) = max(zip(names, tallies, strict=True), key=lambda column: column[1][1].max())
    if (share := counts.max() / len(sample)) <= _HEAP:
        return None
    few, heap = f"has only {len(levels)} values", f"is {levels[counts.argmax()]:g} in {share:.0%} of the rows"
    return f"{name!r} {few if len(levels) * _HEAP <= 1 else heap}, which hides the shape of the noise"


def follows_time(sample: np.ndarray) -> bool:
    """Whether each row depends on the one before. Rows that are merely sorted by one of the columns do not count."""
    steps = np.sign(np.diff(sample, axis=0))
    if not (in_order := np.ptp(steps, axis=0) < 2).any():
        return _has_memory(sample)
    # A column is sorted, or grows with time. Sorting makes neighbours alike only through the curve that joins the two.
    column = in_order.argmax()
    rising, firsts = np.unique(sample[:, column], return_index=True)
    other = sample[firsts, 1 - column]
    return len(rising) >= MIN_ROWS and len(set(other)) > 1 and _has_memory(_off_the_curve(rising, other)[:, None])


def _off_the_curve(rising: np.ndarray, other: np.ndarray) -> np.ndarray:
    """What is left of `other` by a smooth function of `rising`. Ranks follow dense values, and values the tails."""
    positions = np.linspace(-1, 1, len(rising)), np.interp(rising, rising[[0, -1]], [-1, 1])
    design = np.hstack([np.polynomial.chebyshev.chebvander(position, _CURVE_DEGREE) for position in positions])
    return other - design @ np.linalg.lstsq(design, other)[0]


def _has_memory(sample: np.ndarray) -> bool:
    ranks = np.array([_bin(column, len(column)) for column in sample.T], float)
    ranks = (ranks - ranks.mean(axis=1, keepdims=True)) / ranks.std(axis=1, keepdims=True)
    lagged = ranks[:, 1:] @ ranks[:, :-1].T / len(sample)
    return bool(np.abs(lagged).max() > max(_LEAST_MEMORY, _MEMORY_ERRORS / len(sample) ** 0.5))


def _independence_p_value(standard: np.ndarray) -> float:
    """Bonferroni's bound over three tests: correlation, and the chi-square of a coarse and of a fine quantile grid."""
    from scipy.special import chdtrc

    rows = len(standard)
    p_values = [chdtrc(1, rows * np.mean(standard[:, 0] * standard[:, 1]) ** 2)]
    for bins in (3, int(np.clip(np.sqrt(rows / 8), 4, 20))):
        first, second = (_bin(column, bins) for column in standard.T)
        counts = np.zeros((first.max() + 1, second.max() + 1))
        np.add.at(counts, (first, second), 1)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / rows
        if freedom := first.max() * second.max():
            p_values.append(chdtrc(freedom, np.sum((counts - expected) ** 2 / expected)))
    return 3 * min(p_values)


def _bin(column: np.ndarray, bins: int) -> np.ndarray:
    """Bins of about equal size, numbered from 0. Equal values share one, by their middle rank."""
    _, value, counts = np.unique(column, return_inverse=True, return_counts=True)
    middles = (np.cumsum(counts) - counts / 2) / len(column)
    return np.unique((middles * bins).astype(int), return_inverse=True)[1][value]


def _normality_p_value(standard: np.ndarray, correlation: float) -> float:
    """Neyman's smooth test of joint normality, on the Hermite moments of degrees 3 and 4 of the whitened sample."""
    from scipy.special import chdtrc, factorial

    # Sum and difference, so that neither column is treated as the first.
    white = standard @ np.array([[1, 1], [1, -1]]) / np.sqrt([2 + 2 * correlation, 2 - 2 * correlation])
    scale = np.sqrt(factorial(np.arange(5)))
    first, second = (np.polynomial.hermite_e.hermevander(column, 4) / scale for column in white.T)
    moments = first.T @ second / len(white)
    tested = np.isin(np.add.outer(np.arange(5), np.arange(5)), (3, 4))
    return chdtrc(tested.sum(), len(white) * np.sum(moments[tested] ** 2))
