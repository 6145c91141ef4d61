"""One target's model, in the user's units and with its causes as terms that can be read.

A curved equation is the default method's model, on the recorded scale and with the found causes as given terms. A plain
one is the vector autoregression: all variables at all lags, on the complete windows, and every nuisance term.
"""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from causalbench.toolkit.effects.block import Block
from causalbench.toolkit.effects.design import Basis, Design
from causalbench.toolkit.effects.scaling import Scaling
from causalbench.toolkit.least_squares import Regression
from causalbench.toolkit.model.fit import Dictionary, Model
from causalbench.toolkit.model.rows import Rows
from causalbench.toolkit.model.terms import MANY_LAGS, NUISANCE, Shape, Terms
from causalbench.toolkit.prepare.prepared import Prepared

_MOST_LINES, _ROWS_PER_LINE = 10, 4
"""A curved equation has a line at every lag up to this one, as far as the rows allow. Beyond, only at an edge's own."""
_BATCH_VALUES = 2_000_000


class Equations:
    """Those of one recording, in which the method's findings reach `depth` steps back, and the user allows `longest`.

    It may share a basis with others.
    """

    def __init__(
        self, prepared: Prepared, depth: int, longest: int | None, shared: Basis | None = None, *, curved: bool
    ) -> None:
        self.depth, self.curved, self._prepared, self._is_shared = depth, curved, prepared, shared is not None
        self._longest = longest
        rows = Dictionary(prepared, longest) if curved else Rows(prepared, prepared.series.n_columns * depth)
        self.design = Design(prepared, rows, shared or Basis(prepared))
        self._plain: Terms | None = None

    def of_another(self, prepared: Prepared) -> "Equations":
        return Equations(prepared, self.depth, self._longest, curved=self.curved)

    def is_scaled(self, column: int) -> bool:
        """Whether the column's causes add up on another scale than the recorded one."""
        return self.curved and bool(self._prepared.scales[column].width)

    @cached_property
    def scalings(self) -> list[Scaling]:
        return [Scaling(*one) for one in zip(self._prepared.scales, self._prepared.recorded, strict=True)]

    def stretches(self, column: int) -> np.ndarray:
        """For each column, the recorded size of a unit in this column's equation on its own scale."""
        return np.array([one.stretch if self.is_scaled(column) else 1 for one in self.scalings])

    @cached_property
    def _scaled_design(self) -> Design:
        scaled = Prepared.as_recorded(self._prepared.series.with_values(self._prepared.scaled.T))
        return Design(scaled, self.design.rows, Basis(scaled))

    def of(self, column: int, found: np.ndarray, *, on_own_scale: bool = False) -> "Equation":
        """`found` gives each variable's lag, or -1 if it is no cause.

        `on_own_scale`, a target that has a log-like scale is fitted on that, and each cause on its own.
        """
        design = copy.copy(self._scaled_design if on_own_scale and self.is_scaled(column) else self.design)
        rows = design.rows
        seen = ~np.isnan(design.recorded[column])
        if not (self._is_shared or seen.all()):
            design.basis = design.basis.within(seen)
        causes = {cause: lag for cause, lag in enumerate(found.tolist()) if lag >= 0}
        if not isinstance(rows, Dictionary):
            return self._plain_equation(design, column, [cause for cause, lag in causes.items() if lag == 0])
        affordable = len(rows.rows) // _ROWS_PER_LINE // (1 + sum(len(design.columns[one]) for one in causes))
        lags = range(1, max(min(self.depth, _MOST_LINES, affordable), 1) + 1)
        parts = [
            part for one, lag in causes.items() for part in (design.lines(one, {*lags, lag}), design.hinges(one, lag))
        ]
        given = Terms.joined([rows.nuisance[:0], *parts])
        model = Model(rows, column, design.recorded[column], given)
        readable = (np.arange(len(model.terms)) > 0) & (np.arange(len(model.terms)) <= len(given))
        kept = model.selection.taken | (readable & (model.terms.shapes == Shape.RECORDED))
        # Only the given terms are there to be read.
        terms = replace(model.terms, lags=np.where(readable, model.terms.lags, MANY_LAGS))[kept]
        outcome = model.fitted(model.selection) + model.noise.residuals
        return Equation(design, column, terms, outcome, model.noise.roots, lags)

    def _plain_equation(self, design: Design, column: int, same_step: Sequence[int]) -> "Equation":
        rows, lags = design.rows, range(1, self.depth + 1)
        if self._plain is None:
            self._plain = Terms.joined(
                [rows.nuisance, *(design.lines(one, lags) for one in range(len(design.columns)))]
            )
        terms = Terms.joined([self._plain, *(design.lines(one, [0]) for one in same_step)])
        terms.values[1:] = rows.less_levels(terms.values[1:], column)
        complete = np.isin(rows.rows, rows.prepared.series.window_rows(self.depth))
        return Equation(design, column, terms, design.present(column), complete.astype(float), lags)


class Equation:
    """A weighted regression of `outcome` on `terms`. Every source's block has lines at these `lags`."""

    def __init__(
        self, design: Design, column: int, terms: Terms, outcome: np.ndarray, roots: np.ndarray, lags: range
    ) -> None:
        self.design, self.column, self.roots, self.terms, self.lags = design, column, roots, terms, lags
        self.levelled = column in design.rows.prepared.nuisance.levels
        inputs, instruments = terms.values * roots, None
        if self.levelled:
            instruments = np.where((terms.columns == NUISANCE)[:, None], inputs, self._within_trials(terms.values))
        self._regression, self._outcome = Regression(inputs, instruments), outcome * roots
        self.residuals = self._regression.residuals(self._outcome)
        self.freedom = design.rows.freedom(column, roots > 0) - len(terms)

    @property
    def recorded(self) -> np.ndarray:
        """The outcome without any cap on its outliers."""
        return self.design.present(self.column)

    def fitted(self) -> np.ndarray:
        return self._regression.coefficients(self._outcome) @ self.terms.values

    def means(self) -> np.ndarray:
        """The fitted values with their levels, by row of the series. A row that was not fitted has the mean."""
        means, rows = np.zeros(self.design.known.shape[1]), self.design.rows.rows
        means[rows] = (self.design.known[self.column, rows] - self.recorded + self.fitted()) * (self.roots > 0)
        return means

    def without(self, variables: Sequence[int]) -> "Equation":
        columns = np.flatnonzero(np.isin(self.design.rows.prepared.series.owners, variables))
        terms = self.terms[~np.isin(self.terms.columns, columns)]
        return Equation(self.design, self.column, terms, self.recorded, self.roots, self.lags)

    def _within_trials(self, values: np.ndarray) -> np.ndarray:
        from causalbench.toolkit.model.instruments import within_trials

        rows = self.design.rows
        return within_trials(values, rows.timeline.trials[rows.rows], self.roots)

    def blocks(self, lags: Mapping[int, int], *, nonlinear: bool = False) -> Iterator[Block]:
        """For each source and its lag, in turn: its terms in the equation, with any lines that it lacks.

        With `nonlinear`, it has every hinge at that lag too.
        """
        size = max(1, _BATCH_VALUES // (len(self.roots) * (len(self.lags) + 1)))
        wanted = list(lags.items())
        for batch in (wanted[start : start + size] for start in range(0, len(wanted), size)):
            yield from self.with_more([self._parts(source, lag, nonlinear) for source, lag in batch])

    def _parts(self, source: int, lag: int, nonlinear: bool) -> tuple[np.ndarray, Terms]:
        """The places of the source's terms that the equation has, and the terms that it lacks."""
        terms = self.terms
        held = np.isin(terms.columns, self.design.columns[source]) & (terms.lags != MANY_LAGS)
        lacking = self.design.lines(source, {*self.lags, lag} - set(terms.lags[held].tolist()))
        if nonlinear:
            hinges = self.design.hinges(source, lag)
            taken = {(one, terms.shapes[place]) for place, one in enumerate(terms.columns) if held[place]}
            is_new = np.array([one not in taken for one in zip(hinges.columns, hinges.shapes, strict=True)], bool)
            lacking = Terms.joined([lacking, hinges[is_new]])
        return np.flatnonzero(held), lacking

    def with_more(self, requests: Sequence[tuple[np.ndarray, Terms]]) -> Iterator[Block]:
        """For each, the terms at these places and some further ones, as if those alone were added to the equation.

        The regression is not repeated: the further terms are fitted to what it leaves of them (Frisch, Waugh, Lovell).
        """
        regression = self._regression
        values = self.design.rows.less_levels(np.vstack([more.values for _, more in requests]), self.column)
        explained = regression.coefficients(values * self.roots)
        rests = values * self.roots - explained @ regression.inputs
        instruments = regression.purified(self._within_trials(values)) if self.levelled else rests
        influences = regression.inverse[np.concatenate([places for places, _ in requests])] @ regression.instruments
        ends = np.cumsum([[len(places), len(more)] for places, more in requests], axis=0)
        for (places, more), (held_end, end) in zip(requests, ends, strict=True):
            own = slice(end - len(more), end)
            added = Regression(rests[own], instruments[own])
            new = added.inverse @ added.instruments
            old = influences[held_end - len(places) : held_end] - explained[own, places].T @ new
            terms = replace(Terms.joined([self.terms[places], more]), values=np.vstack([old, new]))
            yield Block(terms, terms.values @ self._outcome, added.residuals(self.residuals), self.freedom - len(more))
