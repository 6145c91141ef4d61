"""The recording as it would have been with some columns on other paths.

Each row keeps its noise and its nuisance, so only the differences from what was observed are run through the transfer
functions, with their hinges and on their own scales. A difference starts at 0 in each trial, and carries on over a gap.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from causalbench.errors import InputError
from causalbench.toolkit.effects.design import Design
from causalbench.toolkit.effects.draws import FEWEST_DRAWS, MOST_DRAWS, band
from causalbench.toolkit.effects.system import System
from causalbench.toolkit.effects.transfer import Transfer
from causalbench.toolkit.least_squares import NEGLIGIBLE
from causalbench.toolkit.model.families import Family
from causalbench.toolkit.model.terms import Shape

_USUAL_VALUES, _MOST_VALUES = 20_000_000, 100_000_000
"""Rows times draws times the columns that move. These bound the memory."""
_FARTHEST = 1e12
"""In standard deviations. An explosive draw is cut off here."""
_FARTHEST_ON_A_SCALE = 10.0

Signal = tuple[int, int, int]
"""What a term reads: the column of the equation, whose scale and hinges apply; the source column; the shape."""


class Counterfactual:
    """`values` has those of the held columns by row, in the user's units, and NaN where a row stays as it was."""

    def __init__(self, system: System, values: Mapping[int, np.ndarray]) -> None:
        self._known = system.equations.design.known
        self._paths = paths = {one: _changes(system.equations.design, one, path) for one, path in values.items()}
        held = np.unique(system.owners[list(paths)]).tolist()
        is_held = np.isin(np.arange(len(system.lags)), held)
        # The question takes the held variables for causes, so their edges need less evidence.
        self._system = system = system.assuming(system.half_found() & np.outer(is_held, ~is_held))
        reached = system.reached_from(held)
        self.edges = system.carries & reached & (reached | is_held)[:, None]
        self.assumed = self.edges & (system.graph.verdicts() != "yes")
        moved = np.flatnonzero(reached[system.owners]).tolist()
        self._transfers = _causes_first([system.transfer(column) for column in moved])

        trials = system.prepared.timeline.trials
        changed = np.flatnonzero(np.any([np.abs(path) > NEGLIGIBLE for path in paths.values()], axis=0))
        firsts = np.full(trials.max() + 1, len(trials))
        np.minimum.at(firsts, trials[changed], changed)
        self.rows = np.flatnonzero(np.arange(len(trials)) >= firsts[trials])
        """Those from the first change in each trial on."""
        self.rows = self.rows[np.argsort(trials[self.rows], kind="stable")]
        self._depths = np.arange(len(self.rows)) - np.searchsorted(trials[self.rows], trials[self.rows])

    def drifting(self) -> list[int]:
        """The columns that move, and whose own past may keep a difference for ever."""
        return [one.column for one in self._transfers if one.may_drift()]

    def tables(self, labels: Mapping[int, str], when: dict[str, np.ndarray]) -> tuple[pd.DataFrame, pd.DataFrame]:
        """For these columns: each row as it would have been, after the table's columns `when`, and the totals."""
        differences, values = self._differences(), self._system.prepared.series.values
        units = self._system.equations.design.basis.units
        tables, totals = [], []
        for column, label in labels.items():
            observed, drawn = values[:, column], differences.get(column, np.zeros((len(self.rows), 2)))
            bands, seen = np.zeros((3, len(observed))), ~np.isnan(observed[self.rows])
            bands[:, self.rows] = band(drawn)
            ends = dict(zip(("estimate", "low", "high"), observed + units[column] * bands, strict=True))
            tables.append(pd.DataFrame(when | {"variable": label, "observed": observed} | ends))
            whole, total = observed[self.rows][seen].sum(), units[column] * band(drawn[seen].sum(axis=0, dtype=float))
            percent = 100 * total[0] / whole if whole > 0 and np.nanmin(observed) >= 0 else np.nan
            totals.append((label, seen.sum(), whole, *total, percent))
        headings = ["variable", "rows", "observed", "difference", "low", "high", "percent"]
        return pd.concat(tables, ignore_index=True), pd.DataFrame(totals, columns=headings)

    def _differences(self) -> dict[int, np.ndarray]:
        """For each column that moves, (rows, 1 + draws) in standard deviations."""
        passes, owners = self.edges | np.eye(len(self.edges), dtype=bool), self._system.owners
        kept = [passes[owners[one.columns], owners[one.column]] for one in self._transfers]
        reads = [
            [(one.column, *term) for term in zip(one.columns[some].tolist(), one.shapes[some].tolist(), strict=True)]
            for one, some in zip(self._transfers, kept, strict=True)
        ]
        signals = {signal: place for place, signal in enumerate(dict.fromkeys(one for some in reads for one in some))}
        draws = self._affordable_draws(len(reads))
        equations = [
            (one, np.array([signals[signal] for signal in read]), one.lags[some], self._coefficients(one, draws)[some])
            for one, read, some in zip(self._transfers, reads, kept, strict=True)
        ]
        readers = [*self._paths, *(one.column for one in self._transfers)]
        emitters = {column: _Emitter(self._system, column, signals, self._transfers) for column in readers}
        deepest = max((int(lags.max()) for _, _, lags, _ in equations), default=0)
        recent = np.zeros((deepest + 1, len(signals), 1 + draws))
        found = {one.column: np.empty((len(self.rows), 1 + draws), np.float32) for one in self._transfers}
        for place, (row, depth) in enumerate(zip(self.rows.tolist(), self._depths.tolist(), strict=True)):
            now = recent[depth % len(recent)]
            (now if depth else recent)[:] = 0
            for column, path in self._paths.items():
                emitters[column].write(now, row, path[row : row + 1])
            for transfer, places, lags, weights in equations:
                push = np.einsum("td,td->d", weights, recent[(depth - lags) % len(recent), places])
                found[transfer.column][place] = change = self._as_recorded(transfer, row, push)
                emitters[transfer.column].write(now, row, change)
        return {one.column: self._within_bounds(one, found[one.column]) for one in self._transfers}

    def _coefficients(self, transfer: Transfer, draws: int) -> np.ndarray:
        """An assumed edge is absent in every second draw."""
        drawn, owners = transfer.coefficients(draws), self._system.owners
        drawn[self.assumed[owners[transfer.columns], owners[transfer.column]], 1::2] = 0
        return drawn

    def _affordable_draws(self, columns: int) -> int:
        cells = max(len(self.rows) * columns, 1)
        if cells * FEWEST_DRAWS > _MOST_VALUES:
            raise InputError(
                f"the change reaches {cells:,} values, past the limit of {_MOST_VALUES // FEWEST_DRAWS:,}; "
                "give a path that starts later, with NaN before it"
            )
        return int(np.clip(_USUAL_VALUES // cells, FEWEST_DRAWS, MOST_DRAWS))

    def _as_recorded(self, transfer: Transfer, row: int, push: np.ndarray) -> np.ndarray:
        """From a change on the scale of the equation."""
        if not self._system.equations.is_scaled(transfer.column):
            return push.clip(-_FARTHEST, _FARTHEST)
        scaling, value = self._system.equations.scalings[transfer.column], self._known[transfer.column, row]
        return scaling.recorded(scaling.scaled(value) + push.clip(-_FARTHEST_ON_A_SCALE, _FARTHEST_ON_A_SCALE)) - value

    def _within_bounds(self, transfer: Transfer, changes: np.ndarray) -> np.ndarray:
        """A count loses events only where it had some, and a switch turns on only where it was off.

        Each does so in the proportion by which its mean changes, so the expected difference stays as it is.
        """
        family = Family.of(self._system.equations.design.recorded[transfer.column])
        if family.kind == "continuous":
            return changes
        values = self._known[transfer.column, self.rows, None] - family.lowest
        if self._system.equations.is_scaled(transfer.column):
            return np.maximum(changes, -values)
        means = transfer.means[self.rows, None] - family.lowest
        fewer = values * np.maximum(changes / np.maximum(means, NEGLIGIBLE), -1)
        if family.kind == "count":
            return np.where(changes < 0, fewer, changes)
        more = (family.step - values) * np.minimum(changes / np.maximum(family.step - means, NEGLIGIBLE), 1)
        return np.where(changes < 0, fewer, more)


def _changes(design: Design, column: int, path: np.ndarray) -> np.ndarray:
    """By row, in standard deviations. A path made from the readings lacks those that they lack, and yet the variable
    went on: there it keeps the change of the last reading."""
    timeline, basis = design.rows.timeline, design.basis
    changes = np.nan_to_num((path - basis.means[column]) / basis.units[column] - design.known[column])
    ages = timeline.ages(np.where(np.isnan(path), design.recorded[column], path))
    return changes[timeline.before(np.arange(len(path)), ages).astype(int)]


class _Emitter:
    """Turns the change in one column into the changes in the signals that are made from it."""

    def __init__(self, system: System, column: int, signals: Mapping[Signal, int], transfers: list[Transfer]) -> None:
        self._column, self._equations = column, system.equations
        self._readers = []
        for transfer in transfers:
            if (line := signals.get((transfer.column, column, Shape.RECORDED))) is not None:
                shapes = transfer.shapes[(transfer.columns == column) & (transfer.shapes != Shape.RECORDED)].tolist()
                places = [signals[transfer.column, column, shape] for shape in shapes]
                self._readers.append((transfer, line, [shape - Shape.READABLE_HINGE for shape in shapes], places))

    def write(self, now: np.ndarray, row: int, change: np.ndarray) -> None:
        recorded = self._equations.design.known[self._column, row] + np.append(0, change)
        for transfer, line, hinges, places in self._readers:
            scaled = self._equations.is_scaled(transfer.column)
            values = self._equations.scalings[self._column].scaled(recorded) if scaled else recorded
            now[line] = values[1:] - values[0]
            if hinges:
                nonlinear = transfer.design.basis.hinges(self._column, values)[hinges]
                now[places] = nonlinear[:, 1:] - nonlinear[:, :1]


def _causes_first(transfers: list[Transfer]) -> list[Transfer]:
    """In an order in which what acts within a step comes before its effects. A circle is cut."""
    ordered: list[Transfer] = []
    while transfers:
        waiting = [one.column for one in transfers]
        unmet = [np.isin(one.columns[one.lags == 0], waiting).sum() for one in transfers]
        ordered.append(transfers.pop(int(np.argmin(unmet))))
    return ordered
