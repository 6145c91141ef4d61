"""Rows from different code are never pooled."""

import numpy as np
import pandas as pd
import pytest

import causalbench as cb
from causalbench.report.write import read_results

PLUGIN = '''
import time
import numpy as np
import causalbench as cb

class Mine(cb.SeriesMethod):
    """Lagged covariance."""
    name = "mine"
    def run(self, series, context):
        past, present = series.windows(1)
        return cb.Graph(+abs(past[:, :, 0].T @ present), details={"at": time.time()})

class Loop(cb.SeriesDataset):
    name = "loop"
    def load(self, seed, files):
        values = np.random.default_rng(seed).normal(size=(200, 3))
        values[1:, 1] += 0.9 * values[:-1, 0]
        return cb.Case(cb.Series(values), [[0, 1, 0], [0, 0, 0], [0, 0, 0]])

class Top(cb.Metric):
    name = "top"
    higher_is_better = False
    def measure(self, comparison):
        return 7.0 * comparison.truth[comparison.scores.argmax()]

@cb.hookimpl
def causalbench_methods(): return [Mine]
@cb.hookimpl
def causalbench_datasets(): return [Loop]
'''
METRIC = "@cb.hookimpl\ndef causalbench_metrics(): return [Top]\n"
BACKWARDS = PLUGIN.replace("+abs", "-abs")


@pytest.fixture
def run(tmp_path, no_page):
    def with_file(source, seeds, methods="mine", out="a", **options):
        (file := tmp_path / "mine.py").write_text(source)
        settings = {"plugins": file, "out": tmp_path / out, "workers": 0} | options
        return cb.run(datasets="loop", methods=methods, seeds=seeds, **settings)

    return with_file


def shown(*folders):
    results = read_results(folders)
    return {(row.method, row.seed): row.metrics["auroc"] for row in results.rows}, " ".join(results.notes)


def test_after_an_edit_only_the_new_seeds_count(run, report, tmp_path):
    run(PLUGIN, "0-2")
    run(BACKWARDS, "3-4")
    with pytest.warns(UserWarning, match=r"3 rows in 'custom' \(3 seeds from 0 to 2\) .* the method mine"):
        files = report(tmp_path / "a")
    assert "| mine | 0.000" in files["leaderboard.md"]
    assert all("Left out: 3 rows" in text for text in files.values())
    table = pd.read_csv(tmp_path / "a" / "results.csv", dtype={"code": str})
    assert sorted(table.groupby("code").auroc.mean()) == [0, 1]


def test_in_merged_folders_the_latest_code_counts_whatever_their_order(run, tmp_path):
    run(PLUGIN, [0, 1], out="old")
    run(BACKWARDS, [1, 2], out="new")
    for order in (["old", "new"], ["new", "old"]):
        values, notes = shown(*(tmp_path / name for name in order))
        assert (values, "2 rows" in notes) == ({("mine", 1): 0, ("mine", 2): 0}, True)


def test_undoing_an_edit_brings_the_rows_back(run, tmp_path):
    first = run(PLUGIN, [0, 1])
    run(BACKWARDS, 1)
    assert run(PLUGIN, 1).details.item() == first.details[1]
    assert shown(tmp_path / "a") == ({("mine", 0): 1, ("mine", 1): 1}, "")


def test_a_comment_redoes_nothing_and_force_redoes_everything(run, tmp_path):
    first = run(PLUGIN, 0).details.item()
    reworded = "# New.\n" + PLUGIN.replace("Lagged covariance", "Other words").replace("(1)", "( 1 )  # Why.")
    assert run(reworded, [0, 1]).details[0] == first
    assert shown(tmp_path / "a")[1] == ""
    forced = run(reworded, 0, force=True).details.item()
    assert first != forced == run(reworded, 0).details.item()


def test_rivals_keep_their_rows_unless_the_edit_changed_the_data(run, tmp_path):
    run(PLUGIN, [0, 1], "random")
    run(BACKWARDS, 0)
    assert set(shown(tmp_path / "a")[0]) == {("random", 0), ("random", 1), ("mine", 0)}
    run(BACKWARDS.replace("0.9", "0.1"), 0)
    values, notes = shown(tmp_path / "a")
    assert (set(values), "the data set loop" in notes) == ({("mine", 0)}, True)


def test_an_edited_notebook_class_is_not_pooled_but_its_options_are_no_edit(run_toys, tmp_path):
    def defined(sign):
        class Mine(cb.SeriesMethod):
            class Options(cb.Options):
                power: int = 1

            def __init__(self, **options):
                super().__init__(**options)
                self.derived = 2 * self.options.power

            def run(self, series, context):
                return cb.Graph(sign * np.ones((4, 4)))

        return Mine

    run_toys(defined(1)(), seeds=0)
    run_toys(defined(1)(power=2), seeds=1)
    assert len(shown(tmp_path / "out")[0]) == 2
    run_toys(defined(-1)(), seeds=2)
    assert set(shown(tmp_path / "out")[0]) == {("Mine", 2)}


@pytest.mark.parametrize("transform", ["none", "scattered-gaps"])
def test_an_edited_file_of_data_is_not_pooled(run_toys, tmp_path, transform):
    (tmp_path / "truth.csv").write_text("cause,effect\na,b\n")
    for seed in (0, 1):
        frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(60, 3)), columns=list("abc"))
        frame.to_csv(tmp_path / "data.csv", index=False)
        files = f"files:path={tmp_path / 'data.csv'},truth={tmp_path / 'truth.csv'}"
        run_toys("random", files, seeds=seed, transforms=transform)
    assert set(shown(tmp_path / "out")[0]) == {("random", 1)}


def test_a_new_metric_is_applied_to_stored_scores_and_an_edited_one_again(run, report, tmp_path):
    run(PLUGIN, [0, 1])
    stored = {path: path.stat().st_mtime_ns for path in (tmp_path / "a" / "store").rglob("*.*")}
    for value in ("7.0", "3.0"):
        (tmp_path / "metric.py").write_text(PLUGIN.replace("7.0", value) + METRIC)
        text = report(tmp_path / "a", "--plugin", tmp_path / "metric.py")["leaderboard.md"]
        assert "| top ↓ |" in text
        assert f"| {value}00 |" in text
    assert stored == {path: path.stat().st_mtime_ns for path in stored}


def test_an_edited_metrics_old_values_are_left_out(run, tmp_path):
    run(PLUGIN + METRIC, 0, "random")
    run(PLUGIN.replace("7.0", "3.0") + METRIC, 0)
    results = read_results([tmp_path / "a"])
    assert {row.method: row.metrics.get("top") for row in results.rows} == {"random": None, "mine": 3}
    assert "the metric top" in results.notes[0]


def test_rows_that_were_tuned_with_another_budget_are_not_pooled(folder):
    made = {"codes": {"method mine": "1"}}
    folder.add("mine", {"auroc": 0.1}, seed=0, tuning="best of 2", started=1.0, **made)
    folder.add("mine", {"auroc": 0.2}, seed=0, tuning="best of 2", started=1.0, case="size=2", **made)
    folder.add("mine", {"auroc": 0.3}, seed=0, started=1.0, **made)
    folder.add("mine", {"auroc": 0.9}, seed=1, tuning="best of 8", started=2.0, **made)
    results = folder.results()
    assert [row.metrics["auroc"] for row in results.rows] == [0.2, 0.3, 0.9]
    assert "the tuning of mine" in results.notes[0]


def test_a_formula_too_long_to_spell_out_again_still_runs(run):
    assert run(PLUGIN + "TOTAL = " + "+".join(["time.time()"] * 500), 0).auroc.item() == 1
