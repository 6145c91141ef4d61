import csv
import hashlib
import json
import re

import networkx as nx
import numpy as np
import pytest

import causalbench as cb
from causalbench.report.export.folder import prepare_folder, write_folder
from causalbench.report.export.network import as_graphml
from causalbench.report.export.summary import as_lines, edge_records

NAMES = ["=SUM(A1)", 'say "hi", \\', "<b>[red]$x^$ &amp;", "bell\x1b[2J"]


@pytest.fixture
def graph():
    scores, p_values = np.arange(16.0).reshape(4, 4), np.full((4, 4), 0.9)
    p_values[0, 1] = p_values[2, 3] = 1e-5
    return cb.Graph(scores, lags=np.full((4, 4), 2), p_values=p_values, names=NAMES)


def test_networkx_has_every_variable_and_the_significant_edges(graph):
    network = graph.to_networkx()
    assert list(network) == NAMES
    assert set(network.edges) == {(NAMES[0], NAMES[1]), (NAMES[2], NAMES[3])}
    assert network.edges[NAMES[0], NAMES[1]] == pytest.approx(
        {"score": 1, "lag": 2, "p_value": 1e-5, "q_value": 6e-5, "kind": "lagged"}
    )
    assert cb.Graph(graph.scores).to_networkx().number_of_edges() == 12


def test_what_a_method_cannot_give_is_null():
    first, _ = json.loads(json.dumps(edge_records(cb.Graph([[0, 1], [2, 0]]), 0.05), allow_nan=False))
    absent = dict.fromkeys(["lag", "p_value", "q_value", "significant", "slope", "slope_low", "slope_high", "sign"])
    absent |= dict.fromkeys(["share", "kind", "weaker", "unstable", "probability"])
    assert first == {"cause": "x1", "effect": "x0", "score": 2.0} | absent


def test_the_terminal_lists_significant_edges_first_and_shows_names_as_text(graph):
    lines = as_lines(graph, 0.05, 200)
    assert lines[4].startswith(f"{NAMES[2]} -> bell\\x1b[2J")
    assert [line.split()[-1] for line in lines[4:8]] == ["yes", "yes", "no", "no"]
    assert "hidden common cause" in lines[-1]


def test_long_names_keep_the_table_within_80_columns_and_are_not_cut(graph):
    names = ["discharge at Kempten (m3/s)", "discharge at Dillingen (m3/s)", "rain", "snow"]
    lines = as_lines(cb.Graph(graph.scores, p_values=graph.p_values, names=names), 0.05, 80)
    assert max(map(len, lines)) <= 80
    assert lines[lines.index(f"{names[0]} -> {names[1]}") + 1].split() == ["-", "1", "6e-05", "yes"]


def test_a_negative_strength_is_kept_and_explained():
    text = " ".join(as_lines(cb.Graph([[0, -0.01], [2, 0]]), 0.05))
    assert "-0.01" in text
    assert "not an opposite effect" in text
    assert "opposite" not in " ".join(as_lines(cb.Graph([[-1, 0.01], [2, 0]]), 0.05))


def test_the_notebook_form_escapes_names(graph):
    page = graph._repr_html_()
    assert "&lt;b&gt;[red]$x^$ &amp;amp;" in page
    assert "<b>" not in page


def test_the_drawing_has_an_arrow_for_each_significant_edge(graph, tmp_path):
    (axes,) = graph.plot(tmp_path / "graph.svg").axes
    assert len(axes.patches) == 2
    assert "$x^$" in (tmp_path / "graph.svg").read_text()
    assert not graph.plot(fdr=1e-9).axes[0].patches
    assert len(cb.Graph(graph.scores).plot().axes[0].patches) == 4
    with pytest.raises(cb.InputError, match=r"\.pdf"):
        graph.plot(tmp_path / "graph.doc")


def test_the_folder(graph, tmp_path):
    (source := tmp_path / "data.csv").write_bytes(b"a,b\n")
    write_folder(tmp_path, graph, 0.05, [source], {"method": "granger"}, ["a warning"])

    with (tmp_path / "edges.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 12
    assert {row["cause"] for row in rows} == {"'=SUM(A1)", NAMES[1], NAMES[2], "bell\\x1b[2J"}

    network = nx.read_graphml(tmp_path / "graph.graphml")
    assert list(network)[:3] == NAMES[:3]
    assert network.edges[NAMES[0], NAMES[1]]["lag"] == 2

    quoted = r'"((?:[^"\\]|\\.)*)"'
    arrows = re.findall(f"{quoted} -> {quoted}", (tmp_path / "graph.dot").read_text())
    assert [re.sub(r"\\(.)", r"\1", name) for name in arrows[0]] == NAMES[:2]

    record = json.loads((tmp_path / "record.json").read_text())
    assert record["inputs"][0]["sha256"] == hashlib.sha256(b"a,b\n").hexdigest()
    assert (record["options"], record["warnings"]) == ({"method": "granger", "fdr": 0.05}, ["a warning"])
    assert record["versions"]["numpy"] == np.__version__
    for figure in ("graph", "heatmap"):
        assert (tmp_path / f"{figure}.png").read_bytes().startswith(b"\x89PNG")
        assert (tmp_path / f"{figure}.pdf").read_bytes().startswith(b"%PDF")


def test_graphml_is_valid_with_code_points_that_xml_forbids():
    network = cb.Graph([[0, 1], [2, 0]], names=["a\ufffe", "b\uffff"]).to_networkx()
    assert list(nx.parse_graphml(as_graphml(network))) == ["a\\ufffe", "b\\uffff"]


def test_an_input_is_never_overwritten(tmp_path):
    with pytest.raises(cb.InputError, match="overwrite the input"):
        prepare_folder(tmp_path, [tmp_path / "edges.csv"])


def test_letters_that_the_font_lacks_give_one_warning(tmp_path):
    with pytest.warns(UserWarning, match="font lacks") as caught:
        write_folder(tmp_path, cb.Graph([[0, 1], [2, 0]], names=["雨量", "流量"]), 0.05, [], {}, [])
    assert len(caught) == 1
    assert list(nx.read_graphml(tmp_path / "graph.graphml")) == ["雨量", "流量"]


def test_a_withheld_edge_is_a_weaker_finding_only_if_it_passes_its_test(graph):
    withheld = np.zeros((4, 4))
    withheld[0, 1] = withheld[1, 0] = 1
    graph = graph.replace(by_edge={"withheld": withheld})
    assert np.argwhere(graph.significant()).tolist() == [[2, 3]]
    assert np.argwhere(graph.weaker()).tolist() == [[0, 1]]
    assert list(graph.to_networkx().edges) == [(NAMES[2], NAMES[3])]
