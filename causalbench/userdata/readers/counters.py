"""Columns that only count the rows, told from inputs that rise in even steps, and counts that start again."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from causalbench.notices import notice
from causalbench.userdata.readers.dates import read_numeric_dates
from causalbench.userdata.readers.numbers import as_numbers
from causalbench.userdata.readers.rows import Rows, share_even
from causalbench.userdata.readers.table import Table

TIME_UNIT = r"(?:[ _]?(?:[\[(].*[\])]|[mµun]?s|sec|seconds|min|minutes|h|hours|days|utc))?"
NUMBERED = r"[ _.]?(?:no\.?|nr\.?|num|number|id|idx|index|count|counter|var|code|#)?"
_WITH_TIME = r"(?:.*[^a-z])?(?:times?|timestamps?|date|datetime|onset)(?:[^a-z].*)?|start|clock"
# These are the time only if their values look it: T may be a temperature.
_COUNTER_NAME = re.compile(
    r"(?:t|ts|(?:time[ _]?)?step|index|idx|id|n|no\.?|nr\.?|row|sample|frame|tick|period|elapsed|unnamed: 0"
    rf"|year|jahr|month|week|day|tag|doy|hours?|minutes?|seconds?|sec|ms){TIME_UNIT}|{_WITH_TIME}"
)
_RECORD_NAME = re.compile(
    r"(?:.*[ _.])?(?:rec(?:ord)?|row|line|seq(?:uence)?|obs(?:ervation)?|sample|scan|frame|packet|msg|message|entry"
    rf"|counter|f?cnt|uptime|runtime|millis|epoch|m?jd|\w*year|yr|wave|round|visit){NUMBERED}{TIME_UNIT}"
)
ID_NAME = re.compile(r"id|idx|index|no\.?|nr\.?|row|unnamed: 0", re.IGNORECASE)
_STEP_NAME = re.compile(rf"(?:t|(?:time[ _]?)?step|sample|frame|tick|elapsed){TIME_UNIT}|{_WITH_TIME}")
_INPUT_NAME = re.compile("ramp|dos[ae]|set_?point|input|stim|load|price|volt|current|speed|power|force|pressure|tempe")
_DRIVING_T = 4.5
"""Beyond what a random walk gives against a trend, whose 1% point is 3.5 (Dickey and Fuller 1981)."""


def may_count(table: Table, name: str) -> bool:
    """Whether the name, or the lack of one in the first column, suggests a time or a row number."""
    return bool(_COUNTER_NAME.fullmatch(name.lower())) or (name in table.unnamed and name == table.names[0])


def counts_rows(trial: Table, name: str) -> bool:
    values, named = as_numbers(trial, name), may_count(trial, name)
    known = np.isfinite(values)
    # A hole does not make a time column a variable: it is reported when the time is read.
    if known.sum() < (3 if named else 5) or known.mean() < (0.9 if named else 1):
        return False
    rises = np.diff(values := values[known])
    forward = rises[rises > 0]
    runs_evenly = len(forward) > 0.8 * len(rises) and share_even(forward) > 0.9
    if named:
        spacing = np.diff(np.sort(values))
        is_grid = share_even(spacing) > 0.7 and np.mean(spacing > 0) > 0.9
        # Events may tie, or be listed one kind after another.
        rising = len(forward) >= (0.9 if re.fullmatch(_WITH_TIME, name.lower()) else 1) * len(rises)
        is_told = name not in trial.unnamed or read_numeric_dates(values, name) is not None
        return bool(is_grid or runs_evenly or (rising and is_told))
    if _RECORD_NAME.fullmatch(name.lower()):  # It skips the records that were lost.
        return runs_evenly or (len(forward) > 0.95 * len(rises) and np.median(forward) == 1)
    if not runs_evenly:
        return False
    # A straight ramp in steps of one differs from the rows' numbers in nothing but its name.
    by_ones, restarts = np.median(forward) == 1 and not _INPUT_NAME.search(name.lower()), values[1:][rises <= 0]
    if not len(restarts):
        return bool(by_ones or share_even(forward) < 1 or not _drives(trial, values))
    # A count that starts again within 15 rows is the phase of a stimulus.
    in_runs = by_ones and np.isin(restarts, (0, 1)).all() and len(restarts) < len(rises) / 15
    return bool(in_runs and not _drives(trial, values))


def counts_each_trial(table: Table, name: str) -> bool:
    """Whether a counter of steps falls back, and always to its first number."""
    values = as_numbers(table, name)
    return bool(_STEP_NAME.fullmatch(name.lower())) and {*values[1:][np.diff(values) <= 0]} == {values[0]}


def _drives(trial: Table, ramp: np.ndarray) -> bool:
    """Whether the ramp's last value predicts a measured column beyond that one's own last two."""
    for other in [name for name in trial.names if name not in trial.unnamed][:50]:
        values = as_numbers(trial, other)
        terms = np.column_stack([ramp[1:-1], values[1:-1], values[:-2], values[2:]])
        terms, changes = terms[np.isfinite(terms).all(axis=1)], np.diff(values)
        if len(terms) < 20 or min(np.mean(changes > 0), np.mean(changes < 0)) < 0.2:
            continue  # Another counter, a part of the date or a total.
        precision = np.linalg.pinv(np.corrcoef(terms.T))
        partial = precision[0, -1] ** 2 / (precision[0, 0] * precision[-1, -1])
        if partial * (len(terms) - 4) > _DRIVING_T**2 * (1 - partial):
            return True
    return False


def settle_restarts(table: Table, rows: Rows, *, may_split: bool, may_run_on: bool) -> Rows:
    """A count that starts again at its first number opens a trial. A logger's count of records runs on."""
    counts = pd.Series(rows.times)
    by_trial = counts.groupby(rows.trials)
    rises = by_trial.diff()
    restarts = rises <= 0
    # Shorter runs are repeated rows.
    if not 0 < restarts.mean() <= 1 / 5 or (rises == 0).any():
        return rows
    if may_split and (counts[restarts] == by_trial.transform("first")[restarts]).all():
        rows = rows.split(restarts.groupby(rows.trials).cumsum().to_numpy())
        notice(f"{table.source}: read {len(rows.labels):,} trials, since the count in {rows.clock[0]!r} starts again")
    elif may_run_on and (counts[restarts] <= 1).all():
        overflows = np.isin(1 - rises, 2 ** np.arange(3, 33)) & (counts == 0)
        steps = (rises / rises.median()).mask(restarts, np.where(overflows, 1, 2)).fillna(0)
        notice(f"{table.source}: {rows.clock[0]!r} only counts the rows and starts again, so they keep their order")
        rows = replace(rows, times=steps.groupby(rows.trials).cumsum().to_numpy(), in_steps=True)
    return rows
