"""The cluster that a default `run` starts for itself."""

import contextlib
import ipaddress
import os
import signal
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_limits

import causalbench as cb

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="inspects processes as Linux allows")


def alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def is_loopback(host):
    address = ipaddress.ip_address(host)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def test_it_stays_on_loopback_and_a_signal_leaves_nothing_running_or_lost(held, undisturbed):
    # One start of Ray takes seconds, so each signal interrupts the resumption of the run before it.
    for number, (sent, exit_code) in enumerate([(signal.SIGINT, 130), (signal.SIGKILL, -9)], 1):
        held.start("--workers", "1")
        held.holders(number)
        driver = psutil.Process(held.driver.pid)
        family = [driver, *filter(alive, driver.children(recursive=True))]
        sockets = [socket for process in family for socket in process.net_connections("inet")]
        assert sum(socket.status == psutil.CONN_LISTEN for socket in sockets) >= 4
        assert [
            socket for socket in sockets if not all(is_loopback(end.ip) for end in (socket.laddr, socket.raddr) if end)
        ] == []
        # Ray's statistics module skips the cloud metadata addresses only if this file is in its home folder.
        (dashboard,) = (one for one in family if any(word.endswith("/dashboard.py") for word in one.cmdline()))
        home = Path(dashboard.environ()["HOME"])
        assert (home / "ray_bootstrap_config.yaml").exists()
        held.driver.send_signal(sent)
        assert held.driver.wait(60) == exit_code, held.log
        assert "Traceback" not in held.log
        held.wait_until(lambda family=family: not any(map(alive, family)), seconds=30)
        assert not home.exists()
    held.release()
    held.start("--workers", "0")
    assert held.scores() == undisturbed
    assert [held.runs_of(target) for target in (-1, 0, 1)] == [1, 1, 1]


def test_two_actors_and_none_give_the_same_scores(run_toys):
    environment, on_sigterm = dict(os.environ), signal.getsignal(signal.SIGTERM)
    offset = np.arange(3)

    class FromNotebook(cb.SeriesMethod):
        class Options(cb.Options):
            power: int = 1

        def run(self, series, context):
            return cb.Graph((series.values[:3] + offset) ** self.options.power)

    methods = ["observer", "staged", "ciln", "granger", "random", FromNotebook(power=2)]
    case = cb.Case(cb.Series(np.random.default_rng(0).normal(size=(300, 3))))
    with threadpool_limits(2):
        runs = [run_toys(methods, case, transforms="toy-noise", workers=count, out=str(count))[1] for count in (0, 2)]
    scores = [[graph.scores.tolist() for graph in graphs] for graphs in runs]
    assert scores[0] == scores[1]
    assert {graphs[0].details["home"] for graphs in runs} == {str(Path.home())}
    assert {name: os.environ.get(name) for name in environment} == environment
    assert signal.getsignal(signal.SIGTERM) is on_sigterm
    assert "RAY_AUTH_TOKEN" not in os.environ.keys() - environment.keys()


def test_ctrl_c_twice_while_ray_starts_leaves_nothing(held):
    held.start("--workers", "1")
    driver, family = psutil.Process(held.driver.pid), set()

    def raylets():
        family.update(driver.children(recursive=True))
        return [one for one in family if alive(one) and one.name() == "raylet" and one.children()]

    held.wait_until(raylets)
    home = Path(raylets()[0].environ()["HOME"])
    assert raylets()[0].environ()["VECLIB_MAXIMUM_THREADS"] == "1"
    held.driver.send_signal(signal.SIGINT)
    time.sleep(0.1)
    held.driver.send_signal(signal.SIGINT)
    held.driver.wait(60)
    held.wait_until(lambda: not any(map(alive, family)) and not home.exists(), seconds=20)
    assert "Traceback" not in held.log
