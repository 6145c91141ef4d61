"""One target as a transfer function (Box and Jenkins 1970), which can be run forwards:

    target(t) = Σ a[lag] target(t - lag) + Σ b[cause, lag] cause(t - lag) + hinges of each cause + nuisance + noise(t)

A plain equation already has this form. A curved one lends its weights, and its own past is fitted again as lines.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np
from scipy.special import ndtri, stdtrit

from causalbench.errors import InputError
from causalbench.toolkit.effects.block import UPPER_QUANTILE
from causalbench.toolkit.effects.design import Design
from causalbench.toolkit.effects.equation import Equation
from causalbench.toolkit.effects.residuals import check_residuals
from causalbench.toolkit.least_squares import NEGLIGIBLE, Selection
from causalbench.toolkit.model.families import Family
from causalbench.toolkit.model.inputs import NEAR, Inputs
from causalbench.toolkit.model.terms import NUISANCE, Shape, Terms

_SINGLE_LAGS = 12
"""Up to here, and so far around an edge's lag, each lag may have a slope of its own. Elsewhere a span shares one."""
_NEXT_LAG = 0.02
"""The prior chance of a term next to the certain ones. It falls with the distance, since a needless term would bias
the gain by more than its interval shows."""
_FAULT = 2.0
"""A reading that lies this many times beyond the cap on residuals is not trusted as the past of later rows."""


class Transfer:
    """Each term is a column at one lag, as a line or a hinge. Only the terms of the `sources` columns are kept.

    `causes` gives the lag of each variable in a curved equation. Those in `at_once` may also act within a step.
    """

    def __init__(
        self, equation: Equation, sources: Collection[int], causes: Mapping[int, int], at_once: Collection[int]
    ) -> None:
        self.column, self.design = equation.column, equation.design
        curved, widths = isinstance(self.design.rows, Inputs), np.ones(len(equation.terms), int)
        if curved:
            equation, widths = _with_linear_past(equation, causes, at_once)
        self.freedom, self.checks = equation.freedom, check_residuals(equation)
        self.means = equation.means().astype(np.float32)

        places = np.flatnonzero(np.isin(equation.terms.columns, list(sources)))
        (block,) = equation.with_more([(places, equation.terms[:0])])
        self._estimates = block.estimates
        self._root = _root(*block.covariances(np.arange(len(places)), robust=curved)) if self.freedom > 0 else np.nan
        self._root *= stdtrit(self.freedom, UPPER_QUANTILE) / ndtri(UPPER_QUANTILE)

        # A span's coefficient is shared out among its lags.
        self._owners = np.repeat(np.arange(len(places)), widths[places])
        self._widths, terms = widths[places][self._owners], block.terms
        self.columns, self.shapes = terms.columns[self._owners], terms.shapes[self._owners]
        self.lags = (
            terms.lags[self._owners] + np.arange(len(self._owners)) - np.searchsorted(self._owners, self._owners)
        )

    def coefficients(self, draws: int) -> np.ndarray:
        """(terms, 1 + draws): the estimates, and then draws from their sampling distribution, always the same."""
        if self.freedom < 1:
            series = self.design.rows.prepared.series
            name = series.names[series.owners[self.column]]
            raise InputError(f"too few rows to follow {name!r} over time; give more, or use fewer lags")
        errors = np.random.default_rng(self.column).standard_normal((draws, len(self._estimates)))
        drawn = self._estimates + np.vstack([np.zeros(len(self._estimates)), np.dot(errors, self._root)])
        return drawn.T[self._owners] / self._widths[:, None]


def _root(classical: np.ndarray, sandwich: np.ndarray | None = None) -> np.ndarray:
    """R, for which RᵀR is the covariance that is in each direction the larger of the two."""
    variances, axes = np.linalg.eigh(classical)
    spreads = np.sqrt(np.maximum(variances, NEGLIGIBLE**2 * variances.max(initial=0) + np.finfo(float).tiny))
    if sandwich is None:
        return (axes * spreads).T
    ratios, turns = np.linalg.eigh((axes / spreads).T @ sandwich @ (axes / spreads))
    return ((axes * spreads) @ turns * np.sqrt(np.maximum(ratios, 1))).T


def _with_linear_past(
    equation: Equation, causes: Mapping[int, int], at_once: Collection[int]
) -> tuple[Equation, np.ndarray]:
    """The new equation, and the number of lags that each of its terms spans."""
    design, column, near = equation.design, equation.column, min(NEAR, len(equation.lags))
    rows, series = design.rows, design.rows.prepared.series
    nuisance = replace(rows.nuisance, chances=np.append(1, rows.nuisance.chances[1:]))
    offers = [(nuisance, 1)]
    held = [int(series.owners[column]), *np.flatnonzero(np.array(series.roles) == "control").tolist()]
    for variable in dict.fromkeys([*held, *causes]):
        offers += _offers(design, variable, near, causes.get(variable), variable in at_once)
    terms = Terms.joined([one for one, _ in offers])
    terms.values[1:] = rows.less_levels(terms.values[1:], column)
    widths = np.concatenate([np.full(len(one), width) for one, width in offers])

    outcome, roots, family = equation.recorded, equation.roots, Family.of(design.recorded[column])
    for _ in range(2):
        selection = Selection(terms.values, outcome, roots, -2 * np.log(terms.chances), rows.freedom(column, roots > 0))
        if "spikes" not in rows.prepared.kinds:
            break
        seen, residuals = equation.roots > 0, equation.recorded - selection.coefficients @ terms.values
        capped = family.capped(residuals, 1 / np.where(seen, equation.roots, 1), seen.astype(float))
        faults = rows.rows[seen & (np.abs(residuals) > _FAULT * np.abs(capped))]
        after_faults = np.isin(rows.timeline.before(rows.rows, np.arange(1, near + 1)[:, None]), faults).any(axis=0)
        outcome, roots = equation.recorded - residuals + capped, equation.roots * ~after_faults
    kept = _completed(terms, widths, selection.taken)
    return Equation(design, column, terms[kept], outcome, roots, equation.lags), widths[kept]


def _offers(design: Design, variable: int, near: int, lag: int | None, at_once: bool) -> Iterator[tuple[Terms, int]]:
    """Terms of one variable with their width in lags. The near lags are certain, and those beside an edge's own."""
    rows = design.rows
    assert isinstance(rows, Inputs)
    centre, first = lag or 0, 0 if lag == 0 or at_once else 1
    deepest = min(max(rows.reach, centre), rows.timeline.usual_length - 1)
    certain = {*range(1, near + 1)} | (set() if lag is None else {lag, max(lag - 1, 1), min(lag + 1, deepest)})

    def chances(lags: np.ndarray) -> np.ndarray:
        return _NEXT_LAG / np.maximum(np.abs(lags[:, None] - sorted(certain)).min(axis=1), 1)

    around = range(max(first, centre - _SINGLE_LAGS // 2), centre + _SINGLE_LAGS // 2)
    single = {one for one in (*range(first, _SINGLE_LAGS + 1), *around) if one <= deepest}
    lines = design.lines(variable, single | certain)
    yield replace(lines, chances=np.where(np.isin(lines.lags, list(certain)), 1, chances(lines.lags))), 1
    for start, last in rows.spans:
        each = design.lines(variable, range(start, last + 1)).values.reshape(-1, last - start + 1, len(rows.rows))
        chance = chances(np.array([last]))[0]
        yield Terms.of(each.mean(axis=1), design.columns[variable], start, Shape.RECORDED, chance), last - start + 1
    if lag is not None:
        hinges = design.hinges(variable, lag)
        yield replace(hinges, chances=np.full(len(hinges), _NEXT_LAG / max(len(hinges), 1))), 1


def _completed(terms: Terms, widths: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """A column that needs one hinge gets all, and one that needs a span gets all up to the next.

    The weak parts of a curve or a slow response are then in its interval, instead of being taken for 0.
    """
    kept = taken.copy()
    for column in np.setdiff1d(terms.columns[taken], NUISANCE):
        own = terms.columns == column
        hinges, spans = own & (terms.shapes >= Shape.READABLE_HINGE), np.flatnonzero(own & (widths > 1))
        kept |= hinges & taken[hinges].any()
        if taken[spans].any():
            kept[spans[: np.flatnonzero(taken[spans])[-1] + 2]] = True
    return kept
