"""The results folders of earlier releases open whole.

Each zip file is the folder that a release wrote for `JOBS`. 0.2 also has a tuned `granger` under a transform.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import causalbench as cb
from causalbench.report.write import read_results, write_report

HERE = Path(__file__).parent
JOBS = {
    "datasets": ["echo:delay=1", "varied-pairs:pairs=6,rows=30"],
    "methods": ["peak-correlation", "bagged-regression", "granger:lags=400", "granger", "skew-vote"],
    "protocols": "pair-out",
    "plugins": HERE / "mine.py",
    "workers": 0,
}

pytestmark = pytest.mark.filterwarnings("error:.*damaged")


@pytest.fixture(params=["0.1", "0.2"])
def old(tmp_path, request):
    shutil.unpack_archive(HERE / f"results-{request.param}.zip", tmp_path)
    return tmp_path / "results"


def tables(folder):
    return [pd.read_csv(folder / name) for name in ("results.csv", "edges.csv")]


def test_its_plugin_gives_the_same_scores_in_the_same_rows(old, no_page):
    results, edges = tables(old)
    cb.run(**JOBS, out=old)
    new_results, new_edges = tables(old)
    pd.testing.assert_frame_equal(new_edges[edges.columns], edges, check_dtype=False)
    kept = new_results[results.columns]
    pd.testing.assert_frame_equal(kept.drop(columns="seconds"), results.drop(columns="seconds"))


def test_it_reports_and_takes_new_runs_without_losing_a_row(old, toys, monkeypatch):
    monkeypatch.setattr("causalbench.report.section.MAX_ILLUSTRATED", 0)
    before, results = tables(old), read_results([old])
    assert (len(results.rows), results.notes) == (len(before[0]), [])
    assert all(results.comparison(row) for row in results.rows if row.status == "ok")
    write_report(results, old)
    assert all(name in (old / "leaderboard.md").read_text("utf-8") for name in before[0].method)
    cb.run(datasets="ring", methods="random", plugins=toys, workers=0, out=old)
    assert len(read_results([old]).rows) == len(before[0]) + 1
    for then, now in zip(before, tables(old), strict=True):
        untouched = now[now.dataset != "ring"].reset_index(drop=True)
        pd.testing.assert_frame_equal(untouched[then.columns], then, check_dtype=False)


def test_its_rows_name_no_code_so_they_are_not_pooled_with_new_ones(old, no_page):
    cb.run(datasets="echo:delay=1", methods="peak-correlation", seeds=1, plugins=HERE / "mine.py", workers=0, out=old)
    results = read_results([old])
    assert [row.seed for row in results.rows if row.method == "peak-correlation"] == [1]
    assert "1 row" in results.notes[0]
