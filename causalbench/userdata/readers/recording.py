"""Files, frames or arrays as one recording: several tables are trials, or else variables to join on time."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causalbench.data.series import Series
from causalbench.errors import InputError, unknown
from causalbench.notices import listed, notice
from causalbench.userdata.readers.combine import join_on_time, refuse_copies, stack
from causalbench.userdata.readers.files import read_file, stem
from causalbench.userdata.readers.frames import frame_table, frames_table
from causalbench.userdata.readers.header import find_periods
from causalbench.userdata.readers.levels import read_levels
from causalbench.userdata.readers.sentinels import blank_sentinels
from causalbench.userdata.readers.table import Dialect, Table, clean_name
from causalbench.userdata.readers.timeline import lay_out
from causalbench.userdata.readers.trials import Reading, Roles, read_trials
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

    reading = _join(items, roles, dialect) if join else _stack(items, roles, dialect)
    check_shape(sum(len(trial.values) for trial in reading.trials), len(reading.names), "the data")
    labels = {one.name: one.labels for one in reading.variables if one.labels is not None}
    values = np.concatenate([trial.values for trial in reading.trials])
    blank_sentinels(values, ["" if name in labels else name for name in reading.names], dialect, in_time=True)
    series = lay_out(reading.trials, values, reading.names)
    numbers = np.unique(series.calendar.trials)
    return Recording(
        _typed(series, labels),
        _groups(series.names, roles.groups),
        gaps=len(series.trajectories) - len(numbers),
        units={one.name: one.unit for one in reading.variables if one.unit},
        labels=labels,
        trial_labels=[trial.label if roles.trial else "" for trial in reading.trials],
        timed=any(trial.times is not None for trial in reading.trials),
    )


def _from_series(series: Series, roles: Roles, dialect: Dialect) -> Recording:
    check_shape(sum(map(len, series.trajectories)), series.n_columns, "the data")
    if roles.columns is not None:
        wanted = dict.fromkeys(_find(name, series.names) for name in [*roles.columns, *roles.categorical])
        series = series.select([series.names.index(name) for name in wanted])
    recording = Recording.of(series)
    series = recording.series
    labels: dict[str, Sequence[str]] = {}
    declared = [name for name, kind in zip(series.names, series.types, strict=True) if kind == "categorical"]
    categorical = {*declared, *(_find(name, series.names) for name in roles.categorical)}
    values = series.values
    for name, column in zip(series.names, values.T, strict=True):
        if name in categorical:
            column[:], labels[name] = read_levels(pd.Series(column), name, dialect.missing)
    blank_sentinels(values, ["" if name in labels else name for name in series.names], dialect, in_time=True)
    series = series.with_values(values)
    return Recording(_typed(series, labels), {**recording.groups, **_groups(series.names, roles.groups)}, labels=labels)


def _typed(series: Series, labels: Mapping[str, Sequence[str]]) -> Series:
    types = ["categorical" if name in labels else kind for name, kind in zip(series.names, series.types, strict=True)]
    return series.replace(types=types) if labels else series


def _tables(item: Any, source: str, dialect: Dialect) -> list[Table]:
    if isinstance(item, Table):
        return [item]
    if isinstance(item, pd.DataFrame):
        return [frame_table(item, source)]
    if not isinstance(item, str | os.PathLike):
        raise InputError(f"{source} is a {type(item).__name__}; give all as files or frames, or all as arrays")
    return read_file(Path(item), dialect)


def _read(table: Table, roles: Roles, dialect: Dialect) -> Reading:
    try:
        return read_trials(table, roles, dialect)
    except InputError:
        # A transposed file has its names and dates among the numbers, and fails on those first.
        if not find_periods(table.names):
            check_upright(len(table.cells), len(table.names))
        raise


def _stack(items: Sequence[Any], roles: Roles, dialect: Dialect) -> Reading:
    frames = len(items) > 1 and all(isinstance(item, pd.DataFrame) for item in items)
    if frames and roles.trial is None and (table := frames_table(items)):
        reading = _read(table, roles, dialect)
        refuse_copies((piece.source, [trial]) for piece, trial in zip(table.pieces, reading.trials, strict=True))
        return reading
    readings = []
    for number, item in enumerate(items):
        tables = _tables(item, f"data frame {number}" if len(items) > 1 else "the data frame", dialect)
        if len(tables) > 1:
            notice(f"{tables[0].source}: matched its {len(tables)} tables of different columns on time")
            readings.append(_join_tables(_titled(tables, ""), roles, dialect))
        else:
            readings.append(_read(tables[0], roles, dialect))
    reading = stack(readings)
    if len(items) > 1:
        refuse_copies((one.source, one.trials) for one in readings)
        if isinstance(items[0], str | os.PathLike):
            notice(f"read the {len(items)} files as trials of the same variables; --join matches them on time instead")
    return reading


def _join(items: Sequence[Any], roles: Roles, dialect: Dialect) -> Reading:
    if len(items) == 1:
        return _join_tables(_titled(_tables(items[0], "the data frame", dialect), ""), roles, dialect)
    if not all(isinstance(item, str | os.PathLike) for item in items):
        raise InputError("--join needs two or more files, or one table in which several series share their times")
    paths = [Path(item) for item in items]
    stems = Counter(map(stem, paths))
    titles = [stem(path) if stems[stem(path)] == 1 else f"{path.resolve().parent.name}/{stem(path)}" for path in paths]
    files = zip(titles, paths, strict=True)
    return _join_tables(
        [one for title, path in files for one in _titled(read_file(path, dialect), title)], roles, dialect
    )


def _titled(tables: Sequence[Table], title: str) -> list[tuple[str, Table]]:
    """Each table of a file with what precedes its variables' names."""
    if len(tables) == 1:
        return [(title, tables[0])]
    return [(".".join(filter(None, [title, table.pieces[0].title])), table) for table in tables]


def _join_tables(titled: Sequence[tuple[str, Table]], roles: Roles, dialect: Dialect) -> Reading:
    if len(titled) == 1:
        return read_trials(titled[0][1], roles, dialect, join=True)
    # A group's members are the joined names, which no single file has.
    grouped = {name for group in roles.groups.values() for name in group}
    wanted = None if roles.columns is None else [name for name in roles.columns if name not in grouped]
    unseen = {*(wanted or ()), *roles.categorical}
    readings = []
    for title, table in titled:
        here = [name for name in wanted or () if table.under(name)]
        own = {name: name.removeprefix(f"{title}.") for name in roles.categorical}
        categorical = {name: column for name, column in own.items() if table.under(column)}
        columns = here if wanted and (here or categorical) else wanted
        unseen -= {*(columns or ()), *categorical}
        own_roles = replace(roles, columns=columns, categorical=list(categorical.values()))
        readings.append((title, read_trials(table, own_roles, dialect, join=True)))
    if unseen:
        raise InputError(f"no file has the column {listed(sorted(unseen))}; check --columns and --categorical")
    return join_on_time(readings)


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
