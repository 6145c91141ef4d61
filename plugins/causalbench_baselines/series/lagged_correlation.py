import numpy as np

import causalbench as cb
from causalbench_baselines.series.lagged import Lagged


class LaggedCorrelation(Lagged):
    """Largest absolute correlation between a source's past and a target.

    score[j, i] = max over k of |corr(j at t - k, i at t)|

    Assumes linear effects. It conditions on nothing, so indirect paths, common causes and shared trends score like
    edges. A constant column scores 0. No p-values: the usual ones are wrong for autocorrelated series.
    """

    name = "lagged-correlation"
    search_space = {"lags": (1, 2, 3, 5)}
    fewest_windows = 3

    def run(self, series: cb.Series, context: cb.Context) -> cb.Graph:
        lags, variables = self.options.lags, series.n_variables
        windows, inputs = series.count_windows(lags), variables * lags
        means, squares = np.zeros((2, inputs + variables))
        products = np.zeros((inputs, variables))
        for past, present in series.standardized().iter_windows(lags):
            values = np.hstack([past.reshape(len(past), -1), present])
            means += values.sum(axis=0) / windows
            squares += (values**2).sum(axis=0) / windows
            products += values[:, :inputs].T @ present / windows
        variances = squares - means**2
        spreads = np.sqrt(np.where(variances > 1e-12, variances, np.inf))
        covariances = products - np.outer(means[:inputs], means[inputs:])
        sizes = np.abs(covariances / np.outer(spreads[:inputs], spreads[inputs:])).reshape(variables, lags, variables)
        return cb.Graph(sizes.max(axis=1), lags=1 + sizes.argmax(axis=1), details={"lags": lags})
