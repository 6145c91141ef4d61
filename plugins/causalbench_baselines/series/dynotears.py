import numpy as np
from pydantic import Field

import causalbench as cb
from causalbench_baselines.series.coefficients import by_lag, spreads, structural_graph
from causalbench_baselines.series.lagged import Lagged

LARGEST_SPREAD = 1e6
"""Beyond it, the squared error in the data's units drowns the constraint even at its stiffest."""


class Dynotears(Lagged):
    """A sparse linear autoregression whose same-step edges a smooth constraint keeps free of cycles.

    minimise ‖X - XW - YA‖² / 2n + λ_W ‖W‖₁ + λ_A ‖A‖₁  subject to  trace exp(W ∘ W) = columns
    score[j, i] = the largest of |W[j, i]| and of |A[j, i]| over the lags

    X is the centred present and Y its past. The solver is the paper's augmented Lagrangian, run on the mean products
    of the windows, so its time does not grow with their number. The default penalties are those of `causalnex`.

    Assumes linear effects, no hidden common cause, and noises of equal variance, which is what orients an edge within
    a step. Standardising breaks that equality, but raw units can leak the answer. No p-values.
    """

    name = "dynotears"
    citation = "Pamfil et al., DYNOTEARS: structure learning from time-series data, AISTATS 2020"
    requires = ("scipy.optimize",)
    search_space = {"lags": (1, 2, 3, 5), "lagged_penalty": (0.01, 0.03, 0.1), "same_step_penalty": (0.03, 0.1)}

    class Options(Lagged.Options):
        same_step_penalty: float = Field(0.1, ge=0)
        """λ_W."""
        lagged_penalty: float = Field(0.1, ge=0)
        """λ_A."""
        threshold: float = Field(0.01, ge=0)
        """Only larger coefficients are selected. The constraint leaves tiny ones on the cycles that it cuts."""
        standardize: bool = True
        """Give every column variance 1 first."""

    def decline(self, series: cb.Series) -> str | None:
        if reason := super().decline(series):
            return reason
        if not self.options.standardize and (spread := spreads(series).max()) > LARGEST_SPREAD:
            return f"a column's standard deviation is {spread:.3g}, too large; rescale it or set standardize=true"
        return None

    def run(self, series: cb.Series, context: cb.Context) -> cb.Graph:
        from causalbench_baselines.series.acyclic_fit import fit_acyclic
        from causalbench_baselines.series.autoregression import factorise

        options, columns = self.options, series.n_columns
        triangle = factorise(series.standardized() if options.standardize else series, options.lags)
        products = triangle.T @ triangle / series.count_windows(options.lags)
        penalties = np.repeat([options.lagged_penalty, options.same_step_penalty], [columns * options.lags, columns])
        weights = fit_acyclic(products, penalties, columns)
        coefficients = by_lag(weights[:-columns], weights[-columns:])
        return structural_graph(coefficients, np.abs(coefficients) > options.threshold)
