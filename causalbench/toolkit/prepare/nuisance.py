"""The terms of a model that are no cause: functions of time, and a level for each trial or period."""

from dataclasses import dataclass, replace

import numpy as np

from causalbench.toolkit.prepare.columns import group_means
from causalbench.toolkit.prepare.timeline import Timeline

_MOST_HARMONICS = 48
_DRIFTING_HARMONICS = 2
"""These carry nearly all of a change in a cycle's size or phase."""


@dataclass(frozen=True)
class Cycle:
    period: float
    """In steps."""
    harmonics: int = 1
    drift: int = 0
    """The degree of the polynomial by which its size and phase may change, as a day's do with the season."""
    by_trial: bool = False
    name: str = ""

    def columns(self, timeline: Timeline, rows: np.ndarray) -> np.ndarray:
        harmonics = np.arange(1, min(self.harmonics, int(self.period / 2 + 1e-6)) + 1)
        angles = 2 * np.pi / self.period * harmonics[:, None] * timeline.steps[rows]
        waves = np.stack([np.cos(angles), np.sin(angles)], axis=1).reshape(-1, len(rows))
        drifts = waves[: 2 * _DRIFTING_HARMONICS] * _polynomials(timeline, rows, self.drift)[1:, None]
        return _for_trials(np.vstack([waves, *drifts]), timeline, rows, self.by_trial)

    def refinements(self) -> "list[Term]":
        finer = replace(self, harmonics=min(3 * self.harmonics, _MOST_HARMONICS))
        # The strongest line of a cycle need not be its first harmonic.
        longer = [replace(self, period=times * self.period, harmonics=times * self.harmonics) for times in (2, 3)]
        drifting = replace(self, drift=6 if self.drift else 2)
        return [finer, drifting, replace(self, by_trial=True), *([] if self.name or self.harmonics > 4 else longer)]


@dataclass(frozen=True)
class Trend:
    degree: int = 1
    by_trial: bool = False

    def columns(self, timeline: Timeline, rows: np.ndarray) -> np.ndarray:
        return _for_trials(
            _polynomials(timeline, rows, self.degree)[not self.by_trial :], timeline, rows, self.by_trial
        )

    def refinements(self) -> "list[Term]":
        return [replace(self, degree=min(self.degree + 4, 16)), replace(self, by_trial=True)]


@dataclass(frozen=True)
class Shift:
    row: int
    """The first at the new level, which lasts to the end of its trial."""

    def columns(self, timeline: Timeline, rows: np.ndarray) -> np.ndarray:
        return ((rows >= self.row) & (timeline.trials[rows] == timeline.trials[self.row]))[None].astype(float)

    def refinements(self) -> "list[Term]":
        return []


Term = Cycle | Trend | Shift


@dataclass(frozen=True)
class Nuisance:
    terms: tuple[Term, ...] = ()
    levels: tuple[int, ...] = ()
    """The columns in which each trial has a level of its own."""
    periods: np.ndarray | None = None
    """For each row, the number of the period whose level it shares with rows of other trials."""

    def __bool__(self) -> bool:
        return bool(self.terms or self.levels or self.periods is not None)

    def columns(self, timeline: Timeline, rows: np.ndarray) -> np.ndarray:
        return np.vstack([np.empty((0, len(rows))), *(term.columns(timeline, rows) for term in self.terms)])

    def groupings(self, timeline: Timeline, rows: np.ndarray, levels: bool) -> list[np.ndarray]:
        """The levels are too many to be columns, so they are fitted by taking each group's mean out of everything."""
        groupings = [timeline.trials if levels else None, self.periods]
        return [np.unique(groups[rows], return_inverse=True)[1] for groups in groupings if groups is not None]


def absorbed(values: np.ndarray, groupings: list[np.ndarray]) -> np.ndarray:
    """Less the levels of the groups. Two groupings take turns, which in a balanced panel is exact at once."""
    for groups in groupings * len(groupings):
        values = values - group_means(values, groups)
    return values


def _polynomials(timeline: Timeline, rows: np.ndarray, degree: int) -> np.ndarray:
    """Legendre's, from degree 0, over the time that the recording spans."""
    steps = timeline.steps
    return np.polynomial.legendre.legvander(2 * (steps[rows] - steps.min()) / max(np.ptp(steps), 1) - 1, degree).T


def _for_trials(columns: np.ndarray, timeline: Timeline, rows: np.ndarray, by_trial: bool) -> np.ndarray:
    if not by_trial:
        return columns
    return np.vstack([columns * (timeline.trials[rows] == trial) for trial in range(timeline.trials.max() + 1)])
