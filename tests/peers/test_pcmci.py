import importlib.util

import numpy as np
import pytest

import causalbench as cb
from causalbench_peers import Lpcmci, Pcmci, PcmciPlus
from causalbench_peers.marks import marked_graph

needs_tigramite = pytest.mark.skipif(Pcmci.unavailable() is not None, reason="the peers extra is not installed")


def system(steps=300, seed=0):
    """x0 -> x1 at lag 2, and x1 -> x2 within a step, all autocorrelated."""
    values = np.random.default_rng(seed).standard_normal((steps, 4))
    for step in range(2, steps):
        values[step] += 0.5 * values[step - 1]
        values[step, 1] += 0.7 * values[step - 2, 0]
        values[step, 2] += 0.7 * values[step, 1]
    return values


def find(method, data):
    return method.run(cb.Series(data), cb.Context(np.random.default_rng(0)))


def stock(trajectories, test):
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.independence_tests.robust_parcorr import RobustParCorr
    from tigramite.pcmci import PCMCI

    flagged = {number: np.nan_to_num(values, nan=999) for number, values in enumerate(trajectories)}
    frame = DataFrame(flagged, analysis_mode="multiple", missing_flag=999)
    return PCMCI(frame, ParCorr() if test == "parcorr" else RobustParCorr())


@needs_tigramite
@pytest.mark.parametrize("test", ["parcorr", "robust-parcorr"])
def test_pcmci_equals_stock_tigramite_where_each_test_leaves_out_its_own_holes(test):
    first, second = system(), system(120, seed=1)
    first[::5, 3] = second[50:60, 0] = np.nan
    expected = stock([first, second], test).run_pcmci(tau_min=1, tau_max=2)
    graph = find(Pcmci(lags=2, test=test), [first, second])
    np.testing.assert_allclose(graph.scores, np.abs(expected["val_matrix"]).max(axis=2), atol=1e-9)
    np.testing.assert_allclose(graph.p_values, np.minimum(2 * expected["p_matrix"].min(axis=2), 1), rtol=1e-6)
    assert graph.lags[0, 1] == 2


@needs_tigramite
def test_pcmci_plus_equals_stock_tigramite_and_orients_within_a_step():
    trajectories = [system(), system(seed=1)]
    expected = stock(trajectories, "parcorr").run_pcmciplus(tau_max=2)
    graph = find(PcmciPlus(lags=2), trajectories)
    np.testing.assert_array_equal(graph.selected, (expected["graph"] == "-->").any(axis=2))
    assert graph.scores[1, 2] == pytest.approx(expected["val_matrix"][1, 2, 0])
    assert np.argwhere(graph.significant()).tolist() == [[0, 1], [1, 2]]
    assert (graph.lags[0, 1], graph.lags[1, 2]) == (2, 0)
    assert graph.scores[2, 1] < 0.2
    # Given the parents of both, x1 varies by 0.7 u0 + u1, and x0 by u0 alone.
    assert graph.by_lag["score"][0, 1, 2] == pytest.approx(0.7 / np.hypot(0.7, 1), abs=0.05)
    assert graph.by_lag["score"][1, 2, 1:].max() < 0.45 < graph.by_lag["score"][1, 2, 0]
    assert graph.links().empty


@needs_tigramite
def test_pcmci_plus_gives_a_link_where_nothing_can_orient_it():
    values = np.random.default_rng(0).standard_normal((500, 2))
    values[:, 1] += values[:, 0]
    graph = find(PcmciPlus(lags=1), values)
    assert not graph.significant().any()
    assert graph.links().to_numpy().tolist() == [["x0", "x1", "same-step", pytest.approx(0.5**0.5, abs=0.05)]]


@needs_tigramite
@pytest.mark.parametrize("test", ["parcorr", "robust-parcorr"])
def test_lpcmci_equals_stock_tigramite_and_draws_no_arrow_for_a_hidden_driver(test):
    from tigramite.lpcmci import LPCMCI

    values = np.random.default_rng(0).standard_normal((1000, 4))
    values[:, :2] += values[:, 3:]
    for step in range(1, len(values)):
        values[step, :3] += 0.5 * values[step - 1, :3] + [0, 0, 0.6 * values[step - 1, 1]]
    search = stock([values[:, :3]], test)
    expected = LPCMCI(search.dataframe, search.cond_ind_test).run_lpcmci(tau_max=1, pc_alpha=0.01)
    graph = find(Lpcmci(lags=1, alpha=0.01, test=test), values[:, :3])
    np.testing.assert_allclose(graph.by_lag["score"][:, :, 1], np.abs(expected["val_matrix"][:, :, 1]), atol=1e-9)
    assert graph.links().kind.tolist() == marked_graph(expected["graph"], expected["val_matrix"]).links().kind.tolist()
    assert np.argwhere(graph.significant() | graph.weaker()).tolist() == [[1, 2]]
    assert graph.links()[["first", "second"]].to_numpy().tolist() == [["x0", "x1"]]


def test_two_heads_at_any_lag_are_a_hidden_driver():
    marks = np.array([[["", ""], ["", ""]], [["", "<->"], ["", ""]]])
    graph = marked_graph(marks, np.full((2, 2, 2), -0.4))
    assert graph.links().to_numpy().tolist() == [["x0", "x1", "hidden driver", 0.4]]
    assert not graph.selected.any()


def test_an_edge_that_may_be_a_hidden_driver_is_withheld_and_its_reverse_ruled_out():
    marks = np.array([[["", ""], ["o->", ""]], [["<-o", ""], ["", ""]]])
    graph = marked_graph(marks, np.array([[[0, 0], [-0.5, 0.1]], [[-0.5, 0.2], [0, 0]]]))
    assert graph.scores.tolist() == [[0, 0.5], [0.2, 0]]
    assert not graph.significant().any()
    assert np.argwhere(graph.weaker()).tolist() == [[0, 1]]


@needs_tigramite
def test_the_neighbour_test_sees_what_correlation_cannot_with_p_values_finer_than_its_shuffles(monkeypatch):
    monkeypatch.setattr("causalbench_peers.neighbour_information.SHUFFLES", 20)
    values = np.random.default_rng(0).uniform(-1, 1, (150, 3))
    values[1:, 1] += 4 * values[:-1, 0] ** 2
    values[3:, 2] = np.nan
    graph = find(Pcmci(lags=1, test="cmiknn"), [values[:70], values[70:]])
    assert graph.scores[0, 1] > 3 * graph.scores[1, 0]
    assert graph.p_values[0, 1] < 1e-4
    assert graph.p_values[1, 0] > 0.05
    assert (graph.p_values[2] == 1).all()


@needs_tigramite
@pytest.mark.parametrize("method", [Pcmci(), PcmciPlus(lags=2)])
def test_a_variable_full_of_holes_costs_the_others_nothing(method):
    values = system()
    values[::2, 3] = np.nan
    assert method.decline(cb.Series(values)) is None
    assert find(method, values).significant()[0, 1]


@needs_tigramite
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", [Pcmci(), Pcmci(test="robust-parcorr"), PcmciPlus(), Lpcmci(lags=2)])
def test_a_constant_and_a_copy_do_not_stop_the_search(method):
    values = system()
    graph = find(method, np.column_stack([values, 2 * values[:, 3], np.full(300, 0.1)]))
    assert graph.selected[0, 1] if method.name == "lpcmci" else graph.significant()[0, 1]
    assert not graph.scores[5].any()


def test_too_few_rows_are_declined_with_the_usable_lag():
    assert "largest usable lag is 2" in Pcmci().decline(cb.Series(system(15)))
    assert Pcmci().decline(cb.Series(system(16))) is None


@pytest.mark.parametrize("method", [Lpcmci, Pcmci, PcmciPlus])
def test_without_tigramite_the_install_command_is_given(method, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert 'pip install ".[peers]"' in method.unavailable()
