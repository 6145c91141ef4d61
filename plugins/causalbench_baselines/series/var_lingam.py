import numpy as np

import causalbench as cb
from causalbench.toolkit.shortage import too_short
from causalbench_baselines.series.coefficients import by_lag, in_own_units, structural_graph
from causalbench_baselines.series.lagged import Lagged


class VarLingam(Lagged):
    """A linear autoregression with same-step edges, which the noise's departure from a Gaussian orients.

    x(t) = B_0 x(t) + Σ_k B_k x(t - k) + e(t),  score[j, i] = max over k ≥ 0 of |B_k[j, i]|

    DirectLiNGAM orders the residuals of a plain autoregression. Each variable is then regressed on the past and on the
    present of those before it. An adaptive lasso, with its penalty chosen by BIC, picks the edges, and least squares
    refits them. The coefficients are those of the `lingam` package at a fixed number of lags.

    Assumes linear effects, independent non-Gaussian noises, no cycle within a step and no hidden common cause. With
    Gaussian noise its same-step arrows are guesses. No p-values.
    """

    name = "var-lingam"
    citation = (
        "Hyvärinen, Zhang, Shimizu and Hoyer, Estimation of a structural vector autoregression model using "
        "non-Gaussianity, JMLR 11, 2010"
    )
    requires = ("scipy.linalg", "sklearn.linear_model")
    search_space = {"lags": (1, 2, 3, 5), "prune": (True, False)}

    class Options(Lagged.Options):
        prune: bool = True
        """Select edges, and score the rest 0. Without it every edge is ranked by least squares and none is selected."""
        standardize: bool = True
        """Score the coefficients of standardised columns, and not those in the data's units."""

    def decline(self, series: cb.Series) -> str | None:
        return too_short(series, self.options.lags, lambda lags: series.n_columns * (lags + 1) + 2)

    def run(self, series: cb.Series, context: cb.Context) -> cb.Graph:
        from causalbench_baselines.series.adaptive_lasso import regress
        from causalbench_baselines.series.autoregression import Autoregression, factorise
        from causalbench_baselines.series.causal_order import causal_order

        options, standardised, columns = self.options, series.standardized(), series.n_columns
        past, present = standardised.windows(options.lags)
        triangle, lagged = factorise(standardised, options.lags), columns * options.lags
        plain = by_lag(Autoregression(triangle, len(present), columns, options.lags).coefficients())
        residuals = present - np.tensordot(past, plain[:, :, 1:], ([1, 2], [0, 2]))
        order = lagged + np.array(causal_order(residuals - residuals.mean(axis=0)))
        weights = np.zeros((lagged + columns, columns))
        for place, target in enumerate(order):
            inputs = np.append(np.arange(lagged), order[:place])
            weights[inputs, target - lagged] = regress(
                triangle[:, inputs], triangle[:, target], len(present), prune=options.prune
            )
        coefficients = by_lag(weights[:lagged], weights[lagged:])
        if not options.standardize:
            coefficients = in_own_units(coefficients, series)
        return structural_graph(coefficients, coefficients != 0 if options.prune else None)
