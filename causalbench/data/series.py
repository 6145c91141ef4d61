"""Multivariate time series."""

from collections.abc import Iterator, Sequence
from typing import Any, Final

import numpy as np

from causalbench.data.arrays import as_floats, as_names
from causalbench.data.calendar import Calendar
from causalbench.data.stored import Record, under
from causalbench.errors import InputError, unknown

TYPES = ("continuous", "count", "categorical")
ROLES = ("ordinary", "exogenous", "source", "control")
_BY_VARIABLE = ("names", "widths", "types", "roles")


class Series:
    """Named variables over one or more trajectories of any lengths. NaN means missing.

    `trajectories` is a (steps, columns) array or a sequence of them. A variable is one column, unless `widths`
    gives the number of adjacent columns that each variable takes.

    `types` says of each variable whether it is "continuous", a "count" or "categorical". `roles` says whether it is
    "ordinary", "exogenous" (no other causes it), a "source" (edges into it are not asked for) or a "control"
    (adjusted for, and of no interest itself). Without a `calendar`, each trajectory is a trial of its own.
    `forbidden[j, i]` is true where the user knows that j does not cause i.
    """

    kind: Final = "series"

    def __init__(
        self,
        trajectories: Any,
        names: Sequence[str] | None = None,
        *,
        widths: Sequence[int] | None = None,
        types: Sequence[str] | None = None,
        roles: Sequence[str] | None = None,
        calendar: Calendar | None = None,
        forbidden: Any = None,
    ) -> None:
        several = isinstance(trajectories, list | tuple) and len(trajectories) > 0 and np.ndim(trajectories[0]) == 2
        if not several:
            whole = as_floats(trajectories, "a series")
            trajectories = list(whole) if whole.ndim == 3 and len(whole) else [whole]
        self.trajectories: tuple[np.ndarray, ...] = tuple(as_floats(one, "a trajectory") for one in trajectories)
        for number, trajectory in enumerate(self.trajectories):
            if trajectory.ndim != 2 or trajectory.shape[1] == 0:
                raise InputError(f"a trajectory must have shape (steps, columns), not {trajectory.shape}")
            if trajectory.shape[1] != self.n_columns:
                raise InputError(
                    f"trajectory {number} has {trajectory.shape[1]} columns and trajectory 0 has {self.n_columns}; "
                    "give all the same columns"
                )
        self.widths = (1,) * self.n_columns if widths is None else tuple(int(width) for width in widths)
        if sum(self.widths) != self.n_columns or min(self.widths) < 1:
            raise InputError(f"widths {self.widths} must be positive and add up to the {self.n_columns} columns")
        self.names = as_names(names, len(self.widths), "x")
        self.types = _one_each(types, TYPES, "type", len(self.widths))
        self.roles = _one_each(roles, ROLES, "role", len(self.widths))
        if calendar is not None and not (isinstance(calendar, Calendar) and len(calendar) == sum(self.lengths)):
            raise InputError(f"the calendar must be a Calendar of the series' {sum(self.lengths)} rows, not {calendar}")
        self._calendar = calendar
        self.forbidden = None if forbidden is None else as_floats(forbidden, "forbidden", (self.n_variables,) * 2) != 0
        self._refuse_infinities()

    def _refuse_infinities(self) -> None:
        for number, trajectory in enumerate(self.trajectories):
            if np.isinf(trajectory).any():
                row, column = np.argwhere(np.isinf(trajectory))[0]
                where = f"row {row}" + (f" of trajectory {number}" if len(self.trajectories) > 1 else "")
                raise InputError(
                    f"{self.names[self.owners[column]]!r} is infinite in {where} (counting from 0); "
                    "correct the value, or mark it missing with NaN"
                )

    def __repr__(self) -> str:
        steps = sum(map(len, self.trajectories))
        return f"<Series: {self.n_variables} variables, {steps} steps in {len(self.trajectories)} trajectories>"

    @property
    def n_columns(self) -> int:
        return self.trajectories[0].shape[1]

    @property
    def n_variables(self) -> int:
        return len(self.widths)

    @property
    def owners(self) -> np.ndarray:
        """The index of the variable that each column belongs to."""
        return np.repeat(np.arange(self.n_variables), self.widths)

    @property
    def lengths(self) -> list[int]:
        return [len(trajectory) for trajectory in self.trajectories]

    @property
    def values(self) -> np.ndarray:
        """A copy of all trajectories, end to end."""
        return np.concatenate(self.trajectories)

    @property
    def calendar(self) -> Calendar:
        return Calendar.of_trials(self.lengths) if self._calendar is None else self._calendar

    def replace(self, **changes: Any) -> "Series":
        """A series with these arguments of the constructor changed, and all else kept."""
        kept = {name: getattr(self, name) for name in ("trajectories", "forbidden", *_BY_VARIABLE)}
        return Series(**{**kept, "calendar": self._calendar, **changes})

    def with_values(self, values: np.ndarray) -> "Series":
        """The same series with other numbers, laid out like `values`."""
        values = as_floats(values, "values", (sum(self.lengths), self.n_columns))
        return self.replace(trajectories=np.split(values, np.cumsum(self.lengths)[:-1]))

    def select(self, variables: Sequence[int] | np.ndarray) -> "Series":
        """A copy with these variables, in this order."""
        owners = self.owners
        columns = np.concatenate([np.flatnonzero(owners == variable) for variable in variables])
        return self.replace(
            trajectories=[trajectory.take(columns, axis=1) for trajectory in self.trajectories],
            forbidden=None if self.forbidden is None else self.forbidden.take(variables, 0).take(variables, 1),
            **{name: [getattr(self, name)[variable] for variable in variables] for name in _BY_VARIABLE},
        )

    def to_record(self) -> Record:
        """Everything but the names, which a case stores beside its truth."""
        header = {name: getattr(self, name) for name in _BY_VARIABLE if name != "names"}
        arrays = {"values": self.values, "lengths": np.array(self.lengths, np.int64)}
        if self._calendar is not None:
            arrays |= {f"calendar.{name}": array for name, array in self._calendar.arrays().items()}
        return Record(header, arrays if self.forbidden is None else arrays | {"forbidden": self.forbidden})

    @classmethod
    def from_record(cls, record: Record, names: Sequence[str] | None = None) -> "Series":
        trajectories = np.split(record.arrays["values"], np.cumsum(record.arrays["lengths"])[:-1])
        calendar = Calendar(**arrays) if (arrays := under("calendar", record.arrays)) else None
        return cls(trajectories, names, **record.header, calendar=calendar, forbidden=record.arrays.get("forbidden"))

    def standardized(self) -> "Series":
        """A copy whose columns have mean 0 and variance 1 over all trajectories. A constant column becomes 0."""
        values = self.values
        for column in values.T:
            seen = column[~np.isnan(column)]
            if seen.size == 0:
                continue
            low, high = seen.min(), seen.max()
            if low == high:
                column -= seen[0]
                continue
            # Dividing by the peak first keeps the variance of very large or very small units in range.
            peak = max(-low, high)
            seen /= peak
            column /= peak
            column -= seen.mean()
            column /= seen.std()
        return self.with_values(values)

    def count_windows(self, lags: int, *, complete: bool = True) -> int:
        """The number of rows that `windows` has."""
        return len(self.window_rows(lags, complete=complete))

    def window_rows(self, lags: int, *, complete: bool = True) -> np.ndarray:
        """The row of `values` that is each window's present."""
        lengths = self.lengths
        steps = np.arange(sum(lengths)) - np.repeat(np.cumsum([0, *lengths[:-1]]), lengths)
        gaps = np.concatenate([_gaps(trajectory, complete) for trajectory in self.trajectories])
        ends = _window_ends(gaps, lags)
        return ends[steps[ends] >= lags]

    def windows(self, lags: int, *, complete: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Every complete step with its past: arrays of shape (n, columns, lags) and (n, columns), in time order.

        `past[:, :, 0]` is one step back. No window crosses a trajectory's end, and none holds a missing value unless
        `complete` is false.
        """
        count = self.count_windows(lags, complete=complete)
        past, present = np.empty((count, self.n_columns, lags)), np.empty((count, self.n_columns))
        start = 0
        for some_past, some_present in self.iter_windows(lags, complete=complete):
            stop = start + len(some_present)
            past[start:stop], present[start:stop] = some_past, some_present
            start = stop
        return past, present

    def iter_windows(
        self, lags: int, rows: int = 8192, *, complete: bool = True
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """`windows` in pieces of at most `rows` rows, for recordings whose windows would not fit in memory."""
        for trajectory in self.trajectories:
            ends = _window_ends(_gaps(trajectory, complete), lags)
            for start in range(0, len(ends), rows):
                steps = ends[start : start + rows]
                yield trajectory[steps[:, None] - np.arange(1, lags + 1)].transpose(0, 2, 1), trajectory[steps]


def _one_each(given: Sequence[str] | None, choices: Sequence[str], what: str, count: int) -> tuple[str, ...]:
    if given is None:
        return (choices[0],) * count
    if isinstance(given, str) or len(given) != count:
        raise InputError(f"give one {what} for each of the {count} variables, in a list")
    for one in given:
        if one not in choices:
            raise unknown(what, str(one), choices)
    return tuple(map(str, given))


def _gaps(trajectory: np.ndarray, complete: bool) -> np.ndarray:
    """Whether each step is unfit for a window."""
    return np.isnan(trajectory).any(axis=1) if complete else np.zeros(len(trajectory), bool)


def _window_ends(gaps: np.ndarray, lags: int) -> np.ndarray:
    """The steps that follow `lags` others, with no gap among them."""
    if lags < 1:
        raise InputError(f"lags must be at least 1, not {lags}")
    gaps_before = np.concatenate([[0], np.cumsum(gaps)])
    return lags + np.flatnonzero(gaps_before[lags + 1 :] == gaps_before[: -lags - 1])
