"""Cause-effect pairs, and what a pair method finds."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Final

import numpy as np

from causalbench.data.arrays import as_floats, as_names, require_finite
from causalbench.data.stored import Record
from causalbench.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

MIN_ROWS = 20


def usable_sample(values: Any, name: str) -> np.ndarray:
    """A pair's complete rows as an (n, 2) array, or an error that says why no method could orient it."""
    sample = as_floats(values, name)
    if sample.ndim != 2 or sample.shape[1] != 2:
        raise InputError(f"{name} has shape {sample.shape}; a pair needs one row a sample and exactly two columns")
    require_finite(np.where(np.isnan(sample), 0, sample), name)
    sample = sample[~np.isnan(sample).any(axis=1)]
    if len(sample) < MIN_ROWS:
        raise InputError(f"{name} has {len(sample)} complete rows; a pair needs at least {MIN_ROWS}")
    for column, position in zip(sample.T, ("first", "second"), strict=True):
        if column.min() == column.max():
            raise InputError(f"the {position} column of {name} is constant; a pair needs two columns that vary")
    return sample


class Pairs:
    """A collection of two-variable samples, each an (n, 2) array. Rows with a NaN are dropped.

    `weights` says how much each pair counts, and pairs with the same number in `groups` share a source.
    The harness sets `labelled`, which marks the pairs whose direction a `PairLearner` may ask to train on.
    """

    kind: Final = "pairs"

    def __init__(
        self,
        samples: Sequence[Any],
        names: Sequence[str] | None = None,
        *,
        weights: Any = None,
        groups: Any = None,
        labelled: Any = None,
    ) -> None:
        count = len(samples)
        if count == 0:
            raise InputError("found no pairs; give at least one (n, 2) array")
        self.names = as_names(names, count, "pair")
        self.samples = tuple(usable_sample(sample, name) for sample, name in zip(samples, self.names, strict=True))
        self.weights = np.ones(count) if weights is None else as_floats(weights, "weights", (count,))
        if not (np.isfinite(self.weights) & (self.weights > 0)).all():
            raise InputError("weights must be positive and finite")
        self.groups = np.arange(count) if groups is None else as_floats(groups, "groups", (count,)).astype(int)
        self.labelled = np.zeros(count, bool) if labelled is None else as_floats(labelled, "labelled", (count,)) != 0

    def __len__(self) -> int:
        return len(self.samples)

    def __repr__(self) -> str:
        return f"<Pairs: {len(self)} pairs>"

    def swapped(self, signs: np.ndarray) -> "Pairs":
        """A nameless copy in which each pair with a sign of -1 has its columns exchanged."""
        samples = [sample[:, ::sign].copy() for sample, sign in zip(self.samples, signs, strict=True)]
        return Pairs(samples, weights=self.weights, groups=self.groups)

    def to_record(self) -> Record:
        """The samples alone. A case stores the names, weights and groups beside its truth."""
        lengths = np.array([len(sample) for sample in self.samples], np.int64)
        return Record({}, {"values": np.concatenate(self.samples), "lengths": lengths})

    @classmethod
    def from_record(cls, record: Record, names: Sequence[str] | None = None, **known: Any) -> "Pairs":
        return cls(np.split(record.arrays["values"], np.cumsum(record.arrays["lengths"])[:-1]), names, **known)


def _as_chances(values: Any, name: str, shape: tuple[int, ...]) -> np.ndarray | None:
    chances = None if values is None else as_floats(values, name, shape)
    if chances is not None and not ((chances >= 0) & (chances <= 1)).all():
        raise InputError(f"{name} must lie between 0 and 1")
    return chances


class Directions:
    """One score a pair: positive if the first column is the cause, negative if the second is, 0 if undecided.

    A larger size means a surer call. `probabilities`, for methods that can give them, are the chances that the first
    column is the cause. `common_cause` is the chance of a common cause, if it is that or the likelier direction.
    `details` holds plain facts about the fit.
    """

    def __init__(
        self,
        scores: Any,
        *,
        probabilities: Any = None,
        common_cause: Any = None,
        names: Sequence[str] | None = None,
        details: Mapping[str, float | str] | None = None,
    ) -> None:
        self.scores = as_floats(scores, "scores")
        shape = self.scores.shape
        if len(shape) != 1:
            raise InputError(f"scores must hold one number a pair, not have shape {shape}")
        require_finite(self.scores, "scores")
        self.probabilities = _as_chances(probabilities, "probabilities", shape)
        self.common_cause = _as_chances(common_cause, "common_cause", shape)
        self.names = as_names(names, shape[0], "pair")
        self.details = dict(details or {})

    def __repr__(self) -> str:
        return f"<Directions: {len(self.names)} pairs>"

    def table(self) -> "pd.DataFrame":
        """One row a pair: which column is the cause, the score, the probability of that call, or why there is none."""
        import pandas as pd

        chances = np.full(len(self.names), np.nan) if self.probabilities is None else self.probabilities
        reasons = [str(self.details.get(name, "")) for name in self.names]
        decided = (self.scores != 0) & (np.array(reasons) == "")
        return pd.DataFrame(
            {
                "pair": self.names,
                "cause": np.where(decided, np.where(self.scores > 0, "first", "second"), "undecided"),
                "score": self.scores,
                "probability": np.where(decided, np.where(self.scores > 0, chances, 1 - chances), np.nan),
                "common_cause": np.nan if self.common_cause is None else self.common_cause,
                "reason": reasons,
            }
        )

    def __str__(self) -> str:
        return self.table().to_string(index=False, na_rep="-")

    def _repr_html_(self) -> str:
        # The classes keep a notebook from reading dollar signs in names as mathematics.
        return self.table().to_html(index=False, na_rep="-", max_rows=100, classes="tex2jax_ignore mathjax_ignore")

    def replace(self, **changes: Any) -> "Directions":
        """Directions with these arguments of the constructor changed, and all else kept."""
        fields = ("scores", "probabilities", "common_cause", "names", "details")
        return Directions(**{name: getattr(self, name) for name in fields} | changes)

    def swapped(self, signs: np.ndarray) -> "Directions":
        """The same answers for pairs whose columns are exchanged where the sign is -1."""
        chances = self.probabilities
        return self.replace(
            scores=self.scores * signs + 0.0,  # Adding zero turns -0.0 into 0.0.
            probabilities=None if chances is None else np.where(signs > 0, chances, 1 - chances),
        )

    def to_record(self) -> Record:
        arrays = {name: array for name, array in vars(self).items() if isinstance(array, np.ndarray)}
        return Record({"names": self.names, "details": self.details}, arrays)

    @classmethod
    def from_record(cls, record: Record) -> "Directions":
        return cls(names=record.header["names"], details=record.header["details"], **record.arrays)
