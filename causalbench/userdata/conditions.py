"""The recordings that `compare` sets side by side, as one recording whose trials each belong to a condition."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causalbench.data.calendar import Calendar
from causalbench.errors import InputError
from causalbench.notices import flag, listed
from causalbench.userdata.readers.files import read_file
from causalbench.userdata.readers.frames import frame_table
from causalbench.userdata.readers.levels import in_level_order, read_levels, recode
from causalbench.userdata.readers.recording import read_recording
from causalbench.userdata.readers.table import Dialect, Roles, Table
from causalbench.userdata.screening.recording import Recording

_MOST_CONDITIONS = 10
_SAME_STEP = 1.05
"""The ratio up to which two mean time steps count as the same. Months differ by less."""
_CELL = "subject and condition"


@dataclass(frozen=True)
class Conditions:
    recording: Recording
    labels: Sequence[str]
    of_trial: np.ndarray
    """For each number in the calendar's trials, its condition's place in `labels`."""
    subjects: np.ndarray
    """Likewise, a number for its subject."""


def read_two(first: Any, second: Any, roles: Roles, dialect: Dialect) -> Conditions:
    """Trials that have the same label in both are the same subject."""
    labels = [
        str(item) if isinstance(item, str | os.PathLike) else word
        for item, word in ((first, "first"), (second, "second"))
    ]
    one, other = (read_recording(item, roles, dialect) for item in (first, second))
    _refuse_unlike(one, other, labels)
    names = one.series.names
    other = replace(other, series=other.series.select([other.series.names.index(name) for name in names]))
    categories = {name: in_level_order([*own, *other.labels[name]]) for name, own in one.labels.items()}
    trajectories = [part for side in (one, other) for part in _recoded(side, categories)]

    calendars = [side.series.calendar for side in (one, other)]
    counts = [int(calendar.trials.max()) + 1 for calendar in calendars]
    seconds = [calendar.seconds for calendar in calendars if calendar.seconds is not None]
    calendar = Calendar(
        np.concatenate([calendars[0].trials, counts[0] + calendars[1].trials]),
        np.concatenate([calendar.steps for calendar in calendars]),
        np.concatenate(seconds) if len(seconds) == 2 else None,
    )
    series = one.series.replace(trajectories=trajectories, calendar=calendar)
    gaps, units = one.gaps + other.gaps, {**other.units, **one.units}
    recording = Recording(series, one.groups, gaps, units, categories)
    named = [*one.trial_labels, *other.trial_labels] if roles.trial else range(sum(counts))
    return Conditions(recording, labels, np.repeat([0, 1], counts), pd.factorize(np.array(named))[0])


def _refuse_unlike(one: Recording, other: Recording, labels: Sequence[str]) -> None:
    both = f"the recordings {labels[0]!r} and {labels[1]!r}"
    if differing := sorted(set(one.series.names) ^ set(other.series.names)):
        raise InputError(f"{both} differ in the columns {listed(differing)}; choose shared ones with {flag('columns')}")
    if differing := sorted(set(one.labels) ^ set(other.labels)):
        raise InputError(
            f"only one of {both} has {listed(differing)} as categories; name them in {flag('categorical')}"
        )
    for name, unit in one.units.items():
        if other.units.get(name, unit) != unit:
            raise InputError(f"{both} give {name!r} in {unit!r} and in {other.units[name]!r}; convert one")
    steps = [step for side in (one, other) if (step := side.series.calendar.step_seconds)]
    if steps and max(steps) > _SAME_STEP * min(steps):
        raise InputError(f"{both} have steps of {steps[0]:g} and {steps[1]:g} seconds; resample them to one step")


def _recoded(recording: Recording, categories: dict[str, Any]) -> Sequence[np.ndarray]:
    values = recording.series.values
    for name, labels in categories.items():
        column = recording.series.names.index(name)
        values[:, column] = recode(values[:, column], recording.labels[name], labels)
    return recording.series.with_values(values).trajectories


def read_by_condition(data: Any, condition: str, roles: Roles, dialect: Dialect) -> Conditions:
    """One table with a column of conditions. The time may run on through them, or start again in each."""
    table = _one_table(data, dialect)
    taken = [table.find(name) for name in (condition, roles.trial) if name is not None]
    if len(set(taken)) < len(taken):
        raise InputError(
            f"{taken[0]!r} is both {flag('condition')} and {flag('trial')}; "
            f"give {flag('trial')} only for a column of subjects"
        )
    for name in taken:
        if table.cells[name].hasnans:
            raise InputError(f"{table.place(table.cells[name].isna().argmax())}: {name!r} is empty; give every row one")
    if not 2 <= (count := table.cells[taken[0]].nunique()) <= _MOST_CONDITIONS:
        raise InputError(
            f"{taken[0]!r} has {count:,} different values; {flag('condition')} needs 2 to {_MOST_CONDITIONS}"
        )
    conditions, labels = read_levels(table.cells[taken[0]], taken[0])
    if np.isnan(conditions).any():
        raise InputError(f"{table.place(np.isnan(conditions).argmax())}: {taken[0]!r} is missing; give every row one")
    conditions, labels = _in_users_order(table.cells[taken[0]], conditions, labels)
    subjects = pd.factorize(table.cells[taken[1]])[0] if roles.trial else 0
    cells = subjects * len(labels) + conditions

    marked = table.with_cells(table.cells.drop(columns=taken).assign(**{_CELL: cells}))
    recording = read_recording(marked, replace(roles, trial=_CELL), dialect)
    of_trial = np.array(recording.trial_labels, int)
    if not recording.timed:
        steps = _steps(cells // len(labels), cells)
        recording = _cut_between_blocks(recording, np.concatenate([steps[cells == cell] for cell in of_trial]))
    return Conditions(recording, labels, of_trial % len(labels), of_trial // len(labels))


def _in_users_order(column: pd.Series, codes: np.ndarray, labels: list[str]) -> tuple[np.ndarray, list[str]]:
    """That of an ordered categorical column, and otherwise that in which the conditions first appear."""
    is_ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered
    order = pd.unique(codes[column.argsort().to_numpy()] if is_ordered else codes).astype(int)
    return np.argsort(order)[codes.astype(int)], [labels[code] for code in order]


def _one_table(data: Any, dialect: Dialect) -> Table:
    if isinstance(data, pd.DataFrame):
        return frame_table(data, "the data frame")
    if not isinstance(data, str | os.PathLike):
        raise InputError(
            f"{flag('condition')} names a column, so it needs one table: a data frame, or a file with named columns"
        )
    return read_file(Path(data), dialect)


def _steps(subjects: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The time of each row of a table without one: its place among its subject's rows, from its condition's first.

    Conditions that take strict turns, a row each, were recorded side by side, so each counts only its own rows.
    """
    steps = np.zeros(len(cells), int)
    for rows in pd.Series(subjects).groupby(subjects).indices.values():
        places = list(pd.Series(rows).groupby(cells[rows]).indices.values())
        rounds = min(map(len, places))
        in_turns = rounds > 1 and all((np.diff(own[:rounds]) == len(places)).all() for own in places)
        for own in places:
            steps[rows[own]] = np.arange(len(own)) if in_turns else own - own[0]
    return steps


def _cut_between_blocks(recording: Recording, steps: np.ndarray) -> Recording:
    """A condition that returns later in the file must not run on from where it stopped."""
    calendar = Calendar(recording.series.calendar.trials, steps)
    starts = 1 + np.flatnonzero((np.diff(calendar.steps) != 1) | (np.diff(calendar.trials) != 0))
    series = recording.series.replace(trajectories=np.split(recording.series.values, starts), calendar=calendar)
    return replace(recording, series=series)
