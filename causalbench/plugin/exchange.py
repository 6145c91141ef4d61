"""The CSV files through which a command gets its data and gives its scores."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from causalbench.data.pairs import Pairs
from causalbench.data.series import Series
from causalbench.errors import InputError

_MISSING = ("", "NA")


def write_data(path: Path, data: Series | Pairs) -> None:
    """A row of NaN stands between two trajectories, so that no complete window spans them."""
    if isinstance(data, Series):
        header, gap = data.names, np.full((1, data.n_columns), np.nan)
        rows = np.vstack([block for trajectory in data.trajectories for block in (gap, trajectory)][1:]).tolist()
    else:
        header = ("pair", "first", "second")
        rows = [[number, *row] for number, sample in enumerate(data.samples, 1) for row in sample.tolist()]
    lines = (",".join(map(repr, row)).replace("nan", "NaN") for row in rows)
    path.write_text("\n".join([",".join(header), *lines, ""]), encoding="utf-8")


def read_table(path: Path, shape: tuple[int, int], names: Sequence[str] = ()) -> np.ndarray:
    """The numbers, without any header or row labels, as R and pandas write by default."""
    what = f"{{{path.stem}}}"
    if not path.is_file():
        raise InputError(f"the command ended without writing {what}; write a CSV file at that path")
    with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        rows = [[cell.strip() for cell in row] for row in csv.reader(file) if row]
    header = rows.pop(0)[-shape[1] :] if len(rows) == shape[0] + 1 and _are_labels(rows[0][-shape[1] :]) else []
    labelled = all(len(row) == shape[1] + 1 for row in rows) and _are_labels([row[0] for row in rows])
    labels = [row.pop(0) for row in rows] if labelled else []
    if len(rows) != shape[0] or any(len(row) != shape[1] for row in rows):
        found = f"{len(rows)} rows of {max(map(len, rows), default=0)}"
        raise InputError(f"{what} has {found} cells; write {shape[0]} rows of {shape[1]}, separated by commas")
    try:
        table = np.array([[np.nan if cell in _MISSING else float(cell) for cell in row] for row in rows])
    except ValueError as error:
        raise InputError(f"{what} must hold numbers: {error}") from None
    for axis, given in enumerate((labels, header)):
        if names and sorted(given) == sorted(names):
            table = table.take([given.index(name) for name in names], axis)
    return table


def _are_labels(cells: Sequence[str]) -> bool:
    """Words, or a count from 0 or from 1. Other numbers are scores, of which there are then too many."""
    try:
        numbers = [float(cell) for cell in cells if cell not in _MISSING]
    except ValueError:
        return True
    return any(numbers == list(range(first, first + len(cells))) for first in (0, 1))
