"""What makes the functions at home in Python."""

import inspect
import json
import warnings

import numpy as np
import pandas as pd
import pytest
import xarray

import causalbench as cb
from causalbench.cli.compare import compare
from causalbench.cli.discover import discover
from causalbench.notices import called_with, flag

ONLY_PRINTED = ("response", "steps", "shape", "why", "residuals", "paragraph")
QUICK = {"method": "granger", "adjust": "none", "workers": 0}


@pytest.fixture
def columns():
    rain, noise = np.random.default_rng(0).normal(size=(2, 200))
    return {"rain": rain, "level": 0.25 * np.roll(rain, 1) + noise}


def test_every_flag_is_a_keyword():
    for command, function in [(discover, cb.discover), (compare, cb.compare)]:
        flags = set(inspect.signature(command).parameters) - {"files", "as_json", "group", *ONLY_PRINTED}
        assert flags <= set(inspect.signature(function).parameters)


def test_fdr_becomes_the_graphs_default(columns):
    graph = cb.discover(columns, **QUICK, fdr=1e-9)
    assert graph.edges()["significant"].sum() == graph.to_networkx().number_of_edges() == 0
    assert graph.edges(fdr=0.05)["significant"].sum() == 1
    with pytest.raises(cb.InputError, match="`fdr` must lie between 0 and 1"):
        cb.discover(columns, **QUICK, fdr=5)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_out_writes_the_folder_with_the_warnings_even_if_they_are_silenced(columns, tmp_path):
    cb.discover(columns | {"flat": np.ones(200)}, **QUICK, out=tmp_path, forbid=[("level", "rain")])
    assert json.loads((tmp_path / "record.json").read_text())["warnings"] == ["left out 'flat': constant"]
    page = (tmp_path / "report.html").read_text()
    assert "A lasting rise of one unit in rain raises level" in page
    assert "We ruled out level -&gt; rain beforehand." in page
    assert "Econometrica 37" in page


def test_dicts_and_xarray_objects_are_read_like_frames(columns):
    expected = cb.discover(pd.DataFrame(columns), **QUICK).scores
    days = {"time": pd.date_range("2020-01-01", periods=200), "latitude": 48.1}
    dataset = xarray.Dataset({name: ("time", column, {"units": "mm"}) for name, column in columns.items()}, days)
    for data in (columns, dataset, dataset.to_dataarray("gauge")):
        graph = cb.discover(data, **QUICK)
        assert graph.names == ("rain", "level")
        np.testing.assert_array_equal(graph.scores, expected)
    assert graph.details["step_seconds"] == 86400
    assert cb.discover(dataset, **QUICK).details["units"] == {"rain": "mm", "level": "mm"}

    runs = xarray.Dataset({name: (("time", "rat"), column.reshape(2, 100).T) for name, column in columns.items()})
    halves = np.split(pd.DataFrame(columns).to_numpy(), 2)
    np.testing.assert_allclose(cb.discover(runs, **QUICK, trial="rat").scores, cb.discover(halves, **QUICK).scores)
    with pytest.raises(cb.InputError, match="trial='rat'"):
        cb.discover(runs, **QUICK)
    with pytest.raises(cb.InputError, match="'level' has 2 values and 'rain' has 200"):
        cb.discover(columns | {"level": [1, 2]}, **QUICK)


def test_orient_takes_them_too(columns):
    dataset = xarray.Dataset({name: ("row", column) for name, column in columns.items()})
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        scores = [cb.orient(data, "reci", workers=0).scores for data in (pd.DataFrame(columns), columns, dataset)]
    assert scores[0] == scores[1] == scores[2] != 0


@pytest.mark.parametrize(
    ("option", "for_a_command", "in_python"),
    [
        (("trial", "a --b"), "--trial 'a --b'", "trial='a --b'"),
        (("join", True), "--join", "join=True"),
        (("date-format", "%d/%m/%Y"), "--date-format %d/%m/%Y", "date_format='%d/%m/%Y'"),
        (("columns", ["a", "b"]), "--columns a,b", "columns=['a', 'b']"),
        (("group",), "--group", "`groups`"),
    ],
)
def test_an_option_is_spelled_as_its_user_writes_it(option, for_a_command, in_python):
    assert flag(*option) == for_a_command
    with called_with(inspect.signature(cb.discover).parameters):
        assert flag(*option) == in_python


def test_a_repeatable_flag_and_a_methods_failure_name_keywords(columns, tmp_path):
    class Greedy(cb.SeriesMethod):
        def run(self, series, context):
            raise MemoryError

    with pytest.raises(cb.MethodError, match="use fewer workers"):
        cb.discover(columns, Greedy, workers=0)
    with pytest.raises(cb.InputError, match="name one with `methods`"):
        cb.run("ciln-synthetic", datasets=["var", "varied-pairs"], methods="granger", workers=0, out=tmp_path)


def test_a_graph_prints_as_the_command_does(columns):
    assert "A lasting rise of one unit in rain raises level by" in str(cb.discover(columns, **QUICK))


def test_directions_show_as_a_table():
    directions = cb.Directions(
        [2, -1, 3], probabilities=[0.9, 0.3, 0.95], names=["<b>", "b", "c"], details={"c": "a line"}
    )
    assert directions.table()["cause"].tolist() == ["first", "second", "undecided"]
    np.testing.assert_allclose(directions.table()["probability"], [0.9, 0.7, np.nan])
    assert "<td>&lt;b&gt;</td>" in directions._repr_html_()
    assert str(directions).split()[:3] == ["pair", "cause", "score"]
