"""Quick searches among terms that are too many to offer: single distant lags, and products of two columns.

A scan only proposes. Its merit for a term is the squared z-score against some residuals, less the term's price.
It keeps no reference to the inputs that hold it, since that circle would keep their memory after a unit has ended.
"""

from dataclasses import replace

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from causalbench.toolkit.model.inputs import Inputs
from causalbench.toolkit.model.terms import Shape, Terms, lag_chance
from causalbench.toolkit.prepare.columns import standard
from causalbench.toolkit.prepare.nuisance import absorbed

_MOST_FACTORS = 200
"""Products are of the nearest lags, as far as these have no more values than this. That bounds the time."""
_FACTOR_BOUND = 3.0
"""In standard deviations. Unclipped, a product would rest on a few rows."""


class Delays:
    """Cross-correlations with what is new in each step of a column's line, and of its first hinge."""

    def __init__(self, inputs: Inputs) -> None:
        self._rows, self._lags = inputs.rows, np.arange(inputs.near + 1, inputs.reach + 1)
        self._size = next_fast_len(len(inputs.timeline) + inputs.reach, real=True)
        shapes = np.stack([inputs.anomalies, inputs.shapes[:, Shape.HINGE]], axis=1)
        memory = np.vecdot(shapes[..., 1:], shapes[..., :-1]) / len(inputs.timeline)
        news = standard((shapes - memory[..., None] * np.roll(shapes, 1, axis=-1)) * (inputs.timeline.depth > 0))
        self._spectra = rfft(news.astype(np.float32), self._size).conj()

    def best(self, scores: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each column, the lag beyond the near ones that matches best, and its merit."""
        if not len(self._lags):
            return np.ones(len(columns), int), np.full(len(columns), -np.inf)
        whole = np.zeros(self._size, np.float32)
        whole[self._rows] = scores
        squares = irfft(self._spectra[columns] * rfft(whole), self._size)[..., self._lags] ** 2 / len(scores)
        merits = squares.max(axis=1) + 2 * np.log(lag_chance(self._lags))
        return self._lags[merits.argmax(axis=1)], merits.max(axis=1)


class Products:
    """A factor is a column's calm anomaly at a near lag. They are numbered by lag, and then by column."""

    def __init__(self, inputs: Inputs) -> None:
        self._periods, count = inputs.periods, len(inputs.shapes)
        depth = int(np.clip(_MOST_FACTORS // count, 1, inputs.near))
        self.lags, self.columns = np.divmod(np.arange(count, (depth + 1) * count), count)
        calm = inputs.shapes[:, Shape.CALM].clip(-_FACTOR_BOUND, _FACTOR_BOUND)
        factors = [calm[:, inputs.timeline.before(inputs.rows, lag)] for lag in range(1, depth + 1)]
        self._factors = standard(np.vstack(factors)).astype(np.float32)
        squares = self._factors**2
        self._lengths = squares @ squares.T - (self._factors @ self._factors.T) ** 2 / len(inputs.rows) + 1
        # Two causes that act together most often do so at the same lag.
        by_lags = np.outer(lag_chance(self.lags), lag_chance(self.lags)) * (1 + (self.lags == self.lags[:, None]))
        self.chances = by_lags / max(inputs.prepared.varies.sum(), 1)
        """Of each second factor, given the first's column."""
        self._prices = (-2 * np.log(self.chances)).astype(np.float32)

    def merits(self, weighted: np.ndarray, first: np.ndarray, second: np.ndarray | slice = slice(None)) -> np.ndarray:
        """(first, second), against residuals that are multiplied by their weights."""
        sums = (self._factors[first] * standard(weighted).astype(np.float32)) @ self._factors[second].T
        return sums**2 / self._lengths[first][:, second] - self._prices[first][:, second]

    def terms(self, first: np.ndarray, second: np.ndarray) -> Terms:
        values = absorbed(np.multiply(self._factors[first], self._factors[second], dtype=float), self._periods)
        terms = Terms.of(values, self.columns[first], self.lags[first], Shape.PRODUCT, self.chances[first, second] / 2)
        return replace(terms, partners=self.columns[second])
