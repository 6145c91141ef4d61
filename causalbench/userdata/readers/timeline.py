"""Trials as one series, with each row's place in time, cut where steps are absent."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from causalbench.data.calendar import Calendar
from causalbench.data.series import Series
from causalbench.errors import InputError
from causalbench.notices import counted, notice
from causalbench.userdata.readers.steps import usual_step
from causalbench.userdata.readers.trials import Trial
from causalbench.userdata.readers.workdays import find_week


def lay_out(trials: Sequence[Trial], values: np.ndarray, names: Sequence[str]) -> Series:
    """One trajectory for each stretch of consecutive steps. `values` are the trials' rows, end to end."""
    in_steps = all(trial.in_steps for trial in trials)
    if not in_steps:
        _refuse_different_steps(trials)
    numbers = np.repeat(np.arange(len(trials)), [len(trial.values) for trial in trials])
    unknown = np.full(len(values), np.nan)
    times = np.concatenate([unknown[: len(one.values)] if one.times is None else one.times for one in trials])
    dated = all(trial.dated for trial in trials)

    filled = ~np.isnan(values).all(axis=1)
    earlier, later = _neighbours(numbers[filled], times[filled])
    origins = np.zeros(len(trials))
    if dated and (week := find_week(times[filled][earlier], times[filled][later])):
        # An empty row on a working day stays a missing step, which is safe whether or not it was a holiday.
        kept = filled | week.is_working(times)
        numbers, times, values = numbers[kept], times[kept], values[kept]
        earlier, later = _neighbours(numbers, times)
        spans, holidays = week.count_steps(times[earlier], times[later])
        notice(
            f"the dates keep to {week.working.sum()} days of the week, so a lag counts those days"
            + (f"; took {counted(holidays, 'absent day')} as holidays" if holidays else "")
        )
    else:
        earlier, later = _neighbours(numbers, times)
        step = 1 if in_steps else usual_step(times[later] - times[earlier])
        spans = _count_even_steps((times[later] - times[earlier]) / step)
        if not dated and len(earlier):
            # Without dates, only the steps can say which rows of a panel are of the same period.
            firsts = times[np.searchsorted(numbers, np.arange(len(trials)))]
            origins = np.nan_to_num(np.round((firsts - np.nanmin(times)) / step))

    advances = np.ones(len(values), np.int64)
    advances[later] = spans
    opens_trial = np.diff(numbers, prepend=-1) > 0
    elapsed = np.cumsum(advances)
    steps = elapsed - np.maximum.accumulate(np.where(opens_trial, elapsed, 0)) + origins[numbers]
    starts = np.flatnonzero(opens_trial | (advances > 1)).tolist()
    stretches = [values[start:stop] for start, stop in pairwise([*starts, len(values)])]
    return Series(stretches, names, calendar=Calendar(numbers, steps, times if dated else None))


def _neighbours(numbers: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows before and after each interval of time within a trial."""
    earlier = np.flatnonzero((np.diff(numbers) == 0) & ~np.isnan(times[1:]))
    return earlier, earlier + 1


def _refuse_different_steps(trials: Sequence[Trial]) -> None:
    usual = [np.median(np.diff(trial.times)) for trial in trials if trial.times is not None and len(trial.times) > 10]
    if usual and max(usual) > 1.5 * min(usual):
        raise InputError(
            f"the trials have different time steps, from {min(usual):g} to {max(usual):g}; resample them to one step"
        )


def _count_even_steps(intervals: np.ndarray) -> np.ndarray:
    steps = np.maximum(np.round(intervals), 1)
    if (uneven := np.count_nonzero(np.abs(intervals - steps) > 0.34)) > 0.02 * len(steps):
        notice(
            f"the times are uneven: {uneven:,} of {len(steps):,} intervals are no whole number of steps; "
            "lags count rows, so resample to an even step if you can"
        )
    return steps
