"""A quick linear prediction of every column from the recent past of all, against which nuisances are sought."""

import numpy as np

from causalbench.toolkit.least_squares import NEGLIGIBLE, Regression, surprise
from causalbench.toolkit.prepare.columns import earlier_sums, group_means
from causalbench.toolkit.prepare.timeline import Timeline

_MOST_ROWS, _MOST_LAGS, _MOST_INPUTS = 50_000, 4, 400
"""These bound the time."""
_ROWS_PER_INPUT = 5


class History:
    """`columns` are standardised, and NaN where missing. Among many, their leading components stand for them."""

    def __init__(self, columns: np.ndarray, timeline: Timeline, rows: np.ndarray | None = None) -> None:
        self._timeline = timeline
        room = min(_MOST_INPUTS, len(timeline.rows(_MOST_ROWS)) // _ROWS_PER_INPUT)
        self._lags = int(np.clip(min(room // len(columns), timeline.usual_length // 3), 1, _MOST_LAGS))
        self.rows = timeline.rows(_MOST_ROWS, self._lags) if rows is None else rows
        known = timeline.forecast(columns)
        sizes, axes = np.linalg.eigh(known @ known.T)
        leading = axes[:, sizes > 1e-9 * sizes[-1]][:, ::-1][:, : room // self._lags]
        self.inputs = self._past(leading.T @ known)
        self._regression = Regression(self.inputs)

    def _past(self, columns: np.ndarray) -> np.ndarray:
        lagged = [columns[:, self._timeline.before(self.rows, lag)] for lag in range(1, self._lags + 1)]
        return np.vstack([np.ones(len(self.rows)), *lagged])

    def surprises(self, columns: np.ndarray) -> np.ndarray:
        """(columns, rows): what neither a column's own past nor the inputs predict. 0 where it is missing."""
        seen = ~np.isnan(columns[:, self.rows])
        left = [
            Regression(self._past(column[None]) * present).residuals(column[self.rows] * present)
            for column, present in zip(self._timeline.forecast(columns), seen, strict=True)
        ]
        return self._regression.residuals(np.array(left)) * seen

    def level_evidence(self, column: np.ndarray) -> float:
        """-ln p that the column returns to the mean of its trial's first half, rather than to that of all trials.

        The rows of the second half are regressed on their own past and on that mean. A random walk returns to neither.
        """
        trials = self._timeline.trials
        early = earlier_sums(np.ones(len(trials)), trials) < np.bincount(trials)[trials] // 2
        levels = group_means(np.where(early, column, np.nan), trials)[self.rows]
        late = ~early[self.rows] & ~np.isnan(column[self.rows])
        if not late.any():
            return 0.0
        past, present = self._past(self._timeline.forecast(column[None])[0][None])[:, late], column[self.rows][late]
        _, *memory, pull = Regression(np.vstack([past, levels[late]])).coefficients(present)
        products = np.prod(Regression(past).residuals(np.vstack([levels[late], present])), axis=0)
        squared_z = products.sum() ** 2 / (products @ products + NEGLIGIBLE)
        return float(surprise(squared_z, 1, np.inf)) if pull > max(1 - sum(memory) - pull, 0) else 0.0
