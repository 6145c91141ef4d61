"""Files, frames or arrays as one recording: several tables are trials, or else variables to join on time."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causalbench.data.calendar import Calendar
from causalbench.data.series import Series
from causalbench.errors import InputError, unknown
from causalbench.notices import counted, flag, listed, notice
from causalbench.userdata.readers.dates import holds_dates
from causalbench.userdata.readers.files import read_file, unpacked_name
from causalbench.userdata.readers.frames import frame_table
from causalbench.userdata.readers.levels import read_levels
from causalbench.userdata.readers.numbers import Variable, holds_numbers
from causalbench.userdata.readers.periods import unfold
from causalbench.userdata.readers.rows import Rows, lay_out
from causalbench.userdata.readers.sentinels import blank_sentinels
from causalbench.userdata.readers.spellings import MONTHS, QUARTERS
from causalbench.userdata.readers.table import Dialect, Roles, Table, clean_name, end_to_end, places
from causalbench.userdata.readers.trials import read_trials
from causalbench.userdata.screening.length import check_upright
from causalbench.userdata.screening.limits import check_shape, within_memory
from causalbench.userdata.screening.recording import Recording


@within_memory("the data")
def read_recording(data: Any, roles: Roles, dialect: Dialect, *, join: bool = False) -> Recording:
    """`data` is a path, a data frame, a `Table`, an array or a `Series`, or a list of any of the first four."""
    items = list(data) if isinstance(data, list | tuple) else [data]
    if not items:
        raise InputError("found no data; give a file, a data frame or an array")
    if roles.columns is not None:
        roles = replace(roles, columns=[*roles.columns, *(name for group in roles.groups.values() for name in group)])
    if not any(isinstance(item, str | os.PathLike | pd.DataFrame | Table) for item in items):
        if join or roles.time is not None or roles.trial is not None:
            raise InputError("time, trial and join need named columns; give a data frame or a file")
        return _from_series(data if isinstance(data, Series) else Series(data), roles, dialect)

    variables, rows = _join(items, roles, dialect) if join and len(items) > 1 else _stack(items, roles, dialect, join)
    check_shape(len(rows.times), len(variables), "the data")
    order = np.lexsort((rows.times, rows.trials))
    if (np.diff(order)[np.diff(rows.trials[order]) == 0] < 0).any():
        notice(f"sorted the rows by {listed(rows.clock)}")
    values = np.array([variable.values for variable in variables]).T
    values = values[order] if (np.diff(order) != 1).any() else values
    blank_sentinels(values, ["" if one.labels else one.name for one in variables], dialect, in_time=True)
    kept, calendar = lay_out(rows.take(order), ~np.isnan(values).all(axis=1))
    starts = 1 + np.flatnonzero((np.diff(calendar.steps) != 1) | (np.diff(calendar.trials) != 0))
    names, types = [one.name for one in variables], ["categorical" if one.labels else "continuous" for one in variables]
    return Recording(
        Series(np.split(values if kept.all() else values[kept], starts), names, types=types, calendar=calendar),
        _groups(names, roles.groups),
        gaps=1 + len(starts) - len(np.unique(calendar.trials)),
        units={one.name: one.unit for one in variables if one.unit},
        labels={one.name: one.labels for one in variables if one.labels},
        trial_labels=[label if roles.trial else "" for label in rows.labels],
        timed=bool(rows.clock),
        times=rows.times,
        places=order[kept],
    )


def _from_series(series: Series, roles: Roles, dialect: Dialect) -> Recording:
    check_shape(sum(series.lengths), series.n_columns, "the data")
    if roles.columns is not None:
        wanted = dict.fromkeys(_find(name, series.names) for name in [*roles.columns, *roles.categorical])
        series = series.select([series.names.index(name) for name in wanted])
    recording = Recording.of(series)
    series, values = recording.series, series.values
    types = dict(zip(series.names, series.types, strict=True))
    types |= {_find(name, series.names): "categorical" for name in roles.categorical}
    labels: dict[str, Sequence[str]] = {}
    for name, column in zip(series.names, values.T, strict=True):
        if types[name] == "categorical":
            column[:], labels[name] = read_levels(pd.Series(column), name, dialect.missing)
    blank_sentinels(values, ["" if name in labels else name for name in series.names], dialect, in_time=True)
    series = series.with_values(values).replace(types=[*types.values()])
    return Recording(series, {**recording.groups, **_groups(series.names, roles.groups)}, labels=labels)


def _table(item: Any, source: str, roles: Roles, dialect: Dialect) -> Table:
    if isinstance(item, pd.DataFrame):
        item = frame_table(item, source)
    elif isinstance(item, str | os.PathLike):
        item = read_file(Path(item), dialect)
    elif not isinstance(item, Table):
        raise InputError(f"{source} is a {type(item).__name__}; give all as files or frames, or all as arrays")
    keeps_columns = roles.time is not None or any(name.lower() in MONTHS | QUARTERS for name in roles.columns or ())
    return item if keeps_columns or item.cells.empty else unfold(item, dialect)


def _stack(items: Sequence[Any], roles: Roles, dialect: Dialect, join: bool) -> tuple[list[Variable], Rows]:
    """Each item is a trial, or holds trials of its own."""
    sources = [f"data frame {number}" for number in range(len(items))] if len(items) > 1 else ["the data frame"]
    frames = [item for item in items if isinstance(item, pd.DataFrame)]
    if 1 < len(frames) == len(items) and all(frame.columns.equals(frames[0].columns) for frame in frames):
        # Far faster than a table of each.
        is_plain = all(isinstance(item.index, pd.RangeIndex) and item.index.name is None for item in items)
        table = frame_table(pd.concat(items, ignore_index=is_plain), "the data")
        rows = Calendar.of_trials([*map(len, items)])
        table.cells.index = places([f"{source}, row" for source in sources], rows.steps, rows.trials)
        _refuse_copies(table, sources, [*map(len, items)])
    else:
        tables = [_table(item, source, roles, dialect) for item, source in zip(items, sources, strict=True)]
        table = tables[0] if len(tables) == 1 else _as_trials(tables, roles)
    try:
        return read_trials(table, roles, dialect, join=join)
    except InputError:
        # A transposed file has its names and dates among the numbers, and fails on those first.
        check_upright(len(table.cells), len(table.names))
        raise


def _as_trials(tables: Sequence[Table], roles: Roles) -> Table:
    tables = [one.with_cells(one.cells.rename(columns=lambda name: tables[0].match(name) or name)) for one in tables]
    whole = end_to_end(tables)
    unshared = [name for name in whole.names if not all(name in table.names for table in tables)]
    needed = [name for name in whole.names if roles.columns is None and holds_numbers(whole.cells[name])]
    needed += [label for name in [*(roles.columns or ()), *roles.categorical] for label in whole.under(name)]
    if differing := sorted(name for name in unshared if name in needed or holds_dates(whole.cells[name].dropna())):
        raise InputError(
            f"{listed(table.source for table in tables)} differ in the columns {listed(differing)}; trials need the "
            f"same (choose them with {flag('columns')}), and files of different variables need {flag('join', True)}"
        )
    _refuse_copies(whole, [table.source for table in tables], [len(table.cells) for table in tables])
    notice(f"read the {len(tables)} tables as trials; {flag('join', True)} matches files on time instead")
    return whole.with_cells(whole.cells.drop(columns=unshared))


def _refuse_copies(table: Table, sources: Sequence[str], lengths: Sequence[int]) -> None:
    """A second copy of a file would count as new evidence, and make chance edges significant."""
    hashes = pd.util.hash_pandas_object(table.cells, index=False).to_numpy()
    seen: dict[bytes, int] = {}
    for number, own in enumerate(np.split(hashes, np.cumsum(lengths)[:-1])):
        if (first := seen.setdefault(np.sort(own).tobytes(), number)) != number:
            raise InputError(f"{sources[number]} holds the same values as {sources[first]}; leave one out")


def _join(items: Sequence[Any], roles: Roles, dialect: Dialect) -> tuple[list[Variable], Rows]:
    """The rows at the times that all files have. Each variable is named after its file."""
    if not all(isinstance(item, str | os.PathLike) for item in items):
        raise InputError(f"{flag('join', True)} needs files, or one table in which several series share their times")
    stems = [unpacked_name(Path(item)).stem for item in items]
    # A group's members are the joined names, which no single file has.
    grouped = {name for group in roles.groups.values() for name in group}
    wanted = [name for name in roles.columns or () if name not in grouped]
    unseen, readings = {*wanted, *roles.categorical}, []
    for item, stem in zip(items, stems, strict=True):
        title = stem if stems.count(stem) == 1 else f"{Path(item).resolve().parent.name}/{stem}"
        table = _table(item, title, roles, dialect)
        categorical = {name: own for name in roles.categorical if table.under(own := name.removeprefix(f"{title}."))}
        here = [name for name in wanted if table.under(name)]
        columns = None if roles.columns is None else here if here or categorical else wanted
        unseen -= {*(columns or ()), *categorical}
        own_roles = replace(roles, columns=columns, categorical=[*categorical.values()])
        variables, rows = read_trials(table, own_roles, dialect, join=True)
        if not rows.clock:
            raise InputError(f"{item} has no time column to join on; name it with {flag('time')}")
        named = [replace(one, name=clean_name(f"{title}.{one.name}" if variables[1:] else title)) for one in variables]
        # Rounding lets 0.1 + 0.2 in one file meet 0.3 in another.
        moments = pd.MultiIndex.from_arrays([np.array(rows.labels)[rows.trials], rows.times.round(9)])
        readings.append((item, named, moments))
    if unseen:
        raise InputError(f"no file has the column {listed(sorted(unseen))}; check its spelling")
    common = reduce(pd.Index.intersection, [moments for *_, moments in readings]).sort_values()
    if common.empty:
        raise InputError("the files have no time in common; check that their times have the same form and zone")
    joined = []
    for item, named, moments in readings:
        if lost := len(moments) - len(common):
            notice(f"{item}: left out {counted(lost, 'row')} at times that another file lacks")
        joined += [replace(one, values=one.values[moments.get_indexer(common)]) for one in named]
    trials, labels = pd.factorize(common.get_level_values(0))
    return joined, replace(rows, trials=trials, labels=[*labels], times=common.get_level_values(1).to_numpy())


def _groups(names: Sequence[str], groups: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The group of each column that is in one."""
    owners: dict[str, str] = {}
    for group, members in groups.items():
        for column in (_find(member, names) for member in members):
            if owners.setdefault(column, group) != group:
                raise InputError(f"the column {column!r} is in two groups, {owners[column]!r} and {group!r}; keep one")
    if clashes := [group for group in groups if group in names and group not in owners]:
        raise InputError(f"the group {clashes[0]!r} has the name of another column; give it a name of its own")
    return owners


def _find(name: str, names: Sequence[str]) -> str:
    if clean_name(name) not in names:
        raise unknown("variable", name, names)
    return clean_name(name)
