from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from scipy.interpolate import make_interp_spline
from statsmodels.regression.linear_model import OLS
from statsmodels.sandbox.regression.gmm import IV2SLS

from causalbench.toolkit.least_squares import Regression, Selection, surprise
from causalbench.toolkit.model.curves import Hinges


def test_a_regression_is_that_of_statsmodels_with_and_without_instruments():
    inputs, others = np.random.default_rng(0).normal(size=(2, 5, 200)).cumsum(axis=1)
    values, instruments = inputs[1] + others[0], inputs + others
    np.testing.assert_allclose(Regression(inputs).residuals(values), OLS(values, inputs.T).fit().resid, atol=1e-8)
    expected = IV2SLS(values, inputs.T, instruments.T).fit().params
    np.testing.assert_allclose(Regression(inputs, instruments).coefficients(values), expected, atol=1e-8)


def test_inputs_that_are_only_rounding_errors_explain_nothing():
    """As are the lags of a column that was read in every other row."""
    rng = np.random.default_rng(0)
    real, values, instruments = rng.normal(size=(2, 200)), rng.normal(size=200), rng.normal(size=(4, 200))
    found = Regression(np.vstack([real, np.full((2, 200), 1e-17)]), instruments).residuals(values)
    np.testing.assert_allclose(found, IV2SLS(values, real.T, instruments[:2].T).fit().resid, atol=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_the_stepwise_search_finds_what_trying_every_subset_does(seed):
    rng = np.random.default_rng(seed)
    inputs, weights, prices = rng.normal(size=(6, 300)), rng.uniform(0.5, 2, 300), np.array([0, 8, 8, 8, 8, 8.0])
    inputs[3] += inputs[1] + inputs[2]  # Alone, it predicts best.
    values = inputs[1] + inputs[2] + rng.normal(size=300) / weights

    def fit(taken):
        return OLS(values * weights, (inputs[taken] * weights).T).fit()

    def best(among):
        subsets = ([0, *some] for size in range(6) for some in combinations(among, size))
        return min(subsets, key=lambda taken: 300 * np.log(fit(taken).ssr) + prices[taken].sum())

    selection = Selection(inputs, values, weights, prices, 300)
    assert np.flatnonzero(selection.taken).tolist() == best(range(1, 6)) == [0, 1, 2]
    np.testing.assert_allclose(selection.coefficients[:3], fit([0, 1, 2]).params)
    without = selection.without(np.arange(6) == 1, free=np.ones(6, bool))
    assert np.flatnonzero(without.taken).tolist() == best(range(2, 6))


def test_surprise_is_minus_ln_p_and_goes_on_where_p_underflows():
    ratios = np.array([0.5, 3, 40])
    np.testing.assert_allclose(surprise(ratios, 3, 25), -stats.f.logsf(ratios, 3, 25))
    huge = np.array([1e3, 1e5, 1e8])
    # With two terms, the tail has a closed form.
    np.testing.assert_allclose(surprise(huge, 2, 5000), 2500 * np.log1p(huge / 2500), rtol=1e-6)


def test_hinges_and_a_line_make_any_broken_line_and_know_their_mean_derivatives():
    values = np.random.default_rng(0).gamma(2, size=2001)
    broken = make_interp_spline(np.quantile(values, [0, 0.25, 0.5, 0.75, 1]), [0, 2, 1, 3, 0], k=1)
    hinges = Hinges(values, 3)
    fitted = OLS(broken(values), np.column_stack([np.ones(2001), values, *hinges(values)])).fit()
    assert fitted.ssr < 1e-15
    np.testing.assert_allclose(np.corrcoef(values, hinges(values)), np.eye(4), atol=1e-8)
    slope = fitted.params[1] + fitted.params[2:] @ hinges.slopes(values)
    assert slope == pytest.approx(broken(values, 1).mean(), abs=0.005)


def test_a_switch_has_no_hinges():
    assert not Hinges(np.arange(100) % 2.0, 3).exist.any()
