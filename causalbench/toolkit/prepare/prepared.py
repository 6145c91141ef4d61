"""A recording, and what its models need to know about it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causalbench.data.graph import Graph
from causalbench.data.series import Series
from causalbench.toolkit.least_squares import NEGLIGIBLE, Regression
from causalbench.toolkit.prepare.columns import mean_of, signatures, spread_of, standard
from causalbench.toolkit.prepare.nuisance import Nuisance, absorbed
from causalbench.toolkit.prepare.scales import Scale
from causalbench.toolkit.prepare.timeline import Timeline


@dataclass(frozen=True)
class Prepared:
    """The arrays are (columns, rows), with NaN where there is no reading."""

    series: Series
    """As recorded. A filled-in cell is no reading, and a column that was computed from others is blank: all zeros."""
    kinds: tuple[str, ...]
    """What may be allowed for."""
    scales: tuple[Scale, ...]
    """By column."""
    nuisance: Nuisance
    sentences: tuple[str, ...] = ()
    """What was found, and how it is allowed for."""

    @classmethod
    def as_recorded(cls, series: Series, kinds: tuple[str, ...] = ()) -> "Prepared":
        return cls(series, kinds, (Scale(),) * series.n_columns, Nuisance())

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.series)

    @cached_property
    def recorded(self) -> np.ndarray:
        """Standardised."""
        return np.ascontiguousarray(self.series.standardized().values.T)

    @cached_property
    def varies(self) -> np.ndarray:
        """By column. One with no reading that follows another row has nothing to model."""
        follows = ~np.isnan(self.recorded[:, self.timeline.depth > 0]).all(axis=1)
        return (spread_of(self.recorded)[:, 0] > 0) & follows

    @cached_property
    def scaled(self) -> np.ndarray:
        """Each column on its own scale, standardised."""
        return standard(np.array([scale.apply(one) for scale, one in zip(self.scales, self.recorded, strict=True)]))

    @cached_property
    def anomalies(self) -> np.ndarray:
        """`scaled` less its fitted nuisance."""
        return self.less_nuisance(self.scaled)

    def less_nuisance(self, columns: np.ndarray) -> np.ndarray:
        """A column of which nothing would be left is a schedule or a trait. It is a cause, and stays whole."""
        rows, rests = np.arange(len(self.timeline)), columns.copy()
        terms = self.nuisance.columns(self.timeline, rows)
        levelled = np.isin(np.arange(len(rests)), self.nuisance.levels)
        for levels in np.unique(levelled) if self.nuisance else ():
            groupings = self.nuisance.groupings(self.timeline, rows, levels)
            whole = Regression(np.vstack([np.ones(len(rows)), absorbed(terms, groupings)]))
            for column in np.flatnonzero(levelled == levels):
                seen = ~np.isnan(rests[column])
                regression = whole if seen.all() else Regression(whole.inputs[:, seen])
                rests[column, seen] = regression.residuals(absorbed(rests[column], groupings)[seen])
        return np.where(spread_of(rests) ** 2 > NEGLIGIBLE, rests, columns)

    @cached_property
    def adjusted(self) -> Series:
        """For a method that takes no terms: the anomalies, at about their recorded size. Categories stay."""
        recorded = self.series.values.T
        moved = np.array([bool(self.nuisance or scale.width) for scale in self.scales])
        moved &= (np.array(self.series.types) != "categorical")[self.series.owners]
        return self.series.with_values(np.where(moved[:, None], self.in_units(self.anomalies), recorded).T)

    def in_units(self, columns: np.ndarray) -> np.ndarray:
        """Standardised columns at the means and spreads of the recorded ones."""
        return mean_of(self.series.values.T) + self.units[:, None] * columns

    @cached_property
    def units(self) -> np.ndarray:
        """Each column's standard deviation. As a covariance, it neither overflows nor underflows."""
        recorded = self.series.values.T
        return mean_of((recorded - mean_of(recorded)) * self.recorded)[:, 0]

    def own_order(self) -> np.ndarray:
        """The columns that vary, in an order that comes from their values alone."""
        varying = np.flatnonzero(self.varies)
        return varying[np.argsort(signatures(self.recorded[varying]))]

    def select(self, variables: np.ndarray) -> "Prepared":
        """For these variables, in this order."""
        columns = [column for one in variables for column in np.flatnonzero(self.series.owners == one).tolist()]
        levels = tuple(place for place, column in enumerate(columns) if column in self.nuisance.levels)
        scales, nuisance = tuple(self.scales[one] for one in columns), replace(self.nuisance, levels=levels)
        selected = replace(self, series=self.series.select(variables), scales=scales, nuisance=nuisance)
        if "anomalies" in vars(self):  # They are fitted column by column, so they still hold.
            vars(selected)["anomalies"] = self.anomalies[columns]
        return selected

    def without_names(self) -> "Prepared":
        """For a method. The anomalies are fitted now, so that its units need not each do so."""
        nameless = replace(self, series=self.series.replace(names=None))
        vars(nameless)["anomalies"] = self.anomalies
        return nameless

    def noted_in(self, graph: Graph) -> Graph:
        return graph.replace(adjustments=[*self.sentences, *graph.adjustments])
