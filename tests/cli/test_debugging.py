"""What an author has to go on when a job fails: logs, progress, the debugger and the estimate."""

import pytest
from typer.testing import CliRunner

import causalbench as cb
from causalbench.cli.main import build_app
from causalbench.engine.estimate import estimate
from causalbench.engine.placement import Placement
from causalbench.engine.relay import MAX_LOG_BYTES
from causalbench.engine.run import Run
from causalbench.registry.jobs import Job, Request, parse_seeds
from causalbench.store.folder import Store
from causalbench.store.rows import Row


@pytest.fixture
def logs(tmp_path):
    app = build_app(with_plugins=False)
    return lambda *words: CliRunner().invoke(app, ["logs", str(tmp_path / "out"), *words]).stdout


def test_each_job_keeps_its_own_output_and_traceback(run_toys, logs, capfd):
    methods = ["faulty:fault=prints", "faulty:fault=raises", "staged"]
    for _ in range(2):
        run_toys(methods)
    assert capfd.readouterr().err.count("[faulty:fault=prints on ring, seed 0] native chatter\n") == 1
    assert logs("--method", methods[0]) == "== faulty:fault=prints on ring, seed 0: ok\nchatter\nnative chatter\n"
    failed = logs("--failed")
    assert 'raise KeyError("oops")' in failed
    assert "chatter" not in failed
    assert logs("--method", "staged") == ""


def test_a_log_keeps_the_start_and_the_end_within_its_size_and_steers_no_terminal(run_toys, logs, tmp_path, capfd):
    class Loud(cb.SeriesMethod):
        def run(self, series, context):
            print("first \x1b[2J", *range(50_000), sep="\n")
            raise ValueError("last")

    run_toys(Loud)
    store = Store(tmp_path / "out")
    assert len(store.log(store.rows()[0])) <= MAX_LOG_BYTES
    lines = logs().splitlines()
    assert (lines[1], lines[-1]) == (r"first \x1b[2J", "ValueError: last")


def test_a_failure_is_counted_before_the_next_job_ends(toys, tmp_path):
    request, seen = Request(datasets=["ring"], methods=["faulty:fault=raises", "staged"]), []
    Run(request, tmp_path, Placement(0, None, "cpu"), plugins=[toys]).finish(seen.append)
    assert next(one.ended for one in seen if one.failures) == 1


def test_the_debugger_opens_in_the_failing_frame(command, toys):
    words = ["run", "--plugin", toys, "--dataset=ring", "--method=faulty:fault=raises", "--seeds=0-2", "--pdb"]
    ended = command(*words, "--method=faulty:fault=prints", "--method=absent", input="p 'size', scores.shape\nquit\n")
    assert (ended.returncode, ended.stderr.count("('size', (4, 4))")) == (1, 1)
    assert " of 9 jobs, 1 failed. faulty:fault=raises on ring, seed 0: KeyError" in ended.stderr
    assert [text in ended.stdout for text in ("3 failed: faulty", "3 skipped: absent", "chatter")] == [
        True,
        True,
        False,
    ]


def test_the_estimate_scales_a_time_as_the_rivals_times_scale(catalog):
    def row(method, case, seconds):
        return Row("b", "var", case, method, "", "", 0, "ok", "", seconds, "series", 0)

    jobs = [Job("b", catalog.dataset("var:variables=9"), catalog.method(name), "", 0) for name in ("ccm", "random")]
    assert estimate(jobs, [row("ccm", "", 2)], [row("rival", "", 1), row("rival", "variables=9", 5)]) == [
        "Estimated time: about 10.0 seconds on one core, going by this folder's times for 1 job.",
        "No time estimate for 1 job of random; run one case or seed into this folder first.",
    ]


def test_seeds_take_ranges():
    assert parse_seeds("0-3, 30,7-7") == [0, 1, 2, 3, 30, 7]
    for text in ("3-1", "-1", "", "0-99999999"):
        with pytest.raises(cb.InputError):
            parse_seeds(text)
