"""Which trial and which time each row of a table belongs to."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causalbench.errors import InputError
from causalbench.notices import listed, notice
from causalbench.userdata.readers.levels import label_key, spell
from causalbench.userdata.readers.table import Table
from causalbench.userdata.readers.times import NO_TIME, Clock

TRIAL_NAME = re.compile(
    r"(?:trial|subject|session|run|replicate|episode|participant|patient)(?:[ _]?(?:id|no|nr))?", re.IGNORECASE
)
_SHORTEST_RUN = 5
"""A counter that starts again sooner than this, on average, repeats rows rather than starts trials."""


@dataclass(frozen=True)
class Rows:
    """`trials` has each row's position among the trials' `labels`."""

    trials: np.ndarray
    labels: Sequence[str]
    clock: Clock | None = None

    @property
    def longest(self) -> np.ndarray:
        """The rows of the longest trial."""
        return np.flatnonzero(self.trials == np.bincount(self.trials).argmax())

    @property
    def slots(self) -> np.ndarray:
        """A number for each time in each trial, from 0 up."""
        assert self.clock is not None
        moments = np.unique(self.clock.times, return_inverse=True)[1]
        return np.unique(self.trials * len(moments) + moments, return_inverse=True)[1]

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(self.trials[rows], self.labels, self.clock and replace(self.clock, times=self.clock.times[rows]))

    def split(self, parts: np.ndarray) -> "Rows":
        """With each trial divided by this number of each row."""
        if len(self.labels) == 1:
            return Rows(parts, [str(part + 1) for part in range(parts.max() + 1)], self.clock)
        pairs, trials = np.unique(np.column_stack([parts, self.trials]), axis=0, return_inverse=True)
        return Rows(trials.ravel(), [self.labels[trial] for _, trial in pairs], self.clock)


def rows_by_trial(table: Table, trial: str | None) -> Rows:
    if trial is None:
        return Rows(np.zeros(len(table.cells), np.int64), [""])
    column = table.cells[trial]
    if column.hasnans:
        raise InputError(f"{table.place(column.isna().argmax())}: {trial!r} is empty; give every row its trial")
    codes, spellings = spell(column)
    keys = [label_key(spelling) for spelling in spellings]
    positions, labels = pd.factorize(np.array(keys, object), sort=True)
    uses = Counter(keys)
    if alike := [one for one, key in zip(spellings, keys, strict=True) if uses[key] > 1 and not key.isdecimal()]:
        notice(f"{table.source}: labels in {trial!r} that differ only in spelling are one trial: {listed(alike)}")
    trials = positions[codes]
    sizes = np.bincount(trials)
    if len(lone := np.flatnonzero(sizes[trials] == 1)) and sizes.max() > 1:
        label = spellings[codes[lone[0]]]
        notice(f"{table.place(lone[0])}: the trial {label!r} has only this row, so it is not used; is it misspelled?")
    return Rows(trials, list(labels))


def split_at_restarts(table: Table, rows: Rows, *, anywhere: bool) -> Rows:
    """One trial for each time that the clock starts again: after empty rows, or else `anywhere`."""
    if rows.clock is None or len(rows.labels) > 1:
        return rows
    times = rows.clock.times
    restarts = np.diff(times, prepend=-np.inf) <= 0
    starts = np.flatnonzero(restarts)
    if not len(starts):
        return rows
    if (times[starts] == times[0]).all() and (np.diff(table.cells.index)[starts - 1] > 1).all():
        reason = "the time starts again after empty rows"
    elif (
        anywhere
        and (times[starts] == times.min()).all()
        and np.median(np.diff([0, *starts, len(times)])) >= _SHORTEST_RUN
        and (times[starts - 1] > times[starts]).all()
    ):
        reason = f"the count in {rows.clock.columns[0]!r} starts again; --time {NO_TIME} makes them one"
    else:
        return rows
    notice(f"{table.source}: read {len(starts) + 1:,} trials, since {reason}")
    return rows.split(np.cumsum(restarts))


def count_on(table: Table, rows: Rows) -> Rows:
    """With a logger's count of records run on past each restart, which is a gap unless the count has overflowed."""
    assert rows.clock is not None
    counts = pd.Series(rows.clock.times)
    rises = counts.groupby(rows.trials).diff()
    restarts = (rises < 0) & (counts <= 1)
    if not restarts.any() or (rises <= 0).sum() > restarts.sum() or restarts.mean() > 1 / _SHORTEST_RUN:
        return rows
    overflows = np.isin(1 - rises, 2 ** np.arange(3, 33)) & (counts == 0)
    steps = (rises / rises.median()).mask(restarts, np.where(overflows, 1, 2)).fillna(0).groupby(rows.trials).cumsum()
    notice(f"{table.source}: {rows.clock.columns[0]!r} only counts the rows and starts again, so they keep their order")
    return replace(rows, clock=replace(rows.clock, times=steps.to_numpy(), in_steps=True))


def refuse_duplicates(table: Table, rows: Rows, series: np.ndarray | None = None, keys: Sequence[str] = ()) -> None:
    """No time may come twice in a trial, or in one `series` of it. `keys` would tell such rows apart."""
    if rows.clock is None:
        return
    slots = rows.slots if series is None else rows.slots * (series.max() + 1) + series
    if not len(repeats := np.flatnonzero(pd.Index(slots).duplicated())):
        return
    later = repeats[0]
    earlier = np.argmax(slots == slots[later])
    time = " ".join(str(table.cells[name].iloc[later]) for name in rows.clock.columns)
    if keys:
        key = next(filter(TRIAL_NAME.fullmatch, keys), keys[0])
        fix = f"if {key!r} names trials, give --trial {key!r}; if it names variables, --join gives each its own column"
    else:
        fix = f"remove one, name the trials' column with --trial, or take the rows as they come: --time {NO_TIME}"
    raise InputError(
        f"{table.place(later)}: duplicate time {time!r} in {listed(rows.clock.columns)}, as in {table.row_word} "
        f"{table.cells.index[earlier]}; {fix}"
    )
