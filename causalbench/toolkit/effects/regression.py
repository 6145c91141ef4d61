"""Least squares whose inputs know what they stand for, and to which inputs can be added cheaply."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np
from scipy.special import fdtrc, stdtrit

_RIDGE = 1e-11
"""Times the rows. It matters only for inputs that repeat others, whose intervals then come out vast."""
_UPPER_QUANTILE = 0.975
_MOST_ADDED_BLOCKS = 4
_BATCH_VALUES = 1_000_000


class Kind(IntEnum):
    LINE = 0
    BEND = 1
    NUISANCE = 2


@dataclass(frozen=True)
class Inputs:
    """`values` is (rows, inputs), of about unit size. `terms` gives each input's kind, column of the series and lag."""

    values: np.ndarray
    terms: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, kind: Kind, column: int = -1, lag: int = -1) -> "Inputs":
        return cls(values, np.tile([kind, column, lag], (values.shape[1], 1)))

    @classmethod
    def joined(cls, parts: Sequence["Inputs"]) -> "Inputs":
        return cls(np.vstack([part.values.T for part in parts]).T, np.vstack([part.terms for part in parts]))


@dataclass(frozen=True)
class Design:
    """Centred inputs, kept in the blocks in which they came, and the inverse of their inner products."""

    blocks: tuple[np.ndarray, ...]
    terms: np.ndarray
    inverse: np.ndarray
    _influences: dict[int, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, inputs: Inputs) -> "Design":
        block = _centred(inputs.values)
        return cls((block,), inputs.terms, np.linalg.inv(_products(block)))

    def extended(self, inputs: Inputs) -> "Design":
        """With further inputs, by the formula for the inverse of a partitioned matrix."""
        block = _centred(inputs.values)
        explained = self.inverse @ self.project(block)
        rest = block - self.combine(explained)
        corner = np.linalg.inv(_products(rest))
        side = -explained @ corner
        inverse = np.block([[self.inverse - side @ explained.T, side], [side.T, corner]])
        first, *added = self.blocks
        if len(added) >= _MOST_ADDED_BLOCKS:
            added = [np.vstack([one.T for one in added]).T]
        influences = dict(enumerate(corner.T @ rest.T, len(self.terms)))
        return Design((first, *added, block), np.vstack([self.terms, inputs.terms]), inverse, influences)

    def unexplained(self, parts: Iterable[Inputs]) -> Iterator[Inputs]:
        """What the design leaves of each part. A batch of them takes two passes over its rows, as one alone would."""
        for batch in _batches(parts):
            block = _centred(Inputs.joined(batch).values)
            block -= self.combine(self.inverse @ self.project(block))
            rests = np.split(block, np.cumsum([len(part.terms) for part in batch[:-1]], dtype=int), axis=1)
            yield from (Inputs(rest, part.terms) for rest, part in zip(rests, batch, strict=True))

    def influence(self, positions: np.ndarray) -> np.ndarray:
        """(rows, positions): the weights by which each coefficient sums a goal. They are kept once asked for."""
        if new := [one for one in positions.tolist() if one not in self._influences]:
            self._influences.update(zip(new, self.combine(self.inverse[:, new]).T, strict=True))
        return np.array([self._influences[one] for one in positions.tolist()]).reshape(-1, len(self.blocks[0])).T

    def project(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([block.T @ values for block in self.blocks])

    def combine(self, weights: np.ndarray) -> np.ndarray:
        ends = np.cumsum([block.shape[1] for block in self.blocks])
        first, *rest = (some.T @ block.T for block, some in zip(self.blocks, np.split(weights, ends), strict=False))
        return sum(rest, first).T

    def find(self, columns: Sequence[int] | np.ndarray, kind: Kind | None = None, lag: int | None = None) -> np.ndarray:
        """The positions of these columns' inputs: lines and bends, or one kind; at any lag, or one."""
        kinds, owners, lags = self.terms.T
        wanted = (kinds != Kind.NUISANCE) if kind is None else (kinds == kind)
        wanted &= (owners[:, None] == np.asarray(columns)).any(axis=1)
        return np.flatnonzero(wanted if lag is None else wanted & (lags == lag))


class Fit:
    """The regression of `goal` on a design and a constant.

    A variance is the classical one, or if `robust` the larger of that and White's sandwich estimate. The sandwich
    allows for noise of changing size, but alone it is too small where a few rows carry the estimate.
    """

    def __init__(self, design: Design, goal: np.ndarray, spent: int = 0) -> None:
        """`spent` counts the inputs that were taken out of both the design and the goal beforehand."""
        self.design, self.goal, self._spent = design, goal - goal.mean(), spent
        self.coefficients = design.inverse @ design.project(self.goal)
        self.residuals = self.goal - design.combine(self.coefficients)
        self.freedom = len(goal) - len(self.coefficients) - spent - 1

    def extended(self, inputs: Inputs) -> "Fit":
        return Fit(self.design.extended(inputs), self.goal, self._spent) if inputs.values.size else self

    def remainder(self) -> "Fit":
        """A fit of the residuals on nothing, on which to try inputs cheaply.

        Extended by what the design leaves `unexplained` of some inputs, it gives them the coefficients and errors that
        they would have in this fit (the theorem of Frisch, Waugh and Lovell).
        """
        nothing = Inputs.of(np.empty((len(self.goal), 0)), Kind.NUISANCE)
        return Fit(Design.of(nothing), self.residuals, self._spent + len(self.coefficients))

    @cached_property
    def residual_sum(self) -> float:
        """With a floor, so that rounding errors in an exact fit are no evidence."""
        return max(float(self.residuals @ self.residuals), _RIDGE * len(self.residuals))

    def covariances(self, positions: np.ndarray, robust: bool) -> list[np.ndarray]:
        """The classical covariance of these coefficients, and if `robust` also the sandwich."""
        classical = self.design.inverse[np.ix_(positions, positions)] * self.residual_sum / self.freedom
        if not robust:
            return [classical]
        terms = self.design.influence(positions) * self.residuals[:, None]
        return [classical, terms.T @ terms * len(terms) / self.freedom]

    def contrasts(self, positions: np.ndarray, weights: np.ndarray, robust: bool) -> tuple[np.ndarray, np.ndarray]:
        """For each row of `weights`, that sum of the coefficients and its standard error."""
        variances = [np.sum(weights @ one * weights, axis=1) for one in self.covariances(positions, robust)]
        return weights @ self.coefficients[positions], np.sqrt(np.max(variances, axis=0).clip(0))

    def intervals(self, positions: np.ndarray, weights: np.ndarray, robust: bool) -> np.ndarray:
        """(3, sums): the `contrasts`, and the lower and upper ends of their 95% intervals."""
        return interval(*self.contrasts(positions, weights, robust), self.freedom)

    def p_value(self, positions: np.ndarray) -> float:
        """Of the robust F-test that these coefficients are all zero."""
        if not len(positions):
            return 1.0
        statistic = min(wald(self.coefficients[positions], one) for one in self.covariances(positions, robust=True))
        return float(fdtrc(len(positions), self.freedom, statistic / len(positions)))

    def explained_by(self, positions: np.ndarray) -> float:
        """How much the residual sum of squares would rise without these inputs."""
        return wald(self.coefficients[positions], self.design.inverse[np.ix_(positions, positions)])


def share(fits: Sequence[Fit], columns: np.ndarray) -> float:
    """The part that these columns explain of what the other inputs leave unexplained, in all the fits' goals."""
    explained = sum(fit.explained_by(fit.design.find(columns)) for fit in fits)
    return explained / (explained + sum(fit.residual_sum for fit in fits))


def interval(estimates: np.ndarray, errors: np.ndarray, freedom: float) -> np.ndarray:
    reach = stdtrit(freedom, _UPPER_QUANTILE) * errors
    return np.array([estimates, estimates - reach, estimates + reach])


def wald(estimates: np.ndarray, covariance: np.ndarray) -> float:
    """The squared length of the estimates, in standard errors."""
    spreads = np.sqrt(np.maximum(np.diag(covariance), np.finfo(float).tiny ** 0.5))
    correlations = covariance / np.outer(spreads, spreads) + _RIDGE * np.eye(len(spreads))
    return abs(float(estimates / spreads @ np.linalg.solve(correlations, estimates / spreads)))


def _batches(parts: Iterable[Inputs]) -> Iterator[list[Inputs]]:
    batch = []
    for part in parts:
        batch.append(part)
        if sum(one.values.size for one in batch) >= _BATCH_VALUES:
            yield batch
            batch = []
    if batch:
        yield batch


def _centred(values: np.ndarray) -> np.ndarray:
    """Stored by column, which makes the sums along the many rows several times faster."""
    values = np.asfortranarray(values)
    return values - values.mean(axis=0)


def _products(block: np.ndarray) -> np.ndarray:
    return block.T @ block + _RIDGE * len(block) * np.eye(block.shape[1])
