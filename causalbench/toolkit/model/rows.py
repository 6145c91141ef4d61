"""The rows of a recording on which its models are fitted."""

import numpy as np

from causalbench.toolkit.model.terms import MANY_LAGS, NUISANCE, Shape, Terms
from causalbench.toolkit.prepare.nuisance import absorbed
from causalbench.toolkit.prepare.prepared import Prepared

_MOST_VALUES, _MOST_ROWS = 60_000_000, 100_000
"""These bound the memory."""
EXPECTED = 0.2
"""The prior chance of a term that something already points to."""


class Rows:
    """For models with so many `terms`. Whatever is taken at these rows has had the levels of shared periods removed."""

    def __init__(self, prepared: Prepared, terms: int) -> None:
        self.prepared, self.timeline = prepared, prepared.timeline
        self.rows = self.timeline.rows(min(_MOST_ROWS, _MOST_VALUES // terms))
        self.periods = prepared.nuisance.groupings(self.timeline, self.rows, levels=False)
        of_time = self.less_periods(prepared.nuisance.columns(self.timeline, self.rows))
        of_time = np.vstack([np.ones(len(self.rows)), of_time[np.vecdot(of_time, of_time) > 1e-9 * len(self.rows)]])
        self.nuisance = Terms.of(of_time, NUISANCE, MANY_LAGS, Shape.OF_TIME, EXPECTED)
        """The constant comes first."""

    def less_periods(self, values: np.ndarray) -> np.ndarray:
        return absorbed(values, self.periods)

    def less_levels(self, values: np.ndarray, target: int) -> np.ndarray:
        """Less each trial's level, if the target column has such levels."""
        return absorbed(values, [self.timeline.trials[self.rows]] * (target in self.prepared.nuisance.levels))

    def lagged(self, values: np.ndarray, lag: int | np.ndarray) -> np.ndarray:
        """From all rows of the series to these, so many steps earlier."""
        return self.less_periods(values.take(self.timeline.before(self.rows, lag), axis=-1))

    def freedom(self, target: int, seen: np.ndarray) -> int:
        """The `seen` rows, less the levels of trials and periods that the target has."""
        nuisance = self.prepared.nuisance
        groupings = nuisance.groupings(self.timeline, self.rows[seen], target in nuisance.levels)
        return int(seen.sum() - sum(groups.max(initial=0) for groups in groupings))
