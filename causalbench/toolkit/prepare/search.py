"""Which nuisance terms a recording needs.

A term is kept if it helps to predict some column beyond the past of all columns. So what a measured cause explains, and
what a system does by itself, is no nuisance. The test is a score test with a sandwich variance, which the single jump
of a switch cannot pass. Each target's model then chooses among the kept terms and the causes on equal footing.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from causalbench.toolkit.least_squares import NEGLIGIBLE, Regression, surprise
from causalbench.toolkit.prepare.columns import group_means, spread_of
from causalbench.toolkit.prepare.history import History
from causalbench.toolkit.prepare.nuisance import Cycle, Nuisance, Shift, Term, Trend, absorbed
from causalbench.toolkit.prepare.spectrum import calendar_cycles, is_schedule, line_evidence, on_grid, strongest_periods
from causalbench.toolkit.prepare.timeline import Timeline

FALSE_ALARMS = 0.002
"""The chance that one search finds a term which is not there. With five searches, that is 1 clean recording in 100."""
_EXPECTED = 0.05
"""The same for a term that is likely beforehand: a calendar's cycle, or more detail in a term that was found."""
_MOST_CYCLES, _MOST_DRIFTS, _MOST_COLUMNS, _ROWS_PER_COLUMN = 4, 12, 240, 6
"""These bound the time, and leave most rows to the causes."""


@dataclass(frozen=True, eq=False)
class Offer:
    term: Term
    level: float
    """The p-value that it must reach, which allows for the search that led to it."""
    replaces: Term | None = None
    margins: np.ndarray | None = None


class Search:
    """`columns` are standardised, and NaN where missing."""

    def __init__(self, columns: np.ndarray, timeline: Timeline, kinds: Collection[str]) -> None:
        self._columns, self._timeline, self._kinds = columns, timeline, kinds
        self._history = history = History(columns, timeline)
        self._rows, self._inputs, self._surprises = history.rows, history.inputs, history.surprises(columns)
        self._speaking = ~np.array([is_schedule(column) for column in columns])
        self.nuisance = Nuisance()
        self.shown_by: dict[Term | str, np.ndarray] = {}
        """For each term, and for "levels" and "periods", the columns in which it is clear."""
        self._refit()

        if "subjects" in kinds and timeline.trials.any():
            self._try_levels()
        if "cycles" in kinds:
            self._grow(self._cycles, _MOST_CYCLES)
        self._grow(self._drifts, _MOST_DRIFTS)

    def _refit(self) -> None:
        self._groupings = self.nuisance.groupings(self._timeline, self._rows, bool(self.nuisance.levels))
        self._terms = self.nuisance.columns(self._timeline, self._rows)
        self._regression = Regression(absorbed(np.vstack([self._inputs, self._terms]), self._groupings))
        self._left = self._regression.residuals(absorbed(self._surprises, self._groupings))
        self._left[~self._speaking | (spread_of(self._left)[:, 0] ** 2 < NEGLIGIBLE)] = 0
        levels = sum(groups.max() for groups in self._groupings)
        self._freedom = len(self._rows) - len(self._regression.inputs) - levels

    def _try_levels(self) -> None:
        calendar = self._timeline.calendar
        for times in (calendar.seconds, calendar.steps):
            if times is not None and self.nuisance.periods is None and self._is_clear("periods", self._periods(times)):
                self.nuisance = replace(self.nuisance, periods=times)
                self._refit()
        evidence = np.array([self._history.level_evidence(column) for column in self._columns])
        if self._is_clear("levels", evidence):
            self.nuisance = replace(self.nuisance, levels=tuple(np.flatnonzero(evidence > -np.log(_EXPECTED)).tolist()))
            self._refit()

    def _is_clear(self, name: str, evidence: np.ndarray) -> bool:
        self.shown_by[name] = evidence > np.log(len(evidence) / FALSE_ALARMS)
        return bool(self.shown_by[name].any())

    def _periods(self, times: np.ndarray) -> np.ndarray:
        """Whether the trials' residuals at one time agree. A column that is the same in every trial is a cause."""
        groups = np.unique(times[self._rows], return_inverse=True)[1]
        sizes = np.bincount(groups)
        if len(sizes) > len(groups) / 2:
            return np.zeros(len(self._left))
        sums, squares = (np.array([np.bincount(groups, one) for one in each]) for each in (self._left, self._left**2))
        between, spare = sums**2 / sizes, np.maximum(sizes - 1, 1)
        # A period that is noisier than the rest is measured against its own noise.
        within = (squares - between) / spare
        noise = np.maximum(within, within @ spare[:, None] / spare.sum()) + NEGLIGIBLE
        tested = int(np.count_nonzero(sizes > 1))
        ratios = np.sum(between / noise * (sizes > 1), axis=1) / tested
        values = self._columns[:, self._rows]
        return surprise(ratios, tested, len(groups) - len(sizes)) * (
            spread_of(values - group_means(values, groups))[:, 0] > 1e-5
        )

    def _grow(self, offers: Callable[[], Iterator[Offer]], most: int) -> None:
        """Takes the best offer, gives it as much detail as pays, and looks again."""
        for _ in range(most):
            if not (term := self._take_best(offers())):
                return
            while term:
                term = self._take_best([Offer(finer, _EXPECTED / 5, term) for finer in term.refinements()])

    def _take_best(self, offers: Iterable[Offer]) -> Term | None:
        margins = {offer: self._margins(offer) if offer.margins is None else offer.margins for offer in offers}
        best = max(margins, key=lambda offer: margins[offer].max(), default=None)
        if best is None or margins[best].max() <= 0:
            return None
        self.shown_by[best.term] = (margins[best] > 0) | self.shown_by.get(best.replaces or best.term, False)
        kept = [term for term in self.nuisance.terms if term != best.replaces]
        self.nuisance = replace(self.nuisance, terms=(*kept, best.term))
        self._refit()
        return best.term

    def _margins(self, offer: Offer) -> np.ndarray:
        """For each column, by how much -ln p of the offer passes its level."""
        room = min(_MOST_COLUMNS, len(self._rows) // _ROWS_PER_COLUMN) - len(self._terms)
        replaced = len(offer.replaces.columns(self._timeline, self._rows[:1])) if offer.replaces else 0
        if not replaced < len(offer.term.columns(self._timeline, self._rows[:1])) <= room + replaced:
            return np.zeros(len(self._left))
        added = self._regression.residuals(absorbed(offer.term.columns(self._timeline, self._rows), self._groupings))
        sizes, axes = np.linalg.eigh(added @ added.T)
        new = sizes > 1e-6 * len(self._rows)
        directions = (axes[:, new] / np.sqrt(sizes[new])).T @ added
        explained = np.sum((self._left @ directions.T) ** 2, axis=1)
        by_chance = self._left**2 @ np.sum(directions**2, axis=0) * len(self._rows) / self._freedom
        evidence = surprise(explained / (by_chance + NEGLIGIBLE), new.sum(), np.inf)
        return evidence - np.log(len(evidence) / offer.level)

    def _cycles(self) -> Iterator[Offer]:
        known = [term for term in self.nuisance.terms if isinstance(term, Cycle)]
        left = np.zeros(self._columns.shape)
        left[:, self._rows] = self._left
        changes = np.nan_to_num(np.diff(self._columns, prepend=np.nan)) * (self._timeline.depth > 0)
        changes, left = (on_grid(values * self._speaking[:, None], self._timeline) for values in (changes, left))
        named = {term.name for term in known}
        levels = {cycle: _EXPECTED / 2 for cycle in calendar_cycles(self._timeline) if cycle.name not in named}
        periods = set(strongest_periods(changes, left, [*known, *levels]))
        levels |= {Cycle(period): FALSE_ALARMS / self._timeline.usual_length for period in periods}
        for cycle, level in levels.items():
            line = line_evidence(changes, cycle.period) - np.log(len(left) / min(level, FALSE_ALARMS))
            # A line in the spectrum has to come from outside, unless a schedule among the columns makes it.
            if line.max() > 0 and self._speaking.all():
                yield Offer(cycle, level, margins=line)
            for by_trial in {False, bool(self._timeline.trials.any())}:
                for harmonics in (1, 4):
                    offered = replace(cycle, harmonics=harmonics, by_trial=by_trial)
                    yield Offer(offered, _EXPECTED / 2 if line.max() > 0 else level)

    def _drifts(self) -> Iterator[Offer]:
        if "trends" in self._kinds and not any(isinstance(term, Trend) for term in self.nuisance.terms):
            trends = [Trend(1), Trend(4), Trend(8), *[Trend(1, by_trial=True)] * bool(self._timeline.trials.any())]
            yield from (Offer(trend, FALSE_ALARMS / len(trends)) for trend in trends)
        if "shifts" in self._kinds:
            yield from (Offer(Shift(row), FALSE_ALARMS / len(self._rows)) for row in self._likeliest_shifts())

    def _likeliest_shifts(self, most: int = 4) -> set[int]:
        """A step's inner product with anything is a running sum, so all places are tried at once."""
        trials = self._timeline.trials[self._rows]
        ends = np.searchsorted(trials, trials, side="right") if (np.diff(trials) >= 0).all() else len(trials)

        def from_each_row(values: np.ndarray) -> np.ndarray:
            sums = np.pad(values.cumsum(axis=-1), ((0, 0), (1, 0)))
            return sums[:, np.broadcast_to(ends, trials.shape)] - sums[:, :-1]

        overlaps = from_each_row(self._regression.inputs)
        lengths = from_each_row(np.ones((1, len(trials))))
        lengths = lengths - bool(self.nuisance.levels) * lengths**2 / np.bincount(trials)[trials]
        lengths = np.maximum(lengths - np.sum(overlaps * (self._regression.inverse @ overlaps), axis=0), 1)
        gains = from_each_row(self._left / (spread_of(self._left) + NEGLIGIBLE)) ** 2 / lengths
        leading = np.argsort(-gains.max(axis=1))[:most]
        return set(self._rows[[gains.sum(axis=0).argmax(), *gains[leading].argmax(axis=1)]].tolist())
