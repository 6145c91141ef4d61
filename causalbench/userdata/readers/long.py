"""Long tables, in which a row holds one time, the name of one variable and its value."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from causalbench.notices import listed, notice
from causalbench.userdata.readers.counters import counts_rows
from causalbench.userdata.readers.levels import read_key, spell
from causalbench.userdata.readers.numbers import holds_numbers, read_numbers
from causalbench.userdata.readers.rows import Rows, combined, firsts, refuse_duplicates
from causalbench.userdata.readers.table import Dialect, Table
from causalbench.userdata.screening.limits import check_shape

VALUE_NAME = re.compile(
    r"(?:_|obs_|data_?|sample |observation )?(?:values?|val|wert|reading|measurement|result)|arithmetic mean", re.I
)
UNIT_NAME = re.compile(r"units?(?:[ _](?:of[ _])?measure(?:ment)?)?|uom|einheit", re.IGNORECASE)
Wide = tuple[Table, Rows]
"""A table with a column for each variable, and the trial and the time of its rows."""
_SLIPS = 0.02
"""The share of rows that may be duplicates by mistake, and are then reported as such."""


def find_keys(table: Table, slots: np.ndarray, names: Sequence[str]) -> list[str]:
    """The columns of labels that tell apart the rows of one slot. Names are preferred to codes and units."""

    def share_repeated(keys: Sequence[str]) -> float:
        return pd.DataFrame({name: codes[name] for name in keys} | {"": slots}).duplicated().mean()

    if pd.Index(slots).duplicated().mean() < 10 * _SLIPS:
        return []
    most = len(slots) // 3
    keys = [name for name in names if 1 < table.cells[name].nunique() <= most and not VALUE_NAME.fullmatch(name)]
    codes = {name: read_key(table.cells[name])[0] for name in keys}
    if share_repeated(keys) >= _SLIPS:
        return []
    for name in sorted(keys, key=lambda name: _is_poor_name(table, name))[::-1]:
        if share_repeated(others := [key for key in keys if key != name]) < _SLIPS:
            keys = others
    return keys if combined(*(codes[name] for name in keys)).max() < most else []


def _is_poor_name(table: Table, name: str) -> tuple[bool, ...]:
    is_remark = UNIT_NAME.fullmatch(name) or re.search("note|flag|status|source", name.lower())
    return holds_numbers(table.cells[name]), bool(is_remark), "code" in name.lower()


def read_series(columns: Sequence[pd.Series]) -> tuple[np.ndarray, list[tuple[str, ...]]]:
    """Each row's number among the combinations of these labels, and the combinations."""
    keys = [read_key(column) for column in columns]
    series = combined(*(codes for codes, _ in keys))
    return series, [tuple(labels[codes[row]] for codes, labels in keys) for row in firsts(series)]


def find_values(table: Table, names: Sequence[str], series: np.ndarray, dialect: Dialect) -> list[str]:
    """The columns of numbers that change within a series; of several, only one that is called the value."""
    changing = [name for name in names if table.cells[name].groupby(series).nunique().max() > 1]
    if len(named := [name for name in changing if VALUE_NAME.fullmatch(name)]) == 1:
        read_numbers(table, named[0], dialect)  # A stray word is reported while its line is known.
        return named
    first = table.with_cells(table.cells[series == series[0]])
    return [name for name in changing if not counts_rows(first, name) and read_numbers(table, name, dialect)]


def series_units(table: Table, series: np.ndarray, value: str) -> list[str]:
    """From the column of units, for each series that has just one."""
    names = [name for name in table.names if UNIT_NAME.fullmatch(name)]
    given = [spell(units)[1] if names else [] for _, units in table.cells[(names or [value])[-1]].groupby(series)]
    return [own[0] if len(own) == 1 else table.units.get(value, "") for own in given]


def widen(table: Table, rows: Rows, keys: Sequence[pd.Series], values: Sequence[str]) -> Wide:
    """A row for each time in each trial, and a column for each series and each of the `values` that it has."""
    (series, labels), slots = read_series(keys), rows.slots
    refuse_duplicates(table, rows, combined(slots, series))
    check_shape(slots.max() + 1, len(labels) * len(values), table.source)
    units = series_units(table, series, values[0]) if len(values) == 1 else None
    columns = []
    for number, cells in table.cells[values].set_axis(slots).groupby(series):
        filled = [value for value in values if cells[value].notna().any()]
        for value in filled:
            name = (*labels[number], value) if len(filled) > 1 else labels[number]
            unit = units[number] if units else table.units.get(value, "")
            columns.append((cells[value].reindex(range(slots.max() + 1)), name, unit))
    cells, names, own_units = zip(*columns, strict=True)
    whole = pd.concat(cells, axis=1).set_axis(table.cells.index[firsts(slots)])
    wide = Table(whole, names, table.source, own_units, table.decimal)
    notice(f"{table.source}: read {listed(values)} as {len(wide.names):,} variables: {listed(wide.names)}")
    return wide, rows.take(firsts(slots))
