"""A data set that is quick to load keeps no copy of its data, and loses nothing by that."""

import pandas as pd
import pytest

import causalbench as cb

PLUGIN = """
from pathlib import Path

import numpy as np

import causalbench as cb


class Quick(cb.SeriesDataset):
    name = "quick-noise"
    reproducible = quick_to_load = True

    @classmethod
    def unavailable(cls):
        return "is away" if Path({away!r}).exists() else None

    def load(self, seed, files):
        assert not self.unavailable()
        return cb.Case(cb.Series(np.random.default_rng(seed).normal(size=(50, 3))), np.eye(3, k=1))


@cb.hookimpl
def causalbench_datasets():
    return [Quick]
"""


@pytest.fixture
def run(run_toys, tmp_path):
    plugin = tmp_path / "quick.py"
    plugin.write_text(PLUGIN.format(away=str(tmp_path / "away")))
    return lambda method, **options: run_toys(method, "quick-noise", plugins=plugin, seeds=0, **options)[0]


def test_a_later_job_loads_the_case_again(run, tmp_path):
    run("random")
    assert not (tmp_path / "out" / "store" / "data").exists()
    later, alone = (run("lagged-correlation", out=out).drop(columns="seconds") for out in ("out", "alone"))
    pd.testing.assert_frame_equal(later, alone)


def test_only_new_jobs_need_the_inputs_and_say_so_before_any_work(run, tmp_path):
    first = run("random")
    (tmp_path / "away").touch()
    pd.testing.assert_frame_equal(run("random"), first)
    with pytest.raises(cb.InputError, match="is away"):
        run("lagged-correlation")


@pytest.mark.parametrize("shelf", ["cases", "sources"])
def test_a_damaged_record_is_written_again(run, tmp_path, shelf):
    run("random")
    (path,) = (tmp_path / "out" / "store" / shelf).iterdir()
    whole = path.read_bytes()
    path.write_bytes(whole[:-30])
    with pytest.warns(UserWarning, match="is damaged"):
        run("random")
    assert path.read_bytes() == whole
