"""Preparing a pair's columns so that the result does not depend on which comes first."""

import numpy as np


def standardized(column: np.ndarray) -> np.ndarray:
    """Mean 0 and variance 1, whatever the column's units or layout in memory."""
    # A power of two rescales without rounding, and keeps the squares of huge or tiny values in range.
    scaled = np.ldexp(column, -np.frexp(np.abs(column).max())[1])
    centred = scaled - scaled.mean()
    return centred / centred.std()


def thinned(sample: np.ndarray, limit: int, draw: int = 0) -> np.ndarray:
    """About `limit` rows at most. The choice is fixed by `draw`, so that a pair's score depends on that pair alone."""
    if len(sample) <= limit:
        return sample
    shuffled = sample[np.random.default_rng(draw).permutation(len(sample))]
    # A column that is nearly constant must not become constant.
    first_changes = (shuffled != shuffled[0]).argmax(axis=0)
    return shuffled[np.union1d(np.arange(limit), first_changes)]


def unit_range(column: np.ndarray) -> np.ndarray:
    """From 0 to 1."""
    return (column - column.min()) / np.ptp(column)
