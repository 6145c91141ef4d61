"""Joining a real cluster of two nodes on loopback, each with one core and four logical GPUs."""

import contextlib
import os
import signal
import socket
import time
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import typer

import causalbench as cb
from causalbench.cli.doctor import doctor
from causalbench.engine import dispatcher, solve
from causalbench.engine.cluster import loopback_settings, private_home
from causalbench.engine.executor import InProcess
from causalbench.engine.placement import Placement, open_dispatcher
from causalbench.plugin.catalog import load_catalog

NODE = {"num_cpus": 1, "num_gpus": 4, "object_store_memory": 80 * 2**20, "node_ip_address": "127.0.0.1"}
# Ray would take 15 seconds to declare a killed node dead.
QUICK_CHECKS = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 300}
FRAGILE = """
import causalbench as cb

class Fragile(cb.SeriesMethod):
    name = "fragile"
    requires = ("kernel",)

    def run(self, series, context):
        import kernel

@cb.hookimpl
def causalbench_methods():
    return [Fragile]
"""
STUCK = """
import sys, time
import causalbench as cb

if sys.argv[0].endswith("default_worker.py"):
    time.sleep(3600)

class Stuck(cb.SeriesMethod):
    name = "stuck"

@cb.hookimpl
def causalbench_methods():
    return [Stuck]
"""


class TwoNodes:
    def __init__(self, folder):
        from ray.cluster_utils import Cluster

        self.folder, self.ray = folder, Cluster()
        self.add(include_dashboard=False, _system_config=QUICK_CHECKS)
        self.add()
        self.address = self.ray.address

    def add(self, **options):
        with private_home(self.folder):
            self.ray.add_node(**NODE | options)

    def kill_second(self):
        for node in list(self.ray.worker_nodes):
            self.ray.remove_node(node, allow_graceful=False)


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch, loopback_settings() as folder:
        patch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        patch.setenv("RAY_TMPDIR", str(folder))
        nodes = TwoNodes(folder)
        yield nodes
        nodes.ray.shutdown()


@pytest.fixture
def address(cluster, monkeypatch):
    """For tests that take the nodes on trust, since each question to a node starts a process there."""
    monkeypatch.setattr("causalbench.engine.pool.inspect_nodes", lambda *arguments: [])
    monkeypatch.setattr("causalbench.engine.nodes.gpu_faults", dict)
    return cluster.address


def test_one_job_uses_every_card_evenly_and_exclusive_cards_lose_no_unit(address, toys, tmp_path, monkeypatch):
    catalog = load_catalog([toys.with_name("cards.py")])
    series, pairs = (
        catalog.dataset(spec).load(0, {}) for spec in ("var:variables=30", "varied-pairs:pairs=12,rows=50")
    )

    def finish(executor, spec, case):
        opened = contextlib.nullcontext((dispatcher.Dispatcher(executor, None), lambda _: "cuda"))
        monkeypatch.setattr(solve, "open_dispatcher", lambda *_, **__: opened)
        return solve.solve(case, catalog.method(spec), catalog, protocol="pair-out")

    # One pool serves all three, because its actors take seconds to start.
    methods = [catalog.method(spec) for spec in ("noted-ciln", "noted-mosaic", "exclusive:trace=x")]
    with open_dispatcher(Placement(address=address), catalog, methods, ray_by_default=True) as (opened, _):
        pool = opened.executor
        for name, case in {"noted-ciln": series, "noted-mosaic": pairs}.items():
            (trace := tmp_path / name).mkdir()
            spread = finish(pool, f"{name}:trace={trace}", case)
            units = Counter(file.name.partition("_")[0] for file in trace.iterdir())
            assert len(units) == 8
            assert max(units.values()) - min(units.values()) <= 1
            np.testing.assert_array_equal(spread.scores, finish(InProcess(catalog), name, case).scores)
        assert finish(pool, f"exclusive:trace={tmp_path}", series).details == {"on_gpus": 8}
        assert len(list(tmp_path.glob("*-0"))) == 2


def test_every_job_ends_with_a_result_or_a_reason(cluster, address, run_toys, toys, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(dispatcher, "MAX_ATTEMPTS", 2)
    expected = {
        "faulty:fault=hangs": ("timeout", "ran past the timeout of 8 s"),
        "faulty:fault=segfaults": ("failed", "its worker died 2 times"),
        "faulty:fault=exits": ("failed", "SystemExit"),
        "faulty:fault=nan": ("failed", "finite"),
        "faulty:fault=shape": ("failed", "shape"),
        "faulty:fault=prints": ("ok", ""),
        "faulty:fault=floods": ("ok", ""),
        "fragile": ("failed", "its worker died 2 times"),
        "staged": ("ok", ""),
    }
    (code := tmp_path / "code").mkdir()
    for name, text in {"kernel": "import os\nos._exit(3)", "fragile": FRAGILE, "stuck": STUCK}.items():
        (code / f"{name}.py").write_text(text)
    plugins = [toys, code / "fragile.py", code / "stuck.py"]
    table, _ = run_toys(list(expected), address=address, workers=None, plugins=plugins, timeout=8)
    for (status, reason), row in zip(expected.values(), table.fillna({"reason": ""}).itertuples(), strict=True):
        assert (row.status, reason in row.reason) == (status, True), row
    assert "chatter" not in capfd.readouterr().out
    assert max(path.stat().st_size for path in cluster.folder.rglob("worker-*")) < 5 * 2**20


def test_a_killed_actor_and_node_change_nothing(cluster, held, undisturbed):
    """From here on, the tests do not count on the second node."""
    held.join(cluster.address)
    os.kill(held.holders(2)[0], signal.SIGKILL)
    held.holders(3)
    cluster.kill_second()
    held.release()
    assert held.scores() == undisturbed
    assert [held.runs_of(target) for target in (-1, 0, 1)] == [1, 1, 1]


def test_only_gpu_methods_see_a_gpu_and_none_needs_the_users_files(address, run_toys, tmp_path, monkeypatch):
    """The paths are relative, and the nodes were started in another folder."""
    monkeypatch.chdir(tmp_path)
    rain = np.random.default_rng(0).normal(size=101)
    pd.DataFrame({"rain": rain[1:], "level": rain[:-1] + np.sin(rain[1:] * 99)}).to_csv("a.csv", index=False)
    (tmp_path / "b.csv").write_text("cause,effect\nrain,level")
    methods = ["staged", "observer", "gpu-observer", "gpu-by-unit"]
    table, graphs = run_toys(methods, "files:path=a.csv,truth=b.csv", address=address, workers=1)
    assert table.auroc[0] == 1
    plain, whole, by_unit = (graph.details for graph in graphs[1:])
    assert (plain["device"], plain["visible"]) == ("cpu", "")
    assert (whole["device"], whole["visible"] in ("0", "1", "2", "3")) == ("cuda", True)
    assert by_unit == {"cuda": [False, True], "visible": [False, True], "device": "cpu"}


def test_only_methods_that_use_torch_avoid_gpus_that_it_cannot_use(address, toys, monkeypatch):
    monkeypatch.setattr("causalbench.engine.nodes.gpu_faults", lambda: {"10.0.0.2": "too old"})
    catalog = load_catalog([toys])
    methods = [catalog.method("ciln"), catalog.method("gpu-observer")]
    with (
        pytest.warns(UserWarning, match=r"GPU of the node 10\.0\.0\.2 \(too old\)"),
        open_dispatcher(Placement(address=address), catalog, methods, ray_by_default=True) as (_, device_of),
    ):
        assert list(map(device_of, methods)) == ["cpu", "auto"]


def test_doctor_says_what_it_waits_for_and_what_each_node_has(cluster, capsys):
    with contextlib.suppress(typer.Exit):
        doctor(cluster.address)
    said, waits = capsys.readouterr()
    assert said.count("  127.0.0.1: 1 cores, 4 GPUs; the same plugins as here") == 1 + len(cluster.ray.worker_nodes)
    assert waits.count("waiting for ") == 3
    # The GPUs are only logical, unless this machine has one.
    assert ("PROBLEM: 127.0.0.1: torch cannot use the GPU" in said) == (", 0 GPUs" in said)


def test_workers_tune_as_this_process_does(address, run_toys, tmp_path):
    run_toys("lagged-correlation", tune=3, tune_seeds=9, out="there", address=address, workers=1)
    run_toys("lagged-correlation", tune=3, tune_seeds=9, out="here")
    for name in ("tuning.csv", "results.csv"):
        there, here = (pd.read_csv(tmp_path / out / name).drop(columns="seconds") for out in ("there", "here"))
        pd.testing.assert_frame_equal(there, here)


def test_the_engines_speed_script_runs(address, run_tiny):
    assert "times a bare actor call" in run_tiny("engine_overhead", "--address", address)


def test_a_plugin_that_only_the_driver_has_installed_is_missed_before_any_work(cluster, command, tmp_path):
    (metadata := tmp_path / "site" / "fragile-1.dist-info").mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: fragile\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[causalbench]\nfragile = fragile\n")
    (metadata.parent / "fragile.py").write_text(FRAGILE)
    path = os.pathsep.join([str(metadata.parent), *filter(None, [os.environ.get("PYTHONPATH")])])
    (metadata.parent / "kernel.py").touch()
    words = ["run", "--address", cluster.address, "--dataset=chain", "--method=fragile"]
    refused = command(*words, env=os.environ | {"PYTHONPATH": path})
    assert (refused.returncode, "method fragile is missing" in refused.stderr) == (2, True), refused.stderr
    assert not (tmp_path / "results").exists()


def test_a_wrong_token_is_explained(cluster, command):
    ended = command("doctor", "--address", cluster.address, env=os.environ | {"RAY_AUTH_TOKEN": "0" * 64})
    assert (ended.returncode, "needs its token" in ended.stderr) == (2, True), ended.stderr
    assert "Traceback" not in ended.stderr


@pytest.mark.parametrize("listening", [False, True])
def test_an_address_without_a_cluster_is_explained(run_toys, monkeypatch, listening):
    monkeypatch.setattr("causalbench.engine.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        if listening:
            own.listen()
        with pytest.raises(cb.InputError, match="no Ray cluster answers"):
            run_toys("staged", address=f"127.0.0.1:{own.getsockname()[1]}", workers=None)


def test_ray_client_is_refused_however_it_comes(cluster, run_toys, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", f"ray://{cluster.address}")
    for given in (f"ray://{cluster.address}", "auto"):
        with pytest.raises(cb.InputError, match=r"Ray Client.*ray job submit"):
            run_toys("staged", address=given, workers=None)
    monkeypatch.setattr("ray.is_initialized", lambda: True)
    monkeypatch.setattr("ray.util.client.ray.is_connected", lambda: True)
    with pytest.raises(cb.InputError, match="Ray Client"):
        run_toys("staged", workers=None)


def test_the_pool_grows_shrinks_and_gives_up_on_an_endless_import(cluster, address, toys, tmp_path, monkeypatch):
    from causalbench.engine import pool

    for name, seconds in {"SURVEY_SECONDS": 0.1, "IDLE_SECONDS": 0.3}.items():
        monkeypatch.setattr(pool, name, seconds)
    (tmp_path / "stuck.py").write_text(STUCK)
    catalog = load_catalog([toys, tmp_path / "stuck.py"])

    def opened(method):
        where = Placement(address=address, device="cpu")
        return open_dispatcher(where, catalog, [catalog.method(method)], ray_by_default=True)

    def settle(executor, waiting, until):
        deadline = time.monotonic() + 120
        while not until():
            assert time.monotonic() < deadline
            executor.prepare({"cpu": waiting, "cuda": 0})
            executor.collect()
            time.sleep(0.02)

    cluster.kill_second()
    with opened("staged") as (staged, _):
        executor = staged.executor
        settle(executor, 0, lambda: executor.capacity("cpu") == 1)
        cluster.add()
        settle(executor, 0, lambda: executor.capacity("cpu") == 2)
        settle(executor, 1, lambda: executor.has_room("cpu"))
        assert len(executor._slots) == 1
        settle(executor, 0, lambda: not executor._slots)
        monkeypatch.setattr(pool, "IMPORT_SECONDS", 1)
        with opened("stuck") as (stuck, _), pytest.raises(cb.InputError, match=r"importing the plugins .*stuck\.py"):
            settle(stuck.executor, 1, lambda: False)


def test_losing_the_head_ends_the_run_with_its_tables_and_advice(cluster, held):
    """It is the last to use the cluster."""
    held.words[4:4] = ["--method", "random"]
    held.join(cluster.address, "--workers=1", first="from causalbench.engine import head; head.SILENT_SECONDS = 2")
    held.wait_until(lambda: list(held.folder.glob("results/store/rows/*.json")))
    cluster.ray.head_node.kill_gcs_server()
    assert held.driver.wait(60) == 1, held.log
    assert "error: the cluster's head has not answered" in held.log
    assert pd.read_csv(held.folder / "results" / "results.csv").method.tolist() == ["random"]
