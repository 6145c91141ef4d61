"""However edges.csv came about, it is the file that would be written from the records alone."""

import shutil

import pandas as pd
import pytest

from causalbench.store.folder import Store
from causalbench.store.tables import write_tables


def afresh(out):
    copy = out.with_name("afresh")
    shutil.copytree(out / "store", copy / "store", ignore=shutil.ignore_patterns("edges.json"))
    write_tables(Store(copy))
    return (copy / "edges.csv").read_bytes()


@pytest.mark.parametrize("name", ["edges.csv", "store/edges.json"])
@pytest.mark.parametrize("change", ["none", "deleted", "cut", "edited", "shifted"])
def test_earlier_lines_are_copied_only_if_intact(run_toys, tmp_path, name, change):
    run_toys("staged", seeds=[0, 1, 2])
    path = tmp_path / "out" / name
    whole = path.read_bytes()
    changed = {"none": whole, "cut": whole[:-40], "edited": whole.replace(b"1", b"7"), "shifted": b" " + whole}
    path.unlink()
    if change in changed:
        path.write_bytes(changed[change])
    run_toys("random")
    assert (tmp_path / "out" / "edges.csv").read_bytes() == afresh(tmp_path / "out")


def test_a_new_column_reaches_earlier_lines(run_toys, tmp_path):
    run_toys("staged")
    run_toys("random", transforms="toy-noise")
    assert (tmp_path / "out" / "edges.csv").read_bytes() == afresh(tmp_path / "out")


@pytest.mark.parametrize("shelf", ["jobs", "cases"])
def test_a_damaged_record_is_reported_though_its_lines_are_there(run_toys, tmp_path, shelf):
    run_toys("staged", seeds=0)
    (path,) = (tmp_path / "out" / "store" / shelf).iterdir()
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.warns(UserWarning, match="is damaged"):
        write_tables(Store(tmp_path / "out"))
    assert pd.read_csv(tmp_path / "out" / "edges.csv").empty
