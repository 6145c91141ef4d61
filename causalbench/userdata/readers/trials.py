"""A table as trials: the chosen columns as numbers, in time order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from causalbench.errors import InputError
from causalbench.notices import listed, notice
from causalbench.userdata.readers.clock import find_clock, find_spare_clocks
from causalbench.userdata.readers.periods import unfold_periods
from causalbench.userdata.readers.repeats import separate
from causalbench.userdata.readers.roles import Roles
from causalbench.userdata.readers.rows import TRIAL_NAME, Rows, rows_by_trial
from causalbench.userdata.readers.spellings import PERIODS
from causalbench.userdata.readers.table import Dialect, Table, clean_name
from causalbench.userdata.readers.times import NO_TIME
from causalbench.userdata.readers.variables import Variable, read_variables
from causalbench.userdata.readers.years import unfold_years


@dataclass(frozen=True)
class Trial:
    label: str
    times: np.ndarray | None
    values: np.ndarray
    dated: bool = False
    """Whether the times are seconds since 1970."""
    in_steps: bool = False


@dataclass(frozen=True)
class Reading:
    """The variables of a source, and their values in each trial."""

    source: str
    variables: Sequence[Variable]
    trials: Sequence[Trial]

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]


def read_trials(table: Table, roles: Roles, dialect: Dialect, *, join: bool = False) -> Reading:
    """With `join`, rows that share their time are different variables, even where they could be trials."""
    if table.cells.empty:
        raise InputError(f"{table.source} has no rows of data")
    if roles.time is None and not any(name.lower() in PERIODS for name in roles.columns or ()):
        table = unfold_periods(unfold_years(table))
    trial = None if roles.trial is None else table.find(roles.trial)
    rows = rows_by_trial(table, trial)
    if len(table.pieces) > 1 and table.pieces[0].title is None:
        rows = rows.split(table.piece_of_row)
    taken = [trial] if trial else []
    categorical = [label for name in roles.categorical for label in table.under(name)]
    rows = replace(rows, clock=find_clock(table, roles.time, rows.trials, taken + categorical, dialect))
    long = table
    table, rows = separate(table, rows, roles, dialect, join=join)
    if table is not long:
        chosen = [name for name in roles.columns or () if table.under(name) or not long.under(name)]
        roles, taken = replace(roles, columns=chosen or None), []
    elif rows.clock:
        taken += [name for name in rows.clock.columns if name not in categorical]
    elif trial is None and len(table.pieces) == 1 and np.ptp(table.cells.index) >= len(table.cells):
        notice(f"{table.source}: skipped empty rows; where one is a missing step or ends a trial, write NaN in it")

    categorical = _find_all(table, roles.categorical)
    free = [name for name in table.names if name not in taken + categorical]
    may_have_spares = roles.columns is None and rows.clock and table is long
    spare = find_spare_clocks(table, free, rows.longest) if may_have_spares else []
    chosen = _choose_columns(table, roles, taken, spare)
    chosen += [name for name in categorical if name not in chosen + taken]
    required = roles.columns is not None
    variables, values = read_variables(table, chosen, dialect, required=required, categorical=categorical)
    if trial is None:
        _suggest_trial(variables)
    return Reading(table.source, _shorten(table, variables, roles.columns or ()), _split(table, rows, values))


def _choose_columns(table: Table, roles: Roles, taken: list[str], spare: list[str]) -> list[str]:
    """`taken` are the time and the trial, and `spare` the other columns that look like a time."""
    if roles.columns is None:
        if spare:
            notice(f"left out {listed(spare)}: time or row numbers, not variables")
        return [name for name in table.names if name not in taken + spare]
    chosen = _find_all(table, roles.columns)
    if used := [name for name in chosen if name in taken]:
        notice(f"left out {listed(used)}: read as the time or the trial; --time {NO_TIME} makes time a variable")
    return [name for name in chosen if name not in used]


def _find_all(table: Table, names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(label for name in names for label in table.under(name) or [table.find(name)]))


def _shorten(table: Table, variables: list[Variable], wanted: Sequence[str]) -> list[Variable]:
    """The variables without the part of their names by which they were chosen: Close AAA is AAA under Close."""
    shared = [clean_name(name).casefold() for name in wanted if not table.match(name)]
    if len(shared) != 1:
        return variables
    rests = [" ".join(part for part in table.parts[one.name] if part.casefold() != shared[0]) for one in variables]
    names = [rest or variable.name for rest, variable in zip(rests, variables, strict=True)]
    if len(set(names)) < len(names):
        return variables
    return [replace(variable, name=name) for variable, name in zip(variables, names, strict=True)]


def _suggest_trial(variables: Sequence[Variable]) -> None:
    for name in (variable.name for variable in variables if variable.labels is None):
        if TRIAL_NAME.fullmatch(name):
            notice(f"{name!r} is taken as a variable; if it tells trials apart, give --trial {name!r}")


def _split(table: Table, rows: Rows, values: np.ndarray) -> list[Trial]:
    """Each trial in time order."""
    clock = rows.clock
    order = np.lexsort((clock.times, rows.trials)) if clock else np.argsort(rows.trials, kind="stable")
    if clock and ((np.diff(order) < 0) & (np.diff(rows.trials[order]) == 0)).any():
        notice(f"{table.source}: sorted the rows by {listed(clock.columns)}")
    if (np.diff(order) != 1).any():
        values, clock = values[order], rows.take(order).clock
    spans = (slice(*ends) for ends in pairwise([0, *np.cumsum(np.bincount(rows.trials)).tolist()]))
    return [
        Trial(label, clock.times[span], values[span], clock.dated, clock.in_steps)
        if clock
        else Trial(label, None, values[span])
        for label, span in zip(rows.labels, spans, strict=True)
    ]
