"""What release 0.1 made public keeps working.

results.zip is the folder that it wrote for the jobs of `JOBS`.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import causalbench as cb
from causalbench.report.write import write_report

HERE = Path(__file__).parent
JOBS = {
    "datasets": ["echo:delay=1", "varied-pairs:pairs=6,rows=30"],
    "methods": ["peak-correlation", "bagged-regression", "granger:lags=400", "granger", "skew-vote"],
    "protocols": "pair-out",
    "plugins": HERE / "mine.py",
    "workers": 0,
}

pytestmark = pytest.mark.filterwarnings("error:.*damaged")


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(HERE / "results.zip", tmp_path)
    return tmp_path / "results"


def tables(folder):
    return [pd.read_csv(folder / name) for name in ("results.csv", "edges.csv")]


def test_its_plugin_gives_the_same_scores_in_the_same_rows(old, no_page):
    results, edges = tables(old)
    cb.run(**JOBS, out=old)
    new_results, new_edges = tables(old)
    pd.testing.assert_frame_equal(new_edges[edges.columns], edges)
    kept = new_results[results.columns]
    pd.testing.assert_frame_equal(kept.drop(columns="seconds"), results.drop(columns="seconds"))


def test_its_folder_reports_and_takes_new_runs_without_losing_a_row(old, toys, monkeypatch):
    monkeypatch.setattr("causalbench.report.section.MAX_ILLUSTRATED", 0)
    before = tables(old)
    write_report([old], old)
    assert all(name in (old / "leaderboard.md").read_text("utf-8") for name in before[0].method)
    cb.run(datasets="ring", transforms="toy-noise", methods="random", plugins=toys, workers=0, out=old)
    for then, now in zip(before, tables(old), strict=True):
        assert now["transform"].dropna().unique().tolist() == ["toy-noise"]
        untouched = now[now["transform"].isna()].reset_index(drop=True)
        pd.testing.assert_frame_equal(untouched[then.columns], then, check_dtype=False)
