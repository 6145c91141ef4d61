"""The one table for a paper."""

import itertools
import re

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from causalbench.errors import InputError

METHODS, METRICS = ("ours", "close", "far", "ahead"), ("auroc", "fdr")


@pytest.fixture
def scores(folder):
    rng = np.random.default_rng(0)
    shared = rng.normal(0.6, 0.1, 8)
    gaps = dict(zip(METHODS, (0, -0.022, -0.2, 0.1), strict=True))
    scores = {(name, metric): shared + gaps[name] + rng.normal(0, 0.02, 8) for name in METHODS for metric in METRICS}
    folder.describe(metrics=METRICS)
    for name, seed in itertools.product(METHODS, range(8)):
        folder.add(name, {metric: scores[name, metric][seed] for metric in METRICS}, seed=seed)
    return scores


def adjusted(scores, pairs):
    tests = [(*pair, metric) for metric in METRICS for pair in pairs]
    raw = [stats.ttest_rel(scores[one, metric], scores[other, metric]).pvalue for one, other, metric in tests]
    return dict(zip(tests, multipletests(raw, method="holm")[1], strict=True))


def stated(text):
    return {(name, metric): float(p) for metric, name, p in re.findall(r"% b, (\w+), (\w+): adjusted p = (.*)", text)}


def cells(text):
    lines = text.partition("\\midrule\n")[2].partition("\\bottomrule")[0].splitlines()
    return {name: rest for name, *rest in (line.removesuffix(r" \\").split(" & ") for line in lines)}


def test_the_tests_are_paired_and_corrected_over_the_whole_table(folder, scores, report):
    text = report(folder.path, "--against", "ours")["paper.tex"]
    expected = adjusted(scores, [("ours", other) for other in METHODS[1:]])
    assert stated(text) == pytest.approx({key[1:]: p for key, p in expected.items()}, rel=0.01)
    assert (text.count(r"\begin{table}"), "Holm's correction for all 6" in text) == (1, True)
    marks = {name: ["".join(re.findall(r"\^\{(.)", cell)) for cell in line] for name, line in cells(text).items()}
    assert (marks["ahead"], marks["far"], marks["ours"]) == (["+", "-"], ["-", "+"], ["", ""])
    assert [bool(mark) for mark in marks["close"]] == [expected["ours", "close", one] <= 0.05 for one in METRICS]


def test_the_best_is_picked_by_the_data_so_every_pair_counts(folder, scores, report):
    expected = adjusted(scores, list(itertools.combinations(METHODS, 2)))
    found = stated(report(folder.path)["paper.tex"])
    assert found["close", "auroc"] == pytest.approx(expected["close", "ahead", "auroc"], rel=0.01)
    assert found["ours", "fdr"] == pytest.approx(expected["ours", "far", "fdr"], rel=0.01)


def test_only_labels_that_are_marked_are_latex(folder, scores, report):
    picks = ["--method", r"far as latex:$\lambda_1$", "--method", r"ours as $\mu$_50%", "--digits", "2"]
    files = report(folder.path, *picks, "--metric", "auroc as latex:$A_z$", "--benchmark", "b as B & Co")
    far, ours = scores["far", "auroc"], scores["ours", "auroc"]
    assert cells(files["paper.tex"]) == {
        r"$\lambda_1$": [rf"${far.mean():.2f}^{{-}}{{\scriptstyle\,\pm{stats.sem(far):.2f}}}$"],
        r"\$\textbackslash{}mu\$\_50\%": [rf"$\mathbf{{{ours.mean():.2f}}}{{\scriptstyle\,\pm{stats.sem(ours):.2f}}}$"],
    }
    assert r" & $A_z$ \\" in files["paper.tex"]
    assert r"on B \& Co" in files["paper.tex"]
    assert "\n$\\lambda_1$ & " in files["tables.tex"]


def test_several_benchmarks_share_the_table_and_a_missing_job_gives_no_number(folder, report):
    for benchmark in "xy":
        folder.add_seeds("a", [0.5, 0.7], benchmark=benchmark, tuning="best of 2" * (benchmark == "x"))
    folder.add_seeds("b", [0.9], benchmark="x")
    assert cells(report(folder.path, "--digits", "1")["paper.tex"]) == {
        "a": [r"$\mathbf{0.6}{\scriptstyle\,\pm0.1}$"] * 2,
        "b": ["partly run", "not run"],
    }


def test_an_ablation_keeps_its_own_row_where_it_ran_alone(folder, report):
    folder.add("ours", {"auroc": 0.9}, benchmark="x")
    for benchmark in "xy":
        folder.add("ours", {"auroc": 0.6}, benchmark=benchmark, options="penalty=0")
    assert cells(report(folder.path, "--digits", "1")["paper.tex"]) == {
        "ours": [r"$\mathbf{0.9}$", "not run"],
        "ours:penalty=0": ["$0.6$", r"$\mathbf{0.6}$"],
    }


def test_two_methods_cannot_share_a_label(folder, scores, report):
    with pytest.raises(InputError, match="far and ours would both be called 'ours'"):
        report(folder.path, "--method", "far as ours", "--method", "ours")
