"""The simulations that the judge learns from."""

import numpy as np
import pytest
from statsmodels.tsa.api import VAR

from causalbench.toolkit.systems.dice import System
from causalbench.toolkit.systems.messy import KINDS, _truth, draw, draw_small


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_gives_one_recording_of_the_size_asked_for(kind):
    first, again, other = (draw(seed, kind, variables=5, rows=300) for seed in (0, 0, 1))
    assert first.series.values.shape == (300, 5) and not np.isinf(first.series.values).any()
    np.testing.assert_array_equal(first.series.values, again.series.values)
    assert not np.array_equal(first.series.values, other.series.values)


def test_small_systems_are_small_and_most_of_their_edges_act_within_a_step():
    drawn = [draw_small(seed) for seed in range(40)]
    assert max(one.series.n_variables for one in drawn) <= 8
    delays = np.concatenate([one.delays[np.isfinite(one.delays)] for one in drawn])
    assert np.mean(delays < 0.5) > 0.5


def test_correlated_noise_is_where_the_truth_has_a_hidden_driver():
    for messy in (draw(seed, "correlated", variables=5, rows=4000) for seed in range(5)):
        correlations = VAR(messy.series.values).fit(3).resid_corr - np.eye(5)
        assert np.abs(correlations[~messy.confounded]).max() < 0.07 < np.abs(correlations).max()


def test_a_path_through_hidden_series_is_an_edge_and_a_hidden_fork_is_none():
    delays = np.full((5, 5), np.inf)
    delays[0, 3], delays[3, 4], delays[4, 1], delays[4, 2] = 1, 2, 3, 0
    seen, confounded = _truth(System(np.zeros((5, 1)), delays, np.arange(5) >= 3, np.zeros(5, bool)))
    np.testing.assert_array_equal(seen, [[np.inf, 6, 3], [np.inf] * 3, [np.inf] * 3])
    assert np.argwhere(confounded).tolist() == [[1, 2], [2, 1]]


@pytest.mark.filterwarnings("ignore")
def test_granger_ranks_the_true_edges_well_above_chance(run_toys):
    table, _ = run_toys("granger", "messy-system:kind=network,variables=6,steps=1000", seeds=range(8))
    assert table["auroc"].mean() > 0.7
