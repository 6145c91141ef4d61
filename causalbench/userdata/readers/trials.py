"""A table as variables over trials, with one row for each time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from causalbench.errors import InputError
from causalbench.notices import flag, listed, notice
from causalbench.userdata.readers.clock import CALENDAR, find_clock, find_spare_clocks, is_row_number, sample_trial
from causalbench.userdata.readers.counters import ID_NAME, counts_rows, settle_restarts
from causalbench.userdata.readers.logs import find_moments, resample_log
from causalbench.userdata.readers.long import VALUE_NAME, Wide, find_keys, find_values, read_series, widen
from causalbench.userdata.readers.numbers import Variable, read_variables
from causalbench.userdata.readers.rows import TRIAL_NAME, Rows, refuse_duplicates, rows_by_trial
from causalbench.userdata.readers.table import Dialect, Roles, Table, clean_name


def read_trials(table: Table, roles: Roles, dialect: Dialect, *, join: bool) -> tuple[list[Variable], Rows]:
    """With `join`, rows that share their time are different variables, even where they could be trials."""
    if table.cells.empty:
        raise InputError(f"{table.source} has no rows of data")
    trial = None if roles.trial is None else table.find(roles.trial)
    categorical = [label for name in roles.categorical for label in table.under(name)]
    free = [name for name in table.names if name not in (trial, *categorical)]
    rows = find_clock(table, rows_by_trial(table, trial), roles.time, free, dialect)
    if not rows.clock and roles.time is None and (moments := find_moments(table, free)):
        rows = find_clock(table, rows, moments, free, dialect)
    taken = [name for name in (trial, *rows.clock) if name is not None and name not in categorical]
    sample, free = sample_trial(table, rows), [name for name in free if name not in taken]
    spare = find_spare_clocks(sample, free) if rows.clock else []

    wide = _read_log(table, rows, [name for name in free if name not in spare], roles, dialect, join)
    wide = wide or _read_long(table, rows, [name for name in table.names if name not in taken], roles, dialect, join)
    if wide:
        chosen = [name for name in roles.columns or () if wide[0].under(name) or not table.under(name)]
        (table, rows), roles, taken, spare = wide, replace(roles, columns=chosen or None), [], []
    else:
        before, rows = len(rows.labels), _separate_trials(table, rows, free, roles)
        if len(rows.labels) > before:
            # Only now can it be seen that an id numbers the trials, or the rows of each.
            sample, ids = sample_trial(table, rows), [name for name in free if ID_NAME.fullmatch(name)]
            ids = [name for name in ids if sample.cells[name].nunique() == 1 or counts_rows(sample, name)]
            spare = [*dict.fromkeys(spare + ids)]

    categorical = _find_all(table, roles.categorical)
    chosen = _find_all(table, table.names if roles.columns is None else [*roles.columns, *roles.categorical])
    if roles.columns is None and spare:
        notice(f"left out {listed(spare)}: time or row numbers, not variables")
    elif roles.columns is not None and (used := [name for name in chosen if name in taken]):
        notice(f"left out {listed(used)}: read as the time or the trial; {flag('time', 'none')} makes time a variable")
    chosen = [name for name in chosen if name not in taken + (spare if roles.columns is None else [])]
    fix = f"; {flag('categorical')} reads a column as categories"
    variables = read_variables(table, chosen, dialect, required=bool(roles.columns), categorical=categorical, fix=fix)
    for name in (one.name for one in variables if not trial and not one.labels and TRIAL_NAME.fullmatch(one.name)):
        notice(f"{name!r} is taken as a variable; if it tells trials apart, give {flag('trial', name)}")
    return _shorten(table, variables, roles.columns or ()), rows


def _titles(table: Table) -> pd.Series | None:
    """The title of each row's table, if several are stacked."""
    return pd.Series(table.cells.index.get_level_values("title")) if any(table.cells.index.levels[1]) else None


def _read_log(table: Table, rows: Rows, names: list[str], roles: Roles, dialect: Dialect, join: bool) -> Wide | None:
    has_trials = roles.trial is None and any(map(TRIAL_NAME.fullmatch, names))
    may_be_log = rows.clock and not (join or has_trials or any(map(table.under, roles.categorical)))
    if may_be_log and (wide := resample_log(table, rows, names, dialect)):
        return wide
    if dialect.step is not None:
        raise InputError(f"{table.source}: {flag('step')} is for a log or a list of events; leave it out")
    return None


def _read_long(table: Table, rows: Rows, names: list[str], roles: Roles, dialect: Dialect, join: bool) -> Wide | None:
    """None if no time comes twice, or if the series have several columns each and so might be trials."""
    if not rows.clock or not pd.Index(slots := rows.slots).has_duplicates:
        return None
    keys, titles = find_keys(table, slots, names), _titles(table)
    has_value = roles.trial is not None and any(map(VALUE_NAME.fullmatch, names))
    if (not keys and titles is None) or (any(map(TRIAL_NAME.fullmatch, keys)) and not (join or has_value)):
        return None
    labels, free = [table.cells[key] for key in keys] or [titles], [name for name in names if name not in keys]
    series = read_series(labels)[0]
    values = [label for name in roles.columns or () for label in table.under(name) if label in free]
    values = values or find_values(table, free, series, dialect)
    has_values = table.cells[values].notna().groupby(series).any()
    # Stacked tables may each have columns of their own.
    are_variables = join or len(values) == 1 or (titles is not None and has_values.sum().max() == 1)
    return widen(table, rows, labels, values) if values and are_variables else None


def _separate_trials(table: Table, rows: Rows, names: list[str], roles: Roles) -> Rows:
    """Rows that each have a time of their own within their trial."""
    repeats, titles = bool(rows.clock) and pd.Index(rows.slots).has_duplicates, _titles(table)
    # Past a repeated header or a comment, a time that runs on shows one recording, unless the titles say otherwise.
    passed = ("table 1", "block 1") if rows.clock else ("block 1",) if roles.time else ()
    if titles is not None and (repeats or not (roles.trial or titles[0] in passed)):
        hint = f"; {flag('join', True)} matches them on time instead" if rows.clock else ""
        notice(f"{table.source}: read the {titles.nunique():,} tables between headers or comments as trials{hint}")
        rows = rows.split(pd.factorize(titles)[0])
    skips = np.diff(table.cells.index.get_level_values("number")) > 1
    if not rows.clock:
        if skips.any() and len(rows.labels) == 1:
            notice(f"{table.source}: skipped empty rows; where one is a missing step or ends a trial, write NaN in it")
        return rows
    keys = find_keys(table, rows.slots, names) if repeats else []
    is_count = len(rows.clock) == 1 and not (rows.dated or rows.in_steps) and rows.clock[0].lower() not in CALENDAR
    numbers_rows = is_count and is_row_number(table, rows.clock[0])
    may_split = skips[np.diff(rows.times) < 0].all() or (is_count and (numbers_rows or not keys))
    may_run_on = numbers_rows and roles.time is None and not keys
    rows = settle_restarts(table, rows, may_split=may_split and roles.trial is None, may_run_on=may_run_on)
    if repeats:
        refuse_duplicates(table, rows, rows.slots, keys)
    return rows


def _find_all(table: Table, names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(label for name in names for label in table.under(name) or [table.find(name)]))


def _shorten(table: Table, variables: list[Variable], wanted: Sequence[str]) -> list[Variable]:
    """The variables without the part of their names by which they were chosen: Close AAA is AAA under Close."""
    if len(shared := [clean_name(name).casefold() for name in wanted if not table.match(name)]) != 1:
        return variables
    rests = [" ".join(part for part in table.parts[one.name] if part.casefold() != shared[0]) for one in variables]
    shortened = [replace(variable, name=rest or variable.name) for rest, variable in zip(rests, variables, strict=True)]
    return shortened if len({variable.name for variable in shortened}) == len(variables) else variables
