import itertools

import numpy as np
import pandas as pd
import pytest

import causalbench as cb
from causalbench.api.arguments import DEFAULT_METHOD


def chain(seed, steps=200, variables=4):
    values = np.random.default_rng(seed).normal(size=(steps, variables))
    for step in range(2, steps):
        values[step, 1] += 0.9 * values[step - 1, 0]
        values[step, 2] += 0.7 * values[step - 2, 1]
    return values


def discover(data, method="granger", **options):
    return cb.discover(data, method, workers=0, **options)


def test_named_edges_with_their_lags():
    graph = discover(pd.DataFrame(chain(0, 600), columns=["rain", "river", "lake", "noise"]))
    edges = graph.edges(fdr=0.01).query("significant")
    assert sorted(edges[["cause", "effect", "lag"]].to_numpy().tolist()) == [["rain", "river", 1], ["river", "lake", 2]]
    assert graph.names == ("rain", "river", "lake", "noise")
    assert graph.scores[0, 1] > 10 * graph.scores[1, 0]


@pytest.mark.parametrize(
    ("method", "seeds", "tolerance"), [("granger", 3, 1e-6), ("random", 2, 0), (DEFAULT_METHOD, 1, 0.02)]
)
def test_permuting_renaming_and_rescaling_permute_the_result_and_nothing_else(method, seeds, tolerance):
    for seed in range(seeds):
        rng, values = np.random.default_rng(seed), chain(seed)
        graph = discover(values, method)
        order, names = rng.permutation(4), [f"v{number}" for number in rng.permutation(4)]
        expected = graph.scores[np.ix_(order, order)]

        moved = discover(pd.DataFrame(values[:, order], columns=names), method)
        assert moved.names == tuple(names)
        np.testing.assert_array_equal(moved.scores, expected)
        for field in ("lags", "p_values"):
            if (matrix := getattr(graph, field)) is not None:
                np.testing.assert_array_equal(getattr(moved, field), matrix[np.ix_(order, order)])

        rescaled = discover((values[:, order] + rng.normal(size=4) * 100) * 10 ** rng.uniform(-9, 9, 4), method)
        np.testing.assert_allclose(rescaled.scores, expected, rtol=tolerance, atol=tolerance / 10)


@pytest.mark.parametrize(("method", "matters"), [("random", True), (DEFAULT_METHOD, False)])
def test_the_seed_decides_a_random_answer_and_leaves_the_defaults_alone(method, matters):
    first, again, other = (discover(chain(0), method, seed=seed).scores for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert np.array_equal(first, other) != matters


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("spec", ["recordings:recording=veilleux_predator_prey", "var:variables=5"])
def test_run_and_discover_assert_the_same_edges(load_case, run_toys, spec):
    case = load_case(spec)
    _, (ran,) = run_toys(DEFAULT_METHOD, case)
    found = discover(case.data, DEFAULT_METHOD)
    assert ran.significant().any()
    np.testing.assert_array_equal(found.significant(), ran.significant())
    np.testing.assert_allclose(found.probabilities, ran.probabilities, atol=1e-3)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_no_link_arises_across_the_seams_of_trials():
    rng = np.random.default_rng(0)
    trials = [rng.normal(size=(rng.integers(4, 8), 2)) for _ in range(60)]
    for before, after in itertools.pairwise(trials):
        after[0, 1] = before[-1, 0] = 8 * rng.normal()
    assert discover(np.concatenate(trials), lags=1).p_values[0, 1] < 1e-10
    assert discover(trials, lags=1).p_values[0, 1] > 0.05


def test_grouped_columns_are_one_variable():
    values = chain(0, 400)
    frame = pd.DataFrame(values, columns=["x", "river", "lake", "y"])
    graph = discover(frame, groups={"wind": ["y", "x"]})
    assert graph.names == ("wind", "river", "lake")
    assert graph.edges().iloc[0][["cause", "effect"]].tolist() == ["wind", "river"]
    series = cb.Series(values[:, [0, 3, 1, 2]], graph.names, widths=[2, 1, 1])
    np.testing.assert_allclose(discover(series).scores, graph.scores)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "reci"}, "orient"),
        ({"method": "grangr"}, "did you mean 'granger'"),
        ({"lags": 0}, "lags"),
        ({"time": "t"}, "named columns"),
        ({"columns": ["x0", "x9"]}, "unknown variable 'x9'"),
        ({"columns": []}, "`columns` names no column"),
        ({"groups": {"g": ["x0", "x1"], "h": ["x1"]}}, "two groups"),
        ({"groups": {"x2": ["x0", "x1"]}}, "name of another column"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(cb.InputError, match=message):
        discover(chain(0), **options)


@pytest.mark.parametrize(
    "data", [[], None, 5, np.zeros(30), np.empty((0, 3)), pd.DataFrame(), [[1, 2], [3]], {"a": [1]}, "nowhere.csv"]
)
def test_bad_data(data):
    with pytest.raises(cb.InputError):
        discover(data)
