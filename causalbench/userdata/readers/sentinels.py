"""Numbers that stand for a missing value: codes such as -999, and the zeros that a logger writes in an outage."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from causalbench.notices import counted, flag, listed, notice
from causalbench.userdata.readers.numbers import read_codes
from causalbench.userdata.readers.table import Dialect

# Rows of nines, as in -99.9, 998 and -999.25, their kin in surveys and loggers, the ends of the integer types, and
# fill values such as 1e20.
_CODE = re.compile(
    r"-?(?:9{2,}(?:\.9+|\.25)?|9+[78]|999+0|[67]999+|7{2,}|8{2,}|3276[78]|65535|214748364[78]|.*e\+[2-9]\d+)|-9(?:\.9+)?"
)
_MEASURED = 10
"""A column with more values than this is a measurement, and not a switch or a few settings."""
_SHORTEST_OUTAGE, _MOST_OUT = 3, 0.2


def blank_sentinels(values: np.ndarray, names: Sequence[str], dialect: Dialect, *, in_time: bool) -> None:
    """Put NaN in their place, in the columns that have a name."""
    missing, kept = read_codes(dialect.missing), read_codes(dialect.keep)
    columns = {name: values[:, position] for position, name in enumerate(names) if name and len(values)}
    lowest = Counter(map(np.fmin.reduce, columns.values()))
    shared = [value for value, uses in lowest.items() if uses > 1 and value <= -100 and value % 1 == 0]
    found, cells = set(), Counter[str]()
    for name, column in columns.items():
        column[np.isin(column, missing)] = np.nan
        for code in _find_codes(column, shared):
            if not np.isclose(code, kept, atol=0, rtol=1e-6).any():
                found.add(code)
                cells[name] += int((column == code).sum())
                column[column == code] = np.nan
    if codes := [*map(_spelled, sorted(found))]:
        where = f"{counted(cells.total(), 'cell')} of {listed(cells)}"
        notice(f"read {' and '.join(codes)} as missing in {where}; {flag('keep', codes[0])} keeps it")
    if in_time and 0 not in kept:
        _blank_outages(columns)


def _find_codes(column: np.ndarray, shared: Sequence[float]) -> list[float]:
    """Outermost values that are spelled like a code or `shared` by columns, and twice as far out as the rest."""
    codes, rest = set[float](), column[~np.isnan(column)]
    for _ in range(3):
        ends = (rest.min(), rest.max()) if rest.size else ()
        codes |= {end for end in ends if end in shared or _CODE.fullmatch(_spelled(end))}
        rest = rest[~np.isin(rest, [*codes])] if codes else rest
    levels = pd.unique(rest).size if codes else 0

    def is_far(code: float) -> bool:
        edge = rest.max() if code > 0 else -rest.min()
        # The short codes could well be a genuine peak.
        if -10 < code < 99.5 and ((column == code).sum() == 1 or (code < 0 and edge > 0)):
            return False
        # Prices such as 9.99, 19.99 and 99.99 share their ending.
        prices = [_ending(value) == _ending(code) for value in pd.unique(rest[rest != 0])[:100]]
        if code > 0 and _spelled(code).endswith("9") and 2 * sum(prices) > len(prices):
            return False
        # Two levels are a switch, however far apart.
        fewest = _MEASURED if not _CODE.fullmatch(_spelled(code)) else 0 if code in shared else 1
        return levels > fewest and abs(code) > (1e6 if abs(code) > 1e19 else 2) * edge

    return [code for code in codes if levels and is_far(code)]


def _ending(value: float) -> str:
    """The point and the decimals, or else the last digit."""
    return re.sub(r"^\d+(?=\.|\d$)", "", _spelled(value))


def _spelled(value: float) -> str:
    """Without the digits that single precision adds."""
    return f"{value:.7g}" if value % 1 or abs(value) > 1e10 else f"{value:.0f}"


def _blank_outages(columns: dict[str, np.ndarray]) -> None:
    """A run of zeros is an outage if all columns share it. In one column alone, it may be a pump that stopped."""
    zeros = {name: column == 0 for name, column in columns.items()}
    in_runs = [name for name in columns if (zeros[name][1:] & zeros[name][:-1]).any()]
    if len(measured := [name for name in in_runs if pd.unique(columns[name]).size > _MEASURED]) < 2:
        return
    varying = [column for column in columns.values() if np.fmax.reduce(column) > np.fmin.reduce(column)]
    silent = np.all([np.nan_to_num(column) == 0 for column in varying], axis=0)
    silent[: silent.argmin()] = False  # A system that starts from rest.
    # Counts and rain are often zero all at once, but then each is also zero on its own.
    struck = [name for name in measured if (zeros[name] & ~silent).mean() < 0.01]
    out = silent & np.any([zeros[name] for name in struck], axis=0)
    runs = np.count_nonzero(np.diff(out.astype(int), prepend=0) > 0)
    if len(struck) > 1 and 0 < _SHORTEST_OUTAGE * runs <= out.sum() <= _MOST_OUT * len(out):
        for name in struck:
            columns[name][out] = np.nan
        notice(f"read runs of zeros in {out.sum():,} rows of {listed(struck)} as outages; {flag('keep', 0)} keeps them")
