"""ciln-plus among many columns, where the search for terms has most room to fool itself."""

import weakref

import numpy as np
import pytest

import causalbench as cb
from causalbench.toolkit.model.fit import Dictionary
from causalbench.toolkit.prepare.prepared import Prepared
from causalbench_ciln import CilnPlus
from causalbench_ciln.plus import examine

COLUMNS = 52
LAGS = {(0, 1): 1, (1, 2): 2, (3, 4): 5, (5, 6): 30, (7, 9): 1, (8, 9): 2, (10, 12): 1, (11, 12): 1, (13, 14): 1}


@pytest.fixture(scope="module")
def sparse():
    rng = np.random.default_rng(0)
    values = rng.standard_normal((1000, COLUMNS))
    values[:, 10:12] = np.sign(values[:, 10:12])
    values[1:, 1] += 0.6 * values[:-1, 0]
    values[2:, 2] += 0.5 * values[:-2, 1]
    values[5:, 4] += np.abs(values[:-5, 3])
    values[30:, 6] += 0.5 * values[:-30, 5]
    values[2:, 9] += values[1:-1, 7] * values[:-2, 8]
    # An exclusive or: neither its inputs nor their sizes say anything alone.
    values[1:, 12] += values[:-1, 10] * values[:-1, 11]
    # A cause that is nearly its effect's double, so that little of it is new.
    for step in range(1, len(values)):
        values[step, 13] += 0.95 * values[step - 1, 13]
        values[step, 14] = 0.2 * values[step, 14] + 0.6 * values[step - 1, 14] + 0.4 * values[step - 1, 13]
    return cb.Series(values)


@pytest.fixture(scope="module")
def graph(solve, sparse):
    return solve(CilnPlus(), sparse)


def test_lines_curves_delays_and_pure_interactions_are_found(graph):
    assert set(map(tuple, np.argwhere(graph.p_values < 1e-5).tolist())) == set(LAGS)
    assert {edge: graph.lags[edge] for edge in LAGS} == LAGS


def test_the_search_does_not_make_absent_edges_significant(graph):
    absent = ~np.eye(COLUMNS, dtype=bool)
    absent[tuple(np.transpose(list(LAGS)))] = False
    assert 0.01 < np.mean(graph.p_values[absent] < 0.05) < 0.06
    assert np.mean(graph.p_values[absent] < 0.005) < 0.008


def test_a_screen_leaves_out_only_sources_without_evidence(sparse, monkeypatch):
    inputs, targets = Dictionary(Prepared.as_recorded(sparse)), np.array([1, 9])
    whole = examine.examine(inputs, targets)["evidence"]
    monkeypatch.setattr(examine, "_MOST_UNUSED", 15)
    screened = examine.examine(inputs, targets)["evidence"]
    tested = screened > 0
    assert tested.sum() < (whole > 0).sum() and whole[~tested].max() < -np.log(0.01)
    np.testing.assert_allclose(screened[tested], whole[tested], rtol=1e-4)


def test_the_terms_are_freed_with_their_unit():
    """Among 1,000 series they take 430 MB, and the garbage collector may not come by for many units."""
    inputs = Dictionary(Prepared.as_recorded(cb.Series(np.random.default_rng(0).standard_normal((100, 3)))))
    examine.examine(inputs, np.arange(3))
    held = weakref.ref(inputs)
    del inputs
    assert held() is None
