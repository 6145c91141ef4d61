from types import SimpleNamespace

import pytest

from causalbench.engine import dispatcher as dispatching
from causalbench.engine.dispatcher import Dispatcher
from causalbench.engine.executor import InProcess, Ticket
from causalbench.engine.tasks import Work
from causalbench.engine.worker import Outcome
from causalbench.plugin.method import Unit


class Timed(InProcess):
    def __init__(self, seconds):
        super().__init__(catalog=None)
        self.seconds, self.count = seconds, 0

    def collect(self):
        ticket, self._ticket = self._ticket, None
        self.count += 1
        return [(ticket, Outcome("ok", seconds=self.seconds))]


@pytest.mark.parametrize(("device", "seconds", "moved"), [("cpu", 1, 0), ("cpu", 20, 8), ("cuda", 1, 10)])
def test_only_long_work_and_gpu_units_move_to_a_pool_unasked(monkeypatch, device, seconds, moved):
    monkeypatch.setattr(dispatching, "usable_cores", lambda: 4)
    here, pool = Timed(seconds), Timed(seconds)
    dispatcher = Dispatcher(here, None, lambda: pool)
    for index in range(10):
        task = Work(None, "0", device, stage=0, index=index, unit=Unit())
        dispatcher.submit(Ticket(task, None, device, lambda outcome: None), 0)
    while dispatcher.busy:
        dispatcher.step()
    assert (here.count, pool.count) == (10 - moved, moved)


def test_a_worker_that_ray_kills_for_memory_counts_as_a_death(monkeypatch):
    monkeypatch.setenv("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")  # Ray reads it on import.
    from causalbench.engine import pool

    def killed(call):
        raise pool.ray.exceptions.OutOfMemoryError("the node is low on memory")

    monkeypatch.setattr(pool.ray, "get", killed)
    removed = []
    assert pool.Pool._outcome(SimpleNamespace(_remove=removed.append), "slot", "ticket", "call") is None
    assert removed == ["slot"]
