"""What the dispatcher needs from a place to run tasks, and the simplest such place: this process."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from causalbench.engine.tasks import Task
from causalbench.engine.worker import Outcome, attempt
from causalbench.plugin.catalog import Catalog


def usable_cores() -> int:
    """The cores that this process may use, which under a scheduler or in a container are fewer than the machine's."""
    from joblib import cpu_count

    return int(cpu_count())


@dataclass(eq=False)
class Ticket:
    """A task on its way through an executor."""

    task: Task
    data: Any
    """What the task works on. A cluster gets one copy, however many tasks share it."""
    device: str
    done: Callable[[Outcome], None]
    key: str = ""
    """Where a unit's outputs are stored."""
    attempts: int = 0


class Executor(Protocol):
    def capacity(self, device: str) -> int:
        """How many tasks for this device it can run at once."""

    def prepare(self, waiting: Mapping[str, int]) -> None:
        """Be told how many tasks wait for each device."""

    def has_room(self, device: str) -> bool: ...

    def start(self, ticket: Ticket) -> None: ...

    def collect(self) -> list[tuple[Ticket, Outcome | None]]:
        """Wait briefly for tasks to end. None means that the worker died."""

    def cancel(self, ticket: Ticket) -> None: ...


class InProcess:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._ticket: Ticket | None = None

    def capacity(self, device: str) -> int:
        return 1

    def prepare(self, waiting: Mapping[str, int]) -> None:
        pass

    def has_room(self, device: str) -> bool:
        return self._ticket is None

    def start(self, ticket: Ticket) -> None:
        self._ticket = ticket

    def collect(self) -> list[tuple[Ticket, Outcome | None]]:
        ticket, self._ticket = self._ticket, None
        return [] if ticket is None else [(ticket, attempt(ticket.task, ticket.data, self._catalog))]

    def cancel(self, ticket: Ticket) -> None:
        self._ticket = None
