"""Algorithm 1: one network and one linear ICA, learned from pairs that share a mechanism."""

from collections.abc import Sequence

import numpy as np

import causalbench as cb
from causalbench.toolkit.pairs.columns import thinned
from causalbench_mosaic.networks import Lessons, Network, Shape
from causalbench_mosaic.rules import SCORED_ROWS, rule_1, rule_2
from causalbench_mosaic.training import train
from causalbench_mosaic.unmixing import unmixing_matrix

RATE = 0.01
# Some starts end in a poor minimum.
RESTARTS = 6
# In standard deviations. Much further out, the single precision of the network overflows.
FARTHEST = 1e12


class SharedModel:
    """hICA, fitted to cause-first pairs.

    Scaling each pair by itself would give each a different mechanism, so all are whitened by one matrix. It is lower
    triangular, which keeps the effect out of the asymmetric network's first half.
    """

    def __init__(
        self, aligned: Sequence[np.ndarray], shape: Shape, steps: int, rng: np.random.Generator, device: str = "cpu"
    ) -> None:
        pooled = np.concatenate(aligned)
        # A power of two rescales without rounding, and keeps the squares of huge or tiny values in range.
        self.exponents = -np.frexp(np.abs(pooled).max(axis=0))[1]
        pooled = np.ldexp(pooled, self.exponents)
        self.centre, self.spread = pooled.mean(axis=0), pooled.std(axis=0)
        # Shrinking the correlation a little keeps exactly collinear columns invertible.
        correlation = np.corrcoef(pooled.T)[0, 1] * (1 - 1e-9)
        self.whitening = np.linalg.inv(np.linalg.cholesky([[1, correlation], [correlation, 1]]))
        lessons = Lessons([self._whitened(sample) for sample in aligned])
        restarts = [Network(shape, lessons, np.arange(len(aligned)), RATE, rng) for _ in range(RESTARTS)]
        train(restarts, steps, device)
        self.network = max(restarts, key=lambda network: network.recall(rng)[0])
        self.unmixing = unmixing_matrix(np.hstack([self._features(thinned(one, SCORED_ROWS)) for one in aligned]))

    def _whitened(self, sample: np.ndarray) -> np.ndarray:
        scaled = (np.ldexp(sample, self.exponents) - self.centre) / self.spread
        if np.abs(scaled).max() > FARTHEST:
            raise cb.InputError(
                f"a pair lies over {FARTHEST:g} standard deviations from the labelled pairs in one of its two orders; "
                "give all columns similar units, or use mosaic-plus"
            )
        return np.ascontiguousarray(scaled) @ self.whitening.T

    def _features(self, sample: np.ndarray) -> np.ndarray:
        return self.network.features(self._whitened(sample))

    def components(self, sample: np.ndarray) -> np.ndarray:
        """The (2, n) estimates of the sources' sufficient statistics, if the sample's first column is the cause."""
        return self.unmixing @ self._features(sample)

    def margin(self, sample: np.ndarray, rule: int) -> float:
        """Positive if the first column is the cause."""
        sample = thinned(sample, SCORED_ROWS)
        forward, backward = self.components(sample), self.components(sample[:, ::-1])
        return rule_1(forward, backward) if rule == 1 else rule_2(forward, backward, sample)
