"""When each row of a series was recorded."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from causalbench.data.arrays import as_floats, require_finite
from causalbench.errors import InputError


class Calendar:
    """The place in time of each row, with all trajectories end to end.

    Rows with the same number in `trials` are one recording or subject, which gaps may have cut into several
    trajectories. `steps` counts the steps of time, so it jumps at a gap. `seconds` are since 1970, for rows
    that have dates.
    """

    def __init__(self, trials: Any, steps: Any, seconds: Any = None) -> None:
        shape = (np.size(trials),)
        self.trials, self.steps = _whole(trials, "trials", shape), _whole(steps, "steps", shape)
        self.seconds = None if seconds is None else as_floats(seconds, "a calendar's seconds", shape)

    @classmethod
    def of_trials(cls, lengths: Sequence[int]) -> "Calendar":
        """Trials of these lengths, without gaps or dates."""
        return cls(np.repeat(np.arange(len(lengths)), lengths), np.concatenate([np.arange(one) for one in lengths]))

    def __len__(self) -> int:
        return len(self.steps)

    def __repr__(self) -> str:
        return f"<Calendar: {len(self)} rows in {len(np.unique(self.trials))} trials>"

    @property
    def step_seconds(self) -> float | None:
        """The mean time from one step to the next, if the rows have dates."""
        within = np.diff(self.trials) == 0
        steps = np.diff(self.steps)[within].sum()
        return None if self.seconds is None or not steps else float(np.diff(self.seconds)[within].sum() / steps)

    def take(self, rows: np.ndarray) -> "Calendar":
        """The calendar of these rows."""
        return Calendar(**{name: array[rows] for name, array in self.arrays().items()})

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: array for name, array in vars(self).items() if array is not None}


def _whole(values: Any, name: str, shape: tuple[int, ...]) -> np.ndarray:
    numbers = as_floats(values, f"a calendar's {name}", shape)
    require_finite(numbers, f"a calendar's {name}")
    if (numbers != numbers.round()).any():
        raise InputError(f"a calendar's {name} must be whole numbers")
    return numbers.astype(np.int64)
