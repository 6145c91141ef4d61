"""A recorded column, made ready to be read."""

from typing import Any, NamedTuple

import numpy as np

from causalbench.toolkit.pairs.columns import standardized


class Column(NamedTuple):
    """Its units and its sign are gone."""

    values: np.ndarray
    ranks: np.ndarray
    """From 0 to 1. Equal values share their middle rank."""
    step: float
    """The typical gap between distinct values. Spreading values over it undoes rounding, and barely moves others."""
    coarseness: list[float]
    """How few its values are, how unevenly they are used, and the share of rows in the commonest and at either end."""

    @classmethod
    def read(cls, recorded: np.ndarray) -> "Column":
        values = standardized(recorded)
        values = values if np.vecdot(values * values, values) >= 0 else -values
        levels, positions, counts = np.unique(values, return_inverse=True, return_counts=True)
        shares, one_row = counts / len(values), 1 / len(values)
        coarseness: list[Any] = [
            np.log(len(levels) * one_row),
            len(levels) ** -0.5,
            shares @ np.log(shares * len(levels)),
            *np.sqrt(np.array([shares.max(), shares[0], shares[-1]]) - one_row),
        ]
        step = np.sort(np.diff(levels))[(len(levels) - 1) // 2]
        return cls(values, (np.cumsum(shares) - shares / 2)[positions], step, coarseness)
