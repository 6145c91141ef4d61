"""ciln-plus on systems whose answer is known."""

import numpy as np
import pytest
import torch

import causalbench as cb
from causalbench.toolkit.model.inputs import reach_of
from causalbench_ciln import Ciln, CilnPlus
from causalbench_datasets.calibration import CommonDriver, IndependentSeries

EDGES = [[0, 1], [1, 2]]


def bent_chain(steps=800):
    """0 -> 1 by a square at lag 2, and 1 -> 2 by a step at lag 5. Nothing touches 3."""
    values = np.random.default_rng(0).standard_normal((steps, 4))
    values[2:, 1] += values[:-2, 0] ** 2
    values[5:, 2] += 2 * (values[:-5, 1] > 1)
    return values


def found(graph):
    return np.argwhere(graph.p_values < 1e-4).tolist()


@pytest.fixture(scope="module")
def graph(solve):
    return solve(CilnPlus(), cb.Series(bent_chain()))


def test_a_nonlinear_chain_gives_its_direct_edges_and_their_lags(graph):
    assert found(graph) == EDGES
    assert (graph.lags[0, 1], graph.lags[1, 2], graph.details["lags"]) == (2, 5, 5)
    assert np.argwhere(graph.significant()).tolist() == np.argwhere(graph.probabilities > 0.9).tolist() == EDGES


def test_rescaling_changes_nothing(solve, graph):
    scaled = solve(CilnPlus(), cb.Series(bent_chain() * [1e6, 1e-6, 3, 1] + [3e6, 0, -7, 0]))
    np.testing.assert_allclose(scaled.scores, graph.scores, rtol=0.02, atol=0.1)


def test_lags_is_an_upper_bound(solve):
    graph = solve(CilnPlus(lags=2), cb.Series(bent_chain()))
    assert found(graph) == [[0, 1]]
    assert np.nanmax(graph.lags) == 2


def test_the_search_for_lags_stays_within_short_trajectories():
    assert [reach_of(11, lags) for lags in (None, 8, 50)] == [3, 8, 10]
    assert [reach_of(rows, None) for rows in (3, 5, 100, 5000)] == [1, 2, 25, 100]


def panel(trials, rows):
    """0 -> 1, and each trial has levels of its own."""
    values = np.random.default_rng(0).standard_normal((trials, rows + 1, 3))
    values[:, 1:, 1] += 0.8 * values[:, :-1, 0]
    return values[:, 1:] + 3 * np.random.default_rng(1).standard_normal((trials, 1, 3))


def test_a_panel_of_six_waves_gives_its_edge(solve):
    assert np.argwhere(solve(CilnPlus(), cb.Series(panel(100, 6))).significant()).tolist() == [[0, 1]]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("readings", [1, 5])
def test_a_column_that_stops_early_in_every_trial_costs_the_others_nothing(solve, readings):
    values = panel(40, 12)
    values[:, readings:, 2] = np.nan
    assert np.argwhere(solve(CilnPlus(), cb.Series(values)).significant()).tolist() == [[0, 1]]


def test_a_pure_interaction_is_found(solve):
    values = np.random.default_rng(0).standard_normal((1000, 4))
    values[1:, 2] += values[:-1, 0] * values[:-1, 1]
    assert found(solve(CilnPlus(), cb.Series(values))) == [[0, 2], [1, 2]]


def test_the_causes_of_rare_bursts_are_found(solve):
    """Only the sum of eight causes passes the threshold, and in one row of eight."""
    values = np.random.default_rng(0).standard_normal((3000, 12))
    values[1:, 11] += 15 * np.maximum(values[:-1, :8] @ np.geomspace(0.12, 0.6, 8) - 1.2, 0)
    p_values = solve(CilnPlus(), cb.Series(values, roles=["source"] * 11 + ["ordinary"])).p_values[:11, 11]
    assert np.flatnonzero(p_values < 0.01).tolist() == list(range(8))


def test_groups_gaps_and_constants(solve):
    values = np.column_stack([bent_chain()[:, [3, 0, 1, 2]], np.full(800, 7.0)])
    values[[50, 400], [1, 3]] = np.nan
    graph = solve(CilnPlus(), cb.Series([values[:300], values[300:]], widths=[2, 1, 1, 1]))
    assert found(graph) == EDGES
    assert not graph.scores[3].any() and not graph.scores[:, 3].any()
    assert np.isnan(graph.p_values[3]).all() and np.isnan(graph.p_values[:, 3]).all()


@pytest.mark.parametrize("dataset", [IndependentSeries(variables=8, steps=1000), CommonDriver(variables=8, steps=1000)])
def test_p_values_of_absent_edges_are_near_uniform(solve, dataset):
    absent = []
    for seed in range(500, 508):
        case = dataset.load(seed, {})
        p_values = solve(CilnPlus(), case.data).p_values
        assert (p_values[case.truth] < 1e-4).all()
        absent.extend(p_values[~case.truth & ~np.eye(8, dtype=bool)])
    assert 0.01 < np.mean(np.array(absent) < 0.05) < 0.1


def test_switches_are_linked_within_a_step_only_if_they_flip_together(solve):
    rng = np.random.default_rng(1)
    values = rng.random((1500, 6)) < 0.15
    values[:, 5] |= values[:, 4] & (rng.random(1500) < 0.5)
    graph = solve(CilnPlus(lags=3), cb.Series(values.astype(float)))
    tied = (graph.by_link["same-step"] > 0) | (graph.p_values < 1e-4)
    assert np.argwhere(np.triu(tied | tied.T)).tolist() == [[4, 5]]


def test_too_many_columns_and_too_few_rows_are_declined():
    assert "more than 2,000" in CilnPlus().decline(cb.Series(np.zeros((30, 2001))))
    assert "too few rows" in CilnPlus().decline(cb.Series(np.zeros((15, 3))))


@pytest.mark.parametrize("noise", ["walks", "changing size", "heavy tails", "thirty rows"])
def test_unrelated_series_keep_the_error_rate(solve, noise):
    rng, p_values = np.random.default_rng(0), []
    for _ in range(4):
        values = rng.standard_normal((30 if noise == "thirty rows" else 400, 8))
        if noise == "walks":
            values = values.cumsum(axis=0)
        elif noise == "changing size":
            values *= np.exp(rng.standard_normal((20, 1))).repeat(20, axis=0)
        elif noise == "heavy tails":
            values = rng.standard_t(2, values.shape)
        p_values.extend(solve(CilnPlus(), cb.Series(values)).p_values[~np.eye(8, dtype=bool)])
    assert np.mean(np.array(p_values) < 0.05) < 0.09
    assert min(p_values) > 0.01 / len(p_values)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_cuda_agrees_with_the_cpu(solve):
    cpu, cuda = (solve(Ciln(lags=5), cb.Series(bent_chain(5000)), device=device).scores for device in ("cpu", "cuda"))
    np.testing.assert_allclose(cuda, cpu, atol=0.1 * cpu.max())
