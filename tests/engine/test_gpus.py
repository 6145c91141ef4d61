"""Finding GPUs and doing without them, with stand-ins for the driver's tool and for a CUDA build of torch."""

import os
import sys

import numpy as np
import pytest
import typer

import causalbench as cb
from causalbench.cli.doctor import doctor
from causalbench.engine import gpus

CUDA_BUILD = """
import os, pathlib, types

backends = types.SimpleNamespace(cuda=types.SimpleNamespace(is_built=lambda: True))
cuda = types.SimpleNamespace(device_count=lambda: 2)

def ones(count, device):
    pathlib.Path(__file__).with_name("holder").write_text(str(os.getpid()))
    raise RuntimeError({error!r})
"""

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the tool is a shell script")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: NVIDIA A100 (UUID: GPU-0)'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    gpus._probe_apart.cache_clear()
    yield tmp_path
    gpus._probe_apart.cache_clear()


def test_a_gpu_that_torch_cannot_use_is_left_alone_with_a_warning(machine, run_toys):
    (machine / "torch.py").write_text(CUDA_BUILD.format(error="CUDA error: no kernel image is available"))
    with pytest.warns(UserWarning, match="no kernel image.*runs on the CPU"):
        assert run_toys("gpu-observer")[1][0].details["device"] == "cpu"
    with pytest.raises(cb.InputError, match=r"no kernel image.*install a torch"):
        run_toys("gpu-observer", device="cuda")


def test_the_probe_leaves_the_card_free_and_one_in_use_is_no_fault(machine):
    (machine / "torch.py").write_text(CUDA_BUILD.format(error="CUDA-capable device(s) is/are busy or unavailable"))
    assert gpus.local_gpus() == (2, None)
    with pytest.raises(ProcessLookupError):
        os.kill(int((machine / "holder").read_text()), 0)


def test_doctor_names_a_cpu_build_beside_a_card(machine, capsys):
    import torch

    if torch.backends.cuda.is_built():
        pytest.skip("needs a CPU build of torch")
    with pytest.raises(typer.Exit):
        doctor()
    assert f"PROBLEM: torch cannot use the GPU (torch {torch.__version__} is a CPU build)" in capsys.readouterr().out
    (machine / "nvidia-smi").write_text("#!/bin/sh\necho 'No devices were found'\n")
    assert not gpus._driver_lists_a_card()


class Large(cb.SeriesMethod):
    """Its second unit fails on any GPU."""

    gpu_share = 0.5

    class Options(cb.Options):
        error: str

    def split(self, series, stages, context):
        return [] if stages else [cb.Unit({"large": large}) for large in (False, True)]

    def work(self, series, unit, context):
        if unit.inputs["large"] and context.device == "cuda":
            raise RuntimeError(self.options.error)
        return {"cuda": context.device == "cuda", "draw": context.rng.random()}

    def combine(self, series, stages, context):
        seen = {name: [part.outputs[name] for part in stages[0]] for name in ("cuda", "draw")}
        return cb.Graph(np.zeros((series.n_variables,) * 2), details=seen)


def test_only_a_unit_that_finds_no_room_moves_to_the_cpu_and_keeps_its_draws(run_toys, monkeypatch):
    errors = ["CUDA out of memory", "CUBLAS_STATUS_ALLOC_FAILED", "device(s) is/are busy or unavailable", "bad shape"]
    methods = [Large(error=error) for error in errors]
    on_cpu = run_toys(methods[0], device="cpu")[1][0].details
    monkeypatch.setattr("causalbench.engine.placement.local_gpus", lambda: (1, None))
    with pytest.warns(UserWarning, match="full or taken, so part of .* runs on the CPU"):
        table, graphs = run_toys(methods, out="gpu")
    assert table.status.tolist() == ["ok", "ok", "ok", "failed"]
    assert [graph.details for graph in graphs[:3]] == [on_cpu | {"cuda": [True, False]}] * 3
