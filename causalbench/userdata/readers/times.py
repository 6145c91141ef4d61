"""The columns that tell the time, as each row's time."""

from dataclasses import dataclass

import numpy as np

from causalbench.errors import InputError
from causalbench.notices import listed, notice
from causalbench.userdata.readers.calendar import find_calendar, read_calendar
from causalbench.userdata.readers.dates import as_text, mostly, read_dates, read_numeric_dates
from causalbench.userdata.readers.numbers import read_numbers
from causalbench.userdata.readers.spellings import CLOCK, DATE
from causalbench.userdata.readers.table import Dialect, Table

NO_TIME = "none"
"""Given as the time column, this takes the rows as consecutive steps."""
DAY = 86_400


@dataclass(frozen=True)
class Clock:
    """The columns that the time is read from, and each row's time."""

    columns: list[str]
    times: np.ndarray
    dated: bool
    """Whether the times are seconds since 1970. A time of day alone counts from 1 January 1970."""
    in_steps: bool = False
    """Whether the times count steps, so that the usual interval need not be one."""


def read_clock(table: Table, names: list[str], dialect: Dialect) -> Clock:
    first = table.cells[names[0]]
    where = f"{table.source}, column {names[0]!r}"
    dated = first.dtype.kind != "m"
    if len(names) > 1:
        times = read_calendar(table, find_calendar(table))
    elif mostly(CLOCK, first):
        by_piece = np.split(
            read_dates(first, dialect.date_format, where), np.cumsum([one.rows for one in table.pieces])[:-1]
        )
        times = np.concatenate([_past_midnight(some, where) for some in by_piece])
    elif dialect.date_format or mostly(DATE, first) or (numbers := read_numbers(table, names[0], dialect)) is None:
        times = read_dates(first, dialect.date_format, where)
    elif (dates := read_numeric_dates(numbers, names[0])) is None:
        times, dated = numbers, False
    else:
        times = dates
    return checked(table, Clock(names, times, dated))


def checked(table: Table, clock: Clock) -> Clock:
    names = clock.columns
    if (unread := np.flatnonzero(np.isnan(clock.times))).size:
        cell = " ".join(as_text(table.cells[names].iloc[unread[0]]).fillna("")).strip()[:60]
        problem = f"cannot read {cell!r} as a time" if cell else "the time is missing"
        columns = listed(names) if len(names) > 1 else f"the column {names[0]!r}"
        raise InputError(
            f"{table.place(unread[0])}: {problem} in {columns}; correct it, give its form with "
            f"--date-format, or name another column with --time (--time {NO_TIME} takes the rows as they come)"
        )
    return clock


def _past_midnight(seconds: np.ndarray, where: str) -> np.ndarray:
    """Times of day, counted on into the next day if they only ever fall from late in one to early in the next."""
    rises = np.diff(seconds, prepend=seconds[0])
    falls = rises[rises < 0]
    if not falls.size or falls.max() > -DAY / 2 or np.ptp(seconds) >= DAY:
        return seconds
    notice(f"{where}: the clock passes midnight, so the rows after it are taken as the next day")
    return seconds + DAY * np.cumsum(rises < 0)
