"""The same coefficients in two equations, and how sure their differences are."""

from collections.abc import Sequence

import numpy as np
from scipy.special import fdtrc

from causalbench.toolkit.effects.block import Block, interval, wald


class Contrast:
    """Second minus first, for the coefficients at these `places` of two blocks.

    With `subjects`, which number each side's rows, the uncertainty comes from how the subjects differ. A subject who
    is on both sides is compared with itself.
    """

    def __init__(
        self, blocks: Sequence[Block], places: Sequence[np.ndarray], subjects: Sequence[np.ndarray] | None
    ) -> None:
        sides = list(zip(blocks, places, strict=True))
        self.first, self.second = (block.estimates[own] for block, own in sides)
        self.differences = self.second - self.first
        one, other = (block.covariances(own, robust=True) for block, own in sides)
        variances = [np.max([np.diag(each) for each in side], axis=0) + np.finfo(float).tiny for side in (one, other)]
        self.presence = (self.first / variances[0] + self.second / variances[1]) ** 2 / sum(1 / v for v in variances)
        """The squared z-score of each coefficient's precision-weighted mean. That mean is uncorrelated with the
        difference, so it can steer the tests without biasing them."""
        if subjects is None:
            self._covariances = [one[kind] + other[kind] for kind in range(2)]
            self._freedom = float(min(block.freedom for block in blocks))
        else:
            count = 1 + max(map(np.max, subjects))
            scores = [_scores(*side, own, count) for side, own in zip(sides, subjects, strict=True)]
            self._covariances = [(scores[1] - scores[0]).T @ (scores[1] - scores[0])]
            self._freedom = _freedom(subjects, [np.sum(one**2) for one in scores])

    def interval(self, which: int) -> np.ndarray:
        error = np.sqrt(max(covariance[which, which] for covariance in self._covariances))
        return interval(self.differences[which], error, self._freedom)

    def p_value(self, which: np.ndarray) -> float:
        """Of Hotelling's test that none of these coefficients differs."""
        count, spare = len(which), self._freedom - len(which) + 1
        if count == 0 or spare <= 0:
            return 1.0
        squared = min(wald(self.differences[which], one[np.ix_(which, which)]) for one in self._covariances)
        return float(fdtrc(count, spare, squared * spare / (self._freedom * count)))


def _scores(block: Block, places: np.ndarray, subjects: np.ndarray, count: int) -> np.ndarray:
    """(subjects, coefficients): how far each subject moves each coefficient.

    A subject has drawn the fit towards itself in proportion to its weight, which the divisor undoes.
    """
    influence = block.terms.values[places].T
    scores, weights = np.zeros((2, count, len(places)))
    np.add.at(scores, subjects, influence * block.residuals[:, None])
    np.add.at(weights, subjects, influence**2)
    least = np.finfo(float).eps
    return scores / np.sqrt(np.maximum(1 - weights / (weights.sum(axis=0) + least**4), least))


def _freedom(subjects: Sequence[np.ndarray], variances: Sequence[float]) -> float:
    """One less than the subjects, of whom short ones count for less; Welch's rule joins two separate groups."""
    each = np.array([max(len(own) ** 2 / np.sum(np.bincount(own) ** 2.0) - 1, 1) for own in subjects])
    if len(np.intersect1d(subjects[0], subjects[1])) or not sum(variances):
        return float(each.min())
    return float(1 / np.sum((np.array(variances) / sum(variances)) ** 2 / each))
