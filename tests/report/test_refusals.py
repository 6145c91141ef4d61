"""A benchmark that shows each case, and counts a refusal as no edge found."""

import io

import numpy as np
import pytest
from rich.console import Console
from scipy import stats

import causalbench as cb
from causalbench.report.contents import Contents
from causalbench.report.results import Results
from causalbench.report.terminal import print_summary
from causalbench.store.folder import Store

REGISTRY = """
[benchmarks.mine]
datasets = [{ name = "var", grid = { variables = [4, 5, 6, 7, 8] } }]
methods = ["random"]
metrics = ["auroc", "fdr", "power", "f1"]
by_case = true
"""


class Picky(cb.SeriesMethod):
    def decline(self, series):
        return "too few" if series.n_variables == 4 else None

    def run(self, series, context):
        scores = context.rng.random((series.n_variables,) * 2)
        return cb.Graph(scores, selected=scores > 0.3)


class Ranker(Picky):
    def run(self, series, context):
        return super().run(series, context).replace(selected=None)


class Missing(Picky):
    requires = ("no_such_package",)


@pytest.fixture
def run(tmp_path, no_page):
    def run(more):
        (tmp_path / "mine.toml").write_text(REGISTRY + more)
        methods = [Picky, Ranker, Missing]
        table = cb.run("mine", methods=methods, registry=tmp_path / "mine.toml", workers=0, out=tmp_path / "out")
        store = Store(tmp_path / "out")
        return table, store, Contents(Results([(store, store.rows())])).sections[0]

    return run


def test_a_refusal_enters_means_and_intervals_while_its_row_stays_skipped(run, read):
    table, store, section = run("count_refusals = true")
    own, shown = table[table.method == "Picky"], read(section.leaderboard)
    assert (own.status.tolist(), own.auroc.count()) == (["skipped"] + ["ok"] * 4, 4)
    terminal = Console(file=io.StringIO(), width=300)
    print_summary(store, store.rows(), terminal)
    for heading, nothing in {"auroc": 0.5, "fdr ↓": 0, "power": 0, "f1": 0}.items():
        values = own[heading.split()[0]].fillna(nothing)
        low, high = np.clip(stats.ttest_1samp(values, 0).confidence_interval(), 0, 1)
        expected = f"{values.mean():.3f} ({low:.3f}, {high:.3f})"
        assert shown["Picky"][heading] == expected + " 1 refused" * (heading == "auroc")
        assert expected in terminal.file.getvalue()
    assert (shown["Ranker"]["f1"], shown["Missing"]["auroc"]) == ("n/a", "skipped")
    assert not any(row.without_edges for row in store.rows() if row.method == "Missing")
    assert [one.title.split()[0] for one in section.details] == ["auroc", "fdr", "power", "f1", "seconds"]
    assert read(section.details[0])["Picky"]["variables=4"] == "0.500 1 refused"
    assert "too few" in terminal.file.getvalue()


def test_other_benchmarks_leave_a_refusal_missing(run, read):
    assert read(run("")[2].leaderboard)["Picky"]["auroc"].endswith("†4/5")
