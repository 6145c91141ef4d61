"""Where each row of a series lies in time, and what came before it."""

import copy
from functools import cached_property

import numpy as np

from causalbench.data.series import Series
from causalbench.toolkit.prepare.columns import mean_of


class Timeline:
    """Arrays have the rows of all trajectories, end to end, on their last axis."""

    def __init__(self, series: Series) -> None:
        self.calendar, lengths = series.calendar, np.array(series.lengths)
        self.depth = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
        """How many rows of its own trajectory come before each row."""
        self.ends = np.repeat(lengths.cumsum() - 1, lengths)
        """The last row of each row's trajectory."""
        self.usual_length = int(np.median(np.repeat(lengths, lengths)))
        """That of the trajectory in which the median row lies."""
        self.trials = np.unique(self.calendar.trials, return_inverse=True)[1]

    def __len__(self) -> int:
        return len(self.depth)

    def reversed(self) -> "Timeline":
        """For the lags of values that run backwards in time."""
        mirror, last = copy.copy(self), len(self) - 1
        rows = np.arange(len(self))
        mirror.depth, mirror.ends = (self.ends - rows)[::-1], (last - rows + self.depth)[::-1]
        return mirror

    @cached_property
    def steps(self) -> np.ndarray:
        """The time in steps: by the dates if there are any, so that trials share their seasons."""
        seconds, step = self.calendar.seconds, self.calendar.step_seconds
        if seconds is None or not step:
            return self.calendar.steps.astype(float)
        return (seconds - seconds.min()) / step

    def rows(self, most: int, lags: int = 1) -> np.ndarray:
        """Those that have a past. If there are too many, a sample that no cycle can alias."""
        rows = np.flatnonzero(self.depth >= lags)
        return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))

    def before(self, rows: np.ndarray, lag: int | np.ndarray) -> np.ndarray:
        """The rows so many steps earlier. A trajectory's first row stands for all that came before it."""
        return rows - np.minimum(lag, self.depth[rows])

    def ages(self, values: np.ndarray) -> np.ndarray:
        """The steps since each column's last reading: 0 at a reading, and infinite before a trajectory's first."""
        rows = np.arange(len(self))
        ages = rows - np.maximum.accumulate(np.where(np.isnan(values), -1, rows), axis=-1)
        return np.where(ages <= self.depth, ages, np.inf)

    def memory(self, values: np.ndarray) -> np.ndarray:
        """(columns, 1): the share of a standardised reading that is left a step later."""
        memory = np.zeros((len(values), 1))
        for column, out in zip(values, memory, strict=True):
            if len(seen := np.flatnonzero(~np.isnan(column))) > 2:
                kept = 1 - np.mean(np.diff(column[seen]) ** 2) / 2
                out[:] = max(kept, 0) ** (1 / np.median(np.diff(seen)))
        return memory

    def forecast(self, values: np.ndarray) -> np.ndarray:
        """Standardised columns in which a missing cell holds what the last reading predicts. No future leaks back."""
        if not np.isnan(values).any():
            return values
        ages, mean = self.ages(values), mean_of(values)
        known = np.isfinite(ages)
        last = np.take_along_axis(values, np.arange(len(self)) - np.where(known, ages, 0).astype(int), axis=-1)
        return mean + np.where(known, (last - mean) * self.memory(values) ** np.where(known, ages, 0), 0)
