"""tigramite's partial-correlation test, answered from one correlation matrix.

All the tests among variables without holes use the same rows, so their regressions need not go back to the data.
Any other test uses the rows in which its own variables were recorded, as tigramite's does.
"""

from collections.abc import Sequence
from math import hypot

import numpy as np
from scipy.linalg.lapack import dpotrf
from scipy.special import betainc
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.independence_tests.robust_parcorr import RobustParCorr

Node = tuple[int, int]
"""A variable and a lag, which is 0 or negative."""

RIDGE = 1e-12
"""Keeps the factorisation going where conditions repeat each other."""
INDEPENDENT = (0.0, 1.0)
"""The value and p-value of a test that has nothing to go on."""


class PartialCorrelation(ParCorr):
    """For the steps `rows` of `values`, each with `depth` steps before it. NaN is a hole."""

    def __init__(self, values: np.ndarray, rows: np.ndarray, depth: int, normal_scores: bool) -> None:
        super().__init__()
        self._variables, self._normal_scores = values.shape[1], normal_scores
        self._table = np.vstack([values[rows - lag].T for lag in range(depth + 1)])
        holed = np.isnan(self._table).any(axis=1)
        self._holed = set(np.flatnonzero(holed).tolist())
        self._correlations = self._correlate(np.where(holed[:, None], 0, self._table))

    def _correlate(self, table: np.ndarray) -> np.ndarray:
        """A row that does not vary correlates with nothing, itself included."""
        varies = np.ptp(table, axis=1) > 0
        if self._normal_scores:
            table[varies] = RobustParCorr().trafo2normal(table[varies])
        table -= table.mean(axis=1, keepdims=True)
        table /= np.where(varies, np.linalg.norm(table, axis=1), np.inf)[:, None]
        return table @ table.T + RIDGE * np.eye(len(table))

    def run_test(
        self,
        X: Sequence[Node],
        Y: Sequence[Node],
        Z: Sequence[Node] | None = None,
        tau_max: int = 0,
        cut_off: str = "2xtau_max",
        alpha_or_thres: float | None = None,
    ) -> tuple[float, float] | tuple[float, float, bool]:
        first, second, *given = (variable - lag * self._variables for variable, lag in (*X, *Y, *(Z or ())))
        value, p_value = self._test([*(set(given) - {first, second}), first, second])
        return (value, p_value) if alpha_or_thres is None else (value, p_value, p_value <= alpha_or_thres)

    def _test(self, order: list[int]) -> tuple[float, float]:
        """The last two of these rows of the table, given the others."""
        if self._holed.isdisjoint(order):
            correlations, windows = self._correlations.take(order, axis=0).take(order, axis=1), self._table.shape[1]
        else:
            table = self._table[order]
            recorded = table.compress(~np.isnan(table).any(axis=0), axis=1)
            if (windows := recorded.shape[1]) <= len(order):
                return INDEPENDENT
            correlations = self._correlate(recorded)
        constant_conditions = np.count_nonzero(correlations.diagonal()[:-2] < 0.5)
        freedom = windows - len(order) + constant_conditions
        factor, failed = dpotrf(correlations, lower=True)
        remaining = hypot(factor[-1, -2], factor[-1, -1])
        # A variable that the conditions determine has nothing left to correlate.
        if failed or freedom <= 0 or min(factor[-2, -2], remaining) ** 2 <= 100 * RIDGE:
            return INDEPENDENT
        return factor[-1, -2] / remaining, betainc(freedom / 2, 0.5, (factor[-1, -1] / remaining) ** 2)
