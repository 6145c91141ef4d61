"""Known edges, added to any series."""

import numpy as np
from pydantic import Field

import causalbench as cb

_LONGEST_LAG = 3


class Planted(cb.Transform):
    """Pairs off the variables at random, and adds to one of each pair a delayed share of the other.

        effect(t) += ±strength · cause(t - k) · spread of the effect's changes / spread of the cause's changes

    The lag k is 1, 2 or 3, and the new edges join the truth. The rest of the truth stays right only where a cause has
    no causes and an effect no effects, so this suits series without edges, such as `spliced`. Each trajectory loses
    its first three rows.
    """

    name = "planted"

    class Options(cb.Options):
        strength: float = Field(0.4, gt=0, le=10)
        """The size of what is added, as a share of the effect's own changes."""

    def apply(self, case: cb.Case, rng: np.random.Generator) -> cb.Case:
        series = case.data
        assert isinstance(series, cb.Series)
        if series.n_columns > series.n_variables or not series.count_windows(_LONGEST_LAG):
            raise cb.InputError("planted needs variables of one column each, and more than three rows in a row")
        shape = (series.n_variables,) * 2
        truth = np.zeros(shape, bool) if case.truth is None else case.truth.copy()
        scored = case.scored.copy()
        lags, signs = (np.full(shape, np.nan) if known is None else known.copy() for known in (case.lags, case.signs))
        rows, before = series.window_rows(_LONGEST_LAG, complete=False), series.values
        values, changes = before[rows], np.nanstd(before[rows] - before[rows - 1], axis=0)
        varying = rng.permutation(np.flatnonzero(changes > 0))
        for cause, effect in zip(varying[::2], varying[1::2], strict=False):
            lag, sign = rng.integers(1, _LONGEST_LAG + 1), rng.choice([-1, 1])
            push = (before[rows - lag, cause] - np.nanmean(before[:, cause])) * changes[effect] / changes[cause]
            values[:, effect] += sign * self.options.strength * push
            truth[cause, effect], lags[cause, effect], signs[cause, effect] = True, lag, sign
            scored[cause, effect] = True
        ends = np.cumsum(np.maximum(np.array(series.lengths) - _LONGEST_LAG, 0))[:-1]
        planted = series.replace(trajectories=np.split(values, ends), calendar=series.calendar.take(rows))
        return case.replace(data=planted, truth=truth, scored=scored, lags=lags, signs=signs)
