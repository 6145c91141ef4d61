"""One target's model, in the user's units and with its causes as terms that can be read.

A curved equation is the default method's model, on the recorded scale and with the found causes as given terms. A plain
one is the vector autoregression: all variables at all lags, on the complete windows, and every nuisance term.
"""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from causalbench.toolkit.effects.block import Block
from causalbench.toolkit.effects.readings import Readings, Ruler
from causalbench.toolkit.least_squares import Regression
from causalbench.toolkit.model.fit import Dictionary, Model
from causalbench.toolkit.model.rows import Rows
from causalbench.toolkit.model.terms import MANY_LAGS, NUISANCE, Shape, Terms
from causalbench.toolkit.prepare.prepared import Prepared

_MOST_LINES, _ROWS_PER_LINE = 10, 4
"""A curved equation has a line at every lag up to this one, as far as the rows allow. Beyond, only at an edge's own."""
_BATCH_VALUES = 2_000_000


class Equations:
    """Those of one recording, in which the method looked `depth` steps back. It may share a ruler with others."""

    def __init__(self, prepared: Prepared, depth: int, shared: Ruler | None = None, *, curved: bool) -> None:
        self._depth, self._is_shared = depth, shared is not None
        rows = Dictionary(prepared) if curved else Rows(prepared, prepared.series.n_columns * depth)
        self.readings = Readings(rows, shared or Ruler(prepared))
        self._plain: Terms | None = None

    def of(self, column: int, found: np.ndarray) -> "Equation":
        """`found` gives each variable's lag, or -1 if it is no cause."""
        readings, rows = copy.copy(self.readings), self.readings.rows
        seen = ~np.isnan(readings.recorded[column])
        if not (self._is_shared or seen.all()):
            readings.ruler = readings.ruler.within(seen)
        causes = {cause: lag for cause, lag in enumerate(found.tolist()) if lag >= 0}
        if not isinstance(rows, Dictionary):
            return self._plain_equation(readings, column, [cause for cause, lag in causes.items() if lag == 0])
        affordable = len(rows.rows) // _ROWS_PER_LINE // (1 + sum(len(readings.columns[one]) for one in causes))
        lags = range(1, max(min(self._depth, _MOST_LINES, affordable), 1) + 1)
        parts = [
            part
            for one, lag in causes.items()
            for part in (readings.lines(one, {*lags, lag}), readings.bends(one, lag))
        ]
        given = Terms.joined([rows.nuisance[:0], *parts])
        model = Model(rows, column, readings.recorded[column], given)
        readable = (np.arange(len(model.terms)) > 0) & (np.arange(len(model.terms)) <= len(given))
        kept = model.selection.taken | (readable & (model.terms.shapes == Shape.RECORDED))
        # Only the given terms are there to be read.
        terms = replace(model.terms, lags=np.where(readable, model.terms.lags, MANY_LAGS))[kept]
        goal = model.fitted(model.selection) + model.noise.residuals
        return Equation(readings, column, terms, goal, model.noise.roots, lags)

    def _plain_equation(self, readings: Readings, column: int, same_step: Sequence[int]) -> "Equation":
        rows, lags = readings.rows, range(1, self._depth + 1)
        if self._plain is None:
            self._plain = Terms.joined(
                [rows.nuisance, *(readings.lines(one, lags) for one in range(len(readings.columns)))]
            )
        terms = Terms.joined([self._plain, *(readings.lines(one, [0]) for one in same_step)])
        terms.values[1:] = rows.less_levels(terms.values[1:], column)
        complete = np.isin(rows.rows, rows.prepared.series.window_rows(self._depth))
        goal = np.nan_to_num(rows.less_levels(rows.lagged(readings.recorded[column], 0), column))
        return Equation(readings, column, terms, goal, complete.astype(float), lags)


class Equation:
    """A weighted regression of `goal` on `terms`. Every source's block has lines at these `lags`."""

    def __init__(
        self, readings: Readings, column: int, terms: Terms, goal: np.ndarray, roots: np.ndarray, lags: range
    ) -> None:
        self.readings, self.column, self.roots, self._terms, self._lags = readings, column, roots, terms, lags
        self._levelled = column in readings.rows.prepared.nuisance.levels
        inputs, instruments = terms.values * roots, None
        if self._levelled:
            instruments = np.where((terms.columns == NUISANCE)[:, None], inputs, self._within_trials(terms.values))
        self._regression, self._goal = Regression(inputs, instruments), goal * roots
        self.residuals = self._regression.residuals(self._goal)
        self.freedom = readings.rows.freedom(column, roots > 0) - len(terms)

    def _within_trials(self, values: np.ndarray) -> np.ndarray:
        from causalbench.toolkit.model.instruments import within_trials

        rows = self.readings.rows
        return within_trials(values, rows.timeline.trials[rows.rows], self.roots)

    def blocks(self, lags: Mapping[int, int], *, bent: bool = False) -> Iterator[Block]:
        """For each source and its lag, in turn: its terms in the equation, with any lines that it lacks.

        With `bent`, it has every bend at that lag too.
        """
        size = max(1, _BATCH_VALUES // (len(self.roots) * (len(self._lags) + 1)))
        wanted = list(lags.items())
        for batch in (wanted[start : start + size] for start in range(0, len(wanted), size)):
            yield from self.with_more([self._parts(source, lag, bent) for source, lag in batch])

    def _parts(self, source: int, lag: int, bent: bool) -> tuple[np.ndarray, Terms]:
        """The places of the source's terms that the equation has, and the terms that it lacks."""
        terms = self._terms
        held = np.isin(terms.columns, self.readings.columns[source]) & (terms.lags != MANY_LAGS)
        lacking = self.readings.lines(source, {*self._lags, lag} - set(terms.lags[held].tolist()))
        if bent:
            bends = self.readings.bends(source, lag)
            taken = {(one, terms.shapes[place]) for place, one in enumerate(terms.columns) if held[place]}
            lacking = Terms.joined(
                [
                    lacking,
                    bends[np.array([one not in taken for one in zip(bends.columns, bends.shapes, strict=True)], bool)],
                ]
            )
        return np.flatnonzero(held), lacking

    def with_more(self, requests: Sequence[tuple[np.ndarray, Terms]]) -> Iterator[Block]:
        """For each, the terms at these places and some further ones, as if those alone were added to the equation.

        The regression is not repeated: the further terms are fitted to what it leaves of them (Frisch, Waugh, Lovell).
        """
        regression = self._regression
        values = self.readings.rows.less_levels(np.vstack([more.values for _, more in requests]), self.column)
        explained = regression.coefficients(values * self.roots)
        rests = values * self.roots - explained @ regression.inputs
        instruments = regression.purified(self._within_trials(values)) if self._levelled else rests
        influences = regression.inverse[np.concatenate([places for places, _ in requests])] @ regression.instruments
        ends = np.cumsum([[len(places), len(more)] for places, more in requests], axis=0)
        for (places, more), (held_end, end) in zip(requests, ends, strict=True):
            own = slice(end - len(more), end)
            added = Regression(rests[own], instruments[own])
            new = added.inverse @ added.instruments
            old = influences[held_end - len(places) : held_end] - explained[own, places].T @ new
            terms = replace(Terms.joined([self._terms[places], more]), values=np.vstack([old, new]))
            yield Block(terms, terms.values @ self._goal, added.residuals(self.residuals), self.freedom - len(more))
