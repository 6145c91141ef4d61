"""A series as the rows and inputs of regressions."""

import copy
from collections.abc import Iterable, Sequence

import numpy as np

from causalbench.data.series import Series
from causalbench.toolkit.effects.regression import Inputs, Kind
from causalbench.toolkit.effects.splines import Bends

_MOST_VALUES = 10_000_000
"""Rows times inputs. Beyond it, evenly spaced windows stand for all, which bounds time and memory."""
_MOST_INPUTS = 300
_ROWS_PER_INPUT = 10
_FEWEST_ROWS_PER_INPUT = 3


class Sample:
    """The complete windows of `depth` lags, standardised.

    `baseline` is laid out like the series' values, and holds what was subtracted from them, such as cycles.
    """

    def __init__(self, series: Series, depth: int, baseline: np.ndarray | None = None, *, thinned: bool = True) -> None:
        self.series, self.depth = series, depth
        self._values, self._baseline = np.asfortranarray(series.values), baseline
        peaks = np.nanmax(np.abs(self._values), axis=0)
        self._means = np.nanmean(self._values, axis=0)
        # Dividing by the peak first keeps the variance of very large or very small units in range.
        self.scales = np.nanstd(self._values / np.where(peaks > 0, peaks, 1), axis=0) * peaks
        self.scales[self.scales == 0] = 1
        self.rows = series.window_rows(depth)
        inputs = series.n_columns * depth
        most = max(_MOST_VALUES // inputs, _FEWEST_ROWS_PER_INPUT * inputs)
        if thinned and len(self.rows) > most:
            self.rows = self.rows[np.linspace(0, len(self.rows) - 1, most).astype(int)]
        self._all_rows = self.rows
        self.columns = np.split(np.arange(series.n_columns), np.cumsum(series.widths)[:-1])
        """Those of each variable."""
        self._splines: dict[tuple[int, int], Bends] = {}

    def part(self, kept: np.ndarray) -> "Sample":
        """The windows that end in the `kept` rows of the series. Scales and splines stay those of the whole."""
        part = copy.copy(self)
        part.rows = self.rows[kept[self.rows]]
        return part

    def at(self, column: int, lag: int = 0) -> np.ndarray:
        return (self._values[:, column].take(self.rows - lag) - self._means[column]) / self.scales[column]

    def recorded(self, column: int, lag: int = 0) -> np.ndarray:
        """In the user's units, with the baseline put back."""
        return self._recorded(self.rows - lag, column)

    def _recorded(self, rows: np.ndarray, column: int) -> np.ndarray:
        return self._values[:, column].take(rows) + (0 if self._baseline is None else self._baseline[rows, column])

    def spline(self, column: int, lag: int) -> Bends:
        if (column, lag) not in self._splines:
            self._splines[column, lag] = Bends(self._recorded(self._all_rows - lag, column))
        return self._splines[column, lag]

    def lines(self, variables: Iterable[int], lags: Sequence[int] | None = None) -> Inputs:
        """Every column of these variables at these lags; by default at all but lag 0."""
        lags = range(1, self.depth + 1) if lags is None else lags
        terms = [(Kind.LINE, column, lag) for one in variables for column in self.columns[one] for lag in lags]
        values = np.empty((len(self.rows), len(terms)), order="F")
        for position, (_, column, lag) in enumerate(terms):
            values[:, position] = self.at(column, lag)
        return Inputs(values, np.array(terms, int).reshape(-1, 3))

    def bends(self, variable: int, lag: int) -> Inputs:
        """What turns the variable's line at this lag into a curve.

        An effect answers to the real temperature and not to its anomaly, so the bends are in the recorded values. What
        they do on average at each point of a cycle has left the effect with that cycle, and a curve in the baseline
        allows for this.
        """
        parts = []
        for column in self.columns[variable]:
            parts.append(Inputs.of(self.spline(column, lag)(self.recorded(column, lag)), Kind.BEND, column, lag))
            if self._baseline is not None and np.ptp(whole := self._baseline[self._all_rows - lag, column]) > 0:
                baseline = self._baseline[self.rows - lag, column]
                curve = np.column_stack([(baseline - whole.mean()) / np.ptp(whole), Bends(whole)(baseline)])
                parts.append(Inputs.of(curve, Kind.NUISANCE))
        return Inputs.joined(parts)

    def affordable(self, target: int, needed: np.ndarray, strengths: np.ndarray, rows: int) -> list[int]:
        """The variables to hold fixed in a regression of `target` on so many rows, in the series' order.

        They are the target itself, the `needed` ones, and then the strongest others while rows are plentiful.
        """
        chosen, inputs = [target], self.series.widths[target] * self.depth
        for variable in np.lexsort((-strengths, ~needed)).tolist():
            room = rows // _FEWEST_ROWS_PER_INPUT if needed[variable] else min(_MOST_INPUTS, rows // _ROWS_PER_INPUT)
            more = self.series.widths[variable] * self.depth
            if variable != target and inputs + more <= room:
                chosen.append(variable)
                inputs += more
        return sorted(chosen)
