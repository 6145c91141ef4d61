"""The queue of all jobs' tasks: handing them to workers, retrying after a crash, and keeping finished units."""

import heapq
import itertools
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from causalbench.data.stored import Record
from causalbench.engine.executor import Executor, Ticket, usable_cores
from causalbench.engine.gpus import lacks_room
from causalbench.engine.tasks import Advance, Work
from causalbench.engine.worker import Outcome
from causalbench.notices import notice
from causalbench.store.folder import Store

MAX_ATTEMPTS = 3
SECONDS_THAT_PAY = 60.0


class Dispatcher:
    def __init__(
        self,
        executor: Executor,
        store: Store | None,
        start_pool: Callable[[], Executor] | None = None,
        *,
        at_once: bool = False,
    ) -> None:
        """`start_pool` gives an executor to move to: with the first task if `at_once`, and else when that pays."""
        self.executor, self._store, self._start_pool, self._at_once = executor, store, start_pool, at_once
        self._unit_seconds = deque([0.0, 0.0], maxlen=2)
        self._queues: dict[str, list[tuple[int, int, Ticket]]] = {"cpu": [], "cuda": []}
        self._arrivals = itertools.count()
        self.running: dict[Ticket, float] = {}
        """When each running task started."""

    @property
    def busy(self) -> bool:
        return bool(self.running or any(self._queues.values()))

    def waiting(self, device: str) -> int:
        return len(self._queues[device])

    def submit(self, ticket: Ticket, priority: int) -> None:
        """A lower priority goes first, so that jobs finish in order and few are open at once."""
        heapq.heappush(self._queues[ticket.device], (priority, next(self._arrivals), ticket))

    def withdraw(self, tickets: set[Ticket]) -> None:
        for ticket in tickets & self.running.keys():
            del self.running[ticket]
            self.executor.cancel(ticket)
        for queue in self._queues.values() if tickets else ():
            queue[:] = sorted(entry for entry in queue if entry[2] not in tickets)

    def step(self) -> None:
        """Fill the free workers, then deal with whatever ends in the next moment."""
        if self._start_pool and self.busy and (self._at_once or self._pool_pays()):
            self.executor, self._start_pool = self._start_pool(), None
        self.executor.prepare({device: len(queue) for device, queue in self._queues.items()})
        for device, queue in self._queues.items():
            while queue and self.executor.has_room(device):
                self._start(heapq.heappop(queue)[2])
        for ticket, outcome in self.executor.collect():
            if self.running.pop(ticket, None) is not None:
                self._finish(ticket, outcome)

    def _pool_pays(self) -> bool:
        # The faster of the last two units, since the first may include compiling.
        is_long = self.waiting("cpu") > 1 and self.waiting("cpu") * min(self._unit_seconds) > SECONDS_THAT_PAY
        # GPU units are not timed here first: this process would keep the card, and some admit only one.
        return (is_long or self.waiting("cuda") > 1) and usable_cores() > 1

    def _start(self, ticket: Ticket) -> None:
        # Looking only now also finds units that another job or run has finished in the meantime.
        if self._store and ticket.key and (record := self._store.get("units", ticket.key)):
            ticket.done(Outcome("ok", record.arrays, seconds=record.header["seconds"]))
            return
        ticket.attempts += 1
        self.executor.start(ticket)
        self.running[ticket] = time.monotonic()

    def _finish(self, ticket: Ticket, outcome: Outcome | None) -> None:
        if outcome is None and ticket.attempts < MAX_ATTEMPTS:
            self.submit(ticket, priority=-1)
            return
        if outcome and outcome.status == "failed" and ticket.device == "cuda" and lacks_room(outcome.reason):
            self._move_to_cpu(ticket)
            return
        if outcome is None:
            cause = "a crash in native code, an exit, or a lack of memory"
            outcome = Outcome("failed", reason=f"its worker died {MAX_ATTEMPTS} times; look for {cause}")
        if isinstance(ticket.task, Work):
            self._unit_seconds.append(outcome.seconds)
        if self._store and ticket.key and outcome.status == "ok":
            self._store.put("units", ticket.key, Record({"seconds": outcome.seconds}, outcome.value))
        ticket.done(outcome)

    def _move_to_cpu(self, ticket: Ticket) -> None:
        """The last resort, once the method has split what it can and the pool has given it a card to itself."""
        assert isinstance(ticket.task, Work | Advance)
        notice(f"a GPU is full or taken, so part of {ticket.task.component.name} runs on the CPU")
        ticket.task, ticket.device, ticket.attempts = replace(ticket.task, device="cpu"), "cpu", 0
        self.submit(ticket, priority=-1)
