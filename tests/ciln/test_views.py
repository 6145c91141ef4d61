"""The judge's quick views, on systems for which the right value is known."""

import numpy as np
import pytest
from scipy.signal import lfilter

import causalbench as cb
from causalbench.toolkit.prepare.columns import standard
from causalbench.toolkit.prepare.timeline import Timeline
from causalbench_ciln.judge import shapes, views

NOISE = np.random.default_rng(0).standard_normal((8, 12_000))
TIMELINE = Timeline(cb.Series(NOISE.T))


def viewed(view, values):
    features = views.Features()
    view(features, standard(values), TIMELINE)
    return features


def test_a_delayed_copy_has_the_coherency_of_its_phase_whatever_the_shared_filter():
    values = np.array([NOISE[0], np.roll(NOISE[0], 1) + NOISE[1]])
    for filtered in (values, lfilter([1], [1, -0.7], values)):
        in_phase, _, lead = viewed(views.add_spectra, filtered).signed[12:15]  # Periods of 12 to 6 steps.
        assert np.tanh(in_phase[0, 1]) == pytest.approx(np.cos(2 * np.pi / 8) / 2**0.5, abs=0.05)
        assert lead[0, 1] == -lead[1, 0] > 1


def test_a_hidden_drivers_lead_goes_with_the_common_shock_and_an_edge_stays():
    values = NOISE[1:].copy()
    values[:5] += NOISE[0]
    values[5] += np.roll(NOISE[0], 1)
    values[6] += np.roll(NOISE[1], 1)
    residuals = views.add_autoregression(views.Features(), standard(values), TIMELINE, groups=1)
    before, after = (
        np.corrcoef(one[0, :-1], one[5:, 1:])[0, 1:]
        for one in (values, views.less_common_shock(values, residuals, TIMELINE))
    )
    assert before == pytest.approx([0.5, 0.5], abs=0.03)
    assert abs(after[0]) < 0.05 and after[1] > 0.4


def test_a_curve_adds_what_a_line_misses_in_one_direction():
    values = np.array([NOISE[0], np.abs(NOISE[0]) + (1 - 2 / np.pi) ** 0.5 * NOISE[1]])
    shares = (np.sinh(2.0 * viewed(shapes.add_curves, values).pairs[0]) / 20) ** 2
    assert [shares[0, 1], shares[1, 0]] == pytest.approx([0.5, 0], abs=0.02)
