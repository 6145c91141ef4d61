"""Which trial and which time each row of a table belongs to, and the time as a count of steps."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causalbench.data.calendar import Calendar
from causalbench.errors import InputError
from causalbench.notices import counted, flag, listed, notice
from causalbench.userdata.readers.levels import label_key, spell
from causalbench.userdata.readers.table import Table

TRIAL_NAME = re.compile(
    r"(?:trial|subject|session|run|replicate|episode|participant|patient)(?:[ _]?(?:id|no|nr))?", re.I
)
DAY = 86_400
_STRAY_SHARE = 0.1
"""A day off may have a row in this share of the weeks, since exchanges hold the odd Saturday session."""
_HOLIDAY_SHARE = 0.12
"""Ten to twenty holidays a year are 4% to 8% of the weekdays. Where far more days are absent, data was lost."""
_LONGEST_HOLIDAY = 7
"""In working days; enough for a week's closure at the lunar new year."""


@dataclass(frozen=True)
class Rows:
    trials: np.ndarray
    """Each row's position among the trials' `labels`."""
    labels: Sequence[str]
    times: np.ndarray
    clock: Sequence[str] = ()
    """The columns that the times are from. Without any, they count the rows of each trial."""
    dated: bool = False
    """Whether the times are seconds since 1970."""
    in_steps: bool = True
    """Whether the times count steps, so that the usual interval need not be one."""

    @functools.cached_property
    def slots(self) -> np.ndarray:
        """A number for each time in each trial, from 0 up."""
        return combined(self.trials, self.times)

    def take(self, rows: np.ndarray) -> "Rows":
        return replace(self, trials=self.trials[rows], times=self.times[rows])

    def split(self, parts: np.ndarray) -> "Rows":
        """With each trial divided by this number of each row."""
        trials = combined(parts, self.trials)
        labels = [self.labels[trial] for trial in self.trials[firsts(trials)]]
        return replace(self, trials=trials, labels=[label or str(number) for number, label in enumerate(labels)])


def combined(*columns: np.ndarray) -> np.ndarray:
    """A number for each combination of the columns' values, from 0 up and in their order."""
    return pd.DataFrame(dict(enumerate(columns))).groupby([*range(len(columns))], dropna=False).ngroup().to_numpy()


def firsts(numbers: np.ndarray) -> np.ndarray:
    """The first row of each number."""
    return np.unique(numbers, return_index=True)[1]


def rows_by_trial(table: Table, trial: str | None) -> Rows:
    """Rows of different origins are different trials too."""
    trials, labels = np.zeros(len(table.cells), int), [""]
    if trial is not None:
        codes, spellings = spell(table.cells[trial])
        if (codes < 0).any():
            raise InputError(f"{table.place(int(codes.argmin()))}: {trial!r} is empty; give every row its trial")
        positions, labels = pd.factorize(np.array([*map(label_key, spellings)], object), sort=True)
        trials, uses = positions[codes], np.bincount(positions)[positions]
        if alike := [one for one, count in zip(spellings, uses, strict=True) if count > 1 and not one.isdecimal()]:
            notice(f"{table.source}: labels in {trial!r} that differ only in spelling are one trial: {listed(alike)}")
        if 0 < len(lone := np.flatnonzero(np.bincount(trials)[trials] == 1)) < len(trials):
            label = spellings[codes[lone[0]]]
            notice(f"{table.place(lone[0])}: the trial {label!r} has only this row and is not used; is it misspelled?")
    rows = Rows(trials, list(labels), trials).split(pd.factorize(table.cells.index.codes[0])[0])
    return replace(rows, times=pd.Series(trials).groupby(rows.trials).cumcount().to_numpy(float))


def refuse_duplicates(table: Table, rows: Rows, slots: np.ndarray, keys: Sequence[str] = ()) -> None:
    """No slot may have two rows. The columns `keys` would tell them apart."""
    if not (repeats := pd.Index(slots).duplicated()).any():
        return
    later = int(repeats.argmax())
    time = " ".join(str(table.cells[name].iloc[later]) for name in rows.clock)
    fix = (
        f"remove one, name the trials' column with {flag('trial')}, "
        f"or take the rows as they come: {flag('time', 'none')}"
    )
    if keys:
        key = next(filter(TRIAL_NAME.fullmatch, keys), keys[0])
        fix = (
            f"if {key!r} names trials, give {flag('trial', key)}; if it names variables, "
            f"{flag('join', True)} gives each its own column"
        )
    earlier = table.place(int(np.argmax(slots == slots[later]))).rpartition(", ")[2]
    raise InputError(f"{table.place(later)}: duplicate time {time!r} in {listed(rows.clock)}, as in {earlier}; {fix}")


def usual_step(intervals: np.ndarray) -> float:
    if not len(intervals):
        return 1
    median = np.quantile(intervals, 0.5, method="lower")
    # The median month has 31 days, and would miscount a gap of years.
    return float(intervals[np.abs(intervals - median) <= median / 4].mean())


def count_steps(intervals: np.ndarray) -> np.ndarray:
    """Whole steps. Rounding absorbs a clock's jitter and the unequal lengths of months."""
    return np.round(intervals / usual_step(intervals))


def share_even(intervals: np.ndarray) -> float:
    usual = np.quantile(intervals, 0.5, method="lower")
    return float(np.mean(np.abs(intervals - usual) < 0.05 * usual))


def lay_out(rows: Rows, filled: np.ndarray) -> tuple[np.ndarray, Calendar]:
    """Which of the sorted rows are steps, and their calendar. Those that are not `filled` may be days off."""
    # Days count from a row and not from midnight, so that neither zone nor summer time moves a row to another day.
    days = np.round((rows.times - rows.times[0]) / DAY * rows.dated).astype(np.int64).view("M8[D]")
    week = _find_week(rows.take(filled), days[filled]) if rows.dated else None
    # An empty row on a working day stays a missing step, which is safe whether or not it was a holiday.
    kept = filled | (week is None or np.is_busday(days, weekmask=week))
    rows, days = rows.take(kept), days[kept]
    later = np.flatnonzero(np.diff(rows.trials, prepend=-1) == 0)
    advances = np.zeros(len(days))
    if week:
        advances[later] = _count_working_days(days[later - 1], days[later], week)
    else:
        intervals = rows.times[later] - rows.times[later - 1]
        step = 1 if rows.in_steps else _shared_step(intervals, rows.trials[later])
        advances[later] = _count_even_steps(intervals / step)
        if rows.clock and not rows.dated and len(later):
            # Without dates, only the steps can say which rows of a panel are of the same period.
            firsts = np.diff(rows.trials, prepend=-1) > 0
            advances[firsts] = np.round((rows.times[firsts] - rows.times.min()) / step)
    steps = pd.Series(advances).groupby(rows.trials).cumsum()
    return kept, Calendar(rows.trials, steps, rows.times if rows.dated else None)


def _shared_step(intervals: np.ndarray, trials: np.ndarray) -> float:
    by_trial = pd.Series(intervals).groupby(trials)
    low, high = by_trial.median()[by_trial.size() >= 10].agg(["min", "max"])
    if high > 1.5 * low:
        raise InputError(f"the trials have different time steps, from {low:g} to {high:g}; resample them to one step")
    return usual_step(intervals)


def _count_even_steps(intervals: np.ndarray) -> np.ndarray:
    steps = np.maximum(np.round(intervals), 1)
    if (uneven := np.count_nonzero(np.abs(intervals - steps) > 0.34)) > 0.02 * len(steps):
        notice(
            f"the times are uneven: {uneven:,} of {len(steps):,} intervals are no whole number of steps; "
            "lags count rows, so resample to an even step if you can"
        )
    return steps


def _find_week(rows: Rows, days: np.ndarray) -> list[bool] | None:
    """The days that have rows, if the rows are days apart and pass over other days of the week twice or more."""
    within = np.diff(rows.trials) == 0
    earlier, later = days[:-1][within], days[1:][within]
    if not within.any() or (earlier == later).any() or np.median(np.diff(rows.times)[within]) > 3.5 * DAY:
        return None
    single_days = np.eye(7, dtype=bool).tolist()
    passed = np.array([np.busday_count(earlier, later, weekmask=day).sum() for day in single_days])
    seen = np.array([np.is_busday(earlier, weekmask=day).sum() for day in single_days])
    working = (passed < 2) | (seen > _STRAY_SHARE * seen.max())
    return None if working.all() else working.tolist()


def _count_working_days(earlier: np.ndarray, later: np.ndarray, week: list[bool]) -> np.ndarray:
    steps = np.maximum(np.busday_count(earlier, later, weekmask=week), 1)
    short = steps <= 1 + _LONGEST_HOLIDAY
    absent = int((steps[short] - 1).sum())
    # Fewer than five days a week are a schedule of visits, in which a missed one is a gap.
    are_holidays = sum(week) >= 5 and 0 < absent <= _HOLIDAY_SHARE * steps[short].sum()
    taken = f"; took {counted(absent, 'absent day')} as holidays" if are_holidays else ""
    notice(f"the dates keep to {sum(week)} days of the week, so a lag counts those days{taken}")
    return np.where(short & are_holidays, 1, steps)
