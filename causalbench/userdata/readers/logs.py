"""Logs in which each sensor reports at its own moments, and lists of events, put on even steps."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from causalbench.data.calendar import Calendar
from causalbench.errors import InputError
from causalbench.notices import listed, notice
from causalbench.userdata.readers.counters import counts_rows
from causalbench.userdata.readers.dates import as_text, holds_dates
from causalbench.userdata.readers.long import VALUE_NAME, read_key
from causalbench.userdata.readers.roles import Roles
from causalbench.userdata.readers.rows import TRIAL_NAME, Rows
from causalbench.userdata.readers.spellings import kind_of
from causalbench.userdata.readers.steps import share_even
from causalbench.userdata.readers.table import Dialect, Table
from causalbench.userdata.readers.times import DAY
from causalbench.userdata.readers.units import is_quantity
from causalbench.userdata.screening.limits import MAX_COLUMNS, check_shape

_KEY_NAME = re.compile(
    r"(?:(?P<event>event|alarm|trial_type)|entity|sensor|tag|topic|channel|neuron|cluster|unit|item|variable|parameter"
    r"|metric|signal)[ _]?(?:id|name|type|code|no|nr)?",
    re.IGNORECASE,
)
_STATES = {"on": "1", "open": "1", "home": "1", "true": "1", "off": "0", "closed": "0", "not_home": "0", "false": "0"}
_STATES |= dict.fromkeys(("unavailable", "unknown", "offline", "bad", "undef"), "")
_ROUND_SECONDS = np.array([1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400])
_MOST_STEPS_AN_EVENT = 100
_MEASURED = 5
"""A sensor with more values than this measures something, and one with fewer is a switch."""


def resample_log(
    table: Table, rows: Rows, roles: Roles, dialect: Dialect, taken: Sequence[str]
) -> tuple[Table, Rows] | None:
    """A column for each sensor or kind of event, and a row for each step; None if the table is no log."""
    assert rows.clock is not None
    if roles.categorical or (found := _find_columns(table, rows, [*taken, *rows.clock.columns])) is None:
        return None
    key, value = found
    series, names = read_key(table.cells[key])
    log = pd.DataFrame({"trial": rows.trials, "series": series, "time": rows.clock.times})
    if value:
        words = as_text(table.cells[value]).str.lower().map(_STATES)
        log["cell"] = table.cells[value].astype(object).mask(words.notna(), words).fillna("").to_numpy()
    log = log.sort_values("time", kind="stable")
    log["wait"] = log.groupby(["trial", "series"])["time"].diff().where(lambda waits: waits > 0)
    between = log.groupby("trial")["time"].diff().loc[lambda waits: waits > 0].to_numpy()
    if log["wait"].isna().all() or (dialect.step is None and not _has_own_moments(log, between)):
        return None

    step = _given_step(dialect.step) if dialect.step else _choose_step(log, between, dated=rows.clock.dated)
    origin = _number_steps(log, step)
    spans = log.groupby("trial")["step"].agg(["min", "max"])
    lengths = (spans["max"] - spans["min"] + 1).to_numpy()
    check_shape(int(lengths.sum()), series.max() + 1, f"{table.source}, at a --step of {step:g},")
    calendar = Calendar.of_trials(lengths)
    steps = calendar.steps + spans["min"].to_numpy()[calendar.trials]
    grid, times = pd.MultiIndex.from_arrays([calendar.trials, steps]), origin + step * steps
    sensors = [own for _, own in log.groupby("series")]
    columns = [_last_readings(own, grid, times, step) if value else _count_events(own, grid) for own in sensors]
    cells = pd.concat(columns, axis=1).set_axis(range(1, len(grid) + 1))
    wide = Table(cells, names[: len(columns)], table.source, row_word="step", decimal=table.decimal)
    notice(
        f"{table.source}: read {'the last reading' if value else 'the number of events'} of {listed(wide.names)} "
        f"in each step of {step:g}{' s' * rows.clock.dated}; --step changes it"
    )
    return wide, Rows(calendar.trials, rows.labels, replace(rows.clock, times=times, in_steps=False))


def _find_columns(table: Table, rows: Rows, taken: Sequence[str]) -> tuple[str, str | None] | None:
    """The column of labels and that of values, which a list of events lacks."""
    free = [name for name in table.names if name not in taken and not holds_dates(table.cells[name])]
    sure = {name: found for name in free if (found := _KEY_NAME.fullmatch(name))}
    texts = [name for name in free if table.cells[name].dtype.kind == "O"]
    if not (sure or texts) or any(map(TRIAL_NAME.fullmatch, free)):
        return None
    named = [name for name in free if VALUE_NAME.fullmatch(name)]
    named = named or [name for name in free if sure and name.lower() in ("state", "payload")]
    texts = [name for name in texts if name not in named and not _holds_numbers(table.cells[name])]
    numbers = [name for name in free if name not in (*sure, *texts) and not counts_rows(table, name, rows.longest)]
    values = named if named and sure else numbers
    # Beside a measurement that is not called the value, a column of codes is a variable too.
    keys = [name for name in sure if name in texts or values == named] + texts
    most = min(MAX_COLUMNS, len(table.cells) // 5)
    keys = [name for name in keys if 1 < table.cells[name].nunique() <= most]
    if not keys or len(values) > 1:
        return None
    # An event's one number is its duration or its severity.
    are_events = not values or (not named and keys[0] in sure and sure[keys[0]]["event"])
    return keys[0], None if are_events else values[0]


def _holds_numbers(column: pd.Series) -> bool:
    sample = as_text(column.dropna().iloc[:: 1 + len(column) // 100])
    return 2 * sum(kind_of(cell) == "number" or is_quantity(cell) for cell in sample) > len(sample)


def _has_own_moments(log: pd.DataFrame, between: np.ndarray) -> bool:
    """Neither a long table, whose series share their times, nor an even one with a column of remarks."""
    if "cell" not in log:
        return share_even(between) < 0.7 or bool(log.duplicated(["trial", "time"]).any())
    sizes = log.groupby("trial")[["time", "series"]].nunique()
    if len(log) > 0.6 * sizes.prod(axis=1).sum():
        return False
    waits = log.dropna(subset="wait").groupby("series")["wait"]
    in_turns = all(share_even(own.to_numpy()) > 0.9 for _, own in waits) and len(log) == sizes["time"].sum()
    return in_turns or share_even(between) < 0.7


def _given_step(text: str) -> float:
    with contextlib.suppress(ValueError):
        step = float(text) if kind_of(text) == "number" else pd.Timedelta(text).total_seconds()
        if 0 < step < np.inf:
            return step
    raise InputError(f"--step takes a positive number in the time's own unit, or a span such as 5min, not {text!r}")


def _choose_step(log: pd.DataFrame, between: np.ndarray, *, dated: bool) -> float:
    """The middle sensor's usual interval, or one so short that most events have a step to themselves."""
    sensors = log.groupby("series")
    waits = sensors["wait"].median()[sensors["cell"].nunique() > _MEASURED].dropna() if "cell" in log else []
    if len(waits):
        step = np.quantile(waits, 0.5, method="higher")
    else:
        step = max(np.quantile(between, 0.25), between.mean() / _MOST_STEPS_AN_EVENT)
    rounds = np.outer(10.0 ** np.arange(-9, 19), (1, 2, 5)).ravel()
    rounds = np.r_[rounds[rounds < 1], _ROUND_SECONDS, DAY * rounds[rounds > 1]] if dated else rounds
    above = rounds[np.searchsorted(rounds, 0.95 * step)]
    # A sensor would drift through steps that are not its own.
    return float(f"{step:.3g}" if len(waits) and above > 1.05 * step else above)


def _number_steps(log: pd.DataFrame, step: float) -> float:
    """Add the step by whose end each row has come, and give the time of step 0.

    The steps end where few reports fall, so that jitter does not put two in one step and none in the next.
    """
    phases = np.bincount((log["time"] / step % 1 * 12).astype(int) % 12, minlength=12)
    origin = step * (np.argmin(phases + np.roll(phases, 1)) / 12 + log["time"].min() // step)
    log["step"] = np.ceil((log["time"] - origin) / step).astype(np.int64)
    return float(origin)


def _count_events(own: pd.DataFrame, grid: pd.MultiIndex) -> pd.Series:
    return own.groupby(["trial", "step"]).size().reindex(grid, fill_value=0)


def _last_readings(own: pd.DataFrame, grid: pd.MultiIndex, times: np.ndarray, step: float) -> pd.Series:
    """A switch keeps its state, but a measurement that is overdue is missing."""
    last = own.groupby(["trial", "step"])[["time", "cell"]].last().reindex(grid).groupby(level=0).ffill()
    usual, long = own["wait"].quantile([0.5, 0.9])
    patience = 1.25 if long < 1.5 * usual else 4  # The second is for a sensor that reports only changes.
    lasts = np.fmax(patience * long, step) if own["cell"].nunique() > _MEASURED else np.inf
    return last["cell"].where(times - last["time"] <= lasts)
