"""Data together with what is known about it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from causalbench.data.arrays import as_floats, require_finite
from causalbench.data.pairs import Pairs
from causalbench.data.series import Series
from causalbench.errors import InputError

_KNOWN = ("truth", "scored", "lags", "signs")


class Case:
    """What a data set loads: the data and, if there is one, its ground truth. Methods never receive a case.

    For a `Series`, `truth[j, i]` is true if j -> i, and `scored` is false for edges that metrics leave out. NaN in
    the given truth means not known: that edge becomes false in both.
    For `Pairs`, `truth[p]` is true (or 1) if the first column is the cause and false (0 or -1) if the second is,
    and `scored` is false for pairs that are there only to be learned from.

    The truth of a series may say more of each edge: `lags` its lag, 0 within a step, and `signs` whether the cause
    raises (1) or lowers (-1) the effect, or does both (0). NaN in either means unknown.

    `lagged_only` says that the truth is about effects across steps alone. A method that gives `by_lag["score"]` is then
    measured without lag 0.
    """

    def __init__(
        self,
        data: Series | Pairs,
        truth: Any = None,
        *,
        scored: Any = None,
        lags: Any = None,
        signs: Any = None,
        lagged_only: bool = False,
    ) -> None:
        if not isinstance(data, Series | Pairs):
            raise InputError(f"a case's data must be a Series or Pairs, not {type(data).__name__}")
        self.data = data
        shape = (data.n_variables,) * 2 if isinstance(data, Series) else (len(data),)
        self.truth: np.ndarray | None = None
        self.scored = np.ones(shape, bool) if scored is None else as_floats(scored, "scored", shape) != 0
        if truth is not None:
            values = as_floats(truth, "truth", shape)
            known = ~np.isnan(values)
            # An unscored pair is still learned from, so it cannot go without a direction.
            if isinstance(data, Pairs) and not known.all():
                raise InputError(f"the truth of pair {known.argmin()} is NaN; leave out pairs of unknown direction")
            require_finite(values := np.where(known, values, 0), "truth")
            self.truth = values != 0 if isinstance(data, Series) else values > 0
            self.scored &= known
        if isinstance(data, Series):
            np.fill_diagonal(self.scored, False)
        if (lags is not None or signs is not None) and (truth is None or isinstance(data, Pairs)):
            raise InputError("lags and signs describe the true edges of a series; give them with its truth")
        self.lags = None if lags is None else as_floats(lags, "lags", shape)
        self.signs = None if signs is None else np.sign(as_floats(signs, "signs", shape))
        self.lagged_only = bool(lagged_only)

    def replace(self, **changes: Any) -> "Case":
        """A case with these arguments of the constructor changed, and all else kept."""
        return Case(**{name: getattr(self, name) for name in ("data", "lagged_only", *_KNOWN)} | changes)

    def select(self, variables: Sequence[int] | np.ndarray) -> "Case":
        """The case of these variables of a series, in this order."""
        if not isinstance(self.data, Series):
            raise InputError("only a case of series has variables to select")
        among = np.ix_(np.asarray(variables), np.asarray(variables))
        known = {name: array[among] for name in _KNOWN if (array := getattr(self, name)) is not None}
        return Case(self.data.select(variables), **known, lagged_only=self.lagged_only)
