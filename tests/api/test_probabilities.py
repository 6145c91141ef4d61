import numpy as np
import pandas as pd
import pytest

import causalbench as cb
from causalbench.report.export.summary import as_record

CHANCES = np.array([[9, 0.9, 0.3], [0.4, 9, np.nan], [0.9, 0.9, 9]])


class Believer(cb.SeriesMethod):
    """Each column's mean is a digit, and an edge's probability spells those of its cause and effect."""

    def run(self, series, context):
        digits = series.values.mean(axis=0).round()
        chances = digits[:, None] / 10 + digits / 100
        return cb.Graph(chances, probabilities=np.where(chances > 0.7, np.nan, chances))


@pytest.fixture
def frame():
    return pd.DataFrame(np.random.default_rng(0).normal([1, 6, 7], 0.1, (60, 3)), columns=["a", "b", "c"])


@pytest.mark.parametrize(
    ("more", "significant", "weaker"),
    [
        ({}, [[0, 1], [2, 0], [2, 1]], []),
        ({"by_edge": {"withheld": np.eye(3, k=-2)}}, [[0, 1], [2, 1]], [[2, 0]]),
        ({"p_values": [[0, 0, 0], [1, 0, 0], [1, 0, 0]]}, [[0, 1], [1, 2], [2, 0], [2, 1]], [[0, 2]]),
        ({"p_values": [[0, 0, 0], [0, 0, 1], [1, 0, 0]], "details": {"fdr": 0.01}}, [[0, 1], [1, 0], [2, 1]], [[0, 2]]),
        ({"p_values": np.ones((3, 3)), "details": {"fdr": 0.2}}, [[0, 1], [2, 0], [2, 1]], []),
        ({"selected": [[0, 1, 0], [1, 0, 1], [0, 0, 0]]}, [[0, 1], [1, 0], [1, 2]], []),
    ],
)
def test_an_edge_needs_a_high_probability_or_else_a_test_and_a_third(more, significant, weaker):
    graph = cb.Graph(np.ones((3, 3)), probabilities=CHANCES, **more)
    assert (np.argwhere(graph.significant()).tolist(), np.argwhere(graph.weaker()).tolist()) == (significant, weaker)


def test_discover_gives_them_last_and_0_to_a_ruled_out_edge(frame, tmp_path):
    graph = cb.discover(frame, Believer, adjust="none", forbid=["b:a"], workers=0, out=tmp_path)
    expected = {"ab": 0.16, "ac": 0.17, "ba": 0, "bc": 0.67, "ca": np.nan, "cb": np.nan}
    for edges in (graph.edges(), pd.DataFrame(as_record(graph, 0.05)["edges"]), pd.read_csv(tmp_path / "edges.csv")):
        assert edges.columns[-1] == "probability"
        found = edges.set_index(edges.cause + edges.effect)
        assert found.probability.to_dict() == pytest.approx(expected, nan_ok=True)
        assert found.query("significant").index.tolist() == ["bc"]


def test_run_scores_them_and_writes_them_after_every_other_column(frame, run_toys, tmp_path):
    case = cb.Case(cb.Series(frame.to_numpy(), list(frame)), [[0, np.nan, 0], [0, 0, 1], [0, 0, 0]])
    table, _ = run_toys([Believer, "random"], case)
    assert table.brier.tolist() == pytest.approx([(0.17**2 + 0.61**2 + 0.33**2) / 3, np.nan], nan_ok=True)
    run_toys("random", transforms="toy-noise")
    edges = pd.read_csv(tmp_path / "out" / "edges.csv")
    assert edges.columns[-2:].tolist() == ["transform", "probability"]
    own = edges.method == "Believer"
    np.testing.assert_allclose(edges.probability[own], [0.16, 0.17, 0.61, 0.67, np.nan, np.nan])
    assert edges.probability[~own].isna().all()
