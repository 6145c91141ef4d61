"""Tables with periods across, as offices publish them: a column a year, a month of a year or an hour of a day."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from causalbench.notices import flag, notice
from causalbench.userdata.readers.clock import find_clock
from causalbench.userdata.readers.days import SLOTS
from causalbench.userdata.readers.layout import find_periods
from causalbench.userdata.readers.numbers import as_numbers
from causalbench.userdata.readers.rows import DAY, rows_by_trial, usual_step
from causalbench.userdata.readers.spellings import FLAG, MONTHS, QUARTERS, as_text, mostly
from causalbench.userdata.readers.table import Dialect, Table

_NUMBERED = {form.format(number): number for number in range(1, 13) for form in ("{}", "{:02}")}
_MONTH_ENDINGS = [f"-{month:02}-01" for month in range(1, 13)]
_PERIOD = r"(?i)^\d{4}[-_ ]?(?:(q\d)|(m?\d\d?|[a-z]{3}))?$"
"""A year, a quarter or a month."""
_HOUR = re.compile(r"(?i)(?:(?:h|he|hr|hour|hora|stunde)[ _]?)?(\d\d?)(?::(\d\d)(?::00(?:\.0+)?)?|h)?(?: ?-.*)?")


def unfold(table: Table, dialect: Dialect) -> Table:
    """One row for each value, with the labels of its row and its period. Any other table stays as it is."""
    across, endings = _find_parts_of_year(table)
    before = table.names[: table.names.index(across[0])] if across else []
    if year := next((name for name in before[::-1] if _holds_years(as_numbers(table, name))), None):
        notice(f"{table.source}: read a year a row as one series; {flag('time', year)} keeps the columns")
        labels = table.cells[[name for name in before if name != year and name not in table.unnamed]]
        times = [[f"{number:.0f}{ending}" for ending in endings] for number in as_numbers(table, year)]
        return _unfold(table, labels, across, np.array(times), Path(table.source).stem)
    if hours := _find_hours(table):
        before = table.names[: table.names.index(next(iter(hours)))]
        day = find_clock(table, rows_by_trial(table, None), None, before, dialect)
        is_unnamed_frame = "0" in hours and len(before) == 1
        if day.dated and round(usual_step(np.diff(np.unique(day.times))) / DAY, 1) == 1 and not is_unnamed_frame:
            notice(f"{table.source}: read a day a row as one series; {flag('time', day.clock[0])} keeps the columns")
            labels = table.cells[[name for name in before if name not in (*day.clock, *table.unnamed)]]
            moments = np.add.outer(day.times, [*hours.values()]).astype("M8[s]")
            return _unfold(table, labels, [*hours], moments, Path(table.source).stem)
    if periods := find_periods(table.names):
        first, *_, last = periods
        labels = table.cells.iloc[:, : table.names.index(first)]
        labels = table.cells.drop(columns=[*periods]) if labels.empty else labels
        if any(kind.kind == "O" for kind in labels.dtypes):
            # Eurostat packs all labels into the first column, under a name such as unit,geo\TIME_PERIOD.
            if "\\" in (packed := labels.columns[0]):
                names = packed.partition("\\")[0].split(",")
                labels = as_text(labels[packed]).str.split(",", n=len(names) - 1, expand=True)
                labels = labels.rename(columns=dict(enumerate(names)))
            notice(f"{table.source}: read the columns {first!r} to {last!r} as the time")
            table = _unfold(table, labels, [*periods], np.tile([*periods.values()], (len(labels), 1)), "value")
    return _at_one_frequency(table)


def _unfold(table: Table, labels: pd.DataFrame, across: Sequence[str], times: np.ndarray, value: str) -> Table:
    cells = table.cells[across].to_numpy(object)
    rows, columns = np.nonzero(pd.notna(cells))
    # Each office has its own marks for missing, such as ": c", "(D)" and "x", and none of them has a digit.
    values = [
        cell if not isinstance(cell, str) else re.sub(FLAG, "", cell.strip()) if re.search(r"\d", cell) else np.nan
        for cell in cells[rows, columns]
    ]
    long = labels.iloc[rows].set_axis(range(labels.shape[1]), axis=1).assign(time=times[rows, columns], value=values)
    names = [*(None if name in table.unnamed else name for name in labels), "time period", value]
    return Table(long, names, table.source, [""] * (len(names) - 1) + [table.units[across[0]]], table.decimal)


def _at_one_frequency(table: Table) -> Table:
    """Offices list years, quarters and months in one column. The frequency with the most values stays."""
    for name in [name for name in table.names if mostly(_PERIOD, table.cells[name])][:1]:
        text = as_text(table.cells[name])
        kinds = text.str.extract(_PERIOD).notna().to_numpy() @ [1, 2]
        kept = np.bincount(kinds, table.cells.count(axis=1)).argmax()
        if (others := text.str.match(_PERIOD).to_numpy(bool, na_value=False) & (kinds != kept)).any():
            notice(f"{table.source}: read the {('years', 'quarters', 'months')[kept]}, and left out the other periods")
            return table.with_cells(table.cells[~others])
    return table


def _find_parts_of_year(table: Table) -> tuple[list[str], list[str]]:
    """The columns of the twelve months or the four quarters, and how the date of each ends."""
    if len(table.unnamed) == len(table.names) in (13, 14) and table.cells.iloc[:, 0].is_unique:
        months = np.column_stack([as_numbers(table, name) for name in table.names[1:13]])
        # A fourteenth column must be their mean or their sum, in most years.
        errors = [np.abs(months.mean(axis=1) - as_numbers(table, table.names[-1]) / by) for by in (1, 12)]
        is_annual = any(np.mean(error < 0.05 * months.std(axis=1)) > 0.5 for error in errors)
        return table.names[1:13] if len(table.names) == 13 or is_annual else [], _MONTH_ENDINGS
    # Q1 to Q4 beside Q5 are questions or gauges, and 1 to 12 beside 13 are channels.
    numbered = {} if {"0", "13"} & {*table.names} else _NUMBERED
    quarters = {} if table.match("q5") else QUARTERS
    for spellings, endings in ((MONTHS | numbered, _MONTH_ENDINGS), (quarters, _MONTH_ENDINGS[::3])):
        found = {name: spellings[word] for name in table.names if (word := name.lower().rstrip(".")) in spellings}
        if [*found.values()] == [*range(1, len(endings) + 1)]:
            return [*found], endings
    return [], []


def _find_hours(table: Table) -> dict[str, int]:
    """The columns of a day's hours or shorter parts, each with its seconds since midnight."""
    found = {name: match for name in table.names if (match := _HOUR.fullmatch(name))}
    seconds = np.array([3600 * int(match[1]) + 60 * int(match[2] or 0) for match in found.values()])
    if len(found) not in SLOTS or seconds[0] > 3600 or (np.diff(seconds) % DAY != DAY / len(found)).any():
        return {}
    return dict(zip(found, seconds[0] + DAY // len(found) * np.arange(len(found)), strict=True))


def _holds_years(numbers: np.ndarray) -> bool:
    return bool(np.isin(numbers, range(1500, 2301)).mean() > 0.9)
