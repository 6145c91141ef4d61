"""Joining a real cluster of three nodes on loopback, one of them with a logical GPU."""

import os
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import causalbench as cb
from causalbench.engine.cluster import loopback_settings, private_home
from causalbench.engine.placement import Placement, open_executor
from causalbench.plugin.catalog import load_catalog
from causalbench.store.folder import Store

NODE = {"num_cpus": 1, "object_store_memory": 80 * 2**20, "node_ip_address": "127.0.0.1"}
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


class ThreeNodes:
    def __init__(self, folder, site):
        from ray.cluster_utils import Cluster

        self.folder, self.site, self.ray = folder, site, Cluster()
        self.add(include_dashboard=False)
        self.add(num_gpus=1)
        self.spare = self.add()
        self.address = self.ray.address

    def add(self, **options):
        with private_home(self.folder):
            return self.ray.add_node(**NODE | options)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    with pytest.MonkeyPatch.context() as patch, loopback_settings() as folder:
        patch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        patch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        patch.setenv("RAY_TMPDIR", str(folder))
        nodes = ThreeNodes(folder, site)
        yield nodes
        nodes.ray.shutdown()


def test_a_killed_actor_node_and_driver_change_nothing(cluster, held, undisturbed):
    held.start("--address", cluster.address)
    held.holders(3)
    held.driver.kill()
    held.driver.wait()
    for file in held.trace.glob("held_*"):
        file.unlink()
    held.start("--address", cluster.address)
    os.kill(held.holders(3)[0], signal.SIGKILL)
    held.holders(4)
    cluster.ray.remove_node(cluster.spare, allow_graceful=False)
    cluster.spare = cluster.add()
    held.holders(5)  # The other two actors are still held, so this unit runs on the new node.
    held.release()
    assert held.scores() == undisturbed
    assert [held.runs_of(target) for target in (-1, 0, 1)] == [1, 1, 1]


def test_every_job_ends_with_a_result_or_a_reason(cluster, command, toys, tmp_path):
    expected = {
        "hangs": ("timeout", "ran past the timeout of 8 s"),
        "segfaults": ("failed", "its worker died 3 times"),
        "quits": ("failed", "its worker died 3 times"),
        "exits": ("failed", "SystemExit"),
        "nan": ("failed", "finite"),
        "shape": ("failed", "shape"),
        "prints": ("ok", ""),
    }
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "kernel.py").write_text("import os\nos._exit(3)")
    (tmp_path / "code" / "fragile.py").write_text(FRAGILE)
    methods = [*(f"--method=faulty:fault={fault}" for fault in expected), "--method=fragile", "--method=staged"]
    plugins = ["--plugin", toys, "--plugin=code/fragile.py"]
    ended = command("run", "--address", cluster.address, *plugins, "--dataset=ring", "--timeout=8", *methods)
    assert ended.returncode == 1, ended.stderr
    assert "chatter" not in ended.stdout
    table = pd.read_csv(tmp_path / "results" / "results.csv", keep_default_na=False)
    for (status, reason), row in zip(
        [*expected.values(), expected["quits"], ("ok", "")], table.itertuples(), strict=True
    ):
        assert (row.status, reason in row.reason) == (status, True), row


def test_workers_tune_as_this_process_does(cluster, command, toys, tmp_path, run_toys):
    words = ["--plugin", toys, "--dataset=ring", "--method=lagged-correlation", "--tune=3", "--tune-seeds=9"]
    ended = command("run", "--address", cluster.address, *words)
    assert ended.returncode == 0, ended.stderr
    run_toys("lagged-correlation", tune=3, tune_seeds=9)
    for name in ("tuning.csv", "results.csv"):
        there, here = (pd.read_csv(tmp_path / out / name).drop(columns="seconds") for out in ("results", "out"))
        pd.testing.assert_frame_equal(there, here)


def test_workers_need_not_see_the_users_files(cluster, command, tmp_path):
    """The paths are relative, and the nodes were started in another folder."""
    rain = np.random.default_rng(0).normal(size=101)
    pd.DataFrame({"rain": rain[1:], "level": rain[:-1] + np.sin(rain[1:] * 99)}).to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "b.csv").write_text("cause,effect\nrain,level")
    ended = command("run", "--address", cluster.address, "--dataset=files:path=a.csv,truth=b.csv", "--method=granger")
    assert ended.returncode == 0, ended.stderr
    assert pd.read_csv(tmp_path / "results" / "results.csv").auroc.tolist() == [1]


def test_only_gpu_methods_see_a_gpu(cluster, command, toys, tmp_path):
    methods = ["--method=observer", "--method=gpu-observer", "--method=gpu-by-unit", "--method=ciln"]
    ended = command("run", "--address", cluster.address, "--plugin", toys, "--dataset=ring", *methods)
    assert ended.returncode == 0, ended.stderr
    store = Store(tmp_path / "results")
    seen = [store.result(row).details for row in store.rows()]
    assert [(one["device"], one["visible"]) for one in seen[:2]] == [("cpu", ""), ("cuda", "0")]
    assert seen[2] == {"cuda": [False, True], "visible": [False, True], "device": "cpu"}
    if "torch cannot use the GPU of the node" in ended.stderr:  # The GPU is only logical, unless this machine has one.
        assert store.rows()[3].environment["device"] == "cpu"


def test_a_scaffolded_plugin_is_missed_on_workers_until_it_is_installed_there(cluster, command, tmp_path):
    def install(target):
        (project,) = tmp_path.glob("*/pyproject.toml")
        offline = ["--no-index", "--no-build-isolation", "--no-deps"]
        subprocess.run(
            [sys.executable, "-m", "pip", "install", *offline, "--target", target, project.parent], check=True
        )

    assert command("new-plugin", "newcomer").returncode == 0
    run = ["run", "--address", cluster.address, "--dataset=chain", "--method=newcomer"]
    install(tmp_path / "driver-only")
    driver_only = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(tmp_path / "driver-only"), os.environ["PYTHONPATH"]])
    }
    refused = command(*run, env=driver_only)
    assert (refused.returncode, "method newcomer is missing" in refused.stderr) == (2, True), refused.stderr
    assert not (tmp_path / "results").exists()
    install(cluster.site)
    assert command(*run).returncode == 0
    assert pd.read_csv(tmp_path / "results" / "results.csv").status.tolist() == ["ok"]


def test_a_wrong_token_is_explained(cluster, command):
    ended = command("run", "--address", cluster.address, env=os.environ | {"RAY_AUTH_TOKEN": "0" * 64})
    assert (ended.returncode, "needs its token" in ended.stderr) == (2, True), ended.stderr
    assert "Traceback" not in ended.stderr


@pytest.mark.parametrize("listening", [False, True])
def test_an_address_without_a_cluster_is_explained(command, listening):
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        if listening:
            own.listen()
        ended = command("run", "--address", f"127.0.0.1:{own.getsockname()[1]}")
    assert (ended.returncode, "no Ray cluster answers" in ended.stderr) == (2, True)


def test_plugins_that_hang_or_print_without_end_harm_no_other_job(cluster, command, toys, tmp_path):
    (tmp_path / "stuck.py").write_text(STUCK)
    plugins = ["--plugin", toys, "--plugin=stuck.py"]
    methods = ["--method=faulty:fault=floods", "--method=staged"]
    ended = command("run", "--address", cluster.address, *plugins, "--dataset=ring", "--workers=1", *methods)
    assert ended.returncode == 0, ended.stderr[-2000:]
    assert max(path.stat().st_size for path in cluster.folder.rglob("worker-*")) < 5 * 2**20


def test_the_pool_grows_shrinks_and_gives_up_on_an_endless_import(cluster, toys, tmp_path, monkeypatch):
    from causalbench.engine import pool

    for name, seconds in {"SURVEY_SECONDS": 0.1, "IDLE_SECONDS": 0.3}.items():
        monkeypatch.setattr(pool, name, seconds)
    (tmp_path / "stuck.py").write_text(STUCK)
    catalog = load_catalog([toys, tmp_path / "stuck.py"])

    def opened(method):
        where = Placement(address=cluster.address, device="cpu")
        return open_executor(where, catalog, [catalog.method(method)], ray_by_default=True)

    def settle(executor, waiting, until):
        deadline = time.monotonic() + 120
        while not until():
            assert time.monotonic() < deadline
            executor.prepare({"cpu": waiting, "cuda": 0})
            executor.collect()
            time.sleep(0.02)

    with opened("staged") as (executor, _):
        settle(executor, 2, lambda: sum(slot.free for slot in executor._slots) == 2)
        assert (executor.capacity("cpu"), len(executor._slots)) == (3, 2)
        settle(executor, 0, lambda: not executor._slots)
        extra = cluster.add()
        settle(executor, 0, lambda: executor.capacity("cpu") == 4)
        cluster.ray.remove_node(extra, allow_graceful=True)
        monkeypatch.setattr(pool, "IMPORT_SECONDS", 1)
        with opened("stuck") as (stuck, _), pytest.raises(cb.InputError, match=r"importing the plugins .*stuck\.py"):
            settle(stuck, 1, lambda: False)


def test_losing_the_head_ends_the_run_with_its_tables_and_advice(cluster, held):
    """It is the last to use the cluster."""
    impatient = "from causalbench.engine import head; head.SILENT_SECONDS = 3; import causalbench.__main__"
    held.words[1:4] = ["-c", impatient, "run", "--method", "random"]
    held.start("--address", cluster.address, "--workers", "1")
    held.wait_until(lambda: list(held.folder.glob("results/store/rows/*.json")))
    cluster.ray.head_node.kill_gcs_server()
    assert held.driver.wait(60) == 1, held.log
    assert "error: the cluster's head has not answered" in held.log
    assert pd.read_csv(held.folder / "results" / "results.csv").method.tolist() == ["random"]
