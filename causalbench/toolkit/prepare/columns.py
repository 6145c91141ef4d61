"""Simple facts about columns with missing cells. Arrays are (columns, rows), and NaN is missing."""

import numpy as np
from scipy.linalg.lapack import dtbtrs


def mean_of(values: np.ndarray) -> np.ndarray:
    """(..., 1). It is 0 for a column without values."""
    if values.shape[-1] and not np.isnan(means := values.mean(axis=-1, keepdims=True)).any():
        return means
    seen = ~np.isnan(values)
    return np.where(seen, values, 0).sum(axis=-1, keepdims=True) / np.maximum(seen.sum(axis=-1, keepdims=True), 1)


def spread_of(values: np.ndarray) -> np.ndarray:
    """(..., 1): the standard deviation."""
    return np.sqrt(mean_of((values - mean_of(values)) ** 2))


def standard(values: np.ndarray) -> np.ndarray:
    """With mean 0 and variance 1. A column that is constant but for rounding errors becomes 0."""
    centred = values - mean_of(values)
    spread = np.sqrt(mean_of(centred**2))
    return centred / np.where(spread > 1e-9, spread, np.inf)


def signatures(columns: np.ndarray) -> np.ndarray:
    """A number for each standardised column that its sign does not change, and that two columns hardly ever share."""
    weights = np.cos(np.arange(columns.shape[1]))
    return np.array([np.nansum(column**2 * weights) + abs(np.nansum(column * weights)) for column in columns])


def resolution(column: np.ndarray) -> float:
    """The step to which the values were rounded, or 0 if there are too few of them to tell."""
    gaps = np.diff(np.unique(column[~np.isnan(column)]))
    return float(gaps.min()) if len(gaps) else 0.0


def group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each cell's mean over the rows of its group. `groups` numbers the rows from 0."""
    means, sizes = np.empty(values.shape), np.bincount(groups)
    for column, out in zip(values.reshape(-1, len(groups)), means.reshape(-1, len(groups)), strict=True):
        seen = ~np.isnan(column)
        sums, counts = (
            np.bincount(groups, np.where(seen, column, 0)),
            sizes if seen.all() else np.bincount(groups, seen),
        )
        np.take(sums / np.maximum(counts, 1), groups, out=out)
    return means


def earlier_sums(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each cell's sum over the earlier rows of its group."""
    order = np.argsort(groups, kind="stable")
    ordered = values.take(order, axis=-1)
    sums = ordered.cumsum(axis=-1) - ordered
    sums -= sums.take(np.searchsorted(groups[order], groups[order]), axis=-1)
    return sums.take(np.argsort(order), axis=-1)


def fading_sums(values: np.ndarray, memory: float) -> np.ndarray:
    """Each cell plus `memory` times the sum before it. This recursion is a bidiagonal system of equations."""
    rows = values.shape[-1]
    bands = np.array([np.ones(rows), np.full(rows, -memory)])
    return dtbtrs(bands, values.reshape(-1, rows).T, uplo="L", diag="U")[0].T.reshape(values.shape)
