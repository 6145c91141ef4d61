"""The terms that each column offers to the models: shapes of its value, at single lags or averaged over many."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from causalbench.toolkit.model.curves import Hinges
from causalbench.toolkit.model.rows import EXPECTED, Rows
from causalbench.toolkit.model.terms import CURVE, MANY_LAGS, SCALED_CURVE, Shape, Terms, lag_chance
from causalbench.toolkit.prepare.columns import standard
from causalbench.toolkit.prepare.nuisance import Cycle
from causalbench.toolkit.prepare.prepared import Prepared

NEAR, FARTHEST = 3, 100
"""The near lags offer every shape. Beyond them come means over spans of lags, and single lags that a scan picks."""
_SPAN_ENDS = (5, 8, 13, 21, 34, 55, 100)
"""Each span is about as long as its distance allows a smooth response to stay level."""
_OWN_LAGS = 12
_FINE_HINGES = 31
_SHAPE_CHANCES = np.array([0.3, 0.3, 0.3, 0.1, 0.05, 0.05, 0.05, 0.05])
"""Lines are likelier than hinges."""
_UNUSUAL = 0.05
"""The prior chance of a term that few models need."""


def reach_of(length: int, lags: int | None, levelled: bool = False) -> int:
    """The deepest lag in trajectories of this length: the user's bound, or else a quarter of them.

    Short ones keep the near lags if they can. A level for each trial uses up rows that those would need.
    """
    near = (length - 1) // 3 if levelled else length // 2
    usual = np.clip(length // 4, min(NEAR, near), FARTHEST)
    return int(max(min(lags, length - 1) if lags else usual, 1))


class Inputs(Rows):
    def __init__(self, prepared: Prepared, lags: int | None = None) -> None:
        self.prepared, self.timeline = prepared, prepared.timeline
        self.reach = reach_of(self.timeline.usual_length, lags, bool(prepared.nuisance.levels))
        self.near = min(NEAR, self.reach)
        ends = [self.near, *(min(end, self.reach) for end in _SPAN_ENDS)]
        self.spans = [(first + 1, last) for first, last in pairwise(ends) if last > first]
        self.anomalies = self.timeline.forecast(standard(prepared.anomalies))
        self.shapes = self._shapes()
        """(columns, shapes, rows of the series). A missing value is forecast from the last reading."""
        self.each = self.near * self.shapes.shape[1] + len(self.spans) + self.near - 1
        super().__init__(prepared, len(self.shapes) * self.each)

    def _shapes(self) -> np.ndarray:
        recorded, scaled = map(self.timeline.forecast, (self.prepared.recorded, self.prepared.scaled))
        calm = standard(np.array([self._calm(column) for column in self.anomalies]))
        curves = [(calm, CURVE), (scaled, SCALED_CURVE)] if self.prepared.nuisance else [(calm, CURVE)]
        hinges = [np.array([Hinges(one, len(curve) - 1)(one) for one in lines]) for lines, curve in curves]
        return np.concatenate([np.stack([recorded, scaled, calm], axis=1), *hinges], axis=1)

    def _calm(self, column: np.ndarray) -> np.ndarray:
        """With the median of the last three values for each that lies far from it.

        A model can then take a lone reading as a fault of the sensor or, through the other shapes, as a pulse.
        """
        rows = np.arange(len(column))
        medians = np.median([column[self.timeline.before(rows, lag)] for lag in range(3)], axis=0)
        leaps = np.abs(column - medians)
        if "spikes" not in self.prepared.kinds or not leaps.any():
            return column
        # For normal noise this is about six standard deviations.
        return np.where(leaps > 3 * np.quantile(leaps[leaps > 0], 0.9), medians, column)

    def at(self, column: int, lag: int) -> Terms:
        """Every shape of the column at one lag."""
        count = self.shapes.shape[1]
        chances = _SHAPE_CHANCES[:count] * lag_chance(lag)
        return Terms.of(self.lagged(self.shapes[column], lag), column, lag, np.arange(count), chances)

    def finer(self, column: int, lag: int) -> Terms:
        """More hinges, for a cause whose curve is clear. What a coarse curve missed would link its effects."""
        calm = self.shapes[column, Shape.CALM]
        hinges = Hinges(calm, min(_FINE_HINGES, int(len(self.rows) ** 0.5)))(calm)[len(CURVE) - 1 :]
        return Terms.of(self.lagged(hinges, lag), column, lag, Shape.FINE_HINGE, EXPECTED / 2)

    @cached_property
    def offered(self) -> Terms:
        """`each` terms for every column, in the same order: the near lags, the spans, and the changes between lags."""
        values = np.empty((len(self.shapes), self.each, len(self.rows)))
        chances = [lag_chance(range(first, last + 1)).sum() / 2 for first, last in self.spans]
        for column, out in enumerate(values):
            near = [self.at(column, lag) for lag in range(1, self.near + 1)]
            spans = Terms.of(self._span_means(self.anomalies[column]), column, MANY_LAGS, Shape.CALM, chances)
            changes = -np.diff([one.values[Shape.SCALED] for one in near], axis=0)
            terms = Terms.joined([*near, spans, Terms.of(changes, column, MANY_LAGS, Shape.SCALED, _UNUSUAL)])
            out[:] = terms.values
        labels = (np.tile(one, len(values)) for one in (terms.lags, terms.shapes, terms.chances))
        return Terms.of(values.reshape(-1, len(self.rows)), np.arange(len(values)).repeat(self.each), *labels)

    def _span_means(self, column: np.ndarray) -> np.ndarray:
        sums, starts = np.append(0, column.cumsum()), self.rows - self.timeline.depth[self.rows]
        means = np.empty((len(self.spans), len(self.rows)))
        for out, (first, last) in zip(means, self.spans, strict=True):
            newest, oldest = np.maximum(self.rows - first + 1, starts), np.maximum(self.rows - last, starts)
            width = last - first + 1
            out[:] = (sums[newest] - sums[oldest] + (width - newest + oldest) * column[starts]) / width
        return self.less_periods(means)

    def own(self, column: int) -> Terms:
        """What only a target's own past offers: single lags beyond the near ones, and those about a cycle ago."""
        periods = [round(term.period) for term in self.prepared.nuisance.terms if isinstance(term, Cycle)]
        seasonal = {one + more for one in periods for more in (-1, 0, 1, 2) if 4 * one < self.timeline.usual_length}
        lags = np.setdiff1d([*range(min(_OWN_LAGS, self.reach) + 1), *seasonal], range(self.near + 1))
        values = self.lagged(self.shapes[column, Shape.SCALED], lags[:, None])
        return Terms.of(values, column, lags, Shape.SCALED, _UNUSUAL)

    @cached_property
    def _staleness(self) -> tuple[np.ndarray, np.ndarray]:
        return self.timeline.ages(self.prepared.scaled), self.timeline.memory(self.prepared.scaled)[:, 0]

    def unknown(self, column: int, lag: int) -> tuple[np.ndarray, np.ndarray]:
        """The places among `rows` with no reading of the column at this lag, and the share of its variance unknown."""
        ages, memory = self._staleness
        before_the_start = np.maximum(lag - self.timeline.depth[self.rows], 0)
        steps = ages[column, self.timeline.before(self.rows, lag)] + before_the_start
        places = np.flatnonzero(steps)
        return places, 1 - min(memory[column], 1 - 1e-9) ** (2 * steps[places])
