"""Least squares and the selection of its inputs. Every array has the observations on its last axis."""

from functools import cached_property

import numpy as np
from scipy.linalg.blas import dgemm, dger
from scipy.special import betainc, betaln

NEGLIGIBLE = 1e-10
"""A share of a sum of squares that rounding errors could make up."""
_RIDGE = NEGLIGIBLE / 100


class Regression:
    """On `inputs`, which are (inputs, rows). To weigh the rows, multiply all arrays by the weights' roots.

    With `instruments`, of the same shape, the residuals are orthogonal to those instead of the inputs.
    """

    def __init__(self, inputs: np.ndarray, instruments: np.ndarray | None = None) -> None:
        self.inputs = inputs
        self.instruments = inputs if instruments is None else instruments

    @cached_property
    def _products(self) -> np.ndarray:
        """By their ridge, an input that repeats others shares its coefficient with them.

        An input that is zero but for rounding errors explains nothing.
        """
        sizes = np.vecdot(self.inputs, self.inputs)
        real = sizes > NEGLIGIBLE**2 * sizes.max(initial=0)
        return self.instruments @ self.inputs.T + np.diag(np.where(real, _RIDGE * sizes, 1))

    @cached_property
    def inverse(self) -> np.ndarray:
        """Of the inner products."""
        return np.linalg.inv(self._products)

    def only(self, kept: np.ndarray) -> "Regression":
        """On some of the inputs, without another pass over the rows. The others' coefficients are 0."""
        other, block = Regression(self.inputs, self.instruments), np.ix_(kept, kept)
        other.inverse = np.zeros(self._products.shape)
        other.inverse[block] = np.linalg.inv(self._products[block])
        return other

    def coefficients(self, values: np.ndarray) -> np.ndarray:
        return values @ self.instruments.T @ self.inverse.T

    def residuals(self, values: np.ndarray) -> np.ndarray:
        flat = values.reshape(-1, values.shape[-1])
        return _less_product(flat, self.coefficients(flat), self.inputs).reshape(values.shape)

    def purified(self, instruments: np.ndarray) -> np.ndarray:
        """The part of further instruments that is orthogonal to the inputs. Without instruments, their residuals."""
        flat = instruments.reshape(-1, instruments.shape[-1])
        return _less_product(flat, flat @ self.inputs.T @ self.inverse, self.instruments).reshape(instruments.shape)


def _less_product(values: np.ndarray, weights: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """values - weights @ terms, in one pass over the memory."""
    return dgemm(-1.0, terms.T, weights.T, 1.0, values.T).T if weights.size else values.copy()


class Selection:
    """Stepwise search for the inputs that minimise  rows · ln(residual sum of squares) + the sum of their prices.

    A price is -2 ln of the input's prior chance, so that searching many inputs takes few in vain. An input with a price
    of 0 is always taken. The search sweeps the matrix of inner products (Goodnight, American Statistician 33, 1979).
    """

    def __init__(
        self, inputs: np.ndarray, values: np.ndarray, roots: np.ndarray, prices: np.ndarray, rows: float
    ) -> None:
        """`roots` are those of the rows' weights."""
        both = np.vstack([inputs, values])
        both *= roots
        products = both @ both.T
        self._lengths = np.sqrt(np.maximum(np.diag(products), np.finfo(float).tiny))
        self._swept = np.asfortranarray(products / self._lengths / self._lengths[:, None])
        self._prices, self._rows = prices, rows
        self.taken = np.zeros(len(inputs), bool)
        for forced in np.flatnonzero(prices == 0).tolist():
            if self._swept[forced, forced] > NEGLIGIBLE:
                self._sweep(forced)
        self._search(prices > 0)

    @property
    def coefficients(self) -> np.ndarray:
        """0 for the inputs that were not taken."""
        return np.where(self.taken, self._swept[:-1, -1] * self._lengths[-1] / self._lengths[:-1], 0)

    @property
    def cost(self) -> float:
        return float(self._rows * np.log(self._unexplained) + self._prices[self.taken].sum())

    def without(self, banned: np.ndarray, free: np.ndarray) -> "Selection":
        """The best selection that lacks the `banned` inputs and differs from this one only in those and the `free`."""
        other = object.__new__(Selection)
        vars(other).update(vars(self), _swept=self._swept.copy(order="F"), taken=self.taken.copy())
        for one in np.flatnonzero(banned & self.taken).tolist():
            other._sweep(one)
        other._search(free & ~banned & (self._prices > 0))
        return other

    @property
    def _unexplained(self) -> float:
        return max(self._swept[-1, -1], 0) + NEGLIGIBLE

    def _search(self, free: np.ndarray) -> None:
        for _ in range(2 * len(free)):
            pivots, pulls = self._swept.diagonal()[:-1], self._swept[:-1, -1]
            spare = self._rows - self.taken.sum()
            # Half of the rows are left for the tests.
            movable = free & (self.taken | ((pivots > NEGLIGIBLE) & (spare > self._rows / 2)))
            # The pivot of a taken input is negative, so one formula gives what adding gains and what dropping loses.
            explained = pulls**2 / np.where(movable, pivots, np.inf)
            gains = -spare * np.log(np.maximum(1 - explained / self._unexplained, NEGLIGIBLE))
            savings = np.where(movable, gains - np.where(self.taken, -self._prices, self._prices), 0)
            if savings.max(initial=0) <= 0:
                return
            self._sweep(int(savings.argmax()))

    def _sweep(self, one: int) -> None:
        """Takes the input, or gives it back."""
        column, pivot = self._swept[:, one].copy(), self._swept[one, one]
        self._swept = dger(-1 / pivot, column, column, a=self._swept, overwrite_a=True)
        self._swept[one] = self._swept[:, one] = column / abs(pivot)
        self._swept[one, one] = -1 / pivot
        self.taken[one] ^= True


def surprise(f_ratio: np.ndarray | float, tested: np.ndarray | float, freedom: np.ndarray | float) -> np.ndarray:
    """-ln p of an F-ratio. Where p would underflow, the leading term of its series takes over."""
    half_tested, half_freedom = np.maximum(tested, 1) / 2, np.clip(freedom, 1, 1e8) / 2
    left = 1 / (1 + np.maximum(f_ratio, NEGLIGIBLE) * half_tested / half_freedom)
    tail = betainc(half_freedom, half_tested, left)
    leading = half_freedom * np.log(left) + (half_tested - 1) * np.log(np.maximum(1 - left, NEGLIGIBLE))
    leading -= np.log(half_freedom) + betaln(half_freedom, half_tested)
    return -np.where(tail > 1e-300, np.log(np.maximum(tail, 1e-300)), leading)
