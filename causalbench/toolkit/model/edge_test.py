"""The test of some terms: a target's model with them against its model without them.

It is the F-test of a weighted regression of the capped residuals on the terms, given all terms of the null model, and
with instruments in place of terms that are persistent. Two corrections make it valid beyond normal noise of known size.
Neither can add evidence:

- The F-ratio is divided by how much noisier than usual the rows are that carry the effect: a sandwich variance.
- If both the residuals and the effect rest on a few rows, their product has a Poisson tail rather than a normal one.
  Bennett's bound (JASA 57, 1962) then stands in for the squared z-score.

Evidence is -ln p throughout, which keeps its order where p would underflow.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causalbench.toolkit.least_squares import NEGLIGIBLE, Regression, Selection, surprise
from causalbench.toolkit.model.fit import Model, Noise
from causalbench.toolkit.model.instruments import less_persistent, within_trials
from causalbench.toolkit.model.terms import NUISANCE

_WORTH_CORRECTING = np.log(5)
"""Weaker evidence makes no finding, and is left as it is to save time."""


class Outcome(NamedTuple):
    """Each array is (sources, sets)."""

    evidence: np.ndarray
    classical: np.ndarray
    """The evidence without the corrections."""
    shares: np.ndarray
    """Of the unexplained variance."""
    signs: np.ndarray
    """Of the sum of the set's coefficients."""


class Controls:
    """The terms that a model took, weighted once for all its null models, each of which has nearly all of them."""

    def __init__(self, model: Model, roots: np.ndarray) -> None:
        self.model, self.roots, kept = model, roots, model.selection.taken
        values, nuisance = model.terms.values[kept], model.terms.columns[kept] == NUISANCE
        self._nuisance = Regression(values[nuisance]) if nuisance.sum() > 1 else None
        inputs, instruments = values * roots, self.instruments(values)
        # The nuisance is known beforehand, and is its own instrument.
        instruments[nuisance] = inputs[nuisance]
        self.plain, self.instrumented = Regression(inputs), Regression(inputs, instruments)

    def instruments(self, terms: np.ndarray, levelled: bool = False) -> np.ndarray:
        """Weighted."""
        inputs = self.model.inputs
        terms = self._nuisance.residuals(terms) if self._nuisance else terms
        if levelled or self.model.levelled:
            return within_trials(terms, inputs.timeline.trials[inputs.rows], self.roots)
        return less_persistent(terms, inputs.timeline.usual_length, self.roots)


class NullModel:
    """A target's model without some sources, ready to test them.

    It has the terms of the `selection`, and `more` of its own, (terms, rows). The sources may explain its `noise`.
    """

    def __init__(
        self, model: Model, selection: Selection, noise: Noise, more: np.ndarray, shared: Controls | None = None
    ) -> None:
        self._model, self.noise = model, noise
        if shared is None or not np.array_equal(shared.roots, self.noise.roots):
            shared = Controls(model, self.noise.roots)
        more = np.vstack([model.terms.values[selection.taken & ~model.selection.taken], more])
        self._controls, taken, weighted = shared, selection.taken[model.selection.taken], more * self.noise.roots
        # One regression after the other is the same as one on all terms (Frisch and Waugh, Econometrica 1, 1933).
        self._first = shared.instrumented.only(taken)
        self._second = Regression(weighted, self._first.purified(shared.instruments(more)))
        left = shared.plain.only(taken).residuals(np.vstack([self.noise.scores, weighted]))
        self._left = Regression(weighted, left[1:]).purified(left[0])
        self._freedom = model.freedom - np.count_nonzero(model.seen & (noise.roots == 0)) - taken.sum() - len(more)

    def test(self, terms: np.ndarray, sets: Sequence[np.ndarray], levelled: bool) -> Outcome:
        """`terms` is (sources, terms, rows), and each set holds positions among the terms.

        `levelled` says that the sources have a level in each trial.
        """
        weighted = self._controls.instruments(terms, levelled)
        new = self._second.purified(self._first.purified(weighted))
        products, pulls = new @ new.mT, new @ self._left
        ridges = 100 * NEGLIGIBLE * (np.vecdot(weighted, weighted) + products.diagonal(0, 1, 2) + NEGLIGIBLE)
        slopes, tested = np.zeros((len(terms), len(sets), terms.shape[1])), np.zeros((len(terms), len(sets)))
        for size in set(map(len, sets)):
            numbers = np.flatnonzero([len(one) == size for one in sets])
            places = np.array([sets[number] for number in numbers.tolist()])
            blocks = products[:, places[:, :, None], places[:, None]]
            inverses = np.linalg.inv(blocks + ridges[:, places, None] * np.eye(size))
            slopes[:, numbers[:, None], places] = np.vecdot(inverses, pulls[:, places[:, None]])
            tested[:, numbers] = np.sum(inverses * blocks, axis=(2, 3)).round()

        total, freedom = self._left @ self._left + NEGLIGIBLE, self._freedom - tested
        shares = np.clip(np.vecdot(slopes, pulls[:, None]) / total, 0, 1 - NEGLIGIBLE) * (tested > 0) * (freedom > 0)
        ratios = shares / (1 - shares) * freedom / np.maximum(tested, 1)
        classical = surprise(ratios, tested, freedom)
        promising = classical > _WORTH_CORRECTING
        if promising.any():
            effects = np.vstack([slopes[one, some] @ new[one] for one, some in enumerate(promising) if some.any()])
            squares = effects**2
            squares /= squares.sum(axis=1, keepdims=True)
            lumpiness = excess_kurtosis(self._left[self.noise.roots > 0]) * np.vecdot(squares, squares)
            ratios[promising] *= tail_factor(shares[promising] * self._freedom, lumpiness)
            ratios[promising] /= self._noise_factor(effects, squares)
        return Outcome(surprise(ratios, tested, freedom), classical, shares, np.sign(slopes.sum(axis=2)))

    def _noise_factor(self, effects: np.ndarray, squares: np.ndarray) -> np.ndarray:
        """`effects` are the fitted ones, (sets, rows). Noise that the family expects of them does not count."""
        family, roots, means = self._model.family, self.noise.roots, self.noise.means
        misses = np.square(self._left - effects)
        usual = misses.sum(axis=1) / np.count_nonzero(roots) + NEGLIGIBLE
        if family.kind != "continuous":
            moved = means + effects * (np.std(self.noise.residuals * roots) / np.where(roots > 0, roots, np.inf))
            misses *= np.minimum(family.variance(means) / family.variance(moved), 1)
        return np.maximum(np.vecdot(squares, misses) / usual, 1)


def excess_kurtosis(values: np.ndarray) -> np.ndarray:
    squares = values**2
    return np.maximum(np.mean(squares**2, axis=-1) / (np.mean(squares, axis=-1) ** 2 + NEGLIGIBLE) - 3, 0)


def tail_factor(squared_z: np.ndarray, lumpiness: np.ndarray) -> np.ndarray:
    """Bennett's exponent over the normal one, for a sum with this excess kurtosis. A Poisson count has 1 / its mean."""
    reach = np.sqrt(lumpiness * squared_z) + 1e-4
    return 2 * ((1 + reach) * np.log1p(reach) - reach) / reach**2
