"""A series as windows of past steps, gathered on demand so that memory does not grow with the lags."""

from dataclasses import dataclass

import numpy as np

import causalbench as cb

FEWEST_WINDOWS = 20


@dataclass(frozen=True)
class Windows:
    """A window's inputs are ordered by lag, from one step back, and then by column."""

    features: np.ndarray
    """(steps, columns): the standardised values in float32, all trajectories end to end."""
    ends: np.ndarray
    """The step that each window predicts."""
    lags: int

    @classmethod
    def of(cls, series: cb.Series, lags: int) -> "Windows":
        return cls(series.standardized().values.astype(np.float32), series.window_rows(lags), lags)

    def __len__(self) -> int:
        return len(self.ends)

    @property
    def present(self) -> np.ndarray:
        """(windows, columns)."""
        return self.features[self.ends]

    def past(self, rows: np.ndarray | slice) -> np.ndarray:
        """(rows, inputs)."""
        steps = self.ends[rows, None] - np.arange(1, self.lags + 1)
        return self.features.take(steps, axis=0).reshape(len(steps), -1)


def pad_targets(columns: list[np.ndarray]) -> np.ndarray:
    """Stack (windows, width) arrays of any widths as (targets, windows, widest)."""
    stacked = np.zeros((len(columns), len(columns[0]), max(one.shape[1] for one in columns)), np.float32)
    for padded, one in zip(stacked, columns, strict=True):
        padded[:, : one.shape[1]] = one
    return stacked
