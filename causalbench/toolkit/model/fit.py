"""One target's additive model:

    target(t) = terms of its own past + terms of each source's past + nuisance terms + noise(t)

The terms are chosen stepwise, and each must pay for the search that found it. Choosing them alternates with weighing
the rows by the size of their noise.
"""

from dataclasses import dataclass, replace

import numpy as np

from causalbench.toolkit.least_squares import NEGLIGIBLE, Regression, Selection
from causalbench.toolkit.model.families import Family
from causalbench.toolkit.model.inputs import Inputs
from causalbench.toolkit.model.scans import Delays, Products
from causalbench.toolkit.model.terms import CURVE, MANY_LAGS, NUISANCE, Shape, Terms
from causalbench.toolkit.prepare.prepared import Prepared

BATCH_VALUES = 200_000
"""So many fit the processor's cache."""
_FEWEST_ROUNDS, _MOST_ROUNDS = 2, 4
_SHORTLIST, _PRODUCTS, _PROMISE = 60, 20, 0.6
"""In a round, at most so many terms and products join the search, if alone they earn this share of their price."""
_OWN_ODDS = 3.0
"""A target's own past is likelier to matter than even a true cause's, and whatever it leaves could fake an edge."""
_LOWEST_PRICE = 3.0
"""A needless term passes it once in twelve times."""


class Dictionary(Inputs):
    """All the terms that the models of one recording choose from."""

    def __init__(self, prepared: Prepared, lags: int | None = None) -> None:
        super().__init__(prepared, lags)
        self.delays, self.products = Delays(self), Products(self)


@dataclass(frozen=True)
class Noise:
    """What a selection of terms leaves of the target, in each row."""

    means: np.ndarray
    """The fitted values."""
    residuals: np.ndarray
    """Capped at the family's bound."""
    roots: np.ndarray
    """Of the weights. 0 where the target is missing."""

    @property
    def scores(self) -> np.ndarray:
        """The residuals with equal variances of 1."""
        weighted = self.residuals * self.roots
        return weighted / np.sqrt(weighted @ weighted / max(np.count_nonzero(self.roots), 1) + NEGLIGIBLE**2)


class Model:
    """`values` are the target column's, by row of the series.

    Every column may be a cause, unless some terms are `given`. Those then stand for the causes, and come right after
    the constant. A given term with a chance of 1 is always taken.
    """

    def __init__(self, inputs: Dictionary, target: int, values: np.ndarray, given: Terms | None = None) -> None:
        series = inputs.prepared.series
        self.inputs, self.target, self.family = inputs, target, Family.of(values)
        self.owners = np.append(series.owners, NUISANCE)
        """By column, so that `NUISANCE` owns itself."""
        self._own = self.owners == self.owners[target]
        self._forced = np.append(np.array(series.roles)[series.owners] == "control", False)
        self._forced[target] = True
        self._allowed = np.append(inputs.prepared.varies & (given is None), False) | self._own | self._forced
        self.levelled = target in inputs.prepared.nuisance.levels
        self.seen, self._recorded = ~np.isnan(values[inputs.rows]), np.nan_to_num(values[inputs.rows])
        self._values = np.nan_to_num(inputs.less_levels(inputs.lagged(values, 0), target))
        self.freedom = inputs.freedom(target, self.seen)
        self.promise = np.full(len(self.owners), -np.inf)
        """By column: the most that one of its terms would have gained in the last round, less its price."""
        self._fit([] if given is None else [given])

    def _fit(self, given: list[Terms]) -> None:
        inputs, offered = self.inputs, self.inputs.offered
        first = self._own[offered.columns] | self._is_forced(offered)
        waiting = [~first & self._allowed[offered.columns], np.arange(len(inputs.nuisance)) > 0]
        self._refined: set[tuple[str, int, int]] = set()
        self.terms = inputs.nuisance[:1]
        self._choose([*given, offered[first], inputs.own(self.target)], self._values, self.seen.astype(float))
        # The first choice of causes sees every row in full, so that what they explain is never an outlier.
        values, roots = self._values, np.sqrt(self._trust(self.selection, self.noise.residuals))
        for number in range(_MOST_ROUNDS):
            more = self._promising([(offered, waiting[0]), (inputs.nuisance, waiting[1]), self._refinements()])
            if number >= _FEWEST_ROUNDS and not sum(map(len, more)):
                break
            self._choose(more, values, roots)
            values, roots = self.fitted(self.selection) + self.noise.residuals, self.noise.roots

    def _choose(self, more: list[Terms], values: np.ndarray, roots: np.ndarray) -> None:
        centred = (replace(one, values=self.inputs.less_levels(one.values, self.target)) for one in more)
        self.terms = Terms.joined([self.terms, *centred])
        prices = self._prices(self.terms) * ~self._is_forced(self.terms)
        prices[0] = 0
        self.selection = Selection(self.terms.values, values, roots, prices, self.freedom)
        self._deviations, self.trust = self._sizes(self.selection)
        self.noise = self._noise(self.selection, self._deviations, self.trust)

    def _prices(self, terms: Terms) -> np.ndarray:
        own = self._own[terms.columns] & self._own[terms.partners]
        odds = np.where(own, _OWN_ODDS, 1 / max(self.inputs.prepared.varies.sum() - 1, 1))
        odds[(terms.shapes == Shape.OF_TIME) | (terms.shapes == Shape.FINE_HINGE)] = 1
        return np.maximum(-2 * np.log(terms.chances * odds), _LOWEST_PRICE)

    def _is_forced(self, terms: Terms) -> np.ndarray:
        """The near lags of the target and of the user's controls, and the terms that are certain."""
        near = (terms.lags >= 1) & (terms.lags <= self.inputs.near)
        return (near & (terms.shapes == Shape.SCALED) & self._forced[terms.columns]) | (terms.chances >= 1)

    def _promising(self, pools: list[tuple[Terms, np.ndarray]]) -> list[Terms]:
        """From each pool, the waiting terms that would add most to the model. They then wait no longer."""
        roots = self.noise.roots
        regression = Regression(self.terms.values[self.selection.taken] * roots)
        weighted = np.vstack([regression.inputs, regression.residuals(self.noise.scores)]) * roots
        room, found, self.promise[:] = max(_SHORTLIST, 2 * len(weighted)), [], -np.inf
        for terms, waiting in (pool for pool in pools if pool[1].any()):
            batches = np.array_split(terms.values, 1 + terms.values.size // BATCH_VALUES)
            overlaps = terms.values @ weighted.T
            lengths = np.concatenate([np.square(batch) @ roots**2 for batch in batches])
            new = lengths - np.vecdot(overlaps[:, :-1] @ regression.inverse, overlaps[:, :-1])
            gains = overlaps[:, -1] ** 2 / (np.abs(new) + 100 * NEGLIGIBLE * (lengths + 1))
            prices = self._prices(terms)
            np.maximum.at(self.promise, terms.columns, gains - prices)
            merits = waiting * (gains - _PROMISE * prices)
            best = np.argsort(-merits)[: min(room, np.count_nonzero(merits > 0))]
            waiting[best] = False
            found.append(terms[best])
        return found

    def _refinements(self) -> tuple[Terms, np.ndarray]:
        """Products and distant lags that stand out in the residuals, and finer hinges for the model's curves."""
        inputs, used, scores = self.inputs, self.selection.taken, self.noise.scores
        curved = used & np.isin(self.terms.shapes, CURVE[1:])
        columns = np.flatnonzero(self._allowed)
        delays, merits = inputs.delays.best(scores, columns)
        clear = merits > np.log(len(columns))
        wanted = {("at", *one) for one in zip(columns[clear].tolist(), delays[clear].tolist(), strict=True)}
        wanted |= {("finer", *one) for one in zip(self.terms.columns[curved], self.terms.lags[curved], strict=True)}
        new = [getattr(inputs, how)(column, lag) for how, column, lag in sorted(wanted - self._refined)]
        self._refined |= wanted

        factors = np.flatnonzero(self._allowed[inputs.products.columns])
        first, second = np.triu_indices(len(factors), 1)
        merits = inputs.products.merits(scores * self.noise.roots, factors, factors)[first, second]
        best = np.argpartition(-merits, min(_PRODUCTS, len(merits)) - 1)[:_PRODUCTS] if len(merits) else first
        terms = Terms.joined([inputs.products.terms(factors[first[best]], factors[second[best]]), *new])
        return terms, np.ones(len(terms), bool)

    def centred(self, terms: list[np.ndarray]) -> np.ndarray:
        """(terms, rows), less the levels of periods and trials that the target has."""
        values = np.reshape(terms, (-1, len(self.seen)))
        return self.inputs.less_levels(self.inputs.less_periods(values), self.target)

    def made_from(self, variable: int) -> np.ndarray:
        """By term."""
        return (self.owners[self.terms.columns] == variable) | (self.owners[self.terms.partners] == variable)

    def without(self, variable: int) -> Selection:
        """Other sources may stand in for it. The nuisance may not: what a measured cause explains is no nuisance."""
        return self.selection.without(self.made_from(variable), free=self.terms.columns != NUISANCE)

    def fitted(self, selection: Selection) -> np.ndarray:
        return selection.coefficients[selection.taken] @ self.terms.values[selection.taken]

    def noise_of(self, selection: Selection) -> Noise:
        """The rows keep their weights, unless the family ties the variance to the mean."""
        if selection is self.selection:
            return self.noise
        if self.family.kind != "continuous":
            return self._noise(selection, *self._sizes(selection))
        return self._noise(selection, self._deviations, self.trust)

    def _sizes(self, selection: Selection) -> tuple[np.ndarray, np.ndarray]:
        """The noise's standard deviation in each row, and the trust in that row."""
        residuals = (self._values - self.fitted(selection)) * self.seen
        trust = self._trust(selection, residuals)
        return self.family.deviations(self._recorded - residuals, residuals, trust), trust

    def _noise(self, selection: Selection, deviations: np.ndarray, trust: np.ndarray) -> Noise:
        residuals = (self._values - self.fitted(selection)) * self.seen
        means = self._recorded - residuals
        if "spikes" in self.inputs.prepared.kinds:
            residuals = self.family.capped(residuals, deviations, trust)
        return Noise(means, residuals, np.sqrt(trust) / deviations)

    def _trust(self, selection: Selection, residuals: np.ndarray) -> np.ndarray:
        """From 0 to 1: a row counts less where an input that the model uses has no reading.

        Other columns reveal something of a missing input, and over m such rows that adds up to m / √rows standard
        errors. So the variance that is unknown counts that many times over.
        """
        used, coefficients = self.terms[selection.taken], selection.coefficients[selection.taken]
        unknown = np.zeros(len(residuals))
        for column, lag in sorted(set(zip(used.columns.tolist(), used.lags.tolist(), strict=True))):
            if column == NUISANCE or lag == MANY_LAGS:
                continue
            places, shares = self.inputs.unknown(column, lag)
            if len(places):
                same = (used.columns == column) & (used.lags == lag)
                unknown[places] += shares * np.var(coefficients[same] @ used.values[same])
        best_known = self.seen & (unknown <= np.median(unknown[self.seen]))
        times = 1 + np.count_nonzero(unknown[self.seen]) / np.sqrt(self.seen.sum())
        trust = self.seen / (1 + times * unknown / (np.mean(residuals[best_known] ** 2) + NEGLIGIBLE))
        return trust / trust.max()
