"""A time that is spread over several columns: a calendar, a day with its hour, or a diary's day and prompt."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from causalbench.userdata.readers.counters import NUMBERED
from causalbench.userdata.readers.dates import full_years, in_one_year, read_dates, to_seconds
from causalbench.userdata.readers.numbers import as_numbers, holds_numbers
from causalbench.userdata.readers.rows import DAY, share_even
from causalbench.userdata.readers.spellings import CLOCK, MONTHS, as_text, mostly
from causalbench.userdata.readers.table import Table

DAY_NAME = re.compile(
    rf"(?:(?:study|diary|assessment|survey|esm|ema|obs|n)[ _.]?)?(?:day|tag|dag|jour|d[ií]a)"
    rf"(?:[ _.](?:of|in)[ _.]study|{NUMBERED})"
)
# The names of each part and its range. A name is not enough: min may be a minimum.
_PARTS = {
    "year": ("year|yr|yy|yyyy|jahr|jaar|ann[eé]e|an+o|año", range(1000, 2301)),
    "short year": ("year|yr|yy|jahr", range(100)),
    "quarter": ("quarter|qtr|qrt|q|quartal", range(1, 5)),
    "month": ("months?|mo|mon|mm|monat|maand|mois|m[eê]se?", range(1, 13)),
    "week": ("week|wk|kw", range(54)),
    "day": ("day|dy|dd|da|tag|dag|jour|d[ií]a|giorno", range(1, 32)),
    "day of year": ("doy|jday|day|day[ _]?of[ _]?year|julian[ _]?day", range(1, 367)),
    "minute": ("minutes?|min|mi|mn|mm", range(60)),
    "second": ("seconds?|sec|ss|sekunde", range(61)),
}
_HOUR_NAME = re.compile(
    r"(?:hours?|hh|hhmm(?:ss)?|hrmn|stunde|uur|hora|heure)"
    r"(?:[ _]?(?:ending|beginning|of[ _]?day|utc|lst|local|\(.*\)))?"
)
_PERHAPS_HOUR = re.compile("hour|hh|hr|stund|uur|hora|heure|time|zeit|tijd|period|interval|slot|^he?$")
_PROMPT_NAME = re.compile(
    r"(?:(?:day|daily|esm|ema|settlement|trading)[ _.]?)?(?:(?P<sure>beep|prompt|ping|notification|occasion)|signal|obs"
    r"|observation|measurement|assessment|survey|questionnaire|moment|trigger|alarm|entry|report|session|block|wave"
    r"|slot|period|interval|time[ _]?point|time[ _]?of[ _]?day|messzeitpunkt|time|t|ema|esm)"
    rf"(?:{NUMBERED}|[ _]?(?:of|in|within|per)[ _]?day)"
)
_PARTS_OF_DAY = {"morning": 1, "noon": 2, "midday": 2, "afternoon": 3, "evening": 4, "bedtime": 5, "night": 5}
_WHOLE_DATE = "year", "month", "day"
SLOTS = (24, 48, 96, 144, 288)
"""So many numbered parts fill a day, and leave no night."""


def find_calendar(table: Table, names: Sequence[str]) -> dict[str, str]:
    """The column of each part, down to at most the day. A year alone is no calendar."""
    with_year = [("year", part) for part in ("day of year", "month", "quarter", "week")]
    for order in (_WHOLE_DATE, *with_year, ("short year", "month", "day"), ("month", "day")):
        if len(found := _find_parts(table, names, order)) == len(order):
            return found
    return {}


def read_calendar(table: Table, columns: dict[str, str]) -> np.ndarray:
    parts = {part: read_numbered(table, name) for part, name in columns.items()}
    if "short year" in parts:
        parts["year"] = full_years(parts["short year"] % 100)
    month = parts.get("month", 3 * parts.get("quarter", 1) - 2)
    seconds = to_seconds(pd.DataFrame({"year": parts.get("year", 2000), "month": month, "day": parts.get("day", 1)}))
    days = parts.get("day of year", 7 * parts.get("week", 1) - 6) - 1
    return seconds + DAY * days if "year" in parts else in_one_year(seconds)


def _find_parts(table: Table, names: Sequence[str], order: Sequence[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for part in order:
        pattern, possible = _PARTS[part]
        if order == _WHOLE_DATE:  # One letter, or a place in a file without a header, tells only all three together.
            pattern += f"|{part[0]}" + f"|x{len(found)}" * (f"x{len(found)}" in table.unnamed)
        named = (name for name in names if re.fullmatch(pattern, name.lower()) and name not in found.values())
        fitting = [name for name in named if np.isin(read_numbered(table, name), possible).mean() > 0.9]
        if not fitting:
            break
        found[part] = fitting[0]
    return found


def read_numbered(table: Table, name: str) -> np.ndarray:
    """Also labels such as March, Q3, evening, "Day 3" and the hour "03 - 04"."""
    if holds_numbers(table.cells[name]):
        return as_numbers(table, name)
    text = as_text(table.cells[name]).str.lower()
    numbers = text.str.extract(r"^[a-z_ ]*(\d+) ?(?:- ?\d\d?|h|z|utc)?$")[0].astype("Float64")
    return text.map(MONTHS | _PARTS_OF_DAY).astype("Float64").fillna(numbers).to_numpy(float, na_value=np.nan)


def find_time_of_day(table: Table, names: Sequence[str]) -> list[str]:
    """A column of clock times or of hours, perhaps with those of minutes and seconds."""
    if clocks := [name for name in names if mostly(CLOCK, table.cells[name])]:
        return clocks[:1]
    sure = [name for name in names if _HOUR_NAME.fullmatch(name.lower())]
    unnamed = [name for name in names[:1] if name in table.unnamed]
    for name in (*sure, *(name for name in names if _PERHAPS_HOUR.search(name.lower())), *unnamed):
        times = read_time_of_day(table, [name])
        if np.isfinite(times).sum() > 1 and (name in sure or _runs_through_day(times, 23 if name in unnamed else 12)):
            return [name, *_find_parts(table, names, ("minute", "second")).values()]
    return []


def _runs_through_day(times: np.ndarray, hours: int) -> bool:
    """HR may be a heart rate, and the time may count seconds or prompts. Those do not fill so many hours evenly."""
    grid, rises = np.unique(times), np.diff(times)
    in_order = min(np.mean(rises < 0), np.mean(rises > 0)) < 0.3
    return bool(np.ptp(grid) >= 3600 * hours and in_order and share_even(np.diff(grid)) > 0.7)


def read_time_of_day(table: Table, columns: Sequence[str]) -> np.ndarray:
    """In seconds. All NaN unless the whole column has one form: 13.5, 1330, 133000 or the number of a slot."""
    if mostly(CLOCK, table.cells[columns[0]]):
        return read_dates(table.cells[columns[0]], None, table.source)
    numbers, *finer = (read_numbered(table, name) for name in columns)
    if (top := np.fmax.reduce(numbers)) <= 24:
        return 3600 * numbers + sum(unit * part for unit, part in zip((60, 1), finer, strict=False))
    if (slots := top - np.fmin.reduce(numbers) + 1) in SLOTS and top <= slots:
        return (numbers - np.fmin.reduce(numbers)) * DAY / slots
    hours, rest = np.divmod(numbers * (100 if top <= 2400 else 1), 10_000)
    minutes, seconds = np.divmod(rest, 100)
    is_clock = 100 <= top <= 240_000 and not ((minutes > 59) | (seconds > 59)).any()
    return np.where(is_clock, 3600 * hours + 60 * minutes + seconds, np.nan)


def find_prompts(names: Sequence[str]) -> dict[str, bool]:
    """The names that may mean a prompt, and whether they do even where nothing else points to a diary."""
    return {name: bool(found["sure"]) for name in names if (found := _PROMPT_NAME.fullmatch(name.lower()))}


def number_prompts(table: Table, name: str, days: np.ndarray | None, trials: np.ndarray) -> pd.DataFrame | None:
    """Each row's `day` and its `place` in it, from 0. Without `days`, one begins wherever the count starts again."""
    counts, sure = pd.Series(read_numbered(table, name)), find_prompts([name]).get(name)
    places = counts.rank(method="dense") - 1
    rises = places.groupby(trials).diff()
    if days is None and sure and places.max() > 1 and (rises == 1).mean() > 0.5 and (rises < 0).mean() > 0.02:
        days = (rises <= 0).groupby(trials).cumsum().to_numpy(float)
    if days is None or (counts % 1 != 0).mean() > 0.1:
        return None
    by_day = places.groupby([trials, days])
    per_day, rises = by_day.nunique(), rises[pd.Series(days).groupby(trials).diff() == 0]
    # A long table has each prompt several times, and a shuffled one has them in no order.
    in_order = (rises >= 0 if sure else rises > 0).mean() > 0.9
    if per_day.median() < 2 or not (in_order or per_day.sum() > 0.98 * len(places)):
        return None
    runs_on = places.max() + 1 >= 2 * per_day.max()
    is_prompt = sure or (not runs_on and places.max() + 1 < 24)
    return pd.DataFrame({"day": days, "place": places - runs_on * by_day.transform("min")}) if is_prompt else None
