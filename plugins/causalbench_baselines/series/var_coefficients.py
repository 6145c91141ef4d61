import numpy as np

import causalbench as cb
from causalbench.toolkit.shortage import too_short
from causalbench_baselines.series.coefficients import by_lag, in_own_units, lagged_graph
from causalbench_baselines.series.lagged import Lagged


class VarCoefficients(Lagged):
    """The largest coefficient of a least-squares vector autoregression.

    x_i(t) = c_i + Σ_j Σ_k A[j, i, k] x_j(t - k) + noise,  score[j, i] = max over k of |A[j, i, k]|

    The coefficients are in the data's own units unless `standardize` is set, so an edge from a small variable to a
    large one scores high. That is why it leads CausalRivers, with lags=5 and signed=true.

    Assumes linear effects, comparable units, no hidden common cause and no effect within a step. Columns that repeat
    each other share their coefficient. No p-values: `granger` tests the same model.
    """

    name = "var-coefficients"
    citation = "As a baseline: Stein, Shadaydeh, Blunk, Penzel and Denzler, CausalRivers, ICLR 2025"
    requires = ("scipy.linalg",)
    search_space = {"lags": (1, 2, 3, 5), "standardize": (False, True), "signed": (False, True)}

    class Options(Lagged.Options):
        signed: bool = False
        """Rank by the coefficient itself, for systems whose causes only raise their effects."""
        standardize: bool = False
        """Give every column variance 1 first."""

    def decline(self, series: cb.Series) -> str | None:
        return too_short(series, self.options.lags, lambda lags: series.n_columns * lags + 2)

    def run(self, series: cb.Series, context: cb.Context) -> cb.Graph:
        from causalbench_baselines.series.autoregression import Autoregression, factorise

        lags = self.options.lags
        triangle = factorise(series.standardized(), lags)
        lagged = by_lag(Autoregression(triangle, series.count_windows(lags), series.n_columns, lags).coefficients())
        coefficients = lagged if self.options.standardize else in_own_units(lagged, series)
        return lagged_graph(coefficients if self.options.signed else np.abs(coefficients), np.sign(coefficients))
