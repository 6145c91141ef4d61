"""What it means when a time comes more than once: several variables, several trials, or a mistake."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from causalbench.errors import InputError
from causalbench.notices import listed, notice
from causalbench.userdata.readers.clock import find_repeated_clock, is_row_number, may_restart
from causalbench.userdata.readers.counters import counts_rows
from causalbench.userdata.readers.logs import resample_log
from causalbench.userdata.readers.long import find_keys, find_values, read_key, repeated, widen
from causalbench.userdata.readers.roles import Roles
from causalbench.userdata.readers.rows import TRIAL_NAME, Rows, count_on, refuse_duplicates, split_at_restarts
from causalbench.userdata.readers.table import Dialect, Table


def separate(table: Table, rows: Rows, roles: Roles, dialect: Dialect, *, join: bool) -> tuple[Table, Rows]:
    """Rows that each have a time of their own within their trial. The table is a new one only if it was long."""
    taken = [table.find(roles.trial)] if roles.trial else []
    stacked = len(table.pieces) > 1 and table.pieces[0].title is not None
    may_be_log = rows.clock and not stacked and not join
    if may_be_log and (wide := resample_log(table, rows, roles, dialect, taken)):
        return wide
    if dialect.step is not None:
        raise InputError(
            f"{table.source}: --step is for a log or a list of events, whose rows have a time, a name and at most one "
            "value; leave it out"
        )
    if not stacked and not join:
        rows = split_at_restarts(table, rows, anywhere=False)
    clock = rows.clock
    if roles.time is None and (clock is None or is_row_number(table, clock)):
        # The time of a long table does not rise from row to row, so it has not been found yet.
        guess = replace(rows, clock=find_repeated_clock(table, taken + (clock.columns if clock else []), dialect))
        if guess.clock and (wide := _widen_by_keys(table, guess, roles, taken, dialect, join=join)):
            return wide
    numbers_rows = clock and roles.time is None and not stacked and may_restart(clock) and is_row_number(table, clock)
    if clock is None or not repeated(rows.slots).any():
        rows = count_on(table, rows) if numbers_rows else rows
        # Under repeated headers, a time that runs on shows one recording, unless the titles say otherwise.
        is_one = not stacked or roles.trial or (clock and not table.pieces[0].title)
        return table, rows if is_one else _split_tables(table, rows)

    if wide := _widen_by_keys(table, rows, roles, taken, dialect, join=join):
        return wide
    taken += clock.columns
    if stacked:
        names = [[piece.title or f"table {number}"] for number, piece in enumerate(table.pieces, 1)]
        if wide := _widen(table, rows, table.piece_of_row, names, roles, taken, dialect, join=join):
            return wide
        rows = _split_tables(table, rows)
    keys = find_keys(table, rows.slots, taken)
    if may_restart(clock) and (not keys or is_row_number(table, clock)):
        rows = split_at_restarts(table, rows, anywhere=True)
        rows = count_on(table, rows) if numbers_rows and not keys else rows
    refuse_duplicates(table, rows, keys=keys)
    return table, rows


def _split_tables(table: Table, rows: Rows) -> Rows:
    hint = "; --join matches them on time instead" if rows.clock else ""
    notice(f"{table.source}: read the {len(table.pieces):,} tables under repeated headers as trials{hint}")
    return rows.split(table.piece_of_row)


def _widen_by_keys(
    table: Table, rows: Rows, roles: Roles, taken: list[str], dialect: Dialect, *, join: bool
) -> tuple[Table, Rows] | None:
    assert rows.clock is not None
    taken = taken + rows.clock.columns
    keys = find_keys(table, rows.slots, taken)
    if not keys or (not join and any(map(TRIAL_NAME.fullmatch, keys))):
        return None
    codes, labels = zip(*(read_key(table.cells[name]) for name in keys), strict=True)
    pairs, series = np.unique(np.column_stack(codes), axis=0, return_inverse=True)
    names = [[own[code] for own, code in zip(labels, pair, strict=True)] for pair in pairs]
    return _widen(table, rows, series.ravel(), names, roles, taken + keys, dialect, join=join)


def _widen(
    table: Table,
    rows: Rows,
    series: np.ndarray,
    names: Sequence[Sequence[str]],
    roles: Roles,
    taken: list[str],
    dialect: Dialect,
    *,
    join: bool,
) -> tuple[Table, Rows] | None:
    """Each series as variables of its own; None if they have several columns each, and so might be trials."""
    free = [name for name in table.names if name not in taken]
    values = [label for name in roles.columns or () for label in table.under(name) if label in free]
    if not values:
        first = np.flatnonzero(series == series[0])
        values = find_values(table, [name for name in free if not counts_rows(table, name, first)], series, dialect)
    if not values or (len(values) > 1 and not join):
        return None
    refuse_duplicates(table, rows, series)
    slots = rows.slots
    wide = widen(table, slots, series, names, values)
    notice(f"{table.source}: read {listed(values)} as {len(wide.names):,} variables: {listed(wide.names)}")
    return wide, rows.take(np.unique(slots, return_index=True)[1])
