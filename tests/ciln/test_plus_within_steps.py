"""ciln-plus where lags alone would mislead: links within a step, hidden drivers, long delays and short recordings."""

import numpy as np
import pytest
from scipy.signal import lfilter

import causalbench as cb
from causalbench_ciln import CilnPlus


def arrows(graph):
    return np.argwhere(graph.significant(0.01)).tolist()


def linked(graph, kind):
    return np.argwhere(np.triu(graph.by_link[kind]) > 0).tolist()


def within_a_step(noise):
    """0 -> 1 at once, in series without memory."""
    values = noise.copy()
    values[:, 1] += 0.7 * values[:, 0]
    return values


GAUSSIAN = within_a_step(np.random.default_rng(0).standard_normal((1500, 3)))


def test_linear_gaussian_dependence_is_a_link_and_no_arrow(solve):
    graph = solve(CilnPlus(lags=2), cb.Series(GAUSSIAN))
    assert (arrows(graph), linked(graph, "same-step")) == ([], [[0, 1]])


def test_correlated_normal_noise_seldom_gets_an_arrow(solve):
    rng, found = np.random.default_rng(1), 0
    for memory in np.tile([0, 0.5, 0.8], 4):
        values = lfilter([1], [1, -memory], within_a_step(rng.standard_normal((500, 2))), axis=0)
        found += solve(CilnPlus(), cb.Series(values)).significant().any()
    assert found <= 2


def test_monthly_heating_mostly_follows_the_temperature(solve):
    months, found = np.arange(180), []
    for rng in map(np.random.default_rng, range(6)):
        temperature = 10 + 9 * np.cos(2 * np.pi * months / 12) + rng.normal(0, 2, 180)
        heating = (5 + np.maximum(15 - temperature, 0)) * rng.lognormal(0, 0.08, 180)
        graph = solve(CilnPlus(), cb.Series(np.column_stack([temperature, heating])))
        assert graph.probabilities[0, 1] > 0.5 > graph.probabilities[1, 0]
        found += arrows(graph)
    assert len(found) >= 3 and all(arrow == [0, 1] for arrow in found)


@pytest.mark.parametrize("order", [[0, 1, 2], [1, 0, 2]])
def test_the_shape_of_the_noise_gives_the_direction(solve, order):
    values = within_a_step(np.random.default_rng(0).exponential(size=(1500, 3)))
    graph = solve(CilnPlus(lags=2), cb.Series(values[:, order]))
    assert (arrows(graph), graph.lags[order[0], order[1]], linked(graph, "same-step")) == ([order[:2]], 0, [])


def test_what_the_user_knows_gives_the_direction(solve):
    graph = solve(CilnPlus(lags=2), cb.Series(GAUSSIAN, roles=["ordinary", "exogenous", "ordinary"]))
    assert arrows(graph) == [[1, 0]]


def test_a_cause_with_memory_leads_its_effect(solve):
    noise = np.random.default_rng(0).standard_normal((1500, 3))
    noise[:, 0] = lfilter([1], [1, -0.8], noise[:, 0])
    assert arrows(solve(CilnPlus(lags=2), cb.Series(within_a_step(noise)))) == [[0, 1]]


def test_an_effect_within_a_step_is_not_reported_at_the_lag_of_its_trace(solve):
    noise = np.random.default_rng(0).standard_normal((1500, 3))
    values = lfilter([1], [1, -0.9], within_a_step(noise), axis=0)
    values[1:, 1] += 0.3 * lfilter([1], [1, -0.9], noise[:-1, 0])
    graph = solve(CilnPlus(), cb.Series(values, roles=["exogenous", "ordinary", "ordinary"]))
    assert (arrows(graph), graph.lags[0, 1]) == ([[0, 1]], 0)


def test_a_curve_in_the_causes_present_value_is_found(solve):
    """The cause's news is uncorrelated with the effect's."""
    values = lfilter([0.6], [1, -0.8], np.random.default_rng(0).standard_normal((600, 3)), axis=0)
    values[:, 1] += 1.5 * np.cos(2 * values[:, 0])
    graph = solve(CilnPlus(), cb.Series(values))
    assert (arrows(graph), graph.lags[0, 1]) == ([[0, 1]], 0)
    assert graph.p_values[0, 1] < 1e-30


def test_a_hidden_driver_is_named_and_fakes_no_edge(solve):
    rng = np.random.default_rng(0)
    driver, values = lfilter([0.3], [1, -0.95], rng.standard_normal(1500)), rng.standard_normal((1500, 7))
    values[:, :5] += 1.2 * driver[:, None]
    values[1:, 1] += 0.5 * values[:-1, 0]
    graph = solve(CilnPlus(), cb.Series(values))
    assert arrows(graph) == [[0, 1]]
    assert np.flatnonzero(graph.by_link["hidden driver"].any(axis=0)).tolist() == [0, 1, 2, 3, 4]


def test_a_long_delay_is_found_at_its_lag(solve):
    values = np.random.default_rng(0).standard_normal((1500, 3))
    values[57:, 1] += 0.4 * values[:-57, 0]
    graph = solve(CilnPlus(), cb.Series(values))
    assert (arrows(graph), graph.lags[0, 1]) == ([[0, 1]], 57)
    assert graph.details["lags_searched"] >= 57


def test_short_trials_with_shared_noise_give_no_arrow(solve):
    """Windows that were padded at a trial's start once made the shared noise look like lagged effects."""
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((300, 8, 4)) + rng.standard_normal((300, 8, 1))
    assert arrows(solve(CilnPlus(), cb.Series(noise))) == []


def test_a_short_recording_gives_the_same_p_values_for_any_seed(solve):
    values = np.random.default_rng(0).standard_normal((250, 5))
    values[1:, 2] += values[:-1, 0] * values[:-1, 1]
    first, second = (solve(CilnPlus(), cb.Series(values), seed) for seed in (0, 1))
    assert arrows(first) == [[0, 2], [1, 2]]
    np.testing.assert_array_equal(first.p_values, second.p_values)
