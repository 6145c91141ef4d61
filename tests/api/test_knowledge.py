"""Prior knowledge, through `discover`."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

import causalbench as cb


class Unreachable(cb.SeriesMethod):
    """Fails the test if any work starts."""

    name = "unreachable"

    def run(self, series, context):
        raise AssertionError


@pytest.fixture
def frame():
    values = np.random.default_rng(0).normal(size=(400, 4))
    values[1:, 1] += values[:-1, 0]
    values[2:, 2] += values[:-2, 0]
    return pd.DataFrame(values, columns=["rain", "level", "flow", "a:b"])


def discover(frame, method="granger", **options):
    return cb.discover(frame, method, workers=0, adjust="none", **options)


@pytest.mark.parametrize("method", ["granger", "lagged-correlation"])
def test_ruled_out_edges_score_0_and_are_not_significant(frame, method):
    graph = discover(frame, method, exogenous="Rain", targets=["level", "flow"], forbid=[("rain", "flow"), "a:b:level"])
    edges = graph.edges().set_index(["cause", "effect"])
    left = [("rain", "level"), ("flow", "level"), ("level", "flow"), ("a:b", "flow")]
    assert (edges.loc[left, "score"] > 0).all()
    assert (edges.drop(left)["score"] == 0).all()
    assert edges.drop(left)["significant"].tolist() == [False] * 8
    assert set(graph.to_networkx().edges) <= set(left)


def test_ruled_out_edges_are_not_counted_among_the_tests(frame):
    graph = discover(frame, targets="level")
    p_values = discover(frame).p_values[[0, 2, 3], 1]
    np.testing.assert_allclose(graph.q_values[[0, 2, 3], 1], multipletests(p_values, method="fdr_bh")[1])
    with pytest.raises(cb.InputError, match="ruled out"):
        graph.effect("rain", "flow")


def test_dependence_within_a_step_points_the_one_way_that_knowledge_leaves_open():
    rain, level, flow = np.random.default_rng(0).normal(size=(3, 600))
    frame = pd.DataFrame({"rain": rain, "level": level, "flow": flow + rain})
    for knowledge in ({"exogenous": "rain"}, {"forbid": ("flow", "rain")}):
        graph = discover(frame, "ciln-plus", **knowledge)
        assert graph.edges().query("significant")[["cause", "effect", "lag"]].values.tolist() == [["rain", "flow", 0]]
    assert not discover(frame, "ciln-plus", targets="flow").significant().any()


def test_a_control_is_adjusted_for_and_left_out(frame):
    assert discover(frame, columns=["level", "flow"]).p_values[0, 1] < 1e-10
    graph = discover(frame, columns=["level", "flow"], controls=["rain"])
    assert graph.names == ("level", "flow")
    assert not graph.significant().any()
    assert graph.effect("level", "flow").by_lag["slope"].abs().max() < 0.12


@pytest.mark.parametrize(
    ("knowledge", "message"),
    [
        ({"exogenous": ["rian"]}, "in `exogenous`: unknown variable 'rian'; did you mean 'rain'"),
        ({"forbid": ["rain:levle"]}, "did you mean 'level'"),
        ({"forbid": ["rain", "level"]}, "pairs, not 'rain'"),
        ({"forbid": ("rain", "rain")}, "its own cause"),
        ({"exogenous": "rain", "targets": "rain"}, "both `targets` and `exogenous`"),
        ({"controls": "rain", "targets": "rain"}, "both `targets` and `controls`"),
        ({"controls": "rain", "forbid": "rain:flow"}, "both `forbid` and `controls`"),
        ({"exogenous": ["rain", "level", "flow", "a:b"]}, "no edge is left"),
        ({"targets": []}, "names no variable"),
    ],
)
def test_bad_knowledge_is_refused_before_any_work(frame, knowledge, message):
    with pytest.raises(cb.InputError, match=message):
        discover(frame, Unreachable, **knowledge)
