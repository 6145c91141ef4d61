"""A curved equation fitted again with lines at chosen lags, so that it can be run forwards."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np

from causalbench.toolkit.effects.design import Design
from causalbench.toolkit.effects.equation import Equation
from causalbench.toolkit.least_squares import Selection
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


def with_linear_past(
    equation: Equation, design: Design, causes: Mapping[int, int], at_once: Collection[int]
) -> tuple[Equation, np.ndarray]:
    """The new equation, and the number of lags that each of its terms spans. A filtered `design` has its own past."""
    column, near = equation.column, min(NEAR, len(equation.lags))
    rows, series = design.rows, design.rows.prepared.series
    nuisance = replace(rows.nuisance, chances=np.append(1, rows.nuisance.chances[1:]))
    offers = [(nuisance, 1)]
    own = [int(series.owners[column])] if design is equation.design else []
    for variable in dict.fromkeys([*own, *np.flatnonzero(np.array(series.roles) == "control").tolist(), *causes]):
        offers += _offers(design, variable, near, causes.get(variable), variable in at_once)
    terms = Terms.joined([one for one, _ in offers])
    terms.values[1:] = rows.less_levels(terms.values[1:], column)
    widths = np.concatenate([np.full(len(one), width) for one, width in offers])

    recorded = design.present(column)
    outcome, roots, family = recorded, equation.roots, Family.of(design.recorded[column])
    for _ in range(2):
        selection = Selection(terms.values, outcome, roots, -2 * np.log(terms.chances), rows.freedom(column, roots > 0))
        if "spikes" not in rows.prepared.kinds:
            break
        seen, residuals = equation.roots > 0, recorded - selection.coefficients @ terms.values
        capped = family.capped(residuals, 1 / np.where(seen, equation.roots, 1), seen.astype(float))
        faults = rows.rows[seen & (np.abs(residuals) > _FAULT * np.abs(capped))]
        after_faults = np.isin(rows.timeline.before(rows.rows, np.arange(1, near + 1)[:, None]), faults).any(axis=0)
        outcome, roots = recorded - residuals + capped, equation.roots * ~after_faults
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
