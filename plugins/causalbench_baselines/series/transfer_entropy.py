from collections.abc import Sequence
from itertools import combinations
from math import comb, log

import numpy as np

import causalbench as cb
from causalbench_baselines.series.lagged import Stages, draw_seed, spans
from causalbench_baselines.series.neighbours import ByNeighbours, jittered_windows

MOST_SWEPT = 300_000
UNIT_COST = 2e10
"""Coordinates compared by one unit: some seconds of work."""


class TransferEntropy(ByNeighbours):
    """Transfer entropy by nearest neighbours, conditioned on every other variable.

    score[j, i] = I(present of i; past of j | past of all but j), in nats

    The estimator is Kraskov's, as extended to conditions by Frenzel and Pompe. One compiled pass over the pairs of
    windows gives every edge; long inputs of few dimensions use k-d trees, with the same result. Ties are broken by
    seeded jitter. An estimate near zero may be negative, and is not clamped.

    Assumes stationary series and no hidden common cause. It sees any kind of dependence, but neighbours grow distant
    with the dimension (columns times lags), and beyond a few tens the estimate is weak. The pass takes time in
    proportion to the square of the windows, and is declined above 300,000 of them. No p-values.
    """

    name = "transfer-entropy"
    citation = (
        "Schreiber, Measuring information transfer, Physical Review Letters 85, 2000; Frenzel and Pompe, Partial "
        "mutual information for coupling analysis of multivariate time series, Physical Review Letters 99, 2007"
    )
    requires = ("numba", "scipy.spatial", "scipy.special")
    grouped = True
    search_space = {"lags": (1, 2, 3, 5), "neighbours": (3, 10, 30)}

    class Options(ByNeighbours.Options):
        pairwise: bool = False
        """Condition on the target's own past only. Indirect paths and common causes then count as edges."""

    def decline(self, series: cb.Series) -> str | None:
        if series.n_variables < 2:
            return "there is one variable, and an edge needs two"
        windows = series.count_windows(self.options.lags)
        if windows > MOST_SWEPT and not self._suits_trees(self._widest(series), windows):
            return (
                f"{windows} windows are more than the {MOST_SWEPT} that it takes in this many dimensions; "
                "use fewer rows, fewer lags or pairwise=true"
            )
        return super().decline(series)

    def split(self, series: cb.Series, stages: Stages, context: cb.Context) -> list[cb.Unit]:
        if stages:
            return []
        windows, widths = series.count_windows(self.options.lags), self._widest(series)
        groups = comb(series.n_variables, 2) if self.options.pairwise else 1
        # Looking through the distances costs about as much as 16 more coordinates.
        row_cost = windows * (16 + sum(widths) * self.options.lags)
        rows = spans(windows, windows if self._suits_trees(widths, windows) else UNIT_COST / row_cost)
        seed = draw_seed(context)
        return [
            cb.Unit({"groups": list(some_groups), "rows": list(some_rows), "seed": seed})
            for some_groups in spans(groups, UNIT_COST / (row_cost * windows))
            for some_rows in rows
        ]

    def work(self, series: cb.Series, unit: cb.Unit, context: cb.Context) -> dict[str, np.ndarray]:
        from causalbench_baselines.series.entropy_counts import sum_by_sweep, sum_by_trees

        past, present = jittered_windows(series, self.options.lags, unit.inputs["seed"])
        windows, everyone = len(past[0]), range(series.n_variables)
        trees = self._suits_trees(self._widest(series), windows)
        groups = list(combinations(everyone, 2 if self.options.pairwise else series.n_variables))
        share = np.zeros((series.n_variables, series.n_variables))
        for group in groups[slice(*unit.inputs["groups"])]:
            problem = [past[one] for one in group], [present[one] for one in group], self.options.neighbours
            sums = sum_by_trees(*problem) if trees else sum_by_sweep(*problem, range(*unit.inputs["rows"]))
            share[np.ix_(group, group)] = sums / windows
        return {"share": share}

    def combine(self, series: cb.Series, stages: Stages, context: cb.Context) -> cb.Graph:
        return cb.Graph(sum(part.outputs["share"] for part in stages[0]), details={"lags": self.options.lags})

    def _widest(self, series: cb.Series) -> Sequence[int]:
        """The widths of the largest group of variables that is estimated together."""
        return sorted(series.widths)[-2:] if self.options.pairwise else series.widths

    def _suits_trees(self, widths: Sequence[int], windows: int) -> bool:
        """The measured crossover: each edge needs its own trees, and each dimension slows a search by some 40%."""
        return log(windows / (150 * len(widths) ** 2), 1.4) > sum(widths) * self.options.lags
