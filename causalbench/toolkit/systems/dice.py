"""Random choices, and the frame in which a system is simulated."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

Choice = TypeVar("Choice")


class Dice(np.random.Generator):
    def chance(self, probability: float) -> bool:
        return bool(self.random() < probability)

    def between(self, low: float, high: float) -> float:
        """Uniform in the logarithm."""
        return float(np.exp(self.uniform(np.log(low), np.log(high))))

    def pick(self, odds: Mapping[Choice, float]) -> Choice:
        weights = np.array(list(odds.values()), float)
        return list(odds)[self.choice(len(weights), p=weights / weights.sum())]

    def sign(self, positive: float = 0.5) -> int:
        return 1 if self.chance(positive) else -1


@dataclass(frozen=True)
class Frame:
    """Systems run in ticks, of which `pace` make one row of the recording."""

    rows: int
    pace: int
    period: float
    """Of the day or year that every part of the system shares, in rows. 0 for none."""
    trial_rows: int
    """The length of each trial."""

    @property
    def ticks(self) -> int:
        """With time to settle before the first row."""
        return (self.rows + 150) * self.pace


@dataclass(frozen=True)
class System:
    values: np.ndarray
    """(series, ticks)."""
    delays: np.ndarray
    """(cause, effect): in rows, and infinite where there is no edge."""
    hidden: np.ndarray
    """The series that are not recorded."""
    exact: np.ndarray
    """The series that are logged rather than measured, such as settings and counts."""


def unit(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() + 1e-12)


def delayed(values: np.ndarray, ticks: int) -> np.ndarray:
    return values[np.maximum(np.arange(len(values)) - ticks, 0)]
