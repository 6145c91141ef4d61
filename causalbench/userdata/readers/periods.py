"""Tables with a period a column and a row for each unit and indicator, as statistical offices publish them."""

import numpy as np
import pandas as pd

from causalbench.notices import listed, notice
from causalbench.userdata.readers.dates import as_text
from causalbench.userdata.readers.header import find_periods
from causalbench.userdata.readers.spellings import FLAG
from causalbench.userdata.readers.table import Table


def unfold_periods(table: Table) -> Table:
    """One row for each value, with the labels of its row and its period. Any other table stays as it is."""
    periods = find_periods(table.names)
    beside = [name for name in table.names if name not in periods]
    labels = table.cells[[name for name in beside if table.cells[name].dtype.kind == "O"]]
    if not periods or labels.empty:
        return table
    # Eurostat packs all labels into the first column, under a name such as unit,geo\TIME_PERIOD.
    if "\\" in (packed := labels.columns[0]):
        names = packed.partition("\\")[0].split(",")
        labels = as_text(labels[packed]).str.split(",", n=len(names) - 1, expand=True).rename(columns=names.__getitem__)
    cells = pd.concat([_without_flags(table.cells[name]) for name in periods], axis=1).to_numpy(object)
    rows, columns = np.nonzero(pd.notna(cells))
    when = "year" if all(map(str.isdecimal, periods.values())) else "date"
    long = labels.iloc[rows].set_axis(range(labels.shape[1]), axis=1)
    long = long.assign(when=np.array([*periods.values()], object)[columns], value=cells[rows, columns])
    notice(f"{table.source}: read the columns {listed([*periods][:1])} to {listed([*periods][-1:])} as the time")
    names = [*(None if name in table.unnamed else name for name in labels), when, "value"]
    return Table(long.infer_objects(), names, table.source, row_word=table.row_word, decimal=table.decimal)


def _without_flags(column: pd.Series) -> pd.Series:
    """Each office has its own marks for missing, such as ": c", "(D)" and "x", and none of them has a digit."""
    if column.dtype.kind != "O":
        return column
    written = column.map(lambda cell: isinstance(cell, str)).astype(bool)
    text = as_text(column).str.replace(FLAG, "", regex=True)
    return column.astype(object).mask(written, text.where(text.str.contains(r"\d", na=False)).astype(object))
