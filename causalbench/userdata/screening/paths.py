"""The values that a user gives variables in a what-if."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from causalbench.data.arrays import as_floats
from causalbench.errors import InputError, unknown
from causalbench.userdata.screening.series import Screened


def read_paths(given: Any, screened: Screened) -> tuple[dict[int, np.ndarray], list[str]]:
    """Each held column of the screened series with its value in each row, where NaN leaves a row as it was.

    Also a sentence for each path that leaves the range of the data.
    """
    if not (isinstance(given, Mapping) and given):
        raise InputError(f"a what-if takes a dict of variables and their values, such as {{'law': 0}}, not {given!r}")
    series, legend, values = screened.series, screened.legend, screened.series.values
    labels = [label for variable in series.names for label in legend.columns(variable)]
    paths, notes = {}, []
    for name, path in given.items():
        if name in screened.names and name in legend.categories:
            columns = np.flatnonzero(series.owners == series.names.index(name)).tolist()
            paths |= zip(columns, _indicators(name, path, legend.categories[name], len(values)), strict=True)
            continue
        if name in legend.groups:
            raise InputError(
                f"{name!r} is a group; give a value to one of its columns, such as {legend.groups[name][0]!r}"
            )
        if name not in labels or series.names[series.owners[labels.index(name)]] not in screened.names:
            raise unknown("variable", str(name), screened.names)
        recorded = values[:, labels.index(name)]
        numbers = as_floats(path(recorded.copy()) if callable(path) else path, f"the path of {name!r}")
        if np.isinf(numbers).any():
            raise InputError(f"the path of {name!r} is infinite; give numbers, and NaN to leave a row as it was")
        paths[labels.index(name)] = numbers = _by_row(name, numbers, len(values))
        low, high = np.nanmin(recorded), np.nanmax(recorded)
        if outside := np.count_nonzero((numbers < low) | (numbers > high)):
            notes.append(
                f"The path of {name!r} leaves the range of the data, {low:.4g} to {high:.4g}, in {outside:,} of "
                f"{len(values):,} rows. The result there is an extrapolation, whose error the bands do not show."
            )
    return paths, notes


def _indicators(name: str, path: Any, categories: Any, rows: int) -> np.ndarray:
    """(columns, rows). A number names the category that is spelt like it."""
    cells = _by_row(name, np.asarray(path, object), rows)
    spelt = np.array([f"{cell:g}" if isinstance(cell, float) else str(cell) for cell in cells])
    skipped = np.isin(spelt, ["None", "nan"]) & ~np.isin(spelt, categories)
    if strangers := set(spelt[~skipped].tolist()) - set(categories):
        raise unknown(f"category of {name}", min(strangers), categories)
    return np.where(skipped, np.nan, spelt == np.array(categories[1:])[:, None])


def _by_row(name: str, path: np.ndarray, rows: int) -> np.ndarray:
    if path.shape not in ((), (rows,)):
        raise InputError(
            f"the path of {name!r} has shape {path.shape}; give one value, or one for each of {rows:,} rows"
        )
    return np.broadcast_to(path, rows)
