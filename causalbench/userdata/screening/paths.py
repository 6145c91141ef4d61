"""The values that a user gives variables in a what-if."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from causalbench.data.arrays import as_floats
from causalbench.errors import InputError, unknown
from causalbench.userdata.screening.recording import Recording
from causalbench.userdata.screening.series import Screened


def read_paths(given: Any, screened: Screened) -> tuple[dict[int, np.ndarray], list[str]]:
    """Each held column of the screened series with its value in each row, where NaN leaves a row as it was.

    Also a sentence for each path that leaves the range of the data.
    """
    if not (isinstance(given, Mapping) and given):
        raise InputError(f"a what-if takes a dict of variables and their values, such as {{'law': 0}}, not {given!r}")
    series, categories, values = screened.series, screened.legend.categories, screened.series.values
    paths: dict[int, np.ndarray] = {}
    notes = []
    for key, path in given.items():
        name, variable = str(key), screened.variable(key)
        if (owner := series.names[variable]) in categories:
            if name != owner:
                raise InputError(f"{name!r} is one category; give {owner!r} the category as its value")
            cells = _by_row(name, np.asarray(path, object), screened.recording)
            columns = np.flatnonzero(series.owners == variable).tolist()
            paths |= zip(columns, _indicators(name, cells, categories[name]), strict=True)
            continue
        recorded = values[:, column := screened.column(name)]
        numbers = as_floats(path(recorded.copy()) if callable(path) else path, f"the path of {name!r}")
        if np.isinf(numbers).any() or np.isnan(numbers).all():
            raise InputError(
                f"the path of {name!r} is infinite or all missing; give numbers, and NaN to leave a row as it was"
            )
        paths[column] = numbers = _by_row(name, numbers, screened.recording, in_time=callable(path))
        low, high = np.nanmin(recorded), np.nanmax(recorded)
        if outside := np.count_nonzero((numbers < low) | (numbers > high)):
            notes.append(
                f"The path of {name!r} leaves the range of the data, {low:.4g} to {high:.4g}, in {outside:,} of "
                f"{len(values):,} rows. The result there is an extrapolation, whose error the bands do not show."
            )
    if len(set(series.owners[list(paths)])) == len(screened.names):
        raise InputError("the what-if holds every variable; leave out those that you want to see")
    return paths, notes


def _indicators(name: str, cells: np.ndarray, categories: Any) -> np.ndarray:
    """(columns, rows). A number names the category that is spelt like it."""
    spelt = np.array([f"{cell:g}" if isinstance(cell, float) else str(cell) for cell in cells])
    skipped = np.isin(spelt, ["None", "nan"]) & ~np.isin(spelt, categories)
    if strangers := set(spelt[~skipped].tolist()) - set(categories):
        raise unknown(f"category of {name}", min(strangers), categories)
    return np.where(skipped, np.nan, spelt == np.array(categories[1:])[:, None])


def _by_row(name: str, path: np.ndarray, recording: Recording, *, in_time: bool = False) -> np.ndarray:
    """For the rows of the series, from a path that follows those of the user's table unless it is `in_time`."""
    rows, places = recording.rows, None
    if recording.times is not None and not in_time:
        rows, places = len(recording.times), recording.places
    if path.shape not in ((), (rows,)):
        raise InputError(
            f"the path of {name!r} has shape {path.shape}; give one value, or one for each of {rows:,} rows"
        )
    path = np.broadcast_to(path, rows)
    return path if places is None else path[places]
