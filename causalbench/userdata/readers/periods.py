"""Tables with periods across, as offices publish them: a column a year, or a row a year and a column a month."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from causalbench.notices import flag, listed, notice
from causalbench.userdata.readers.layout import find_periods
from causalbench.userdata.readers.numbers import as_numbers
from causalbench.userdata.readers.spellings import FLAG, MONTHS, QUARTERS, as_text, mostly
from causalbench.userdata.readers.table import Table

_NUMBERED = {form.format(number): number for number in range(1, 13) for form in ("{}", "{:02}")}
_PERIOD = r"(?i)^\d{4}[-_ ]?(?:(q\d)|(m?\d\d?|[a-z]{3}))?$"
"""A year, a quarter or a month."""


def unfold(table: Table) -> Table:
    """One row for each value, with the labels of its row and its period. Any other table stays as it is."""
    across, form = _find_parts_of_year(table)
    before = table.names[: table.names.index(across[0])] if across else []
    if years := [name for name in before if _holds_years(table, name)]:
        notice(
            f"{table.source}: read a year a row, with {listed(across[:1])} to {listed(across[-1:])} across, as one "
            f"series; {flag('time', years[-1])} makes each column a variable"
        )
        labels = table.cells[[name for name in before if name != years[-1] and name not in table.unnamed]]
        times = [
            [f"{year:.0f}{form}{part + 1:02}" for part in range(len(across))] for year in as_numbers(table, years[-1])
        ]
        return _unfold(table, labels, across, np.char.replace(times, "Q0", "Q"), Path(table.source).stem)
    if periods := find_periods(table.names):
        labels = table.cells.iloc[:, : table.names.index(next(iter(periods)))]
        labels = table.cells.drop(columns=[*periods]) if labels.empty else labels
        if any(kind.kind == "O" for kind in labels.dtypes):
            # Eurostat packs all labels into the first column, under a name such as unit,geo\TIME_PERIOD.
            if "\\" in (packed := labels.columns[0]) and "," in packed:
                names = packed.partition("\\")[0].split(",")
                labels = as_text(labels[packed]).str.split(",", n=len(names) - 1, expand=True)
                labels = labels.rename(columns=names.__getitem__)
            notice(
                f"{table.source}: read the columns {listed([*periods][:1])} to {listed([*periods][-1:])} as the time"
            )
            table = _unfold(table, labels, [*periods], np.tile([*periods.values()], (len(labels), 1)), "value")
    return _at_one_frequency(table)


def _unfold(table: Table, labels: pd.DataFrame, across: Sequence[str], times: np.ndarray, value: str) -> Table:
    cells = table.cells[across].to_numpy(object)
    rows, columns = np.nonzero(pd.notna(cells))
    values = pd.Series(cells[rows, columns])
    # Each office has its own marks for missing, such as ": c", "(D)" and "x", and none of them has a digit.
    text = as_text(values).str.replace(FLAG, "", regex=True).where(lambda text: text.str.contains(r"\d"))
    values = values.mask(values.map(type).eq(str), text.astype(object)).infer_objects()
    long = (
        labels.iloc[rows].set_axis(range(labels.shape[1]), axis=1).assign(when=times[rows, columns], value=values.array)
    )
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


def _find_parts_of_year(table: Table) -> tuple[list[str], str]:
    """The columns of the twelve months or the four quarters, and what stands between a year and their number."""
    if len(table.unnamed) == len(table.names) in (13, 14) and table.cells.iloc[:, 0].is_unique:
        months = np.column_stack([as_numbers(table, name) for name in table.names[1:13]])
        # A fourteenth column must be their mean or their sum, in most years.
        errors = [np.abs(months.mean(axis=1) - as_numbers(table, table.names[-1]) / by) for by in (1, 12)]
        is_annual = any(np.mean(error < 0.05 * months.std(axis=1)) > 0.5 for error in errors)
        return table.names[1:13] if len(table.names) == 13 or is_annual else [], "-"
    # Q1 to Q4 beside Q5 are questions or gauges, and 1 to 12 beside 13 are channels.
    numbered = {} if {"0", "13"} & {*table.names} else _NUMBERED
    for spellings, count, form in ((MONTHS | numbered, 12, "-"), ({} if table.match("q5") else QUARTERS, 4, "Q")):
        found = {name: spellings[word] for name in table.names if (word := name.lower().rstrip(".")) in spellings}
        if [*found.values()] == [*range(1, count + 1)]:
            return [*found], form
    return [], ""


def _holds_years(table: Table, name: str) -> bool:
    return bool(np.isin(as_numbers(table, name), range(1500, 2301)).mean() > 0.9)
