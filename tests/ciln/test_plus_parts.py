"""The pieces of ciln-plus against plain versions."""

import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter
from scipy.special import log_ndtr

import causalbench as cb
from causalbench_ciln.channel import Blend
from causalbench_ciln.networks import Networks, Problem
from causalbench_ciln.plus.coincidence import Shifts, over_stretches
from causalbench_ciln.plus.controls import Adjuster
from causalbench_ciln.plus.curves import with_curves
from causalbench_ciln.plus.evidence import chi_square_evidence
from causalbench_ciln.plus.fitting import predict
from causalbench_ciln.plus.moments import moments
from causalbench_ciln.stack import Step, make_stack
from causalbench_ciln.windows import Windows


@pytest.mark.parametrize(("precision", "tolerance"), [(np.float64, 1e-7), (np.float32, 1e-4)])
def test_one_inverse_gives_every_regression_without_one_source(precision, tolerance):
    rng = np.random.default_rng(0)
    controls, sources = rng.standard_normal((7, 200)).cumsum(axis=0), np.array([0, 0, 1, 2, 2, 2, 0])
    values = (rng.standard_normal((4, 3, 200)) + controls[3] + 5).astype(precision)
    residuals = values.copy()
    Adjuster(controls, sources).subtract(residuals, np.arange(4))
    for source in range(4):
        design = np.column_stack([np.ones(200), *controls[sources != source]])
        expected = values[source].T - design @ np.linalg.lstsq(design, values[source].T)[0]
        np.testing.assert_allclose(residuals[source], expected.T, atol=tolerance)


@pytest.mark.parametrize("windows", [7, 512, 1300])
def test_the_compiled_moments_are_those_of_plain_residuals(windows):
    rng = np.random.default_rng(0)
    probes, explained = rng.standard_normal((2, 5, windows), dtype=np.float32)
    direction, miss = stats.zscore(rng.standard_normal((2, windows)), axis=1) / np.sqrt(windows)
    design, rest = np.column_stack([np.ones(windows), direction]), (probes - explained).T
    adjusted = rest - design @ np.linalg.lstsq(design, rest)[0]
    terms = adjusted * miss[:, None]
    products, totals = moments(probes, explained, direction, miss)
    np.testing.assert_allclose(products, [adjusted.T @ adjusted, terms.T @ terms], atol=1e-9)
    np.testing.assert_allclose(totals, terms.sum(axis=0), atol=1e-9)


def test_curve_features_are_orthonormal_or_zero():
    rng = np.random.default_rng(0)
    values = np.column_stack([rng.lognormal(size=500), rng.integers(2, size=500)])
    features = with_curves(Windows.of(cb.Series(values), 1)).features
    np.testing.assert_allclose(np.cov(features[:, 0].T, bias=True), np.eye(4), atol=1e-4)
    np.testing.assert_allclose(np.cov(features[:, 1].T, bias=True), np.diag([1, 0, 0, 0]), atol=1e-4)
    np.testing.assert_allclose(features[:, :, 0], stats.zscore(values), atol=1e-4)


def test_evidence_goes_on_where_p_underflows():
    statistic = np.array([0.5, 10, 1000, 2000, 1e6])
    np.testing.assert_allclose(chi_square_evidence(statistic, 1), -np.log(2) - log_ndtr(-(statistic**0.5)), rtol=1e-5)
    np.testing.assert_allclose(chi_square_evidence(statistic, 4), statistic / 2 - np.log1p(statistic / 2), rtol=1e-5)


def test_predictions_are_the_trainers_without_noise_and_muting_zeroes_inputs():
    rng = np.random.default_rng(0)
    windows = with_curves(Windows.of(cb.Series(rng.standard_normal((100, 3))), 2))
    targets = rng.standard_normal((1, 98, 1), dtype=np.float32)
    problem = Problem(windows, targets, np.ones((1, 98), bool), np.arange(6), Blend())
    stack, rows = make_stack(problem, Networks.initial(problem, (8, 8), rng), "cpu"), np.arange(98)
    stack.train([Step(rows, rng.standard_normal((98, 8), dtype=np.float32), 0.03, 0.1) for _ in range(30)])
    stack.take_errors()
    stack.measure(rows, np.zeros((98, 8), np.float32))
    past, muted = windows.past(rows), np.arange(6)[None] % 3 == 1
    whole, without = predict(stack.networks(), 0, past, muted)
    assert np.mean((whole - targets[0, :, 0]) ** 2) == pytest.approx(stack.take_errors()[0, 0], rel=1e-4)
    np.testing.assert_allclose(without, predict(stack.networks(), 0, past * ~muted.T, muted[:0])[0], atol=1e-5)


@pytest.mark.parametrize("estimate", [lambda probes, miss: Shifts(miss).scatter(probes), over_stretches])
@pytest.mark.parametrize("memory", [0, 0.8])
def test_the_scatter_of_two_autoregressions_is_bartletts(estimate, memory):
    pairs = lfilter([1], [1, -memory], np.random.default_rng(0).standard_normal((30, 2, 4000)))
    ratios = [estimate(probe[None], miss) for probe, miss in pairs]
    assert np.mean(ratios) == pytest.approx((1 + memory**2) / (1 - memory**2), rel=0.15)
