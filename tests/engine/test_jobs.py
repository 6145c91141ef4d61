import warnings

import numpy as np
import pandas as pd
import pytest

import causalbench as cb


def test_a_staged_method_finds_the_ring_in_the_right_direction(run_toys):
    table, (graph,) = run_toys("staged")
    assert table.auroc.tolist() == [1.0]
    assert graph.scores.argmax(axis=1).tolist() == [1, 2, 3, 0]
    assert graph.names == ("v0", "v1", "v2", "v3")


def test_methods_see_neither_names_nor_order(run_toys):
    _, graphs = run_toys("observer", "ring:variables=8", seeds=[0, 1])
    for seed, graph in enumerate(graphs):
        original = np.random.default_rng(seed).normal(size=8).tolist()
        assert "v" not in graph.details["names"]
        assert graph.details["first"] != original
        assert sorted(graph.details["first"]) == sorted(original)


def test_a_result_does_not_depend_on_the_other_jobs(run_toys):
    _, alone = run_toys("staged", seeds=3, out="alone")
    _, among = run_toys(["observer", "staged"], ["ring:variables=5", "ring:variables=4"], seeds=[1, 3], out="among")
    np.testing.assert_array_equal(alone[0].scores, among[-1].scores)


@pytest.mark.parametrize(
    ("method", "status", "reason"),
    [
        ("faulty:fault=raises", "failed", "KeyError: 'oops' (at toys.py:"),
        ("faulty:fault=exits", "failed", "SystemExit: 3"),
        ("faulty:fault=panics", "failed", "BaseException: panic (at toys.py:"),
        ("faulty:fault=details", "failed", "`details` holds a value of type object"),
        ("faulty:fault=nan", "failed", "must be finite"),
        ("faulty:fault=shape", "failed", "shape (3, 3) for 4 variables"),
        ("faulty:fault=array", "failed", "returned ndarray where a Graph is needed"),
        ("faulty:fault=memory", "failed", "ran out of memory; use"),
        ("faulty:fault=endless", "failed", "must return no units"),
        ("faulty:fault=declines", "skipped", "it is Tuesday"),
        ("absent", "skipped", "pip install that-extra"),
    ],
)
def test_a_fault_ends_its_own_job_only(run_toys, method, status, reason):
    table, results = run_toys([method, "staged"])
    assert table.status.tolist() == [status, "ok"]
    assert reason in table.reason[0]
    assert np.isnan(table.auroc[0])
    assert results[0] is None


def test_a_method_that_changes_the_working_folder_moves_no_results(toys, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    cb.run(datasets="ring", methods=["faulty:fault=wanders", "staged"], seeds=None, plugins=toys, workers=0)
    assert pd.read_csv(tmp_path / "here" / "results" / "results.csv").status.tolist() == ["ok", "ok"]


def test_a_data_set_that_raises_fails_its_own_jobs_only(run_toys):
    table, _ = run_toys("staged", ["from-file:path=nowhere.npy", "ring"])
    assert table.status.tolist() == ["failed", "ok"]
    assert table.reason[0].startswith("loading the data: FileNotFoundError")


def test_tables_hold_the_rows_and_the_scores(run_toys, tmp_path):
    table, (graph,) = run_toys("staged")
    saved = pd.read_csv(tmp_path / "out" / "results.csv", keep_default_na=False)
    assert " ".join(saved.columns[:12]) == (
        "benchmark dataset case method options protocol seed status reason seconds auroc auprc"
    )
    pd.testing.assert_frame_equal(saved, table)
    edges = pd.read_csv(tmp_path / "out" / "edges.csv").set_index(["cause", "effect"])
    assert len(edges) == 12
    assert edges.loc["v3", "v0"][["score", "truth"]].tolist() == pytest.approx([graph.scores[3, 0], 1])


def test_names_stay_text_in_a_spreadsheet(run_toys, tmp_path):
    np.save(tmp_path / "data.npy", np.random.default_rng(0).normal(size=(50, 2)))
    run_toys("staged", f"from-file:path={tmp_path}/data.npy")
    assert pd.read_csv(tmp_path / "out" / "edges.csv").cause.tolist() == ["'=1+1", "[bold]b"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"timeout": 5}, "needs workers"),
        ({"timeout": "5", "workers": 1}, "positive number"),
        ({"datasets": cb.SeriesDataset}, "expected a name"),
        ({"workers": -1}, "whole number"),
        ({"device": "cude"}, "did you mean 'cuda'"),
        ({"address": "127.0.0.1:1"}, "give only one"),
        ({"seeds": [-1]}, "a seed must be"),
    ],
)
def test_bad_settings_are_refused_before_any_work(run_toys, tmp_path, options, words):
    with pytest.raises(cb.InputError, match=words):
        run_toys("staged", **options)
    assert not (tmp_path / "out").exists()


def test_a_ray_that_cannot_start_is_explained(run_toys, monkeypatch):
    def fail(**settings):
        raise ValueError("too little memory")

    monkeypatch.setenv("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")  # Ray reads it on import.
    monkeypatch.setattr("ray.init", fail)
    with pytest.raises(cb.InputError, match=r"too little memory.*workers=0"):
        run_toys("staged", workers=1)


def test_cuda_without_a_gpu_is_refused(run_toys, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(cb.InputError, match="needs a GPU"):
        run_toys("gpu-observer", device="cuda", workers=1)


def test_a_method_that_changes_global_settings_spoils_no_later_job(run_toys):
    class Spoiler(cb.SeriesMethod):
        def run(self, series, context):
            import torch

            torch.set_default_dtype(torch.float64)
            torch.set_grad_enabled(False)
            np.seterr(all="raise")
            warnings.simplefilter("error")
            raise KeyError

    class Needy(cb.SeriesMethod):
        def run(self, series, context):
            import torch

            torch.nn.Linear(1, 1)(torch.ones(1, dtype=torch.float32)).backward()
            return cb.Graph(np.exp(-np.ones((4, 4)) / 0))

    with pytest.warns(RuntimeWarning, match="divide by zero"):
        assert run_toys([Spoiler, Needy])[0].status.tolist() == ["failed", "ok"]


def test_escapes_are_spelled_out_in_the_tables(run_toys, tmp_path):
    class Rude(cb.SeriesMethod):
        def decline(self, series):
            return "\x1b[2Jno"

    run_toys([Rude, "random"], cb.Case(cb.Series(np.eye(2), ["\x1b]0;a\x07", "b"])))
    for name, spelled in ("results.csv", r"\x1b[2Jno"), ("edges.csv", r"\x1b]0;a\x07"):
        text = (tmp_path / "out" / name).read_text()
        assert (spelled in text, "\x1b" in text) == (True, False)
