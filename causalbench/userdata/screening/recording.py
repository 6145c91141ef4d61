"""A user's series on its way to a method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from causalbench.data.series import Series


@dataclass(frozen=True)
class Recording:
    """In `series` every column is a variable of its own, so that columns can be left out before they are grouped."""

    series: Series
    groups: Mapping[str, str] = field(default_factory=dict)
    """The group of each column that is in one."""
    gaps: int = 0
    """How many of the trajectories follow a gap in time, rather than start a trial."""
    units: Mapping[str, str] = field(default_factory=dict)
    """The unit of each column for which the file gives one."""
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each categorical column, the labels of its codes 0, 1, ..."""
    trial_labels: Sequence[str] = ()
    """For tables, the label of each number in the calendar's `trials`; empty texts unless a column names the trials."""
    timed: bool = False
    """Whether a column gave the time."""
    times: np.ndarray | None = None
    """Those of a table's rows as the user gave them, before they were sorted and days off were left out."""
    places: np.ndarray | None = None
    """For each row of the series, its place among those."""

    @classmethod
    def of(cls, series: Series) -> "Recording":
        columns = [
            (name if width == 1 else f"{name}[{position}]", name)
            for name, width in zip(series.names, series.widths, strict=True)
            for position in range(width)
        ]
        groups = {column: name for column, name in columns if column != name}
        types, roles = ([each[owner] for owner in series.owners] for each in (series.types, series.roles))
        names = [column for column, _ in columns]
        return cls(series.replace(names=names, widths=None, types=types, roles=roles, forbidden=None), groups)

    @property
    def rows(self) -> int:
        return sum(map(len, self.series.trajectories))

    @property
    def variables(self) -> dict[str, list[int]]:
        """The columns of each variable, in the user's order."""
        columns: dict[str, list[int]] = {}
        for position, name in enumerate(self.series.names):
            columns.setdefault(self.groups.get(name, name), []).append(position)
        return columns

    def count_missing(self) -> np.ndarray:
        return np.sum([np.isnan(trajectory).sum(axis=0) for trajectory in self.series.trajectories], axis=0)

    def without(self, names: Sequence[str]) -> "Recording":
        kept = [position for position, name in enumerate(self.series.names) if name not in names]
        return replace(self, series=self.series.select(kept)) if names else self

    def differenced(self) -> "Recording":
        """The change from each step to the next. A category has no difference, and stays as it is."""
        kept = np.array(self.series.types) == "categorical"
        changes = [np.where(kept, one[1:], np.diff(one, axis=0)) for one in self.series.trajectories]
        types = ["categorical" if is_kept else "continuous" for is_kept in kept]
        later = self.series.window_rows(1, complete=False)
        series = self.series.replace(trajectories=changes, types=types, calendar=self.series.calendar.take(later))
        return replace(self, series=series, places=None if self.places is None else self.places[later])

    def row_labels(self) -> dict[str, np.ndarray]:
        """For tables: each row's time, and first its trial if there are several."""
        calendar = self.series.calendar
        times = self.times[self.places] if self.timed and self.times is not None else calendar.steps
        if calendar.seconds is not None:
            times = np.round(calendar.seconds * 1e6).astype("datetime64[us]")
        trials = np.array(self.trial_labels)[calendar.trials] if any(self.trial_labels) else calendar.trials
        return {"trial": trials, "time": times} if calendar.trials.any() else {"time": times}
