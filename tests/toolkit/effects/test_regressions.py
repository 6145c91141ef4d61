import numpy as np
import pytest
from scipy.interpolate import CubicSpline
from statsmodels.discrete.discrete_model import Logit
from statsmodels.regression.linear_model import OLS

from causalbench.toolkit.effects.events import log_likelihood
from causalbench.toolkit.effects.regression import Design, Fit, Inputs, Kind
from causalbench.toolkit.effects.splines import Bends


def test_a_fit_that_was_extended_equals_one_made_at_once():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(200, 6)).cumsum(axis=1) + 1
    goal = inputs[:, 4] + inputs[:, 0] * rng.normal(size=200)
    first, *others = (Inputs.of(block, Kind.LINE) for block in np.split(inputs, 3, axis=1))
    fit = Fit(Design.of(first), goal).extended(others[0]).extended(others[1])
    model = OLS(goal, np.column_stack([inputs, np.ones(200)]))
    np.testing.assert_allclose(fit.coefficients, model.fit().params[:6], rtol=1e-6)
    for ours, kind in zip(fit.covariances(np.arange(6), robust=True), ["nonrobust", "HC1"], strict=True):
        np.testing.assert_allclose(ours, model.fit(cov_type=kind).cov_params()[:6, :6], rtol=1e-6)


def test_bends_and_a_line_make_any_natural_spline_and_the_line_takes_its_mean_derivative():
    values = np.random.default_rng(0).gamma(2, size=201)
    knots = np.quantile(values, [0.05, 0.275, 0.5, 0.725, 0.95], method="nearest")
    spline, inside = CubicSpline(knots, [0, 2, 1, 3, 0], bc_type="natural"), values.clip(knots[0], knots[-1])
    goal = spline(inside) + spline(inside, 1) * (values - inside)
    fitted = OLS(goal, np.column_stack([values, np.ones(201), Bends(values)(values)])).fit()
    assert fitted.ssr < 1e-15
    assert fitted.params[0] == pytest.approx(spline(inside, 1).mean())


def test_the_logistic_likelihood_is_that_of_statsmodels():
    rng = np.random.default_rng(0)
    inputs = np.column_stack([np.ones(2000), rng.normal(size=(2000, 2))])
    happened = rng.logistic(size=2000) < inputs @ [-5, 1.5, 0]
    assert log_likelihood(inputs, happened) == pytest.approx(Logit(happened, inputs).fit(disp=0).llf, abs=0.01)


def test_inputs_tried_on_the_remainder_get_the_estimates_of_the_whole_fit():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(200, 6)).cumsum(axis=1) + 1
    goal = inputs[:, 4] + inputs[:, 0] * rng.normal(size=200)
    first, *others = (Inputs.of(block, Kind.LINE) for block in np.split(inputs, 3, axis=1))
    fit = Fit(Design.of(first), goal)
    one, other = fit.design.unexplained(others)
    tried = fit.remainder().extended(one).extended(other)
    model = OLS(goal, np.column_stack([inputs, np.ones(200)]))
    assert tried.freedom == model.df_resid
    np.testing.assert_allclose(tried.coefficients, model.fit().params[2:6], rtol=1e-6)
    for ours, kind in zip(tried.covariances(np.arange(4), robust=True), ["nonrobust", "HC1"], strict=True):
        np.testing.assert_allclose(ours, model.fit(cov_type=kind).cov_params()[2:6, 2:6], rtol=1e-6)
