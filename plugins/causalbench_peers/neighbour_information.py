"""tigramite's nearest-neighbour test, with p-values finer than its shuffles can count."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import pearson3, skew
from tigramite.independence_tests.cmiknn import CMIknn

from causalbench_peers.partial_correlation import INDEPENDENT, Node

SHUFFLES = 500
"""tigramite's default."""
FEWEST_EXCEEDANCES = 10
"""Counting this many shuffles gives a p-value to within a third."""


class NeighbourInformation(CMIknn):
    """For the steps `rows` of `values`. NaN is a hole.

    A counted p-value is never below 1 / (SHUFFLES + 1), which no correction over many pairs lets pass. So where few
    shuffles reach the value, it is read off a gamma curve with the shuffles' mean, deviation and skewness.
    """

    def __init__(self, values: np.ndarray, rows: np.ndarray, fewest_rows: int, seed: int) -> None:
        # tigramite 5.2 cannot choose a block length under NumPy 2.4. Only tests with no conditions use one.
        super().__init__(sig_samples=SHUFFLES, sig_blocklength=1, workers=1, seed=seed)
        self._recorded, self._rows, self._fewest_rows = ~np.isnan(values), rows, fewest_rows

    def run_test(
        self,
        X: Sequence[Node],
        Y: Sequence[Node],
        Z: Sequence[Node] | None = None,
        tau_max: int = 0,
        cut_off: str = "2xtau_max",
        alpha_or_thres: float | None = None,
    ) -> tuple[float, float] | tuple[float, float, bool]:
        recorded = [self._recorded[self._rows + lag, variable] for variable, lag in (*X, *Y, *(Z or ()))]
        if np.all(recorded, axis=0).sum() < self._fewest_rows:
            return INDEPENDENT if alpha_or_thres is None else (*INDEPENDENT, False)
        return super().run_test(X, Y, Z, tau_max, cut_off, alpha_or_thres)

    def get_shuffle_significance(
        self, array: np.ndarray, xyz: np.ndarray, value: float, data_type: np.ndarray | None = None
    ) -> float:
        counted, shuffled = super().get_shuffle_significance(array, xyz, value, return_null_dist=True)
        if np.count_nonzero(shuffled >= value) >= FEWEST_EXCEEDANCES or np.ptp(shuffled) == 0:
            return counted
        # A curve skewed to the left has an end, beyond which every p-value would be 0.
        return float(pearson3.sf(value, max(skew(shuffled), 0), shuffled.mean(), shuffled.std(ddof=1)))
