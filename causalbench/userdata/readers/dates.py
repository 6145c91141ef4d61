"""A column of dates or clock times as seconds."""

import re

import numpy as np
import pandas as pd

from causalbench.errors import InputError
from causalbench.notices import notice
from causalbench.userdata.readers.spellings import CLOCK, DATE, ZONES
from causalbench.userdata.readers.steps import count_steps

_YEAR_LAST = r"^(?:[A-Za-z]+,? )?(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)(?:[T, ]+(.*))?$"
_MONTH_AND_NUMBER = r"^([A-Za-z]{3})[a-z]*\.?[- ]?(\d\d)$"
_QUARTER = r"^(\d{4})[-: ]?Q([1-4])$"
_COMPACT = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_DATE_NAME = re.compile("date|datum|fecha", re.IGNORECASE)
_NEW_YEAR = {"month": 1, "day": 1, "hour": 0, "minute": 0, "second": 0, "microsecond": 0}
_SHEET_DAY_OF_1970 = 25_569
_SHEET_DAYS = (20_000, 55_000)
"""From 1954 to 2050, in the days by which a spreadsheet shows a date that has lost its format."""
_UNIX_TIMES = (6e8, 4e9)
"""From 1989 to 2096: less than a factor of 1,000, so that the size tells the unit."""


def as_text(column: pd.Series) -> pd.Series:
    return column.astype("string").str.strip()


def mostly(pattern: re.Pattern[str], column: pd.Series) -> bool:
    """Whether most cells are dates, or clock times, going by a sample."""
    if column.dtype.kind in "biufc":
        return False
    sample = as_text(column.dropna().head(50))
    return sum(bool(pattern.fullmatch(cell)) for cell in sample) > len(sample) / 2


def holds_dates(column: pd.Series) -> bool:
    """Going by a sample. Among numbers, only those such as 20240131 can be told without a name."""
    if column.dtype.kind in "iuf":
        sample = column.dropna().head(50).to_numpy(np.float64)
        return len(sample) > 0 and 1e7 < sample.min() <= sample.max() < 1e14 and _read_compact_dates(sample) is not None
    return column.dtype.kind in "mM" or mostly(DATE, column)


def read_dates(column: pd.Series, date_format: str | None, where: str) -> np.ndarray:
    """Seconds since 1970, with NaN for what is not a date. Times with a zone are moved to UTC."""
    if column.dtype.kind == "M":
        return to_seconds(column)
    if column.dtype.kind == "m":
        return column.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
    text = as_text(column)
    if date_format is not None:
        try:
            return to_seconds(pd.to_datetime(text, format=date_format, errors="coerce", utc=True))
        except (ValueError, re.error) as error:
            raise InputError(f"--date-format {date_format!r} is not a format like %d/%m/%Y ({error})") from None
    if mostly(CLOCK, text):
        return _read_clock(text)
    if mostly(re.compile(_YEAR_LAST), text):
        return _choose(_read_year_last(text), text.iloc[0], where)
    if mostly(re.compile(_MONTH_AND_NUMBER), text):
        return _choose(_read_month_and_number(text), text.iloc[0], where)
    return _read_unambiguous(text)


def read_numeric_dates(numbers: np.ndarray, name: str) -> np.ndarray | None:
    """Numbers such as 20240131, Unix times or a spreadsheet's days as seconds; None if they are not all dates."""
    if np.isnan(numbers).any():
        return None
    if (seconds := _read_compact_dates(numbers)) is not None:
        return seconds
    if _DATE_NAME.search(name) and _SHEET_DAYS[0] < numbers.min() and numbers.max() < _SHEET_DAYS[1]:
        return np.round((numbers - _SHEET_DAY_OF_1970) * 86_400, 3)
    for per_second in (1, 1e3, 1e6, 1e9):
        if _UNIX_TIMES[0] < numbers.min() / per_second and numbers.max() / per_second < _UNIX_TIMES[1]:
            return numbers / per_second
    return None


def _read_compact_dates(numbers: np.ndarray) -> np.ndarray | None:
    digits = len(str(int(numbers[0])))
    years = numbers // 10 ** (digits - 4)
    if digits not in _COMPACT or (numbers % 1).any() or years.min() < 1700 or years.max() > 2300:
        return None
    text = pd.Series(numbers.astype(np.int64)).astype("string")
    seconds = to_seconds(pd.to_datetime(text, format=_COMPACT[digits], errors="coerce"))
    return None if np.isnan(seconds).any() else seconds


def on_real_calendar(dates: np.ndarray) -> np.ndarray:
    """cftime's dates with each of a model's years spread over the real one, so that steps stay even. Others stay."""
    if not len(dates) or not type(dates[0]).__module__.startswith("cftime"):
        return dates
    import cftime

    years = np.array([date.year for date in dates])
    bounds = [[dates[0].replace(year=year, **_NEW_YEAR) for year in years + later] for later in (0, 1)]
    now, start, end = (cftime.date2num(np.asarray(some), "seconds since 1970-01-01") for some in (dates, *bounds))
    real_start, real_end = ((years + later - 1970).astype("M8[Y]").astype("M8[ms]") for later in (0, 1))
    return real_start + np.round((now - start) / (end - start) * (real_end - real_start).astype(float)).astype("m8[ms]")


def to_seconds(dates: pd.Series) -> np.ndarray:
    since = pd.to_datetime(dates, utc=True).dt.tz_localize(None) - np.datetime64(0, "s")
    return since.dt.total_seconds().to_numpy(np.float64, na_value=np.nan, copy=True)


def _read_unambiguous(text: pd.Series) -> np.ndarray:
    seconds = to_seconds(pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True))
    rest = np.isnan(seconds)
    # Left to itself, the parser of mixed forms would also make a date of "5" or guess at 01/02/2024.
    rest[rest] = text[rest].map(_is_spelled_out, na_action="ignore").to_numpy(bool, na_value=False)
    if rest.any():
        seconds[rest] = _read_spelled_out(text[rest].str.upper())
    return seconds


def _read_spelled_out(text: pd.Series) -> np.ndarray:
    """Dates with a month's name, AM or PM, a zone's name, a week or quarter, or 24:00 for the end of a day."""
    if mostly(re.compile(r"\d{4}-?W\d\d"), text):
        return to_seconds(pd.to_datetime(text.str.replace("-", "") + "1", format="%GW%V%u", errors="coerce"))
    if mostly(re.compile(_QUARTER), text):
        year, quarter = (part.astype("Float64") for _, part in text.str.extract(_QUARTER).items())
        parts = pd.DataFrame({"year": year, "month": 3 * quarter - 2, "day": 1}).astype(float)
        return to_seconds(pd.to_datetime(parts, errors="coerce"))
    zone, end_of_day = rf" ?({'|'.join(ZONES)})$", r"([ T])24:00"
    hours = 24 * text.str.count(end_of_day) - text.str.extract(zone)[0].map(ZONES).astype("Float64").fillna(0)
    plain = text.str.replace(zone, "", regex=True).str.replace(end_of_day, r"\g<1>00:00", regex=True)
    return to_seconds(pd.to_datetime(plain, format="mixed", errors="coerce", utc=True)) + 3600 * hours.to_numpy(float)


def _is_spelled_out(cell: str) -> bool:
    return bool(DATE.fullmatch(cell)) and not re.match(_YEAR_LAST, cell)


def _read_clock(text: pd.Series) -> np.ndarray:
    if text.str.lower().str.endswith("m").any():
        return _read_unambiguous("1970-01-01 " + text)
    # 1:30.5 is minutes and seconds, and 1:30 is hours and minutes.
    whole = text.str.replace(",", ".").str.replace(r"^(\d+:\d\d\.\d+)$", r"0:\1", regex=True)
    whole = whole.where(text.str.fullmatch(CLOCK.pattern)).str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True)
    return pd.to_timedelta(whole, errors="coerce").dt.total_seconds().to_numpy(np.float64, na_value=np.nan)


def _read_year_last(text: pd.Series) -> dict[str, np.ndarray]:
    """Dates such as 01/02/2024, in each order that their form allows."""
    first, mark, second, last, clock = (part for _, part in text.str.extract(_YEAR_LAST).items())
    orders = {"day first": (last, second, first)}
    if not mark.eq(".").any():
        orders["month first"] = (last, first, second)
    if mark.eq("-").any() and last.str.len().max() == 2:
        orders["year first"] = (first, second, last)
    readings = {}
    for order, (year, month, day) in orders.items():
        century = year.str.len().eq(2).map({True: "20", False: ""}).mask(year.str.fullmatch("69|[7-9][0-9]"), "19")
        iso = century.astype("string") + year + "-" + month.where(month.astype("Int64") <= 12) + "-" + day
        readings[order] = _read_unambiguous((iso + " " + clock.fillna("")).str.strip())
    return readings


def _read_month_and_number(text: pd.Series) -> dict[str, np.ndarray]:
    """Dates such as Jan-24, which is how spreadsheets write a month."""
    short = text.str.replace(_MONTH_AND_NUMBER, r"\1 \2", regex=True)
    return {
        "as month and year": to_seconds(pd.to_datetime(short, format="%b %y", errors="coerce")),
        "as month and day": to_seconds(pd.to_datetime("2000 " + short, format="%Y %b %d", errors="coerce")),
    }


def _choose(readings: dict[str, np.ndarray], example: str, where: str) -> np.ndarray:
    """The reading that fits the whole column, or of several the one with the most even steps."""
    unread = {order: np.isnan(seconds).sum() for order, seconds in readings.items()}
    fitting = [order for order in readings if unread[order] == min(unread.values())]
    if len(fitting) == 1 or unread[fitting[0]]:
        return readings[fitting[0]]

    steps = {order: count_steps(np.diff(np.unique(readings[order]))) for order in fitting}
    breaks = {order: np.count_nonzero(steps[order] != 1) for order in fitting}
    best, runner_up, *_ = sorted(fitting, key=lambda order: breaks[order])
    if breaks[best] < breaks[runner_up]:
        notice(f"{where}: read dates such as {example!r} {best}, which leaves fewer gaps; --date-format overrides this")
    elif breaks[best] or not np.array_equal(np.argsort(readings[best]), np.argsort(readings[runner_up])):
        raise InputError(
            f"{where}: dates such as {example!r} can be read {best} or {runner_up}; "
            "say which with --date-format, such as %d/%m/%Y or %m/%d/%Y"
        )
    return readings[best]
