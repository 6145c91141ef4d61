"""Numbers that stand for a missing value: codes such as -999, and the zeros that a logger writes in an outage."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from causalbench.notices import counted, listed, notice
from causalbench.userdata.readers.numbers import read_codes
from causalbench.userdata.readers.table import Dialect

# Rows of nines, as in -99.9, 998 and -999.25, their kin in surveys and loggers, and the ends of the integer types.
_CODE = re.compile(
    r"-?(?:9{2,}(?:\.9+|\.25)?|9+[78]|999+0|[67]999+|7{2,}|8{2,}|3276[78]|65535|214748364[78])|-9(?:\.9+)?"
)
_HUGE = 1e19
"""Fill values such as 1e20 and 9.97e36 come in too many spellings to list."""
_MEASURED = 10
"""A column with more values than this is a measurement, and not a switch or a few settings."""
_SHORTEST_OUTAGE, _MOST_OUT = 3, 0.2


def blank_sentinels(values: np.ndarray, names: Sequence[str], dialect: Dialect, *, in_time: bool) -> None:
    """Put NaN in their place, in the columns that have a name."""
    missing, kept = read_codes(dialect.missing), read_codes(dialect.keep)
    columns = {name: values[:, position] for position, name in enumerate(names) if name}
    levels = {name: np.setdiff1d(column[~np.isnan(column)], missing) for name, column in columns.items()}
    found = {name: _find_codes(column, levels[name]) for name, column in columns.items()}
    # A code that is evident in one column holds in another, and so does a far one such as -200 that several share.
    lowest = Counter(own[0] for own in levels.values() if len(own) > _MEASURED and _stands_apart(own))
    shared = {code for own in found.values() for code in own if code < 0}
    shared |= {value for value, uses in lowest.items() if uses > 1 and value <= -100 and value % 1 == 0}
    cells: Counter[str] = Counter()
    for name, column in columns.items():
        own = levels[name]
        found[name] |= {own[0]} & shared if len(own) > 1 and own[0] < 2 * own[1] else set()
        found[name] = {code for code in found[name] if not np.isclose(code, kept, atol=0, rtol=1e-6).any()}
        if found[name] or len(missing):
            cells[name] = int(np.isin(column, [*found[name]]).sum())
            column[np.isin(column, [*missing, *found[name]])] = np.nan
    if codes := [*map(_spelled, sorted(set().union(*found.values())))]:
        notice(
            f"read {' and '.join(codes)} as missing in {counted(cells.total(), 'cell')} of {listed(+cells)}, far from "
            f"the other values; --keep {codes[0]} keeps it"
        )
    if in_time and 0 not in kept:
        _blank_outages(columns)


def _find_codes(column: np.ndarray, levels: np.ndarray) -> set[float]:
    """Values that are spelled like a code, and at least twice as far out as the rest. `levels` are the distinct."""
    ends = {*levels[:3], *levels[-3:]}
    codes = sorted((value for value in ends if abs(value) > _HUGE or _CODE.fullmatch(_spelled(value))), key=abs)
    # Two levels are a switch, however far apart.
    codes = codes[max(0, len(codes) + 2 - len(levels)) :]
    if not codes:
        return set()
    low, high = levels[~np.isin(levels, codes)][[0, -1]]

    def is_far(code: float) -> bool:
        edge, repeated = high if code > 0 else -low, bool((column == code).sum() > 1)
        if abs(code) > _HUGE:
            return abs(code) > 1e6 * edge
        # The short codes could well be a genuine peak.
        if -10 < code < 99.5:
            return repeated and (low >= 0 if code < 0 else code > 2 * edge)
        return abs(code) > 2 * edge

    return set(filter(is_far, codes))


def _spelled(value: float) -> str:
    """Without the digits that single precision adds."""
    return f"{value:.7g}" if value % 1 or abs(value) > _HUGE else f"{value:.10g}"


def _stands_apart(levels: np.ndarray) -> bool:
    """Whether the lowest is farther from the rest than they reach."""
    return bool(levels[1] - levels[0] > levels[-1] - levels[1])


def _blank_outages(columns: dict[str, np.ndarray]) -> None:
    """A run of zeros is an outage if all columns share it. In one column alone, it may be a pump that stopped."""
    zeros = {name: column == 0 for name, column in columns.items()}
    in_runs = [name for name in columns if (zeros[name][1:] & zeros[name][:-1]).any()]
    varying = [name for name in in_runs if pd.unique(columns[name]).size > _MEASURED]
    if not varying:
        return
    silent = np.all([zeros[name] | np.isnan(column) | _is_flat(column) for name, column in columns.items()], axis=0)
    silent[: silent.argmin()] = False  # A system that starts from rest.
    # Counts and rain are often zero all at once, but then each is also zero on its own.
    struck = [name for name in varying if zeros[name][~silent].sum() < 0.01 * len(silent)]
    outages = {name: zeros[name] & silent for name in struck if len(struck) > 1 and _is_outage(silent)}
    for name, rows in outages.items():
        columns[name][rows] = np.nan
    if outages:
        count = counted(int(np.any([*outages.values()], axis=0).sum()), "row")
        notice(f"read the runs of zeros in {count} of {listed(outages)} as outages; --keep 0 keeps them")


def _is_flat(column: np.ndarray) -> bool:
    return not np.fmax.reduce(column) > np.fmin.reduce(column)


def _is_outage(rows: np.ndarray) -> bool:
    runs = np.count_nonzero(np.diff(rows.astype(int), prepend=0) > 0)
    return bool(0 < _SHORTEST_OUTAGE * runs <= rows.sum() <= _MOST_OUT * len(rows))
