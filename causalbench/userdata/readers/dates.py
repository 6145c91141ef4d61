"""A column of dates or clock times as seconds since 1970."""

import re

import numpy as np
import pandas as pd

from causalbench.errors import InputError
from causalbench.notices import flag, notice
from causalbench.userdata.readers.rows import DAY, count_steps
from causalbench.userdata.readers.spellings import (
    CLOCK,
    DATE,
    MONTHS,
    OPENING_MONTHS,
    ZONES,
    as_text,
    mostly,
    spread_sample,
)

_PARTS = rf"^(.{{5,}}?)(?:(?:(?<=\d)t|,? +)(\d+[:.][\d:.,]+(?: ?[ap]m)?|\d+ ?[ap]m) ?({'|'.join(ZONES)}|[-+][\d:]+)?)?$"
"""The day, the time of day and the zone."""
_FORMS = {
    "year first": ("%Y %m %d", "%Y %m", "%Y m%m %d", "%Y m%m", "%G w%V %u", "%y %m %d"),
    "day first": ("%d %m %Y", "%d %m %y", "%d m%m %Y", "%d m%m %y"),
    "month first": ("%m %d %Y", "%m %d %y", "m%m %d %Y", "m%m %d %y"),
    "as month and year": ("%m %Y", "m%m %Y", "m%m %y", "%y m%m"),
}
"""Of days that `_plain_day` has been over."""
_COMPACT = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_YEAR = 365.2425
_SHEET_DAY_OF_1970 = 25_569
_START_OF_2000, _LEAP_DAY = 946_684_800, 59


def holds_dates(column: pd.Series) -> bool:
    """Among numbers, only those such as 20240131 can be told without a name."""
    if column.dtype.kind in "iuf":
        sample = spread_sample(column).to_numpy(np.float64)
        is_told = len(sample) > 0 and (sample.min() > 1e7 or str(column.name).lower() == "yymmdd")
        return is_told and _read_compact(sample, str(column.name)) is not None
    return column.dtype.kind in "mM" or mostly(DATE, column)


def read_dates(column: pd.Series, date_format: str | None, where: str) -> np.ndarray:
    """With NaN for what is not a date. Times with a zone are moved to UTC."""
    if column.dtype.kind == "m":
        return column.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
    if column.dtype.kind == "M":
        return to_seconds(column)
    if mostly(CLOCK, column) and date_format is None:
        return _read_time_of_day(as_text(column).str.lower())
    if mostly(r"\d{4}[-/](?:\d\d){1,2}", column) and as_text(column).drop_duplicates().str[:4].is_unique:
        column = as_text(column).str[:4]  # Fiscal years, such as 1990-91.
    try:
        seconds = to_seconds(as_text(column) if date_format else column.astype("string"), date_format or "ISO8601")
    except (ValueError, re.error) as error:
        raise InputError(f"{flag('date-format', date_format)} is not a format like %d/%m/%Y ({error})") from None
    rest = np.isnan(seconds) & column.notna().to_numpy()
    if rest.any() and not np.isnan(seconds).all():
        # A sheet that took 01/02/2024 for January and left 13/02/2024 as text has swapped the dates that it read.
        rest &= as_text(column).str.match(r"\d{4}").to_numpy(bool, na_value=False)
    if rest.any() and date_format is None:
        days, clocks, zones = (part for _, part in as_text(column[rest]).str.lower().str.extract(_PARTS).items())
        offsets = {zone: _hours_ahead(zone) for zone in zones.dropna().unique()}
        within = _read_time_of_day(clocks.fillna("0:00")) - 3600 * zones.map(offsets).to_numpy(float, na_value=0)
        seconds[rest] = _read_days(days.fillna(""), within, where)
    return seconds


def read_numeric_dates(numbers: np.ndarray, name: str) -> np.ndarray | None:
    """Numbers such as 20240131, Unix times or a spreadsheet's days; None if they are not all dates."""
    if (seconds := _read_compact(numbers, name)) is not None:
        return seconds
    low, high = numbers.min(), numbers.max()
    if re.search("date|datum|fecha", name.lower()) and low > 20_000 and high < 55_000:  # From 1954 to 2050.
        return np.round((numbers - _SHEET_DAY_OF_1970) * DAY, 3)
    # From 1989 to 2096: less than a factor of 1,000, so that the size tells the unit.
    return next((numbers / unit for unit in (1, 1e3, 1e6, 1e9) if low / unit > 6e8 and high / unit < 4e9), None)


def on_real_calendar(dates: np.ndarray) -> np.ndarray:
    """cftime's dates with a model's year stretched to a real one, so that steps stay even. Others stay."""
    if not len(dates) or not type(dates[0]).__module__.startswith("cftime"):
        return dates
    import cftime

    days_a_year = {"noleap": 365, "all_leap": 366, "360_day": 360, "julian": 365.25}.get(dates[0].calendar, _YEAR)
    return (cftime.date2num(dates, "milliseconds since 1970-01-01") * _YEAR / days_a_year).astype("M8[ms]")


def in_one_year(seconds: np.ndarray) -> np.ndarray:
    """Days without a year, given as of 2000. They have a leap day only if a row does, and may pass New Year."""
    days = (seconds - _START_OF_2000) / DAY
    next_year = (np.diff(days) < -300).any() & (days < days[0])
    if (days == _LEAP_DAY).any():
        return seconds + 366 * DAY * next_year
    return seconds + DAY * (366 - (days > _LEAP_DAY) + 365 * next_year)  # In 2001.


def full_years(short: np.ndarray) -> np.ndarray:
    """Years of two digits as the shortest span that holds them all, in the 1900s unless it fits the 2000s."""
    if not len(known := np.unique(short[np.isfinite(short)])):
        return short
    start = short[0] if len(known) == 100 else known[np.diff(known, prepend=known[-1] - 100).argmax()]
    years = start + (short - start) % 100
    return years + (2000 if start < 30 and np.nanmax(years) < 69 else 1900)


def to_seconds(dates: pd.Series | pd.DataFrame, form: str | None = None) -> np.ndarray:
    moments = pd.to_datetime(dates, format=form, errors="coerce", utc=True)
    if form and "%y" in form:
        years = moments.dt.year.to_numpy(float)
        moments = moments.mask(full_years(years % 100) < years, moments - pd.DateOffset(years=100))
    return (
        (moments.dt.tz_localize(None) - np.datetime64(0, "s"))
        .dt.total_seconds()
        .to_numpy(np.float64, na_value=np.nan, copy=True)
    )


def _read_compact(numbers: np.ndarray, name: str) -> np.ndarray | None:
    if name.lower() == "yymmdd":
        numbers = full_years(numbers // 10_000) * 10_000 + numbers % 10_000
    digits = len(f"{numbers[0]:.0f}")
    if digits not in _COMPACT or not np.isin(numbers // 10 ** (digits - 4), range(1700, 2301)).all():
        return None
    seconds = to_seconds(pd.Series(numbers.astype(np.int64)).astype("string"), _COMPACT[digits])
    return None if np.isnan(seconds).any() or (numbers % 1).any() else seconds


def _hours_ahead(zone: str) -> float:
    return ZONES[zone] if zone in ZONES else int(zone[:3].rstrip(":")) + int(f"{zone[0]}0{zone[3:].lstrip(':')}") / 60


def _read_time_of_day(text: pd.Series) -> np.ndarray:
    """1:30 is hours and minutes, and 1:30.5 minutes and seconds."""
    whole = text.str.replace(",", ".").str.replace(r"^(\d+:\d\d\.\d+)$", r"0:\1", regex=True)
    parts = whole.str.extract(r"^(\d+)(?:[:.](\d\d)(?:[:.](\d\d(?:\.\d+)?))?)? ?([ap]m)?(?: ?-.*)?$")
    hours, minutes, seconds = parts[[0, 1, 2]].astype("Float64").to_numpy(float, na_value=np.nan).T
    hours = np.where(parts[3].isna(), hours, hours % 12 + 12 * parts[3].isin(["pm"]))
    return 3600 * hours + 60 * np.nan_to_num(minutes) + np.nan_to_num(seconds)


def _plain_day(day: str) -> str:
    """Numbers between spaces. A named month is written as m1, and so is the period that it opens."""
    day = re.sub(r"^([1-4])q", r"q\1 ", day)
    day = re.sub(rf"(?<![a-z])(?:{'|'.join(OPENING_MONTHS)})\b", lambda part: f" m{OPENING_MONTHS[part[0]]}", day)
    words = [f"m{MONTHS[word]}" if word in MONTHS else word for word in re.findall(r"[mw]?\d+|[^\W\d_]+", day)]
    return " ".join(word + " 1" * word.startswith("w") for word in words if not word.isalpha())


def _read_days(days: pd.Series, within: np.ndarray, where: str) -> np.ndarray:
    """In the order that fits the whole column, or of several in the one with the most even steps."""
    codes, distinct = pd.factorize(days)
    plain, example = pd.Series(distinct).map(_plain_day), distinct[0]
    # By custom the day is first between points, and a short year is first only between hyphens.
    unusual = ["%m %d %Y", "%m %d %y"] * bool(re.match(r"\d+\.", example)) + ["%y %m %d"] * ("-" not in example)
    readings = {
        order: np.fmax.reduce([to_seconds(plain, form) for form in forms if form not in unusual])[codes] + within
        for order, forms in _FORMS.items()
    }
    for order, form in (("as month and day", "%Y m%m %d"), ("as day and month", "%Y %d m%m")):
        readings[order] = in_one_year(to_seconds("2000 " + plain, form)[codes]) + within
    unread = {order: np.isnan(seconds).sum() for order, seconds in readings.items()}
    fitting = [order for order in readings if unread[order] == min(unread.values())]
    if len(fitting) == 1 or unread[fitting[0]]:
        return readings[fitting[0]]

    breaks = {order: np.count_nonzero(count_steps(np.diff(np.unique(readings[order]))) != 1) for order in fitting}
    best, runner_up, *_ = sorted(fitting, key=lambda order: breaks[order])
    if breaks[best] < breaks[runner_up]:
        notice(f"{where}: read {example!r} {best}, which leaves fewer gaps; {flag('date-format')} overrides this")
    elif breaks[best] or not np.array_equal(np.argsort(readings[best]), np.argsort(readings[runner_up])):
        raise InputError(
            f"{where}: dates such as {example!r} can be read {best} or {runner_up}; "
            f"say which with {flag('date-format')}, such as %d/%m/%Y or %m/%d/%Y"
        )
    return readings[best]
