"""Rows of a pair that hold a slip of the pen or of a sensor."""

import math

import numpy as np

from causalbench.data.pairs import MIN_ROWS

TAIL = 0.03
"""The largest share of a column, at either end, that can be outliers."""


def without_outliers(sample: np.ndarray) -> np.ndarray:
    """Without the rows that are wild in one column and ordinary in the other. A real extreme shows in both."""
    few = math.ceil(TAIL * len(sample))
    ordered = np.sort(sample, axis=0)
    ordinary = (ordered[few] <= sample) & (sample <= ordered[-few - 1])
    wild = np.column_stack([_beyond_a_gap(column, few) | _beyond_a_gap(-column, few) for column in sample.T])
    kept = sample[~(wild & ordinary[:, ::-1]).any(axis=1)]
    return kept if len(kept) >= MIN_ROWS and (kept != kept[0]).any(axis=0).all() else sample


def _beyond_a_gap(column: np.ndarray, few: int) -> np.ndarray:
    """Those of the `few` highest values that lie above a gap wider than the range of the values below it."""
    halves = column / 2  # So that no difference overflows.
    ordered = np.sort(halves)
    below, above = ordered[-few - 1 : -1], ordered[-few:]
    ranges = below - ordered[few]
    return halves >= above[(above - below > ranges) & (ranges > 0)].min(initial=np.inf)
