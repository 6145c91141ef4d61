"""The leaderboard's rows, and an author's beside them."""

import re
import runpy
from dataclasses import replace
from pathlib import Path

import pytest

import causalbench as cb
from causalbench.report.board import make_boards
from causalbench.report.write import read_results
from causalbench.store.folder import Store
from causalbench.store.shipped import Shipped

ROOT = Path(__file__).parents[2]


class Mine(cb.SeriesMethod):
    def run(self, series, context):
        past, present = series.standardized().windows(1)
        return cb.Graph(abs(past[:, :, 0].T @ present))


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(ROOT / "benchmarks" / "leaderboard.py"))


@pytest.fixture
def joined(tmp_path, no_page):
    def run(methods=Mine, benchmark="lorenz96", datasets="lorenz96:forcing=10,steps=250", seeds=0):
        cb.run(benchmark, methods=methods, datasets=datasets, seeds=seeds, out=tmp_path, workers=0)
        results = read_results([tmp_path], with_shipped=True)
        (board,) = make_boards(results)
        return board, " ".join(results.notes)

    return run


def ranked(board):
    return {method.name for method in board.signed_means("auroc")}


def test_the_rows_are_of_the_registrys_jobs_and_each_method_has_all_of_its_own(script, catalog):
    jobs = {script["job_name"](job) for job in script["planned"](catalog).jobs}
    rows = set(map(script["row_name"], Shipped().rows()))
    entered = {row[:2] for row in rows}
    assert rows == {job for job in jobs if job[:2] in entered}, "run benchmarks/leaderboard.py"
    assert {("real-world", "ciln-plus"), ("real-world", "navar"), ("flood-sample", "lpcmci")} <= entered


def test_the_page_and_the_readme_show_the_shipped_rows(script, catalog):
    for path, text in script["documents"](catalog).items():
        assert path.read_text(encoding="utf-8") == text, "run benchmarks/leaderboard.py"


def test_the_shipped_scores_give_the_shipped_metrics(catalog):
    results = read_results([], ["real-world", "lorenz96"], with_shipped=True)
    for row in (row for row in results.rows[::9] if row.status == "ok"):
        assert catalog.measure(row.kind, results.comparison(row), ["auroc", "f1"]) == pytest.approx(
            {name: row.metrics[name] for name in ("auroc", "f1") if name in row.metrics}, abs=0.01
        )


def test_an_author_runs_one_method_and_is_ranked_among_all(joined, report, tmp_path):
    board, _ = joined()
    assert {row.method for row in Store(tmp_path).rows()} == {"Mine"}
    assert {"Mine", "granger", "cmlp", "ccm"} <= ranked(board) == {method.name for method in board.methods}
    lines = report(tmp_path, "--with", "leaderboard")["leaderboard.md"].splitlines()
    assert any(re.search(r"\| Mine 0.\d+, place \d+ of \d+ \|", line) for line in lines[:12])
    marked = {line.split()[1] for line in lines if line.endswith("§ |")}
    assert marked == ranked(board) - {"Mine"}


def test_a_rival_that_runs_here_is_tuned_and_scores_as_it_was_shipped(joined):
    """Another processor may draw another trajectory of the chaotic flow, so only nearly."""
    board, _ = joined("lagged-correlation")
    (own,) = (row for row in board.rows if row.method == "lagged-correlation")
    (shipped,) = (row for row in Shipped().rows() if row.identity == own.identity)
    assert (own.tuning, own.shipped) == (shipped.tuning, False)
    assert own.metrics["auroc"] == pytest.approx(shipped.metrics["auroc"], abs=0.05)


def test_other_seeds_are_left_out_on_both_sides(joined):
    board, notes = joined(seeds="0-1")
    assert ({row.seed for row in board.rows}, {"Mine", "granger"} <= ranked(board)) == ({0}, True)
    assert "1 row of yours" in notes
    assert "only the 1 of their 8" in notes


def test_more_seeds_on_one_recording_leave_no_rival_short(joined, data_folder):
    board, _ = joined(benchmark="real-world", datasets="recordings:recording=gas_furnace", seeds="0-2")
    assert {"Mine", "granger"} <= ranked(board)
    assert [row.seed for row in board.rows if not row.shipped] == [0, 1, 2]


@pytest.mark.parametrize(("truth", "note"), [("kept", "compared by seed"), ("changed", "the truth has changed")])
def test_data_that_differ_from_the_shipped_are_paired_only_if_the_truth_is_the_same(joined, tmp_path, truth, note):
    joined()
    store = Store(tmp_path)
    row = store.rows()[0]
    record = store.get("cases", row.case_key)
    arrays = dict(record.arrays) | ({"truth": ~record.arrays["truth"]} if truth == "changed" else {})
    store.put("cases", "other", replace(record, arrays=arrays))
    store.put_row(replace(row, case_key="other"))
    results = read_results([tmp_path], with_shipped=True)
    assert note in " ".join(results.notes)
    rivals = {one.case_key for one in results.rows if one.shipped and one.place == row.place}
    assert rivals == ({"other"} if truth == "kept" else set())


def test_a_failing_method_is_not_given_the_scores_of_a_rival_with_its_name(folder):
    rival = next(row for row in Shipped().rows() if (row.benchmark, row.method) == ("lorenz96", "granger"))
    folder.store.put_row(replace(rival, status="failed", metrics={}, codes={"method granger": "mine"}, shipped=False))
    rows = read_results([folder.path], with_shipped=True).rows
    assert [row.status for row in rows if row.method == "granger"] == ["failed"]
