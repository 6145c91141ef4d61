"""The one basis for curves: a line, and then ever finer hinges."""

import numpy as np

_INDEX_HINGES, _ROWS_PER_INDEX_HINGE = 3, 50


class Hinges:
    """Hinges at a column's median, then at its quartiles, then at its octiles and so on.

    Over the `values`, each has mean 0 and variance 1 and is orthogonal to the line and to those before it. A hinge that
    adds nothing, as in a column with few distinct values, is 0.
    """

    def __init__(self, values: np.ndarray, count: int) -> None:
        levels = [odd / 2**depth for depth in range(1, count.bit_length() + 1) for odd in range(1, 2**depth, 2)][:count]
        knots = np.quantile(values, levels, method="nearest")
        if len(np.unique(knots)) < min(count, 3):  # Most values are the same, as with daily rain.
            knots = np.quantile(np.unique(values), levels, method="nearest")
        self._knots = knots[:, None]
        hinges = self._hinges(values)
        products, self._mixing = hinges @ hinges.T / len(values), np.eye(len(hinges))
        for index, weights in enumerate(self._mixing):
            weights -= self._mixing[:index] @ products @ weights @ self._mixing[:index]
            variance = weights @ products @ weights
            weights *= variance**-0.5 if variance > 1e-8 * products[index, index] + 1e-20 else 0
        self.exist = self._mixing[2:].any(axis=1)

    def least_share(self, values: np.ndarray) -> float:
        """Of these values, between neighbouring knots or beyond the last. Without any there, a hinge is not known."""
        knots = np.unique(self._knots)
        sides = [np.searchsorted(knots, values, side) for side in ("left", "right")]
        return np.maximum(*(np.bincount(one, minlength=len(knots) + 1) for one in sides)).min() / max(len(values), 1)

    def _hinges(self, values: np.ndarray) -> np.ndarray:
        return np.vstack([np.ones(len(values)), values, np.maximum(values - self._knots, 0)])

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """(hinges, values)."""
        return self._mixing[2:] @ self._hinges(values)

    def slopes(self, values: np.ndarray) -> np.ndarray:
        """(hinges,): the mean derivative of each over the values."""
        return self._mixing[2:, 1:] @ np.append(1, np.mean(np.sign(values - self._knots) / 2 + 0.5, axis=1))


def index_hinges(prediction: np.ndarray) -> np.ndarray:
    """As controls, they let a response level off or take off."""
    return Hinges(prediction, min(_INDEX_HINGES, len(prediction) // _ROWS_PER_INDEX_HINGE))(prediction)
