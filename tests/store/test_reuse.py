import errno
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causalbench as cb
from causalbench.data.stored import Record
from causalbench.store.records import read_record, write_record


@pytest.fixture
def traced(tmp_path):
    """A method's SPEC, and a function that counts the units it has run since the last call."""
    trace = tmp_path / "trace"
    trace.mkdir()

    def count():
        return len([file.unlink() for file in list(trace.iterdir())])

    return f"staged:trace={trace}", count


def test_finished_jobs_and_units_are_not_redone(run_toys, traced, tmp_path):
    method, units_run = traced
    first, (graph,) = run_toys(method)
    assert units_run() == 5
    pd.testing.assert_frame_equal(run_toys(method)[0], first)
    assert units_run() == 0
    shutil.rmtree(tmp_path / "out" / "store" / "jobs")
    next((tmp_path / "out" / "store" / "units").iterdir()).unlink()
    np.testing.assert_array_equal(run_toys(method)[1][0].scores, graph.scores)
    assert units_run() == 1


def test_failures_are_not_cached(run_toys, tmp_path):
    method = f"staged:trace={tmp_path}/later"
    assert run_toys(method)[0].status[0] == "failed"
    (tmp_path / "later").mkdir()
    assert run_toys(method)[0].status[0] == "ok"
    assert pd.read_csv(tmp_path / "out" / "results.csv").status.tolist() == ["ok"]


def test_changed_data_is_noticed_and_unchanged_data_is_reused(run_toys, traced, tmp_path):
    method, units_run = traced
    for seed, expected in [(0, 3), (0, 0), (1, 3)]:
        np.save(tmp_path / "data.npy", np.random.default_rng(seed).normal(size=(50, 2)))
        run_toys(method, f"from-file:path={tmp_path}/data.npy")
        assert units_run() == expected


@pytest.mark.parametrize(
    ("shelf", "damage"),
    [("jobs", "flipped"), ("units", "cut"), ("cases", "empty"), ("data", "flipped"), ("sources", "cut")],
)
def test_damage_is_reported_and_never_read_as_a_result(run_toys, tmp_path, shelf, damage):
    _, (graph,) = run_toys("staged")
    store = tmp_path / "out" / "store"
    if shelf != "jobs":
        shutil.rmtree(store / "jobs")
    for path in (store / shelf).iterdir():
        content = bytearray(path.read_bytes())
        content[content.index(b"PK\x01\x02") - 3] ^= 1  # Inside the last member.
        path.write_bytes({"empty": b"", "cut": content[:-30], "flipped": content}[damage])
    with pytest.warns(UserWarning, match="is damaged"):
        _, (again,) = run_toys("staged")
    np.testing.assert_array_equal(again.scores, graph.scores)


@pytest.mark.filterwarnings("ignore:.*is damaged")
def test_no_flipped_bit_changes_what_a_record_says(tmp_path):
    path = tmp_path / "record.npz"
    write_record(path, Record({"seconds": 1}, {"a": np.arange(2), "b": np.arange(1)}))
    whole = path.read_bytes()
    for bit in range(8 * whole.index(b"PK\x01\x02"), 8 * len(whole)):  # The directory, which has no checksum.
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        if record := read_record(path):
            arrays = {name: array.tolist() for name, array in record.arrays.items()}
            assert (record.header, arrays) == ({"seconds": 1}, {"a": [0, 1], "b": [0]})


def test_a_full_disk_is_reported_and_leaves_no_partial_record(run_toys, tmp_path, monkeypatch):
    write_bytes = Path.write_bytes

    def half_of_a_case(path, content):
        if path.parent.name != "cases":
            return write_bytes(path, content)
        write_bytes(path, content[: len(content) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", half_of_a_case)
        with pytest.raises(cb.InputError, match="No space left on device; finished work is kept"):
            run_toys("staged")
    assert not list((tmp_path / "out" / "store" / "cases").iterdir())
    assert run_toys("staged")[0].auroc[0] == 1


@pytest.mark.filterwarnings("error")
def test_a_folder_that_cannot_be_made_is_one_error(run_toys, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(cb.InputError, match="Not a directory; choose another `out`"):
        run_toys("staged", out="file/out")


def test_two_runs_can_share_a_folder(command, toys, tmp_path):
    def run(seeds):
        return command("run", "--plugin", toys, "--dataset=ring", "--method=staged", "--workers=0", f"--seeds={seeds}")

    with ThreadPoolExecutor() as threads:
        ended = list(threads.map(run, ["0,1,2,3,4,5", "2,3,4,5,6,7"]))
    assert [(one.returncode, "warning" in one.stderr) for one in ended] == [(0, False)] * 2
    table = pd.read_csv(tmp_path / "results" / "results.csv")
    assert (sorted(table.seed), set(table.auroc)) == (list(range(8)), {1.0})


def test_a_newer_format_is_refused(run_toys, tmp_path):
    run_toys("staged")
    (tmp_path / "out" / "store" / "format.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(cb.InputError, match="upgrade causalbench"):
        run_toys("staged")


def test_a_strangers_results_file_is_not_overwritten(run_toys, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "results.csv").write_text("mine")
    with pytest.raises(cb.InputError, match="would be lost"):
        run_toys("staged")
    assert (tmp_path / "out" / "results.csv").read_text() == "mine"


def test_a_changed_digit_in_a_row_is_noticed(run_toys, tmp_path):
    run_toys("staged")
    (row,) = (tmp_path / "out" / "store" / "rows").iterdir()
    row.write_text(row.read_text().replace('"auroc": 1.0', '"auroc": 0.0'))
    with pytest.warns(UserWarning, match="is damaged"):
        run_toys("random")
    assert pd.read_csv(tmp_path / "out" / "results.csv").method.tolist() == ["random"]
