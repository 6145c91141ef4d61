"""One target as a transfer function (Box and Jenkins 1970), which can be run forwards:

    target(t) = Σ a[lag] target(t - lag) + Σ b[cause, lag] cause(t - lag) + hinges of each cause + nuisance + noise(t)

A plain equation already has this form. A curved one lends its weights, and its own past is fitted again as lines.

In this form a cause lingers for as long as the noise does, so beside noise that wanders the least bias adds up without
end. Such a target is also fitted as a regression with autoregressive errors (Cochrane and Orcutt, JASA 44, 1949), in
which its own past carries the noise alone. The two forms are averaged by their posterior chances.
"""

from collections.abc import Collection, Mapping

import numpy as np
from scipy.special import expit, logit, ndtri, stdtrit

from causalbench.errors import InputError
from causalbench.toolkit.effects.block import UPPER_QUANTILE
from causalbench.toolkit.effects.draws import FEWEST_DRAWS, may_not_settle
from causalbench.toolkit.effects.equation import Equation
from causalbench.toolkit.effects.linear_past import with_linear_past
from causalbench.toolkit.effects.residuals import check_residuals
from causalbench.toolkit.least_squares import NEGLIGIBLE
from causalbench.toolkit.model.inputs import Inputs

_LINGERING = 0.25
"""The prior chance that a series which wanders also stores up its causes, as a tank does."""


class Transfer:
    """Each term is a column at one lag, as a line or a hinge. Only the terms of the `sources` columns are kept.

    `causes` gives the lag of each variable in a curved equation. Those in `at_once` may also act within a step.
    """

    def __init__(
        self, equation: Equation, sources: Collection[int], causes: Mapping[int, int], at_once: Collection[int]
    ) -> None:
        self.column, self.design = equation.column, equation.design
        fitted, widths = equation, np.ones(len(equation.terms), int)
        if curved := isinstance(self.design.rows, Inputs):
            fitted, widths = with_linear_past(equation, self.design, causes, at_once)
        self.checks, self.means = check_residuals(fitted), fitted.means().astype(np.float32)
        lingering = _Form(fitted, widths, sources)
        self._take({lingering: 1.0})
        if curved and causes and fitted.freedom >= 1 and self.may_drift():
            own = self.columns == self.column
            design = self.design.filtered(list(zip(self.lags[own], self.coefficients(0)[own, 0], strict=True)))
            passing = _Form(*with_linear_past(equation, design, causes, at_once), sources)
            chance = expit(logit(_LINGERING) + (passing.cost - lingering.cost) / 2)
            # A wrong lingering form errs without bound, so it gives the estimates only if the other is ruled out.
            forms = {passing: 1 - chance, lingering: chance}
            self._take(forms if chance < UPPER_QUANTILE else {lingering: 1.0})

    def _take(self, chances: Mapping["_Form", float]) -> None:
        self._forms, self._chances = list(chances), list(chances.values())
        self.columns = np.concatenate([form.columns for form in self._forms])
        self.shapes = np.concatenate([form.shapes for form in self._forms])
        self.lags = np.concatenate([form.lags for form in self._forms])

    def may_drift(self) -> bool:
        """Whether the target's own past may keep a change for ever."""
        return may_not_settle(1 - self.coefficients(FEWEST_DRAWS)[self.columns == self.column].sum(axis=0))

    def coefficients(self, draws: int) -> np.ndarray:
        """(terms, 1 + draws): the estimates, and then draws from their sampling distribution, always the same.

        The estimates are those of the first form, and each form has its share of the draws.
        """
        if any(form.freedom < 1 for form in self._forms):
            series = self.design.rows.prepared.series
            name = series.names[series.owners[self.column]]
            raise InputError(f"too few rows to follow {name!r} over time; give more, or use fewer lags")
        rng = np.random.default_rng(self.column)
        drawn = [form.coefficients(draws, rng) for form in self._forms]
        which = np.append(0, rng.choice(len(drawn), draws, p=self._chances))
        return np.vstack([one * (which == number) for number, one in enumerate(drawn)])


class _Form:
    """The terms of the `sources` columns in one equation, each of which spans its width in lags."""

    def __init__(self, equation: Equation, widths: np.ndarray, sources: Collection[int]) -> None:
        self.freedom, curved = equation.freedom, isinstance(equation.design.rows, Inputs)
        residuals = equation.residuals[equation.roots > 0]
        others = np.count_nonzero(equation.terms.columns != equation.column)
        self.cost = len(residuals) * np.log(np.mean(residuals**2) + NEGLIGIBLE**2) + others * np.log(len(residuals))
        """Schwarz's criterion, without the terms of the target's own past, which both forms pay for."""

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

    def coefficients(self, draws: int, rng: np.random.Generator) -> np.ndarray:
        errors = rng.standard_normal((draws, len(self._estimates)))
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
