"""Which columns of a table tell the time."""

import re

import numpy as np

from causalbench.errors import InputError
from causalbench.notices import notice
from causalbench.userdata.readers.calendar import find_calendar
from causalbench.userdata.readers.counters import COUNTER_NAME, TIME_UNIT, counts_rows, may_count, read_counts
from causalbench.userdata.readers.dates import holds_dates, mostly
from causalbench.userdata.readers.days import DAY_NAME, find_days, find_time_of_day, read_day_and_time
from causalbench.userdata.readers.diaries import is_prompt, read_diary
from causalbench.userdata.readers.spellings import CLOCK
from causalbench.userdata.readers.steps import has_gaps, share_even
from causalbench.userdata.readers.table import Dialect, Table
from causalbench.userdata.readers.times import NO_TIME, Clock, read_clock

_TIME_NAME = re.compile(
    rf"(?:times?|time[ _]?stamps?|date|date[ _]?time|datum|zeit|zeitstempel|fecha|temps|yyyymm){TIME_UNIT}"
)
_CALENDAR = ("year", "quarter", "month", "week", "day", "doy", "hour", "minute", "second")
_WEEKDAY_NAME = re.compile("weekday|wday|dow|day[ _]?of[ _]?(?:the[ _]?)?week")


def find_clock(
    table: Table, wanted: str | None, trials: np.ndarray, taken: list[str], dialect: Dialect
) -> Clock | None:
    """`trials` has each row's trial, and `taken` are the columns that have another role."""
    if wanted == NO_TIME and table.match(wanted) is None:
        return None
    rows = np.flatnonzero(trials == np.bincount(trials).argmax())
    names = [name for name in table.names if name not in taken]
    days = find_days(table, names)

    def count(columns: list[str]) -> int:
        return len(table.cells[columns].iloc[rows].drop_duplicates())

    if wanted is not None:
        # A day that has several rows may yet have its hour or its prompt beside it.
        if (given := [table.find(wanted)]) not in days or count(given) == len(rows):
            return read_clock(table, given, dialect)
        days = [given]
    free = [name for name in names if _varies(table, name, rows[:100]) or _varies(table, name, rows)]
    dates = [name for name in free if holds_dates(table.cells[name])]
    clocks = [name for name in free if mostly(CLOCK, table.cells[name])]
    day, others = next(iter(days), []), [name for name in free if name not in dates]
    within = find_time_of_day(table, others) if day else []
    within = within if within and count(day + within) > count(day) else []
    if diary := read_diary(table, days, [name for name in others if name not in within + clocks], trials, dialect):
        return diary

    evident = dates + clocks
    choices = [[name] for name in free if name in evident or _TIME_NAME.fullmatch(name.lower())]
    choices = days if wanted is not None else [*choices, [*find_calendar(table).values()]]
    if not (choices := [one for one in (*choices, within and day + within) if one]):
        return _find_counter(table, free, rows, dialect)
    # The finest, and of equals the one that says most about the date.
    finest = max(choices, key=lambda one: (count(one), one[0] not in clocks, one[0] in evident, len(one)))
    if within and finest == day + within:
        return read_day_and_time(table, day, within, dialect)
    clock = read_clock(table, finest, dialect)
    if len(finest) == 1 and finest[0] not in evident + day and _is_scattered(clock.times[rows]):
        raise InputError(
            f"{table.source}: the column {finest[0]!r} is neither in order nor evenly spaced; give "
            f"--time {finest[0]!r} to sort the rows by it, or --time {NO_TIME} if it is a variable"
        )
    return clock


def _varies(table: Table, name: str, rows: np.ndarray) -> bool:
    return table.cells[name].iloc[rows].nunique() > 1


def _find_counter(table: Table, names: list[str], rows: np.ndarray, dialect: Dialect) -> Clock | None:
    if not (counters := [name for name in names if counts_rows(table, name, rows)]):
        return None
    # An evenly spaced counter hides the gaps that a real clock beside it would show.
    name = next((name for name in counters if has_gaps(read_counts(table, name, rows))), counters[0])
    if not may_count(table, name):
        notice(f"took {name!r} as the time, since it rises in even steps; --time {NO_TIME} makes it a variable")
    return read_clock(table, [name], dialect)


def find_spare_clocks(table: Table, names: list[str], rows: np.ndarray) -> list[str]:
    """Those of these columns that are a row number, a part of the date or the time again, and so no variables."""
    calendar = find_calendar(table).values()

    def tells_time(name: str) -> bool:
        word = name.lower()
        if word in _CALENDAR or DAY_NAME.fullmatch(word) or _WEEKDAY_NAME.fullmatch(word):
            return not np.isin(read_counts(table, name), (0, 1)).all()  # A flag for weekdays or daylight is an input.
        if is_prompt(name):
            return bool(np.mean(np.diff(read_counts(table, name, rows)) == 1) > 0.6)
        return bool(name in calendar or _TIME_NAME.fullmatch(word) or holds_dates(table.cells[name]))

    return [name for name in names if tells_time(name) or counts_rows(table, name, rows)]


def find_repeated_clock(table: Table, taken: list[str], dialect: Dialect) -> Clock | None:
    """A column with a counter's name whose values come several times each, as they do in a long table."""
    for name in table.names:
        if name not in taken and COUNTER_NAME.fullmatch(name.lower()):
            values = read_counts(table, name)
            distinct = np.unique(values)
            if (
                np.isfinite(values).all()
                and 5 <= len(distinct) <= len(values) / 1.5
                and share_even(np.diff(distinct)) > 0.7
            ):
                return read_clock(table, [name], dialect)
    return None


def may_restart(clock: Clock) -> bool:
    """Whether the clock is a count, whose restart opens a trial, and not a part of a date, which merely comes round."""
    return not (clock.dated or clock.in_steps) and clock.columns[0].lower() not in _CALENDAR and len(clock.columns) == 1


def is_row_number(table: Table, clock: Clock) -> bool:
    """Whether nothing in the clock's name says that it is a time."""
    name = clock.columns[0]
    is_named = may_count(table, name) or _TIME_NAME.fullmatch(name.lower()) or clock.in_steps
    return name in table.unnamed or not is_named


def _is_scattered(times: np.ndarray) -> bool:
    """Whether these look like measured durations, such as reaction times, and sorting by them would ruin the rows."""
    rises = np.diff(times)
    if len(rises) < 10 or max(np.mean(rises >= 0), np.mean(rises <= 0)) > 0.75:
        return False
    return share_even(np.diff(np.unique(times))) < 0.5
