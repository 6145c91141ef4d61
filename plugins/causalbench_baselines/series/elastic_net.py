import numpy as np
from pydantic import Field

import causalbench as cb
from causalbench_baselines.series.lagged import Lagged

FOLDS = 5
PATH = np.geomspace(1, 0.003, 24)
"""The penalties tried, as fractions of the least one that removes every input."""


class ElasticNet(Lagged):
    """Sparse linear autoregression, with each target's penalty chosen by cross-validation.

    b = argmin ‖y - Xb‖² / 2n + α (r ‖b‖₁ + (1 - r) ‖b‖² / 2), on standardised columns
    score[j, i] = norm over the lags of j of b + Xᵀ(y - Xb) / n

    The second term undoes the shrinkage, and ranks the sources that were removed by how near they came to staying.
    The five folds are contiguous in time. The edges it selects are those with a coefficient other than zero.

    Assumes linear effects, few parents and no hidden common cause. It works with fewer rows than inputs.
    Cross-validation keeps many false edges, so the selection controls no error rate. No p-values.
    """

    name = "elastic-net"
    citation = "Zou and Hastie, Regularization and variable selection via the elastic net, JRSS B 67, 2005"
    requires = ("sklearn.linear_model",)
    search_space = {"lags": (1, 2, 3, 5), "l1_ratio": (0.1, 0.5, 0.9)}
    fewest_windows = 2 * FOLDS

    class Options(Lagged.Options):
        l1_ratio: float = Field(0.5, ge=0.01, le=0.99)
        """The share r of the penalty that is on absolute values."""

    def run(self, series: cb.Series, context: cb.Context) -> cb.Graph:
        from sklearn.linear_model import ElasticNetCV

        lags, ratio, variables = self.options.lags, self.options.l1_ratio, series.n_variables
        inputs, targets = np.split(_condensed(series, lags), [variables * lags], axis=1)
        weights = np.zeros((variables * lags, variables))
        for target, values in enumerate(targets.T):
            removes_all = np.abs(values @ inputs).max() / len(inputs) / ratio
            if removes_all < 1e-9:
                continue
            # The smallest penalties take most of the time, so they are tried only while the error still falls.
            for alphas in (removes_all * PATH[:16], removes_all * PATH):
                model = ElasticNetCV(l1_ratio=ratio, alphas=alphas, cv=FOLDS, fit_intercept=False, max_iter=100_000)
                if model.fit(inputs, values).alpha_ > alphas[-1]:
                    break
            weights[:, target] = model.coef_
        unshrunk = (weights + inputs.T @ (targets - inputs @ weights) / len(inputs)).reshape(variables, lags, -1)
        return cb.Graph(
            np.linalg.norm(unshrunk, axis=1),
            lags=1 + np.abs(unshrunk).argmax(axis=1),
            selected=weights.reshape(variables, lags, -1).any(axis=1),
            details={"lags": lags},
        )


def _condensed(series: cb.Series, lags: int) -> np.ndarray:
    """Few rows with the mean products of the centred windows, fold by fold, so that length does not slow the fits."""
    past, present = series.standardized().windows(lags)
    past -= past.mean(axis=0)
    present -= present.mean(axis=0)
    folds = zip(np.array_split(past.reshape(len(past), -1), FOLDS), np.array_split(present, FOLDS), strict=True)
    rows = np.vstack([np.linalg.qr(np.hstack(fold), mode="r") for fold in folds])
    return rows * np.sqrt(len(rows) / len(past))
