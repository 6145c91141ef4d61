"""Which columns of a table tell the time, and each row's time."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from causalbench.errors import InputError
from causalbench.notices import flag, listed, notice
from causalbench.userdata.readers import days
from causalbench.userdata.readers.counters import ID_NAME, TIME_UNIT, counts_each_trial, counts_rows, may_count
from causalbench.userdata.readers.dates import holds_dates, read_dates, read_numeric_dates
from causalbench.userdata.readers.long import VALUE_NAME, find_keys
from causalbench.userdata.readers.numbers import as_numbers, holds_numbers, read_numbers
from causalbench.userdata.readers.rows import DAY, Rows, count_steps, share_even
from causalbench.userdata.readers.spellings import CLOCK, as_text, mostly
from causalbench.userdata.readers.table import Dialect, Table

CALENDAR = ("year", "quarter", "month", "week", "day", "doy", "hour", "minute", "second")
_TIME_NAME = re.compile(
    rf"(?:times?|time[ _]?(?:stamps?|period)|date|date[ _]?time|datum|zeit|zeitstempel|fecha|temps|yyyymm){TIME_UNIT}"
    r"|\w+_ts"
)
_WEEKDAY_NAME = re.compile("weekday|wday|dow|day[ _]?of[ _]?(?:the[ _]?)?week")
_SAMPLE_ROWS = 50_000


def sample_trial(table: Table, rows: Rows) -> Table:
    """The start of the longest trial, which is enough to tell what a column is."""
    longest = np.flatnonzero(rows.trials == np.bincount(rows.trials).argmax())
    return table.with_cells(table.cells.iloc[longest[:_SAMPLE_ROWS]])


def find_clock(table: Table, rows: Rows, wanted: str | None, names: Sequence[str], dialect: Dialect) -> Rows:
    """The rows with their times, from the `wanted` column or from those of `names` that tell it most finely."""
    if wanted == "none" and table.match(wanted) is None:
        return rows
    sample = sample_trial(table, rows)

    def count(columns: list[str]) -> int:
        return len(sample.cells[columns].drop_duplicates())

    varying = [name for name in names if sample.cells[name].nunique() > 1]
    words = [name for name in varying if mostly(r"\D+", sample.cells[name])]
    dates = [name for name in dict.fromkeys([*varying, *names]) if holds_dates(sample.cells[name])]
    calendar = days.find_calendar(sample, names)
    others = [name for name in varying if name not in (*dates, *calendar.values())]
    numbered = [name for name in others if days.DAY_NAME.fullmatch(name.lower()) and name not in words]
    in_parts = [*calendar.values()] if {"day", "day of year"} & {*calendar} else []
    day_choices = [columns for columns in (dates[:1], in_parts, numbered[:1]) if columns]
    if wanted is not None:
        # A day that has several rows may yet have its hour or its prompt beside it.
        if (given := [table.find(wanted)]) not in day_choices or count(given) == len(sample.cells):
            return _read_clock(table, rows, given, dialect)
        day_choices = [given]
    day = next(iter(day_choices), [])
    within = days.find_time_of_day(sample, [name for name in names if name not in dates + in_parts]) if day else []
    within = within if within and count(day + within) > count(day) else []
    if diary := _read_diary(table, rows, day_choices, [name for name in others if name not in within], dialect):
        return diary

    clocks = [name for name in varying if mostly(CLOCK, sample.cells[name])]
    named = [name for name in varying if _TIME_NAME.fullmatch(name.lower()) and name not in words]
    choices = [[name] for name in varying if name in dates + clocks + named]
    # A counter tells apart the days of a week, and the years that a month and a day leave open.
    is_whole = "year" in calendar and "week" not in calendar
    if is_whole or (calendar and not any(counts_rows(sample, name) for name in others)):
        choices.append([*calendar.values()])
    if not (choices := [one for one in (*(day_choices if wanted else choices), within and day + within) if one]):
        return _find_counter(table, sample, rows, varying, dialect)
    # The finest, and of equals the one that says most about the date.
    finest = max(choices, key=lambda one: (count(one), one[0] not in clocks, one[0] in dates, len(one)))
    if within and finest == day + within:
        notice(f"{table.source}: read {listed(day)} as the day and {listed(within)} as the time of day")
        rows = _read_clock(table, rows, day, dialect)
        times = rows.times * (1 if rows.dated else DAY) + days.read_time_of_day(table, within)
        return _checked(table, replace(rows, clock=finest, times=times))
    rows = _read_clock(table, rows, finest, dialect)
    if finest[0] in named and finest[0] not in dates + clocks and not rows.dated and _is_scattered(sample, finest[0]):
        raise InputError(
            f"{table.source}: the column {finest[0]!r} is neither in order nor evenly spaced; give "
            f"{flag('time', finest[0])} to sort the rows by it, or {flag('time', 'none')} if it is a variable"
        )
    return rows


def _is_scattered(trial: Table, name: str) -> bool:
    """Whether these look like measured durations, such as reaction times, and sorting by them would ruin the rows."""
    rises = np.diff(times := as_numbers(trial, name))
    in_order = len(rises) < 10 or max(np.mean(rises >= 0), np.mean(rises <= 0)) > 0.75
    return not in_order and share_even(np.diff(np.unique(times))) < 0.5


def _find_counter(table: Table, sample: Table, rows: Rows, names: Sequence[str], dialect: Dialect) -> Rows:
    spacings = {name: np.diff(np.unique(as_numbers(sample, name))) for name in names}
    counters = [name for name in names if counts_rows(sample, name)]
    # A row number that runs on hides the trials that a counter beside it would show.
    if counters and (counters[0] in table.unnamed or ID_NAME.fullmatch(counters[0])):
        counters.sort(key=lambda name: not counts_each_trial(sample, name))
    # An evenly spaced counter hides the gaps that a real clock beside it would show.
    counters.sort(key=lambda name: not (count_steps(spacings[name][spacings[name] > 0]) > 1).any())
    if not counters or is_row_number(table, counters[0]):
        # The time of a long table does not rise from row to row.
        cyclic = CALENDAR[1:] if len(names) > 3 and not any(map(VALUE_NAME.fullmatch, names)) else ()
        for name in (name for name in names if not is_row_number(table, name) and name.lower() not in cyclic):
            is_grid = len(spacings[name]) >= 4 and share_even(spacings[name]) > 0.7
            if is_grid and np.isfinite(as_numbers(table, name)).all():
                timed = _read_clock(table, rows, [name], dialect)
                if find_keys(table, timed.slots, [one for one in table.names if one not in (name, *counters)]):
                    return timed
    if counters and not may_count(table, counters[0]):
        notice(f"took {counters[0]!r} as the time, since it rises evenly; {flag('time', 'none')} makes it a variable")
    return _read_clock(table, rows, counters[:1], dialect) if counters else rows


def is_row_number(table: Table, name: str) -> bool:
    """Whether nothing in a clock's name says that it is a time."""
    return name in table.unnamed or not (may_count(table, name) or _TIME_NAME.fullmatch(name.lower()))


def find_spare_clocks(trial: Table, names: Sequence[str]) -> list[str]:
    """Those of these columns that are a row number, a part of the date or the time again, and so no variables."""
    calendar = days.find_calendar(trial, trial.names).values()

    def tells_time(name: str) -> bool:
        word = name.lower()
        if word in CALENDAR or days.DAY_NAME.fullmatch(word) or _WEEKDAY_NAME.fullmatch(word):
            return not np.isin(as_numbers(trial, name), (0, 1)).all()  # A flag for weekdays or daylight is an input.
        if days.find_prompts([name]).get(name):
            return bool(np.mean(np.diff(as_numbers(trial, name)) == 1) > 0.6)
        return bool(name in calendar or _TIME_NAME.fullmatch(word) or holds_dates(trial.cells[name]))

    return [name for name in names if tells_time(name) or counts_rows(trial, name)]


def _read_diary(table: Table, rows: Rows, day_choices: list, names: list[str], dialect: Dialect) -> Rows | None:
    """The time from a day and one of `names`, if that one counts the rows of each day."""
    prompts = {name: sure for name, sure in days.find_prompts(names).items() if sure or day_choices}
    # Within a subject's numbered day, and beside several measurements, a count is the prompt under any name.
    if len(rows.labels) > 1 and any(days.DAY_NAME.fullmatch(name.lower()) for name in names) and len(names) > 3:
        prompts = dict.fromkeys([] if any(map(VALUE_NAME.fullmatch, names)) else names, False) | prompts
    # A timestamp does not give the day: its midnight may be that of another zone.
    repeating = (columns for columns in day_choices if prompts and table.cells[columns].duplicated().mean() > 0.3)
    clocks = (_read_clock(table, rows, columns, dialect) for columns in repeating)
    day = next((one for one in clocks if not one.dated or len(np.unique(one.times % DAY)) <= 2), None)
    numbers = None if day is None else np.round((day.times - day.times.min()) / (DAY if day.dated else 1))
    for name in sorted(prompts, key=lambda name: (not prompts[name], table.cells[name].nunique())):
        if (found := days.number_prompts(table, name, numbers, rows.trials)) is not None:
            numbers, places = found.to_numpy().T
            columns, per_day = [*(day or rows).clock, name], int(np.nanmax(places)) + 1
            said = f"up to {per_day} prompts a day, and each night a gap"
            notice(f"{table.source}: read {listed(columns)} as the time: {said}")
            night = (per_day + 1) // 2  # Half as long as the waking day.
            return _checked(table, replace(rows, clock=columns, times=numbers * (per_day + night) + places))
    return None


def _read_clock(table: Table, rows: Rows, names: list[str], dialect: Dialect) -> Rows:
    column, where = table.cells[names[0]], f"{table.source}, column {names[0]!r}"
    dated = column.dtype.kind != "m"
    if len(names) > 1:
        times = days.read_calendar(table, days.find_calendar(table, names))
    elif mostly(r"(?i)day ?\d+", column):
        times, dated = days.read_numbered(table, names[0]), False
    elif dialect.date_format or not holds_numbers(column) or not (numbers := read_numbers(table, names[0], dialect)):
        times = read_dates(column, dialect.date_format, where)
    elif (dates := read_numeric_dates(numbers.values, names[0])) is None:
        times, dated = numbers.values, False
    else:
        times = dates
    if mostly(CLOCK, column) and np.ptp(times) < DAY:
        rises = pd.Series(times).groupby(rows.trials).diff()
        if rises[rises < 0].max() <= -DAY / 2:
            notice(f"{where}: the clock passes midnight, so the rows after it are taken as the next day")
            times = times + DAY * (rises < 0).groupby(rows.trials).cumsum().to_numpy()
    return _checked(table, replace(rows, clock=names, times=times, dated=dated, in_steps=False))


def _checked(table: Table, rows: Rows) -> Rows:
    if (unread := np.flatnonzero(np.isnan(rows.times))).size:
        cell = " ".join(as_text(table.cells[[*rows.clock]].iloc[unread[0]]).fillna("")).strip()[:60]
        problem = f"cannot read {cell!r} as a time" if cell else "the time is missing"
        raise InputError(
            f"{table.place(unread[0])}: {problem} in the column {listed(rows.clock)}; correct it, give its form with "
            f"{flag('date-format')}, name another with {flag('time')}, or use none: {flag('time', 'none')}"
        )
    return rows
