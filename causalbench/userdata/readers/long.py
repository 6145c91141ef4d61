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
    r"(?:_|obs_|data_?|sample |observation |var|tag|mess)?(?:values?|val|wert|valor|valeur|reading|measurement|result)"
    r"|arithmetic mean",
    re.IGNORECASE,
)
UNIT_NAME = re.compile(r"units?(?:[ _](?:of[ _])?measure(?:ment)?)?|(?:value)?uom|einheit", re.IGNORECASE)
Wide = tuple[Table, Rows]
"""A table with a column for each variable, and the trial and the time of its rows."""
Tidy = tuple[pd.DataFrame, list[tuple[str, ...]], list[str]]
"""Each value's `trial`, `time`, `series` and `cell`, under the position of its row; and the series' names and units."""
_SLIPS = 0.02
"""The share of rows that may be duplicates by mistake, and are then reported as such."""


def melt(table: Table, rows: Rows, keys: Sequence[pd.Series], columns: Sequence[str]) -> Tidy:
    """A series for each combination of the `keys` and each of the `columns` that it has."""
    groups, labels = read_series(keys) if keys else (np.zeros(len(table.cells), int), [()])
    cells = table.cells[columns].reset_index(drop=True).set_axis(range(len(columns)), axis=1)
    values = cells.melt(value_name="cell", ignore_index=False).dropna(subset="cell" if columns[1:] else [])
    series, found = pd.factorize(groups[values.index] * len(columns) + values.pop("variable"), sort=True)
    owners, places = np.divmod(np.array(found, int), len(columns))
    has_several, names, units = np.bincount(owners) > 1, [], []
    stated = [table.cells[name].groupby(groups) for name in table.names if UNIT_NAME.fullmatch(name)]
    for owner, place in zip(owners, places, strict=True):
        names.append((*labels[owner], columns[place]) if has_several[owner] else labels[owner])
        own = spell(stated[-1].get_group(owner))[1] if stated and not columns[1:] else []
        units.append(own[0] if len(own) == 1 else table.units.get(columns[place], ""))
    return values.assign(series=series, trial=rows.trials[values.index], time=rows.times[values.index]), names, units


def widen(table: Table, rows: Rows, keys: Sequence[pd.Series], columns: Sequence[str]) -> Wide:
    """A row for each time in each trial, and a column for each series."""
    (values, names, units), slots = melt(table, rows, keys, columns), rows.slots
    refuse_duplicates(table, rows, combined(slots, read_series(keys)[0]))
    check_shape(slots.max() + 1, len(names), table.source)
    cells = values.set_axis(slots[values.index]).pivot(columns="series", values="cell").reindex(range(slots.max() + 1))
    wide = Table(cells.set_axis(table.cells.index[firsts(slots)]), names, table.source, units, table.decimal)
    notice(f"{table.source}: read {listed(columns)} as {len(wide.names):,} variables: {listed(wide.names)}")
    return wide, rows.take(firsts(slots))


def find_keys(table: Table, slots: np.ndarray, names: Sequence[str]) -> list[str]:
    """The columns of labels that tell apart the rows of one slot."""

    def share_repeated(keys: Sequence[str]) -> float:
        return pd.DataFrame({name: codes[name] for name in keys} | {"": slots}).duplicated().mean()

    if pd.Index(slots).duplicated().mean() < 10 * _SLIPS:
        return []
    most = len(slots) // 3
    keys = [name for name in names if 1 < table.cells[name].nunique() <= most and not VALUE_NAME.fullmatch(name)]
    codes = {name: read_key(table.cells[name])[0] for name in keys}
    if share_repeated(keys) >= _SLIPS:
        return []
    for name in best_labels_first(table, keys)[::-1]:
        if share_repeated(others := [key for key in keys if key != name]) < _SLIPS:
            keys = others
    return keys if combined(*(codes[name] for name in keys)).max() < most else []


def best_labels_first(table: Table, names: Sequence[str]) -> list[str]:
    """Names come before codes, and those before remarks and numbers. SDMX heads its codes in capitals."""

    def faults(name: str) -> tuple[bool, ...]:
        is_remark = UNIT_NAME.fullmatch(name) or re.search("note|flag|status|^level$|severity|source.", name.lower())
        return holds_numbers(table.cells[name]), bool(is_remark), "code" in name.lower() or name.isupper()

    return sorted(names, key=faults)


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
