"""What was found in a recording and how it is allowed for, in one line for each kind."""

from collections.abc import Mapping, Sequence

import numpy as np

from causalbench.data.series import Series
from causalbench.notices import counted, listed
from causalbench.toolkit.prepare.nuisance import Cycle, Nuisance, Shift, Term, Trend
from causalbench.toolkit.prepare.scales import Scale

_MOST_LISTED = 4


def filled(series: Series, cells: np.ndarray) -> tuple[str, ...]:
    if not cells.any():
        return ()
    where = f"{counted(cells.sum(), 'cell')} of {_named(series, cells.sum(axis=1) > 0)}"
    return (f"Filled-in values: {where} lie on straight lines between readings, and do not count as observations.",)


def skew(series: Series, scales: Sequence[Scale]) -> tuple[str, ...]:
    scaled = np.array([scale.width != 0 for scale in scales])
    return (f"Skew: causes add up on a log-like scale in {_named(series, scaled)}.",) if scaled.any() else ()


def nuisance(series: Series, found: Nuisance, shown_by: Mapping[Term | str, np.ndarray]) -> tuple[str, ...]:
    def where(terms: Sequence[Term | str]) -> str:
        return _named(series, np.any([shown_by[term] for term in terms], axis=0))

    lines = []
    if found.levels:
        levelled = np.isin(np.arange(series.n_columns), found.levels)
        lines.append(f"Subjects: each trial has a level of its own in {_named(series, levelled)}.")
    if found.periods is not None:
        lines.append(f"Shared periods: the trials move together in {where(['periods'])}, so each time has a level.")
    if cycles := [term for term in found.terms if isinstance(term, Cycle)]:
        main = [one for one in cycles if one.name or not any(_is_harmonic(one, other) for other in cycles)]
        periods = dict.fromkeys(f"a {one.name}" if one.name else f"{round(one.period, 1):g} steps" for one in main)
        lines.append(f"Cycles: allowed for a fixed period of {' and '.join(periods)}, seen in {where(cycles)}.")
    if trends := [term for term in found.terms if isinstance(term, Trend)]:
        lines.append(f"Trends: allowed for a slow drift, seen in {where(trends)}.")
    if shifts := [term for term in found.terms if isinstance(term, Shift)]:
        moments = [_moment(series, row) for row in sorted(shift.row for shift in shifts)]
        when = ", ".join(moments[:_MOST_LISTED]) + ", ..." * (len(moments) > _MOST_LISTED)
        lines.append(f"Level shifts: allowed for {counted(len(shifts), 'jump')} ({when}), seen in {where(shifts)}.")
    return tuple(lines)


def _is_harmonic(cycle: Cycle, of: Cycle) -> bool:
    times = of.period / cycle.period
    return times > 1.5 and abs(times - round(times)) < 0.002 * times


def _named(series: Series, columns: np.ndarray) -> str:
    """The variables of these columns, in an order that does not depend on theirs."""
    names = sorted({series.names[owner] for owner in series.owners[columns]})
    return "every variable" if 2 < len(names) == series.n_variables else listed(names, most=5)


def _moment(series: Series, row: int) -> str:
    calendar = series.calendar
    if calendar.seconds is None:
        return f"row {row + 1:,}"
    unit = "D" if (calendar.step_seconds or 0) >= 86_400 else "s"
    return str(np.datetime64(int(calendar.seconds[row]), "s").astype(f"datetime64[{unit}]")).replace("T", " ")
