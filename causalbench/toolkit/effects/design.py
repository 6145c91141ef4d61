"""A cause's recorded values as terms whose coefficients can be read: a line at each lag, and hinges."""

import copy
from collections.abc import Iterable, Sequence

import numpy as np

from causalbench.toolkit.model.curves import Hinges
from causalbench.toolkit.model.rows import EXPECTED, Rows
from causalbench.toolkit.model.terms import Shape, Terms
from causalbench.toolkit.prepare.columns import mean_of
from causalbench.toolkit.prepare.prepared import Prepared

_MOST_HINGES, _ROWS_PER_HINGE = 7, 40
_LEAST_SHARE = 0.02


class Basis:
    """The means, units and hinges of a recording's columns. Parts that share a basis have comparable terms.

    Each of the `parts` marks some rows. The hinges are as many as every part has the values to show.
    """

    def __init__(self, prepared: Prepared, parts: Sequence[np.ndarray] = ()) -> None:
        self._recorded, self.units = prepared.recorded, np.where(prepared.varies, prepared.units, 1)
        self.means = mean_of(prepared.series.values.T)[:, 0]
        self._parts = parts or [np.ones(self._recorded.shape[1], bool)]
        self._hinges: dict[int, tuple[Hinges, np.ndarray]] = {}

    def within(self, rows: np.ndarray) -> "Basis":
        """The same means and units, with hinges for these rows alone."""
        other = copy.copy(self)
        other._parts, other._hinges = [rows], {}
        return other

    def hinges(self, column: int, values: np.ndarray) -> np.ndarray:
        """(hinges, values). Each has a mean derivative of 0, so that a line beside them has the curve's."""
        if column not in self._hinges:
            recorded = self._recorded[column]
            parts = [recorded[part & ~np.isnan(recorded)] for part in self._parts]
            seen = np.concatenate(parts) if any(map(len, parts)) else np.zeros(1)
            for count in range(int(np.clip(len(seen) // _ROWS_PER_HINGE, 1, _MOST_HINGES)), -1, -1):
                hinges = Hinges(seen, count)
                if min(map(hinges.least_share, parts)) >= _LEAST_SHARE:
                    break
            self._hinges[column] = hinges, hinges.slopes(seen)
        hinges, slopes = self._hinges[column]
        return (hinges(values) - np.outer(slopes, values))[hinges.exist]


class Design:
    """The values of `prepared`, at `rows` of the same timeline."""

    def __init__(self, prepared: Prepared, rows: Rows, basis: Basis) -> None:
        self.rows, self.basis = rows, basis
        self.recorded = (prepared.series.values.T - basis.means[:, None]) / basis.units[:, None]
        """(columns, rows of the series), in the basis's standard deviations."""
        self.known = prepared.in_units(rows.timeline.forecast(prepared.recorded)) - basis.means[:, None]
        self.known /= basis.units[:, None]
        """The same, with a forecast for each missing value."""
        self.columns = np.split(np.arange(len(self.known)), np.cumsum(prepared.series.widths)[:-1])
        """Those of each variable."""
        self._filter: Sequence[tuple[int, float]] = ()

    def filtered(self, weights: Sequence[tuple[int, float]]) -> "Design":
        """Its terms and targets are each less a weighted sum of their own past. The pairs are (lag, weight)."""
        other = copy.copy(self)
        other._filter = weights
        return other

    def _past(self, values: np.ndarray) -> np.ndarray | float:
        rows, timeline = np.arange(values.shape[-1]), self.rows.timeline
        return sum(weight * values[..., timeline.before(rows, lag)] for lag, weight in self._filter)

    def _lagged(self, values: np.ndarray, lag: int | np.ndarray) -> np.ndarray:
        return self.rows.lagged(values - self._past(values), lag)

    def present(self, column: int) -> np.ndarray:
        """The column as a target: at the rows, less its levels, and 0 where it is missing."""
        values = self.recorded[column] - self._past(self.known[column])
        return np.nan_to_num(self.rows.less_levels(self.rows.lagged(values, 0), column))

    def lines(self, variable: int, lags: Iterable[int]) -> Terms:
        each = np.array(sorted(lags), int)
        values = [self._lagged(self.known[column], each[:, None]) for column in self.columns[variable]]
        columns = self.columns[variable].repeat(len(each))
        return Terms.of(np.vstack(values), columns, np.resize(each, len(columns)), Shape.RECORDED, 1.0)

    def hinges(self, variable: int, lag: int) -> Terms:
        """An effect answers to the real temperature and not to its anomaly, so they are in the recorded values."""
        parts = []
        for column in self.columns[variable].tolist():
            values = self._lagged(self.basis.hinges(column, self.known[column]), lag)
            parts.append(Terms.of(values, column, lag, Shape.READABLE_HINGE + np.arange(len(values)), EXPECTED))
        return Terms.joined(parts)
