"""Long tables, in which a row holds one time, the name of one variable and its value."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from causalbench.userdata.readers.header import Heading
from causalbench.userdata.readers.levels import label_key, spell
from causalbench.userdata.readers.numbers import read_amounts
from causalbench.userdata.readers.table import Dialect, Table
from causalbench.userdata.screening.limits import MAX_COLUMNS, check_shape

VALUE_NAME = re.compile(r"_?(?:obs_)?(?:values?|val|wert|reading|measurement|result)", re.IGNORECASE)
_UNIT_NAME = re.compile(r"units?(?:_measure)?|uom|einheit", re.IGNORECASE)
_MOST_CANDIDATES = 8
_SLIPS = 0.02
"""The share of rows that may be duplicates by mistake, and are then reported as such."""


def find_keys(table: Table, slots: np.ndarray, taken: Sequence[str]) -> list[str]:
    """One or two columns of labels that tell apart the rows of one slot, which is a time within a trial."""
    if repeated(slots).mean() < 10 * _SLIPS:
        return []
    most = min(MAX_COLUMNS, len(slots) // 3)
    labels = [name for name in table.names if name not in taken and 1 < table.cells[name].nunique() <= most]
    labels.sort(key=lambda name: (table.cells[name].dtype.kind in "biuf", bool(_UNIT_NAME.fullmatch(name))))
    codes = {name: read_key(table.cells[name])[0] for name in labels[:_MOST_CANDIDATES]}
    for keys in [*combinations(codes, 1), *combinations(codes, 2)]:
        if repeated(slots, *(codes[name] for name in keys)).mean() < _SLIPS:
            return [name for name in table.names if name in keys]
    return []


def repeated(*columns: np.ndarray) -> np.ndarray:
    """Whether each row equals an earlier one."""
    return pd.DataFrame(dict(enumerate(columns))).duplicated().to_numpy()


def read_key(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's number among the labels, in the order in which they first come, and the labels. Empty is one too."""
    codes, spellings = spell(column)
    spellings.append("")
    merged = pd.factorize(np.array([label_key(spelling) for spelling in spellings], object))[0]
    firsts = np.unique(merged, return_index=True)[1]
    return merged[codes], [spellings[first] for first in firsts]


def find_values(table: Table, free: Sequence[str], series: np.ndarray, dialect: Dialect) -> list[str]:
    """The columns of numbers that change within a series; of several, only one that is called the value."""
    changing = [name for name in free if table.cells[name].groupby(series).nunique().max() > 1]
    if len(named := [name for name in changing if VALUE_NAME.fullmatch(name)]) == 1:
        read_amounts(table, named[0], dialect)  # A stray word is reported while its line is known.
        return named
    return [name for name in changing if read_amounts(table, name, dialect)]


def widen(
    table: Table, slots: np.ndarray, series: np.ndarray, names: Sequence[Sequence[str]], values: Sequence[str]
) -> Table:
    """One row a slot, and a column for each series and column of values. Each of `names` is in its parts."""
    firsts = np.unique(slots, return_index=True)[1]
    check_shape(len(firsts), len(names) * len(values), table.source)
    units = next((table.cells[name] for name in table.names if _UNIT_NAME.fullmatch(name)), None)
    columns, headings = [], []
    for number, rows in pd.Series(series).groupby(series).indices.items():
        given = [] if units is None else spell(units.iloc[rows])[1]
        for value in values:
            columns.append(table.cells[value].iloc[rows].set_axis(slots[rows]).reindex(range(len(firsts))))
            parts = [*names[number], value] if len(values) > 1 else names[number]
            headings.append(Heading(parts, given[0] if len(given) == len(values) == 1 else table.units.get(value, "")))
    cells = pd.concat(columns, axis=1).set_axis(table.cells.index[firsts])
    return Table(cells, headings, table.source, row_word=table.row_word, decimal=table.decimal)
