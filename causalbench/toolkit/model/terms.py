"""The inputs of a model, each of which knows what it stands for."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

NUISANCE = -1
"""The column of a term that is made from none."""
MANY_LAGS = -1
"""The lag of a term that has no single one."""


class Shape(IntEnum):
    """What a term takes of a column's value. A cause may act through the value, or through its anomaly."""

    RECORDED = 0
    SCALED = 1
    CALM = 2
    """The anomaly, without lone spikes."""
    HINGE = 3
    """The first of three hinges of the calm anomaly."""
    SCALED_HINGE = 6
    """The first of two hinges of the scaled value. A recording without nuisance has no need of them."""
    FINE_HINGE = 8
    PRODUCT = 9
    OF_TIME = 10
    READABLE_HINGE = 11
    """The first of the hinges of the recorded value, from which a response curve is drawn."""


CURVE = (Shape.CALM, *range(Shape.HINGE, Shape.SCALED_HINGE))
SCALED_CURVE = (Shape.SCALED, *range(Shape.SCALED_HINGE, Shape.FINE_HINGE))


def lag_chance(lag: ArrayLike) -> np.ndarray:
    """The prior chance that an effect has this lag. It falls slowly, and sums to about 1."""
    return 0.42 / np.asarray(lag, float) ** 1.5


@dataclass(frozen=True)
class Terms:
    values: np.ndarray
    """(terms, rows). The other arrays have one entry for each term."""
    columns: np.ndarray
    lags: np.ndarray
    shapes: np.ndarray
    chances: np.ndarray
    """The prior chance that the term is needed, if its column is a cause."""
    partners: np.ndarray
    """The second column of a product, and otherwise the term's own."""

    @classmethod
    def of(cls, values: np.ndarray, column: ArrayLike, lag: ArrayLike, shape: ArrayLike, chance: ArrayLike) -> "Terms":
        return cls(values, *(np.full(len(values), one) for one in (column, lag, shape, chance, column)))

    @classmethod
    def joined(cls, parts: Sequence["Terms"]) -> "Terms":
        return cls(*(np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])))

    def __getitem__(self, which: np.ndarray | slice) -> "Terms":
        return Terms(*(array[which] for array in vars(self).values()))

    def __len__(self) -> int:
        return len(self.values)
