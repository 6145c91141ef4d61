"""No command replaces a file that it did not write, and a folder is complete or untouched."""

import errno
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causalbench as cb
from causalbench.report.output_folder import OutputFolder
from causalbench.report.write import read_results, write_report
from causalbench.store.codec import Reference

FRAMES = [pd.DataFrame(some, columns=["a", "b"]) for some in np.random.default_rng(0).normal(size=(2, 60, 2))]


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def drop_lists(folder):
    """As release 0.2 left it."""
    for path in folder.rglob(".causalbench-*.json"):
        path.unlink()


def discover(out, data=FRAMES[0]):
    return cb.discover(data, "granger", lags=1, workers=0, out=out)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    discover(out := tmp_path_factory.mktemp("written"))
    return out


@pytest.fixture
def earlier(written, tmp_path):
    return shutil.copytree(written, tmp_path / "earlier")


@pytest.mark.parametrize("name", ["edges.csv", "report.html", "record.json", "graph.png", "graph.dot"])
@pytest.mark.parametrize("beside", ["nothing", "our files", "our unlisted files"])
def test_discover_refuses_a_users_file_before_it_reads_the_data(earlier, tmp_path, name, beside):
    out = tmp_path if beside == "nothing" else earlier
    if beside == "our unlisted files":
        drop_lists(out)
    (out / name).write_text("cause,effect\nrain,flow\n")
    before = contents(out)
    with pytest.raises(cb.InputError, match="would be lost"):
        discover(out, "absent.csv")
    assert contents(out) == before


def test_an_edited_table_is_the_users(earlier):
    with (earlier / "edges.csv").open("a") as file:
        file.write("checked by me\n")
    with pytest.raises(cb.InputError, match=r"edges\.csv has changed since"):
        discover(earlier)


def test_discover_replaces_its_own_files_listed_or_not(earlier):
    drop_lists(earlier)
    (earlier / "notes.txt").write_text("mine")
    for frame in FRAMES[::-1]:
        scores = discover(earlier, frame).edges()["score"]
        np.testing.assert_allclose(pd.read_csv(earlier / "edges.csv")["score"], scores)
    assert (earlier / "notes.txt").read_text() == "mine"


def test_compare_replaces_only_its_own_table(tmp_path):
    def compare(*frames):
        cb.compare(*frames, method="granger", lags=1, workers=0, out=tmp_path)
        return (tmp_path / "differences.csv").read_text()

    first = compare(*FRAMES)
    drop_lists(tmp_path)
    assert compare(*FRAMES[::-1]) != first == compare(*FRAMES)
    drop_lists(tmp_path)
    (tmp_path / "differences.csv").write_text("mine")
    with pytest.raises(cb.InputError, match="would be lost"):
        compare(*FRAMES)


def test_bad_data_leaves_no_folder(tmp_path):
    with pytest.raises(cb.InputError, match="does not exist"):
        discover(tmp_path / "new" / "out", "absent.csv")
    assert not contents(tmp_path)


@pytest.mark.parametrize("name", ["edges.csv", "report.html"])
def test_a_run_refuses_a_users_file_in_its_folder_before_any_work(run_toys, tmp_path, name):
    run_toys("staged")
    (tmp_path / "out" / name).write_text("cause,effect\n")
    before = contents(tmp_path / "out")
    with pytest.raises(cb.InputError, match="would be lost"):
        run_toys("random")
    assert contents(tmp_path / "out") == before


def test_a_report_replaces_only_its_own_figures(folder, tmp_path):
    reference = Reference(("a", "b", "c"), ~np.eye(3, dtype=bool), None)
    folder.add_result("m", cb.Graph(np.arange(9.0).reshape(3, 3)), reference)
    write_report(read_results([folder.path]), out := tmp_path / "paper")
    drop_lists(out)
    write_report(read_results([folder.path]), out)
    next(out.glob("figures/*.png")).write_text("mine")
    before = contents(out)
    with pytest.raises(cb.InputError, match="would be lost"):
        write_report(read_results([folder.path]), out, preface="New")
    assert contents(out) == before


@pytest.mark.parametrize(
    ("call", "count", "error", "raised", "message"),
    [
        ("write_bytes", 4, OSError(errno.ENOSPC, "No space"), cb.InputError, "disk is full. Nothing has changed"),
        ("write_bytes", 4, KeyboardInterrupt(), KeyboardInterrupt, None),
        ("replace", 7, KeyboardInterrupt(), KeyboardInterrupt, None),
    ],
)
def test_a_failure_at_any_step_leaves_the_folder_as_it_was(tmp_path, monkeypatch, call, count, error, raised, message):
    folder = OutputFolder(tmp_path, "discover", list)
    folder.write({"a": b"old", "b": b"old"})
    before, real, left = contents(tmp_path), getattr(Path, call), [0]

    def fail_when_due(*arguments):
        real(*arguments)
        left[0] -= 1
        if left[0] == 0:
            raise error

    monkeypatch.setattr(Path, call, fail_when_due)
    for left[0] in range(1, count + 1):
        with pytest.raises(raised, match=message):
            folder.write(dict.fromkeys("abc", b"new"))
        assert contents(tmp_path) == before
