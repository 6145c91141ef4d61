"""Starting Ray late: only when there is work, and unasked only for long work or several GPU units."""

from collections.abc import Callable, Mapping

from causalbench.engine.executor import Executor, Ticket
from causalbench.engine.tasks import Work
from causalbench.engine.worker import Outcome

SECONDS_THAT_PAY = 60.0


def usable_cores() -> int:
    """The cores that this process may use, which under a scheduler or in a container are fewer than the machine's."""
    from joblib import cpu_count

    return int(cpu_count())


class PoolOnDemand:
    def __init__(self, here: Executor, start_pool: Callable[[], Executor], *, at_once: bool) -> None:
        self._current = here
        self._start_pool: Callable[[], Executor] | None = start_pool
        self._at_once = at_once
        self._unit_seconds = [0.0, 0.0]

    def prepare(self, waiting: Mapping[str, int]) -> None:
        if self._start_pool and any(waiting.values()):
            # The faster of the last two units, since the first may include compiling.
            pays = waiting["cpu"] > 1 and waiting["cpu"] * min(self._unit_seconds) > SECONDS_THAT_PAY
            # GPU units are not timed here first: this process would keep the card, and some admit only one.
            if self._at_once or ((pays or waiting["cuda"] > 1) and usable_cores() > 1):
                self._current, self._start_pool = self._start_pool(), None
        self._current.prepare(waiting)

    def collect(self) -> list[tuple[Ticket, Outcome | None]]:
        ended = self._current.collect()
        for ticket, outcome in ended:
            if outcome and isinstance(ticket.task, Work):
                self._unit_seconds = [self._unit_seconds[1], outcome.seconds]
        return ended

    def capacity(self, device: str) -> int:
        return self._current.capacity(device)

    def has_room(self, device: str) -> bool:
        return self._current.has_room(device)

    def start(self, ticket: Ticket) -> None:
        self._current.start(ticket)

    def cancel(self, ticket: Ticket) -> None:
        self._current.cancel(ticket)
