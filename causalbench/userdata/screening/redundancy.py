"""Columns that carry nothing of their own: empty, constant, or made from others."""

from collections.abc import Sequence

import numpy as np

from causalbench.notices import listed, notice
from causalbench.toolkit.prepare.derived import find_derived

_ROUNDING = 1e-13


def find_flat(values: np.ndarray, names: Sequence[str]) -> list[str]:
    """The empty and the constant columns."""
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    constant = high / 2 - low / 2 <= _ROUNDING * np.abs(high)
    found = []
    for reason, marks in (("no values", np.isnan(low)), ("constant", constant)):
        if flat := [name for name, marked in zip(names, marks, strict=True) if marked]:
            notice(f"left out {listed(flat)}: {reason}")
            found += flat
    return found


def find_computed(standard: np.ndarray, names: Sequence[str]) -> list[str]:
    """The copies, totals and moving means among standardised columns. If too few others are left, they stay."""
    derived = find_derived(standard.T, names)
    if len(names) - len(derived) < 2:
        return []
    for one in derived:
        notice(f"left out {names[one.column]!r}: {one.relation(names)}")
    return [names[one.column] for one in derived]
