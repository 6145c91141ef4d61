"""95% intervals for a method's mean, and for the difference between two methods.

Those over a whole benchmark are jackknife intervals with Student's t. The mean is worked out again with each unit
left out in turn. Every method leaves out the same units, so subtracting two methods' replicates pairs them.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from causalbench.plugin.metric import Comparison
from causalbench.plugin.metrics import causalbench_metrics
from causalbench.report.board import Board, value_of
from causalbench.report.labels import Variant, case_of, grouped
from causalbench.report.results import Results
from causalbench.store.codec import Reference
from causalbench.store.rows import Row

Interval = tuple[float, float]

_BUILT_IN = {metric.name: metric() for metric in causalbench_metrics()}
# Groups are left out in blocks when there are many. A large benchmark gets fewer blocks, which only widens t a little.
_MOST_BLOCKS, _FEWEST_BLOCKS, _MOST_MEASUREMENTS = 100, 20, 10_000
# Generated pairs share what their seed drew, such as a mechanism. Leaving out groups cannot see that vary.
_ENOUGH_DRAWS = 5
# With fewer, leaving one variable out removes too much of the graph.
_ENOUGH_VARIABLES = 6
_ROUNDING = 1e-12


def excludes_zero(interval: Interval | None) -> bool:
    return interval is not None and (interval[0] > _ROUNDING or interval[1] < -_ROUNDING)


def _around(mean: float, error: float, units: int) -> Interval:
    from scipy.special import stdtrit

    half = float(stdtrit(units - 1, 0.975)) * error
    return mean - half, mean + half


def mean_interval(values: Sequence[float] | np.ndarray) -> Interval:
    """NaN for a single value."""
    if len(values) < 2:
        return math.nan, math.nan
    return _around(float(np.mean(values)), float(np.std(values, ddof=1)) / math.sqrt(len(values)), len(values))


def seed_interval(values: Sequence[float], metric: str) -> Interval:
    """For one case. A rate that is all or nothing in each job gets Clopper and Pearson's interval, which is exact."""
    if metric not in ("fdr", "power") or len(values) < 2 or not set(values) <= {0, 1}:
        return _within_range(mean_interval(values), metric)
    from scipy.special import betaincinv

    hits, misses = sum(values), len(values) - sum(values)
    return (
        float(betaincinv(hits, misses + 1, 0.025)) if hits else 0.0,
        float(betaincinv(hits + 1, misses, 0.975)) if misses else 1.0,
    )


def _within_range(interval: Interval, metric: str) -> Interval:
    """Built-in metrics are fractions, but for a count and a loss."""
    if metric not in _BUILT_IN:
        return interval
    return max(interval[0], 0.0), interval[1] if metric in ("shd", "log_loss") else min(interval[1], 1.0)


class Intervals:
    """The units are the distinct data. Where those are few, they are groups of pairs, or variables, or else seeds."""

    def __init__(self, results: Results, board: Board) -> None:
        self._results, self._board = results, board
        self._measured: dict[str, dict[Variant, dict[object, float]]] = {}
        finished = [row for row in board.counted if row.status == "ok"]
        self._altered = any(row.transform for row in board.rows)
        distinct = len(set(map(self._draw, finished)))
        parts = self._count_parts(finished, distinct)
        self._blocks = min(parts, _MOST_BLOCKS, max(_FEWEST_BLOCKS, _MOST_MEASUREMENTS // max(len(finished), 1)))
        self._by_parts = bool(parts) or (board.shown.has_groups and distinct < _ENOUGH_DRAWS * len(board.cases))
        self._same_data = distinct == 1 and not self._by_parts
        self._by_seed = len(board.cases) == 1 and not self._by_parts
        if self._by_parts:
            self.units = "groups of pairs" if board.shown.has_groups else "variables, each left out with its edges"
        elif self._same_data:
            self.units = "seeds on the same data, so it shows only a method's own randomness"
        else:
            self.units = f"{distinct} distinct data sets"

    def _count_parts(self, finished: Sequence[Row], distinct: int) -> int:
        """The groups or variables to leave out of each case, or 0 if whole data sets are left out."""
        cases, has_groups = len(self._board.cases), self._board.shown.has_groups
        if distinct >= (_ENOUGH_DRAWS * cases if has_groups else min(_ENOUGH_DRAWS, cases + 1)):
            return 0
        references = list(filter(None, map(self._results.reference, {row.case_key: row for row in finished}.values())))
        if has_groups:
            return max((len(set(one.groups[one.scored])) for one in references if one.groups is not None), default=0)
        variables = min((len(one.names) for one in references), default=0)
        return variables if variables >= _ENOUGH_VARIABLES else 0

    def _replicates(self, method: Variant, metric: str) -> dict[object, float]:
        """The mean without each unit. Empty for a method with missing jobs."""
        if metric not in self._measured:
            leave_out = self._without_parts if self._by_parts else self._without_data
            self._measured[metric] = {one: leave_out(one, metric) for one in self._board.signed_means(metric)}
        return self._measured[metric].get(method, {})

    def _draw(self, row: Row) -> str:
        """Transforms of one data set at one seed share most of their data, so they count once."""
        return f"{row.dataset}:{row.case}:{row.seed}" if self._altered else row.case_key

    def of(self, method: Variant, metric: str) -> Interval | None:
        """None for a method with missing jobs, or if the units are too few or do not differ."""
        sample, replicates = self._board.sample(method, metric), self._replicates(method, metric)
        if (interval := _jackknife(sample.mean, list(replicates.values()))) is None:
            return None
        if self._by_seed and len(replicates) == len(sample.flat):
            interval = seed_interval(sample.flat, metric)
        return _within_range(interval, metric) if interval[1] - interval[0] > _ROUNDING else None

    def standard_error(self, method: Variant, metric: str) -> float | None:
        return _standard_error(list(self._replicates(method, metric).values()))

    def _gap(self, method: Variant, other: Variant, metric: str) -> tuple[float, list[float]]:
        """With its replicates: none with missing jobs, one recording, or data that the two did not share."""
        first, second = (self._replicates(one, metric) for one in (method, other))
        seen = [{row.case_key for row in self._board.finished(one)} for one in (method, other)]
        paired = not self._same_data and first.keys() == second.keys() and seen[0] == seen[1]
        gap = self._board.sample(method, metric).mean - self._board.sample(other, metric).mean
        return gap, [first[unit] - second[unit] for unit in first if paired]

    def between(self, method: Variant, other: Variant, metric: str) -> Interval | None:
        """For `method` minus `other`."""
        return _jackknife(*self._gap(method, other, metric))

    def p_value(self, method: Variant, other: Variant, metric: str) -> float | None:
        """Of the two-sided t test that goes with `between`."""
        from scipy.special import stdtr

        gap, replicates = self._gap(method, other, metric)
        if (error := _standard_error(replicates)) is None:
            return None
        return float(2 * stdtr(len(replicates) - 1, -abs(gap) / max(error, _ROUNDING)))

    def contenders(self, metric: str, case: Variant | None = None, among: Iterable[Variant] = ()) -> set[Variant]:
        """The best method, and those that a paired test does not find worse. Without a test, only its ties."""
        means = self._board.signed_means(metric, case)
        means = {method: means[method] for method in list(among) or means if method in means}
        if len(means) < 2:
            return set()
        best = max(means, key=means.__getitem__)

        def keeps_up(method: Variant) -> bool:
            gap = self._between_seeds(method, best, metric, case) if case else self.between(method, best, metric)
            return gap is not None and not excludes_zero(gap)

        return {method for method, mean in means.items() if mean == means[best] or keeps_up(method)}

    def _between_seeds(self, method: Variant, other: Variant, metric: str, case: Variant) -> Interval | None:
        """As `between`, for one case, over its distinct data."""

        def by_data(one: Variant) -> dict[str, float]:
            rows = grouped(
                (row for row in self._board.finished(one, case) if metric in row.metrics), attrgetter("case_key")
            )
            return {key: float(np.mean([row.metrics[metric] for row in same])) for key, same in rows.items()}

        first, second = by_data(method), by_data(other)
        if len(first) < 2 or first.keys() != second.keys():
            return None
        return mean_interval([first[key] - second[key] for key in first])

    def _scored(self, method: Variant, metric: str) -> list[Row]:
        return [row for row in self._board.jobs(method) if value_of(row, metric) is not None]

    def _without_data(self, method: Variant, metric: str) -> dict[object, float]:
        rows = self._scored(method, metric)
        units, index = np.unique(
            [row.seed if self._same_data else self._draw(row) for row in rows], return_inverse=True
        )
        if len(units) < 2:
            return {}
        weights = _weights(rows)
        totals = np.bincount(index, weights * [row.metrics[metric] for row in rows])
        means = (totals.sum() - totals) / (1 - np.bincount(index, weights))
        return dict(zip(units.tolist(), means.tolist(), strict=True))

    def _without_parts(self, method: Variant, metric: str) -> dict[object, float]:
        """A plugin's metric gets no interval: measuring it again would need the plugin."""
        if self._blocks < 2 or metric not in _BUILT_IN:
            return {}
        rows = self._scored(method, metric)
        means = _weights(rows) @ np.array([self._measure_without_blocks(row, metric) for row in rows])
        return dict[object, float](enumerate(means.tolist()))

    def _measure_without_blocks(self, row: Row, metric: str) -> np.ndarray:
        whole, reference = self._results.comparison(row), self._results.reference(row)
        if whole is None or reference is None:
            return np.full(self._blocks, np.nan)
        blocks = _parts_of(reference) % self._blocks
        rests = (_restricted(whole, (blocks != block).all(axis=0)) for block in range(self._blocks))
        return np.array([_BUILT_IN[metric].measure(rest) if len(rest.scores) else None for rest in rests], float)


def _parts_of(reference: Reference) -> np.ndarray:
    """A column for each scored entry: a pair's group, or an edge's two variables."""
    if reference.groups is None:
        return np.array(np.nonzero(reference.scored))
    return np.unique(reference.groups[reference.scored], return_inverse=True)[1][None]


def _restricted(whole: Comparison, kept: np.ndarray) -> Comparison:
    return replace(whole, **{name: array[kept] for name, array in vars(whole).items() if array is not None})


def _weights(rows: Sequence[Row]) -> np.ndarray:
    """Each row's share of a mean in which every case counts the same."""
    cases = [case_of(row) for row in rows]
    seeds = Counter(cases)
    return np.array([1 / (seeds[case] * len(seeds)) for case in cases])


def _standard_error(replicates: Sequence[float]) -> float | None:
    if len(replicates) < 2 or not np.isfinite(replicates).all():
        return None
    return math.sqrt((len(replicates) - 1) * np.var(replicates))


def _jackknife(estimate: float, replicates: Sequence[float]) -> Interval | None:
    error = _standard_error(replicates)
    return None if error is None else _around(estimate, error, len(replicates))
