"""How findings of each kind are told apart and put in words."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import causalbench as cb
from causalbench.data.effect import Interval, ResponseSummary
from causalbench.report.export.differences import comparison_lines
from causalbench.report.export.network import as_dot, as_graphml
from causalbench.report.export.summary import as_lines, as_record
from causalbench.report.export.wording import duration, rounded

GAIN = Interval(3.21, 2.88, 3.54)


def at(places, value=1.0, elsewhere=0.0):
    array = np.full((5, 5), elsewhere)
    array[tuple(np.transpose(places))] = value
    return array


@pytest.fixture
def graph():
    """a -> b at lag 2, b -> c within a step, a weaker a -> c, a link of c and d, and a hidden driver of a, d and e."""
    arrows, driven = [(0, 1), (1, 2), (0, 2)], at([(0, 3), (3, 4)])
    sizes = {"slope": 3.21, "slope_low": 2.88, "slope_high": 3.54, "share": 0.4}
    sizes |= ResponseSummary(GAIN, 2, GAIN, 5, 1, False).measures()
    return cb.Graph(
        at(arrows, 5),
        lags=at([(1, 2)], 0, 2),
        p_values=at(arrows, 1e-9, 0.9),
        names=["rain (mm)", "level", "c", "d", "e"],
        by_edge={"withheld": at([(0, 2)])} | {name: at([(0, 1)], size, np.nan) for name, size in sizes.items()},
        by_link={"same-step": at([(2, 3), (3, 2)]), "hidden driver": driven + driven.T},
        details={"lags_searched": 50, "step_seconds": 86400, "units": {"rain (mm)": "mm", "level": "cm"}},
        adjustments=["Cycles: one was removed."],
    )


def test_the_terminal_tells_the_kinds_apart(graph):
    lines = [" ".join(line.split()) for line in as_lines(graph, 0.05, 200)]
    assert lines[2:4] == [
        "Looked back 50 steps (50 days); a slower effect would be missed.",
        "Cycles: one was removed.",
    ]
    assert lines[6:9] == [
        "rain (mm) -> level 2 5 6.7e-09 yes",
        "level -> c 0 (same step) 5 6.7e-09 yes",
        "rain (mm) -> c 2 5 6.7e-09 weaker",
    ]
    assert (
        "A lasting rise of 1 mm in rain raises level by 3.2 cm (2.9 to 3.5) in the end, at least half of it within two "
        "days; share 40%."
    ) in lines
    assert "c -- d: linked within a step, in a direction that the data do not show." in lines
    assert "A hidden driver is shared by rain (mm), d and e." in lines


def test_a_response_whose_interval_spans_zero_is_given_no_direction(graph):
    unclear = graph.replace(
        by_edge=graph.by_edge
        | {f"{end}_low": at([(0, 1)], -0.4, np.nan) for end in ("gain", "peak")}
        | {"half_time": at([(0, 1)], np.nan, np.nan)}
    )
    assert "in no clear direction: by 3.2 (-0.4 to 3.5) after five days" in " ".join(str(unclear).split())
    for one, label in [(graph, "+ lag 2"), (unclear, "lag 2")]:
        assert label in [text.get_text() for text in one.plot().axes[0].texts]


def test_json_and_graph_files_tell_the_kinds_apart(graph):
    record = json.loads(json.dumps(as_record(graph, 0.05), allow_nan=False))
    kinds = [(edge["kind"], edge["significant"], edge["weaker"]) for edge in record["edges"][:3]]
    assert kinds == [("lagged", True, False), ("lagged", False, True), ("same-step", True, False)]
    assert record["links"][0] == {"first": "c", "second": "d", "kind": "same-step", "score": 1}

    network = nx.parse_graphml(as_graphml(graph.to_networkx()))
    assert nx.get_edge_attributes(network, "kind") == {("rain (mm)", "level"): "lagged", ("level", "c"): "same-step"}
    assert nx.get_node_attributes(network, "hidden_driver") == {"rain (mm)": 1, "d": 1, "e": 1}
    assert json.loads(network.graph["links"]) == record["links"]
    dot = as_dot(graph.to_networkx())
    assert '"c" -> "d" [label="same-step link", dir=none, style=dashed];' in dot
    assert dot.count("[style=dotted]") == 3


def test_the_drawing_gives_each_kind_a_colour_and_only_arrows_a_head(graph):
    figure = graph.plot()
    assert len({line.get_color() for line in figure.legends[0].get_lines()}) == 5
    assert len({arrow.get_edgecolor() for arrow in figure.axes[0].patches}) == len(figure.axes[0].patches) == 3


@pytest.mark.parametrize(
    ("steps", "days", "words"),
    [
        (3, 1 / 48, "90 minutes"),
        (48, 1 / 48, "24 hours"),
        (2, 30.4, "two months"),
        (2, 91.3, "two quarters"),
        (2, 1.4, "two steps"),
        (12, None, "12 steps"),
        (2, 0.005 / 86400, "10 milliseconds"),
    ],
)
def test_steps_become_time_where_that_is_exact(steps, days, words):
    assert duration(steps, days and days * 86400) == words


def test_an_estimate_has_the_digits_that_its_interval_warrants():
    assert rounded([1234.5, 1100, 1369], 135) == ["1200", "1100", "1400"]
    assert rounded([0.50213, 0.49911, 0.50515], 0.003) == ["0.502", "0.499", "0.505"]
    assert rounded([3.21e-9, 2.9e-9, 3.5e-9], 3e-10) == ["3.2e-09", "2.9e-09", "3.5e-09"]


def test_a_comparison_reads_as_a_table():
    sizes = {
        "slope_first": 0.8,
        "slope_second": 0.4,
        "difference": -0.4,
        "difference_low": -0.5,
        "difference_high": -0.3,
    }
    row = {"cause": "a\x1b", "effect": "b", "lag": 2, "q_value": 1e-4, "significant": True, "first": "x", "second": "y"}
    table = pd.DataFrame([row | sizes])
    table.attrs = {"by_subject": True, "lags": 3, "adjustments": [], "conditions": ["x", "y"]}
    lines = [" ".join(line.split()) for line in comparison_lines(table, 0.05, 80)]
    assert "a\\x1b -> b 2 0.80 0.40 -0.40 ± 0.10 0.0001 yes" in lines
