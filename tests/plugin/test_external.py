"""Methods that are commands."""

import json
import shutil
import sys
import time

import numpy as np
import psutil
import pytest

import causalbench as cb
from causalbench.plugin.exchange import read_table, write_data
from causalbench.plugin.external import External
from causalbench.report.write import read_results

AWK = r"""
BEGIN { FS = "," }
NR > 2 { for (j = 1; j <= NF; j++) for (i = 1; i <= NF; i++) sum[j, i] += past[j] * $i }
{ for (j = 1; j <= NF; j++) past[j] = $j }
END { for (j = 1; j <= NF; j++) for (i = 1; i <= NF; i++) printf "%.9g%s", sign * sum[j, i] ^ 2, i < NF ? "," : "\n" }
"""
R = """
paths <- commandArgs(trailingOnly = TRUE)
data <- as.matrix(read.csv(paths[1]))
fits <- summary(lm(data[-1, ] ~ data[-nrow(data), ]))
write.csv(sapply(fits, function(fit) unname(abs(coef(fit)[-1, "t value"]))), paths[2])
"""

pytestmark = pytest.mark.skipif(not shutil.which("awk"), reason="needs a POSIX shell")


@pytest.fixture
def declared(tmp_path):
    def write(script, more="", words=("sh", "method.sh", "{data}", "{scores}")):
        (tmp_path / "method.sh").write_text(script)
        (tmp_path / "own.toml").write_text(f"[commands.mine]\nrun = {json.dumps(words)}\n{more}")
        return tmp_path / "own.toml"

    return write


def test_an_edit_of_the_script_or_of_a_file_that_it_lists_gives_a_new_score(run_toys, declared, tmp_path):
    script = f'echo ran >> {tmp_path}/runs; awk -v sign=1 -f sums.awk "$1" > "$2"'
    steps = [(script, AWK), (script, AWK), (script.replace("=1", "=-1"), AWK), (script, AWK.replace("sign", "-sign"))]
    found = []
    for seed, (shell, awk) in zip([0, 0, 0, 1], steps, strict=True):
        (tmp_path / "sums.awk").write_text(awk)
        found.append(run_toys("mine", registry=declared(shell, 'files = ["sums.awk"]'), seeds=seed)[0].auroc.item())
    assert (found, (tmp_path / "runs").read_text().count("ran")) == ([1, 1, 0, 0], 3)
    results = read_results([tmp_path / "out"])
    assert ([row.seed for row in results.rows], "the method mine" in results.notes[0]) == ([1], True)


@pytest.mark.parametrize("word", ["--file=a.R", "{folder}/a.R", "--file=../b.R"])
def test_a_file_that_is_named_within_an_argument_counts_too(tmp_path, word):
    (folder := tmp_path / "own").mkdir()
    codes = set()
    for content in "12":
        for path in (folder / "a.R", tmp_path / "b.R"):
            path.write_text(content)
        external = External.gather("mine", folder, ["R", word, "{data}", "{scores}"], [], kind="series", options={})
        codes.add(external.code)
    expected = (f"--file={tmp_path / 'b.R'}", []) if ".." in word else (word, ["a.R"])
    assert (len(codes), (external.arguments[1], list(external.files))) == (2, expected)


def test_force_drops_a_result_only_if_its_job_runs_and_fails(run_toys, declared, tmp_path, monkeypatch):
    (tmp_path / "sums.awk").write_text(AWK)
    script = 'test -z "$BROKEN" && awk -v sign=1 -f sums.awk "$1" > "$2"'
    registry = declared(script, 'files = ["sums.awk"]')

    def status(force, **environment):
        with monkeypatch.context() as patch:
            for name, value in environment.items():
                patch.setenv(name, value)
            return run_toys("mine", registry=registry, force=force)[0].status.item()

    assert [status(False), status(True, PATH=""), status(False, BROKEN="1")] == ["ok", "skipped", "ok"]
    assert [status(True, BROKEN="1"), status(False, BROKEN="1")] == ["failed", "failed"]


def test_its_options_are_tuned(run_toys, declared, tmp_path):
    (tmp_path / "sums.awk").write_text(AWK)
    more = 'files = ["sums.awk"]\noptions.sign = -1\nsearch_space.sign = [-1, 1]'
    registry = declared(
        'awk -v sign=$3 -f sums.awk "$1" > "$2"', more, ["sh", "method.sh", "{data}", "{scores}", "{sign}"]
    )
    table, _ = run_toys("mine", registry=registry, tune=2, tune_seeds=9)
    assert (table.chosen.item(), table.auroc.item()) == ("sign=1", 1)


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo no such package >&2; exit 3", "sh ended with exit code 3: no such package"),
        ("true", "without writing {scores}"),
        ('echo 1,2 > "$2"', "1 rows of 2 cells; write 4 rows of 4"),
    ],
)
def test_a_failure_says_what_the_command_did(run_toys, declared, script, reason):
    assert reason in run_toys("mine", registry=declared(script))[0].reason.item()


def test_a_missing_program_skips_and_a_missing_file_is_refused(run_toys, declared):
    table, _ = run_toys("mine", registry=declared("", words=["no-such-program", "{data}", "{scores}"]))
    assert (table.status.item(), "needs the program no-such-program" in table.reason.item()) == ("skipped", True)
    with pytest.raises(cb.InputError, match=r"lists gone\.R"):
        run_toys("mine", registry=declared("", 'files = ["gone.R"]'))
    with pytest.raises(cb.InputError, match=r"put \{lags\} among its arguments"):
        run_toys("mine", registry=declared("", "options.lags = 3"))


def test_killing_its_worker_ends_the_command_and_its_children(declared, toys, tmp_path):
    registry = declared(f"sleep 600 & echo $! > {tmp_path}/part; mv {tmp_path}/part {tmp_path}/child; wait")
    words = ["run", "--plugin", toys, "--dataset=ring", "--registry", registry, "--method=mine", "--workers=0"]
    driver = psutil.Popen([sys.executable, "-m", "causalbench", *words], cwd=tmp_path)
    while not (tmp_path / "child").exists():
        assert driver.poll() is None
        time.sleep(0.05)
    child = psutil.Process(int((tmp_path / "child").read_text()))
    for process in [*driver.children(), driver]:  # As Ray ends a worker.
        process.kill()
    driver.wait()
    assert not psutil.wait_procs([child], timeout=20)[1] or child.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("text", ["1,2\n3,4\n", "a,b\n1,2\n3,4\n", ",0,1\n0,1,2\n1,3,4\n", '"",b,a\nb,4,3\na,2,1\n'])
def test_scores_may_have_labels_and_follow_them(tmp_path, text):
    (tmp_path / "scores.csv").write_text(text)
    assert read_table(tmp_path / "scores.csv", (2, 2), ["a", "b"]).tolist() == [[1, 2], [3, 4]]


def test_the_data_arrive_exactly_with_a_gap_between_trajectories(tmp_path):
    first, second = np.random.default_rng(0).normal(size=(2, 5, 3))
    write_data(tmp_path / "data.csv", cb.Series([first, second]))
    read = np.loadtxt(tmp_path / "data.csv", delimiter=",", skiprows=1)
    np.testing.assert_array_equal(read, np.vstack([first, np.full(3, np.nan), second]))


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_a_method_in_r_agrees_with_statsmodels_and_passes_the_checks(run_toys, declared, command_here, toys, tmp_path):
    from statsmodels.tsa.api import VAR

    (tmp_path / "method.R").write_text(R)
    registry = declared("", words=["Rscript", "method.R", "{data}", "{scores}", "{seed}"])
    values = np.random.default_rng(0).normal(size=(100, 3))
    _, (graph,) = run_toys("mine", cb.Case(cb.Series(values)), registry=registry)
    apart = ~np.eye(3, dtype=bool)
    np.testing.assert_allclose(graph.scores[apart], abs(VAR(values).fit(1).tvalues[1:])[apart])
    printed = command_here("check", "mine", "--registry", registry).stdout
    assert all(f"passed   {name}" in printed for name in ("orientation", "permuted-variables", "gaps")), printed
