"""Tables with periods across, as offices publish them: a column a year, a month of a year or an hour of a day."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from causalbench.notices import flag, notice
from causalbench.userdata.readers.clock import find_clock
from causalbench.userdata.readers.dates import holds_dates
from causalbench.userdata.readers.days import SLOTS
from causalbench.userdata.readers.layout import FEWEST_PERIODS, find_periods
from causalbench.userdata.readers.long import VALUE_NAME
from causalbench.userdata.readers.numbers import as_numbers, holds_numbers
from causalbench.userdata.readers.rows import DAY, rows_by_trial, usual_step
from causalbench.userdata.readers.spellings import CLOCK, FLAG, MONTHS, QUARTERS, as_text, mostly
from causalbench.userdata.readers.table import Dialect, Table
from causalbench.userdata.readers.units import is_quantity

_NUMBERED = {form.format(number): number for number in range(1, 13) for form in ("{}", "{:02}")}
_YEAR_OR_PART = r"(?i)\d{4}[-_ ]?(?:[a-z]{0,2}\d\d?|[a-z]{3})?"
_YEAR_MARKS = ("", "X", "Y", "F")
"""What programs put before a year to make it a name."""
_HOUR = re.compile(r"(?i)(?:(?:h|he|hr|hour|hora|stunde)[ _]?)?(\d\d?)(?::(\d\d)(?::00(?:\.0+)?)?|h)?(?: ?-.*)?")


def unfold(table: Table, dialect: Dialect) -> Table:
    """One row for each value, with the labels of its row and its period. Any other table stays as it is."""
    table = _at_one_frequency(_unfold_months(table) or _unfold_hours(table, dialect) or _unfold_periods(table) or table)
    for name in [name for name in table.names if VALUE_NAME.fullmatch(name) and table.cells[name].dtype.kind == "O"]:
        cells = [cell if is_quantity(str(cell)) else _without_flag(cell) for cell in table.cells[name]]
        table = table.with_cells(table.cells.assign(**{name: cells}))
    return table


def _unfold(table: Table, labels: pd.DataFrame, across: Sequence[str], headings: Mapping, value: str = "") -> Table:
    """`headings` are new columns, each with a cell for each of the columns `across`."""
    cells = table.cells[across].to_numpy(object)
    rows, columns = np.nonzero(pd.notna(cells))
    long = labels.iloc[rows].assign(**{name: np.take(own, columns) for name, own in headings.items()})
    # Each office has its own marks for missing, such as ": c", "(D)" and "x", and none of them has a digit.
    values = [_without_flag(cell) if re.search(r"\d", str(cell)) else np.nan for cell in cells[rows, columns]]
    long.insert(long.shape[1], value or Path(table.source).stem, values, allow_duplicates=True)
    return Table(long, long.columns, table.source, [""] * (long.shape[1] - 1) + [table.units[across[0]]], table.decimal)


def _without_flag(cell: object) -> object:
    return re.sub(FLAG, "", cell.strip()) if isinstance(cell, str) else cell


def _before(table: Table, first: str) -> pd.DataFrame:
    return table.cells.iloc[:, : table.names.index(first)]


def _unfold_months(table: Table) -> Table | None:
    across = _find_parts_of_year(table)
    before = _before(table, across[0]).columns if across else []
    if not (years := [name for name in before if np.isin(as_numbers(table, name), range(1500, 2301)).mean() > 0.9]):
        return None
    notice(f"{table.source}: read a year a row as one series; {flag('time', years[-1])} keeps the columns")
    labels = table.cells[[name for name in before if name != years[-1] and name not in table.unnamed]]
    months = range(1, 13, 12 // len(across))
    return _unfold(table, labels.assign(year=table.cells[years[-1]]), across, {"month": months})


def _find_parts_of_year(table: Table) -> list[str]:
    """The columns of the twelve months or the four quarters."""
    if len(table.unnamed) == len(table.names) in (13, 14) and table.cells.iloc[:, 0].is_unique:
        months = np.column_stack([as_numbers(table, name) for name in table.names[1:13]])
        # A fourteenth column must be their mean or their sum, in most years.
        errors = [np.abs(months.mean(axis=1) - as_numbers(table, table.names[-1]) / by) for by in (1, 12)]
        is_annual = any(np.mean(error < 0.05 * months.std(axis=1)) > 0.5 for error in errors)
        return table.names[1:13] if len(table.names) == 13 or is_annual else []
    # Q1 to Q4 beside Q5 are questions or gauges, and 1 to 12 beside 13 are channels.
    numbered = {} if {"0", "13"} & {*table.names} else _NUMBERED
    for spellings, count in ((MONTHS | numbered, 12), ({} if table.match("q5") else QUARTERS, 4)):
        found = {name: spellings[word] for name in table.names if (word := name.lower().rstrip(".")) in spellings}
        if [*found.values()] == [*range(1, count + 1)]:
            return [*found]
    return []


def _unfold_hours(table: Table, dialect: Dialect) -> Table | None:
    found = {name: match for name in table.names if (match := _HOUR.fullmatch(name))}
    seconds = np.array([3600 * int(match[1]) + 60 * int(match[2] or 0) for match in found.values()])
    if len(found) not in SLOTS or seconds[0] > 3600 or (np.diff(seconds) % DAY != DAY / len(found)).any():
        return None
    labels = _before(table, next(iter(found)))
    day = find_clock(table, rows_by_trial(table, None), None, [*labels.columns], dialect)
    is_unnamed_frame = "0" in found and labels.shape[1] == 1
    if not day.dated or round(usual_step(np.diff(np.unique(day.times))) / DAY, 1) != 1 or is_unnamed_frame:
        return None
    notice(f"{table.source}: read a day a row as one series; {flag('time', day.clock[0])} keeps the columns")
    labels = labels.drop(columns=[*table.unnamed.intersection(labels).difference(day.clock)])
    return _unfold(table, labels, [*found], {"hour": seconds[0] / 3600 + np.arange(len(found)) * 24 / len(found)})


def _unfold_periods(table: Table) -> Table | None:
    if not (periods := find_periods(table.names)):
        return None
    uses = Counter(word for word, _ in periods.values())
    across = [name for name, (word, _) in periods.items() if uses[word] >= FEWEST_PERIODS]
    words, times = zip(*(periods[name] for name in across), strict=True)
    labels = table.cells.drop(columns=across) if across[0] == table.names[0] else _before(table, across[0])
    texts = [name for name in labels.columns if not holds_numbers(labels[name])]
    dates = [name for name in texts if holds_dates(labels[name]) or mostly(CLOCK, labels[name])]
    # Channels may be numbered like years, but then the rows are times, and not each about something else.
    is_timed = labels.empty or any(labels[name].is_unique for name in (dates if texts else labels))
    if is_timed or (words[0].upper() not in _YEAR_MARKS and labels.duplicated(texts or None).mean() > 0.5):
        return None
    # Eurostat packs all labels into the first column, under a name such as unit,geo\TIME_PERIOD.
    if "\\" in (packed := labels.columns[0]):
        names = packed.partition("\\")[0].split(",")
        labels = as_text(labels[packed]).str.split(",", n=len(names) - 1, expand=True)
        labels = labels.set_axis(names[: labels.shape[1]], axis=1)
    # A label that heads several rows is often written only in the first.
    labels = labels.assign(**labels.iloc[:, : labels.notna().all().argmax()].ffill())
    notice(f"{table.source}: read the columns {across[0]!r} to {across[-1]!r} as the time")
    variables = {"variable name": words} if len(set(words)) > 1 else {}
    return _unfold(table, labels, across, variables | {"time period": times}, "value")


def _at_one_frequency(table: Table) -> Table:
    """Offices list years, quarters and months in one column. The frequency with the most values stays."""
    for name in [name for name in table.names if mostly(_YEAR_OR_PART, table.cells[name])][:1]:
        text = as_text(table.cells[name]).fillna("")
        forms = text.str.replace("[A-Za-z]{3}", "M", regex=True).str.replace(r"\d+", "0", regex=True)
        is_kept = forms == table.cells.count(axis=1).groupby(forms.to_numpy()).sum().idxmax()
        if (others := text.str.fullmatch(_YEAR_OR_PART) & ~is_kept).any():
            notice(f"{table.source}: read periods such as {text[is_kept].iloc[0]!r}, and left out the others")
            return table.with_cells(table.cells[~others.to_numpy(bool)])
    return table
