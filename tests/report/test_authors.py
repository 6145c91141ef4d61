"""Names, order, metrics and the reference method, as an author sets them."""

import re

import pytest
from scipy import stats

from causalbench.errors import InputError
from causalbench.report import latex
from causalbench.report.contents import Contents
from causalbench.report.view import Pick, View
from causalbench.report.write import read_results, write_report
from causalbench.store.rows import PublishedFigure

OURS, ABLATED = [0.8, 0.6, 0.7, 0.9], [0.75, 0.56, 0.64, 0.85]


@pytest.fixture
def study(folder):
    for benchmark in "xy":
        folder.add_seeds("ours", OURS, benchmark=benchmark)
        folder.add_seeds("ours", ABLATED, benchmark=benchmark, options="gate=false")
        folder.add_seeds("rival", [0.5, 0.4, 0.45, 0.5], benchmark=benchmark)
        folder.add_seeds("rival", [0.9, 0.71, 0.79, 1], benchmark=benchmark, tuning="best of 4", chosen="lags=1")
        folder.add_seeds("lucky", [1, 0.5, 1, 0.6], benchmark=benchmark)

    def contents(*methods, against=None):
        return Contents(folder.results(), View(tuple(map(Pick.parse, methods)), against and Pick(against)))

    return contents


def test_rows_take_the_authors_order_and_names_in_every_table(study, read):
    contents = study("ours:gate=false as No gate", "rival as Smith", "ours as Ours")
    assert list(read(contents.sections[0].leaderboard)) == ["No gate", "Smith", "Smith (tuned)", "Ours"]
    assert list(read(contents.ranks[0])) == ["No gate", "Smith (tuned)", "Ours"]
    assert read(contents.sections[0].details[0]) == {"Smith (tuned)": {"options": "lags=1"}}


def test_an_ablation_is_tested_against_the_named_method_and_not_the_best(study, read):
    table = read(study(against="ours").sections[0].leaderboard)
    low, high = stats.ttest_rel(ABLATED, OURS).confidence_interval()
    assert table["ours:gate=false"]["gap to\nours"] == f"-0.050* ({low:.3f}, {high:.3f})"
    assert table["ours"]["gap to\nours"] == ""


def test_every_method_that_beats_the_named_one_is_listed(study, read):
    assert list(read(study(against="ours").summaries[1])["x"].values()) == [
        "auroc 0.750",
        "rival (tuned) 0.850",
        "lucky 0.775",
    ]


def test_each_latex_table_has_a_label_of_its_own(study):
    labels = re.findall(r"\\label\{tab:(.*?)\}", latex.tables_document(study().tables()))
    assert labels == ["average-ranks-on-simulated-series", "x", "x-2", "y", "y-2"]


def test_the_authors_metric_leads(folder, read):
    folder.add("a", {"auroc": 0.9, "best_f1": 0.5})
    folder.add("b", {"auroc": 0.8, "best_f1": 0.6})
    table = read(Contents(folder.results(), View(metrics=("best_f1",))).sections[0].leaderboard)
    assert [(name, line["best_f1"]) for name, line in table.items()] == [("b", "0.600"), ("a", "0.500")]


def test_a_published_figure_stands_beside_its_protocol_alone_and_names_it(folder):
    folder.describe(published=[PublishedFigure("A paper", "d", "", "m", "", "auroc", 0.8, "pair-out")])
    for protocol in ("pair-out", "group-out"):
        folder.add("m", {"auroc": 0.5}, protocol=protocol)
    scores = {name: line["auroc"] for name, line in folder.leaderboard().items()}
    assert scores == {"m (pair-out)": "0.500 [0.800]", "m (group-out)": "0.500"}
    assert "A paper (pair-out)" in str(folder.contents().sections[0].leaderboard.notes)


@pytest.mark.parametrize(
    ("view", "message"),
    [
        (View((Pick("ourz"),)), "did you mean 'ours'"),
        (View(against=Pick("ours:gate=true")), "unknown method"),
        (View((Pick("rival"),), Pick("ours")), "not shown"),
        (View(metrics=("aurok",)), "did you mean 'auroc'"),
    ],
)
def test_a_name_that_the_results_lack_is_refused(study, folder, tmp_path, view, message):
    with pytest.raises(InputError, match=message):
        write_report(read_results([folder.path]), tmp_path, view=view)
