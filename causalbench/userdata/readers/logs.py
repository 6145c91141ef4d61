"""Logs in which each sensor reports at its own moments, and lists of events, put on even steps."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from causalbench.data.calendar import Calendar
from causalbench.errors import InputError
from causalbench.notices import flag, listed, notice
from causalbench.userdata.readers.long import UNIT_NAME, VALUE_NAME, Wide, best_labels_first, melt
from causalbench.userdata.readers.numbers import as_numbers, holds_numbers
from causalbench.userdata.readers.rows import DAY, Rows, share_even
from causalbench.userdata.readers.spellings import as_text, kind_of
from causalbench.userdata.readers.table import Dialect, Table, places
from causalbench.userdata.screening.limits import MAX_COLUMNS, check_shape

_KEY_NAME = re.compile(
    r"(?:spike)?_?(?:(?P<event>event|alarm|activity|trial_type)|entity|sensor|device|tag|topic|channel|neuron|cluster|unit"
    r"|item|variable|parameter|property|field|metric|signal|room|location|type|feed|node|probe)"
    r"[ _]?(?:id|name|type|code|no|nr)?s?",
    re.IGNORECASE,
)
_ABOUT_EVENT = re.compile(r"(?:duration|severity|priority|response_time|end|stop|offset)(?:[ _].*)?", re.IGNORECASE)
_STATES = {"on": "1", "open": "1", "home": "1", "true": "1", "off": "0", "closed": "0", "not_home": "0", "false": "0"}
_ROUND_SECONDS = np.array([1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400])
_MOST_STEPS_AN_EVENT = 100
_EVEN = 0.7
"""A clock is even if this share of its intervals are the usual one."""
_MEASURED = 5
"""A sensor with more values than this measures something, and one with fewer is a switch."""


def resample_log(table: Table, rows: Rows, names: Sequence[str], dialect: Dialect) -> Wide | None:
    """A column for each sensor or kind of event, and a row for each step; None if the columns `names` make no log."""
    keys, values = _find_columns(table, names)
    if not (keys or _is_sparse(table, values)):
        return None
    between = pd.Series(rows.times).sort_values().groupby(pd.Series(rows.trials)).diff().loc[lambda gap: gap > 0].values
    if not len(between) or (values[1:] and share_even(between) >= _EVEN and not dialect.step):
        return None
    log, labels, units = melt(table, rows, [table.cells[key] for key in keys], values or keys)
    log = log.reset_index(drop=True).sort_values("time", kind="stable")
    log["wait"] = log.groupby(["trial", "series"])["time"].diff().where(lambda waits: waits > 0)
    if log["wait"].isna().all():
        return None
    log = log.assign(cell=_readings(log["cell"], log["series"].to_numpy())) if values else log.drop(columns="cell")
    if not (dialect.step or _has_own_moments(log, between, in_turns=bool(keys and values[1:]))):
        return None

    step = _given_step(dialect.step) if dialect.step else _choose_step(log, between, dated=rows.dated)
    # The steps end where few reports fall, so that jitter does not put two in one step and none in the next.
    phases = np.bincount((log["time"] / step % 1 * 12).astype(int) % 12, minlength=12)
    nearness = 0.1 ** np.abs(np.subtract.outer(range(12), range(6, 18)) % 12 - 6)
    origin = step * ((np.argmin(phases @ nearness) + 0.5) / 12 + log["time"].min() // step)
    log["step"] = np.ceil((log["time"] - origin) / step).astype(np.int64)
    first, last = log.groupby("trial")["step"].agg(["min", "max"]).to_numpy().T
    check_shape(int((last - first + 1).sum()), len(labels), f"{table.source}, at a {flag('step')} of {step:g},")
    calendar = Calendar.of_trials(last - first + 1)
    steps = calendar.steps + first[calendar.trials]
    grid, times = pd.MultiIndex.from_arrays([calendar.trials, steps]), origin + step * steps
    columns = [_in_steps(own, grid, times, step) for _, own in log.groupby("series")]
    cells = pd.concat(columns, axis=1).set_axis(places([f"{table.source}, step"], 1 + np.arange(len(grid))))
    wide = Table(cells, labels, table.source, units if values else (), table.decimal)
    notice(
        f"{table.source}: read {'the last reading' if values else 'the number of events'} of {listed(wide.names)} "
        f"in each step of {step:g}{' s' * rows.dated}; {flag('step')} changes it"
    )
    return wide, replace(rows, trials=calendar.trials, times=times, in_steps=False)


def find_moments(table: Table, names: Sequence[str]) -> str | None:
    """The time of a log, where no name gives it away: a number that rises beside the labels and at most one value."""
    for name in names if len(names) == 2 or (len(names) == 3 and table.unnamed >= {*names}) else ():
        rises = np.diff(as_numbers(table, name))
        rising = (rises >= 0).sum() > 0.95 * len(rises) and (rises > 0).sum() > len(rises) / 2
        if rising and _find_columns(table, [other for other in names if other != name])[0]:
            return name
    return None


def _find_columns(table: Table, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The columns of labels and those of values, which a list of events lacks."""
    sure = {name: found for name in names if (found := _KEY_NAME.fullmatch(name))}
    named = [name for name in names if VALUE_NAME.fullmatch(name) or (sure and name.lower() in ("state", "payload"))]
    texts = [name for name in names if name not in named and not holds_numbers(table.cells[name])]
    most = min(MAX_COLUMNS, len(table.cells) // 5)
    codes = [name for name in names if [*names] == [name] and name in table.unnamed]
    few = [name for name in (*sure, *texts, *codes) if 1 < table.cells[name].nunique() <= most]
    numbers = [name for name in names if name not in few + texts and not _ABOUT_EVENT.fullmatch(name)]
    numbers = [name for name in numbers if not few or table.cells[name].head(10_000).nunique() > 1]
    named = [name for name in named if table.cells[name].nunique() > 1]  # Each event may have the value 1.
    values = [max(named, key=lambda name: table.cells[name].nunique())] if named else numbers
    # Beside a measurement that is not called the value, a column of codes is a variable too.
    labels = best_labels_first(table, [name for name in few if name in texts or named or not values])
    events = [name for name in labels if name in sure and sure[name]["event"]]
    if not values or (events and not named and not values[1:]):  # An event's one number is its size.
        return (events or labels)[:1], []
    keys: list[str] = []
    for name in sorted((name for name in labels if not UNIT_NAME.fullmatch(name)), key=lambda name: name not in sure):
        if not keys or (name in sure and table.cells.groupby(keys)[name].nunique().max() > 1):
            keys.append(name)
    return keys, values


def _is_sparse(table: Table, values: Sequence[str]) -> bool:
    """Whether each sensor has a column, which is empty in the rows of the others."""
    return len(values) > 1 and all(table.cells[name].count() < 0.9 * len(table.cells) for name in values)


def _readings(column: pd.Series, series: np.ndarray) -> np.ndarray:
    """An empty text for a word such as "unknown" among a sensor's numbers, since it ends the reading before it."""
    states = as_text(column).str.lower().map(_STATES)
    cells = column.astype(object).mask(states.notna(), states)
    has_digit = as_text(cells).str.contains(r"\d").fillna(False)
    return cells.mask(~has_digit & has_digit.groupby(series).transform("any"), "").to_numpy()


def _has_own_moments(log: pd.DataFrame, between: np.ndarray, *, in_turns: bool) -> bool:
    """Neither a long table, whose series share their times, nor an even one with a column of remarks.

    Sensors that must report `in_turns` each keep a beat of their own, which rows with the same remark do not.
    """
    if "cell" not in log:
        return share_even(between) < _EVEN or bool(log.duplicated(["trial", "time"]).any())
    if len(log) > 0.6 * log.groupby("trial")[["time", "series"]].nunique().prod(axis=1).sum():
        return False
    short, usual, long = log.groupby("series")["wait"].quantile(np.array([0.1, 0.5, 0.9])).unstack().dropna().T.values
    keep_a_beat = (long < 1.8 * short).all() and usual.max() > 1.5 * between.mean()
    return keep_a_beat or (share_even(between) < _EVEN and not in_turns)


def _given_step(text: str) -> float:
    with contextlib.suppress(ValueError):
        step = float(text) if kind_of(text) == "number" else pd.Timedelta(text).total_seconds()
        if 0 < step < np.inf:
            return step
    raise InputError(f"{flag('step')} takes a positive number or a span such as 5min, not {text!r}")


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


def _in_steps(own: pd.DataFrame, grid: pd.MultiIndex, times: np.ndarray, step: float) -> pd.Series:
    """Events are counted. A switch keeps its state, but a measurement that is overdue is missing."""
    by_step = own.groupby(["trial", "step"])
    if "cell" not in own:
        return by_step.size().reindex(grid, fill_value=0)
    last = by_step[["time", "cell"]].last().reindex(grid).groupby(level=0).ffill()
    usual, long = own["wait"].quantile([0.5, 0.9])
    patience = 1.25 if long < 1.5 * usual else 4  # The second is for a sensor that reports only changes.
    lasts = np.fmax(patience * long, step) if own["cell"].nunique() > _MEASURED else np.inf
    return last["cell"].where(times - last["time"] <= lasts)
