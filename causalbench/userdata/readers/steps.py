"""Time as a count of steps."""

import numpy as np


def usual_step(intervals: np.ndarray) -> float:
    if not len(intervals):
        return 1
    median = np.quantile(intervals, 0.5, method="lower")
    # The median month has 31 days, and would miscount a gap of years.
    return float(intervals[np.abs(intervals - median) <= median / 4].mean())


def count_steps(intervals: np.ndarray) -> np.ndarray:
    """Whole steps. Rounding absorbs a clock's jitter and the unequal lengths of months."""
    return np.round(intervals / usual_step(intervals))


def has_gaps(times: np.ndarray) -> bool:
    return bool((count_steps(np.diff(np.unique(times[np.isfinite(times)]))) > 1).any())


def share_even(intervals: np.ndarray) -> float:
    usual = np.quantile(intervals, 0.5, method="lower")
    return float(np.mean(np.abs(intervals - usual) < 0.05 * usual))
