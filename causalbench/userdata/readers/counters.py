"""Columns that only count the rows, told from inputs that rise in even steps."""

import contextlib
import re

import numpy as np
import pandas as pd

from causalbench.errors import InputError
from causalbench.userdata.readers.numbers import read_numbers
from causalbench.userdata.readers.steps import has_gaps, share_even
from causalbench.userdata.readers.table import Dialect, Table

TIME_UNIT = r"(?:[ _]?(?:[\[(].*[\])]|[mµun]?s|sec|seconds|min|minutes|h|hours|days|utc))?"
NUMBERED = r"[ _.]?(?:no\.?|nr\.?|num|number|id|idx|index|count|counter|var|#)?"
# These are the time only if their values look it: T may be a temperature.
COUNTER_NAME = re.compile(
    r"(?:t|ts|(?:time[ _]?)?step|index|idx|id|n|no\.?|nr\.?|row|sample|frame|tick|period|elapsed|onset|unnamed: 0"
    rf"|year|jahr|month|week|day|tag|doy|hours?|minutes?|seconds?|sec|ms){TIME_UNIT}"
    r"|(?:.*[^a-z])?(?:time|timestamp|date|datetime)(?:[^a-z].*)?"
)
_RECORD_NAME = re.compile(
    r"(?:.*[ _.])?(?:rec(?:ord)?|row|line|seq(?:uence)?|obs(?:ervation)?|sample|scan|frame|packet|msg|message|entry"
    rf"|counter|cnt|uptime|runtime|millis|epoch|m?jd|\w*year|yr|wave|round|visit){NUMBERED}{TIME_UNIT}"
)
_INPUT_NAME = re.compile("ramp|dos[ae]|set_?point|input|stim|load|price|volt|current|speed|power|force|pressure|tempe")
_SHORTEST_RUN = 15
"""A count that starts again sooner is the phase of a stimulus, unless its name says otherwise."""
_DRIVING_T = 4.5
"""Beyond what a random walk gives against a trend, whose 1% point is 3.5 (Dickey and Fuller 1981)."""
_SAMPLE = (5000, 50)


def counts_rows(table: Table, name: str, rows: np.ndarray) -> bool:
    """`rows` are those of one trial."""
    values, named = read_counts(table, name, rows), may_count(table, name)
    known = np.isfinite(values)
    # A hole does not make a time column a variable: it is reported when the time is read.
    if known.sum() < (3 if named and len(rows) < len(table.cells) else 5) or known.mean() < (0.9 if named else 1):
        return False
    rises = np.diff(values := values[known])
    forward = rises[rises > 0]
    runs_evenly = len(forward) > 0.8 * len(rises) and share_even(forward) > 0.9
    if named:
        spacing = np.diff(np.sort(values))
        is_grid = share_even(spacing) > 0.7 and np.mean(spacing > 0) > 0.9
        return bool(is_grid or runs_evenly or (name not in table.unnamed and (rises > 0).all()))
    if not runs_evenly or _RECORD_NAME.fullmatch(name.lower()):
        return runs_evenly
    # A straight ramp in steps of one differs from the rows' numbers in nothing but its name.
    by_ones = np.median(forward) == 1 and not _INPUT_NAME.search(name.lower())
    if len(forward) == len(rises):
        return bool(by_ones or has_gaps(values) or not _drives(table, name, rows))
    restarts = values[1:][rises <= 0]
    in_runs = by_ones and np.isin(restarts, (0, 1)).all() and len(restarts) < len(rises) / _SHORTEST_RUN
    return bool(in_runs and not _drives(table, name, rows))


def may_count(table: Table, name: str) -> bool:
    """Whether the name, or the lack of one in the first column, suggests a time or a row number."""
    return bool(COUNTER_NAME.fullmatch(name.lower())) or (name in table.unnamed and name == table.names[0])


def read_counts(table: Table, name: str, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """The column as numbers, with NaN for anything else."""
    column = table.cells[name].iloc[rows]
    if column.dtype.kind not in "iuf":
        if may_count(table, name):
            with contextlib.suppress(InputError):
                if (numbers := read_numbers(table, name, Dialect())) is not None:
                    return numbers[rows]
        column = pd.to_numeric(column.astype(object), errors="coerce")
    return column.to_numpy(np.float64, na_value=np.nan)


def _drives(table: Table, name: str, rows: np.ndarray) -> bool:
    """Whether the column's last value predicts a measured column beyond that one's own last two."""
    rows = rows[: _SAMPLE[0]]
    ramp = read_counts(table, name, rows)
    for other in table.names[: _SAMPLE[1]] if name not in table.unnamed else ():
        values = read_counts(table, other, rows)
        terms = np.column_stack([ramp[1:-1], values[1:-1], values[:-2], values[2:]])
        terms, changes = terms[np.isfinite(terms).all(axis=1)], np.diff(values)
        if len(terms) < 20 or min(np.mean(changes > 0), np.mean(changes < 0)) < 0.2:
            continue  # Another counter, a part of the date or a total.
        precision = np.linalg.pinv(np.corrcoef(terms.T))
        partial = precision[0, -1] ** 2 / (precision[0, 0] * precision[-1, -1])
        if partial * (len(terms) - 4) > _DRIVING_T**2 * (1 - partial):
            return True
    return False
