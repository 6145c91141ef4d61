"""A day in some columns and the time of day in others."""

import re
from collections.abc import Sequence

import numpy as np

from causalbench.notices import listed, notice
from causalbench.userdata.readers.calendar import find_calendar
from causalbench.userdata.readers.counters import NUMBERED, read_counts
from causalbench.userdata.readers.dates import holds_dates, mostly, read_dates
from causalbench.userdata.readers.spellings import CLOCK
from causalbench.userdata.readers.steps import share_even
from causalbench.userdata.readers.table import Dialect, Table
from causalbench.userdata.readers.times import DAY, Clock, checked, read_clock

DAY_NAME = re.compile(
    rf"(?:(?:study|diary|esm|ema|obs|n)[ _.]?)?(?:day|tag|dag|jour|d[ií]a)(?:[ _.](?:of|in)[ _.]study|{NUMBERED})"
)
_HOUR_NAME = re.compile(
    r"(?:hours?|hh|hhmm(?:ss)?|hrmn|stunde|uur|hora|heure|(?P<vague>h|hr|he|time|zeit|uhrzeit|tijd))"
    r"(?:[ _]?(?:ending|beginning|of[ _]?day|utc|lst|local|\(.*\)))?"
)
_MINUTE_NAME = re.compile("minutes?|min|mi|mn|mm")


def find_days(table: Table, names: Sequence[str]) -> list[list[str]]:
    """The ways in which these columns give the day: a date, a calendar that ends in days, or the day's number."""
    calendar = find_calendar(table)
    dates = [name for name in names if holds_dates(table.cells[name])]
    parts = [*calendar.values()] if [*calendar][-1:] in (["day"], ["day of year"]) else []
    named = (name for name in names if DAY_NAME.fullmatch(name.lower()) and name not in (*dates, *calendar.values()))
    numbers = [name for name in named if np.isfinite(read_counts(table, name)).mean() > 0.9]
    return [columns for columns in (dates[:1], parts, numbers[:1]) if columns]


def find_time_of_day(table: Table, names: Sequence[str]) -> list[str]:
    """A column of clock times or of hours, perhaps with one of minutes."""
    for name in names:
        if mostly(CLOCK, table.cells[name]):
            return [name]
    named = {name: found for name in names if (found := _HOUR_NAME.fullmatch(name.lower()))}
    for name in sorted(named, key=lambda name: bool(named[name]["vague"])):
        seconds = _read_hours(table, name)
        if np.isfinite(seconds).any() and (not named[name]["vague"] or _fills_day(seconds)):
            minutes = (one for one in names if _MINUTE_NAME.fullmatch(one.lower()))
            return [name, *[one for one in minutes if np.isin(read_counts(table, one), range(60)).all()][:1]]
    return []


def _fills_day(seconds: np.ndarray) -> bool:
    """HR may be a heart rate, and the time may count seconds or prompts. Those do not run evenly through a day."""
    times = np.unique(seconds)
    return bool(np.ptp(times) >= DAY / 2 and share_even(np.diff(times)) > 0.7)


def read_day_and_time(table: Table, day: list[str], within: list[str], dialect: Dialect) -> Clock:
    if mostly(CLOCK, table.cells[within[0]]):
        seconds = read_dates(table.cells[within[0]], None, table.source)
    else:
        seconds = _read_hours(table, within[0]) + sum(60 * read_counts(table, name) for name in within[1:])
        notice(f"{table.source}: read {listed(day)} as the day and {listed(within)} as the time of day")
    days = read_clock(table, day, dialect)
    return checked(table, Clock(day + within, days.times * (1 if days.dated else DAY) + seconds, days.dated))


def _read_hours(table: Table, name: str) -> np.ndarray:
    """13.5, 1330 or 133000 in seconds; all NaN unless the whole column has one of these forms."""
    numbers = read_counts(table, name)
    top = np.fmax.reduce(numbers)
    hours, rest = np.divmod(numbers * (100 if top <= 2400 else 1), 10_000)
    minutes, seconds = np.divmod(rest, 100)
    if top > 24 and (not 100 <= top <= 240_000 or (minutes > 59).any() or (seconds > 59).any()):
        return np.full(len(numbers), np.nan)
    return np.where(numbers < 0, np.nan, 3600 * numbers if top <= 24 else 3600 * hours + 60 * minutes + seconds)
