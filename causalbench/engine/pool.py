"""A flat pool of long-lived Ray actors, each doing one task at a time.

Ray's own restarts stay off: their retries run out before a lost node is declared dead, and one crashing unit would
use up an actor's restarts. The pool replaces dead actors, and the dispatcher counts attempts for each task.
"""

import math
import time
import warnings
import weakref
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import ray

from causalbench.engine.actor import Actor, inventory
from causalbench.engine.cards import Card, Cards
from causalbench.engine.cluster import home_settings
from causalbench.engine.executor import Ticket
from causalbench.engine.gpus import is_taken, lacks_room
from causalbench.engine.head import Head
from causalbench.engine.nodes import INSPECTION_SECONDS, inspect_nodes, last_line
from causalbench.engine.worker import MEMORY_ADVICE, Outcome
from causalbench.errors import InputError
from causalbench.notices import flag
from causalbench.plugin.catalog import Catalog, Shipment
from causalbench.plugin.component import Component
from causalbench.plugin.method import gpu_share_of, with_used

POLL_SECONDS = 0.1
SURVEY_SECONDS = 2.0
IDLE_SECONDS = 60.0
IMPORT_SECONDS = 300.0
BRIEF_IMPORT_SECONDS = 60.0
"""With a shorter --timeout, imports still get this long: torch alone can take that on a network drive."""
PATIENCE_SECONDS = 120.0
MAX_FAILED_STARTS = 10
MAX_FAILED_PRELOADS = 2
INSTALL_ADVICE = "install the same causalbench and plugins on every node"


@dataclass(eq=False)
class _Slot:
    actor: Any
    card: Card | None
    call: Any
    """What the actor is doing. None when it is idle."""
    state: Literal["starting", "loading", "preloading", "ready", "unfit"] = "starting"
    """An unfit actor's plugins differ. It is kept, unused, so that its replacement does not land in the same place."""
    since: float = math.inf
    """When its last call ended."""
    ticket: Ticket | None = None

    @property
    def device(self) -> str:
        return "cuda" if self.card else "cpu"

    @property
    def free(self) -> bool:
        return self.state == "ready" and self.call is None


class Pool:
    def __init__(
        self,
        catalog: Catalog,
        shipment: Shipment,
        components: Sequence[Component],
        workers: int | None,
        home: str | None,
        timeout: float | None = None,
    ) -> None:
        """`home` is the user's real home folder if the cluster is our private one, and otherwise None."""
        kinds = catalog.classes_behind(components)
        self._shipment, self._expected = ray.put(shipment), inventory(catalog, kinds)
        self._plugins = sorted({catalog.origins[kind].label for kind in kinds})
        self._modules = sorted({name for one in components for part in with_used(one) for name in part.requires})
        """Emptied if importing them hangs or crashes, so that only the jobs that need the faulty one fail."""
        self._import_seconds = (
            IMPORT_SECONDS if timeout is None else min(IMPORT_SECONDS, max(timeout, BRIEF_IMPORT_SECONDS))
        )
        self._cards = Cards(max(map(gpu_share_of, components), default=0) or 1.0)
        self._settings = home_settings(home) if home else {}
        self._workers, self._private = workers, home is not None
        self._remote = ray.remote(Actor)
        self._slots: list[_Slot] = []
        self._copies: dict[int, Any] = {}
        """The cluster's copy of each piece of data that is still in use here, by its id."""
        self._failed_starts = self._failed_preloads = 0
        self._starved_since: dict[str, float] = {}
        self._head = Head()
        self._survey()
        for node in (
            () if self._private else inspect_nodes(catalog, kinds, min(INSPECTION_SECONDS, self._import_seconds))
        ):
            if node.differences:
                raise InputError(f"on the node {node.address}, {', '.join(node.differences)}; {INSTALL_ADVICE}")

    def close(self) -> None:
        if not self._head.lost:
            for slot in list(self._slots):
                self._remove(slot)

    def capacity(self, device: str) -> int:
        return self._capacity[device]

    def prepare(self, waiting: Mapping[str, int]) -> None:
        now = time.monotonic()
        if now - self._surveyed > SURVEY_SECONDS:
            self._survey()
            for slot in list(self._slots):
                if slot.free and not waiting[slot.device] and now - slot.since > IDLE_SECONDS:
                    self._remove(slot)
                elif slot.state in ("loading", "preloading") and now - slot.since > self._import_seconds:
                    self._give_up_importing(slot)
            self._warn_if_starved(waiting, now)
        for device, count in waiting.items():
            slots = [slot for slot in self._slots if slot.device == device]
            unfit = sum(slot.state == "unfit" for slot in slots)
            spare = sum(slot.ticket is None for slot in slots) - unfit
            if count and unfit >= self._capacity[device]:
                raise InputError(f"no worker has the plugins that this run started with; {INSTALL_ADVICE}")
            for _ in range(min(count - spare, self._capacity[device] - len(slots))):
                if not self._add(device):
                    break

    def has_room(self, device: str) -> bool:
        return any(slot.free and slot.device == device for slot in self._slots)

    def start(self, ticket: Ticket) -> None:
        if ticket.data is not None and id(ticket.data) not in self._copies:
            self._copies[id(ticket.data)] = ray.put(ticket.data)
            weakref.finalize(ticket.data, self._copies.pop, id(ticket.data))
        working = Counter(slot.card for slot in self._slots if slot.ticket)
        free = (slot for slot in self._slots if slot.free and slot.device == ticket.device)
        slot = min(free, key=lambda slot: working[slot.card])
        slot.ticket, slot.call = ticket, slot.actor.perform.remote(ticket.task, self._copies.get(id(ticket.data)))

    def collect(self) -> list[tuple[Ticket, Outcome | None]]:
        calls = {slot.call: slot for slot in self._slots if slot.call is not None}
        if not calls:
            return []
        ready, pending = ray.wait(list(calls), timeout=POLL_SECONDS)
        if ready and pending:
            ready += ray.wait(pending, num_returns=len(pending), timeout=0)[0]
        ended = []
        for slot in (calls[call] for call in ready):
            call, ticket = slot.call, slot.ticket
            slot.call, slot.ticket, slot.since = None, None, time.monotonic()
            if ticket is not None:
                ended.append((ticket, self._outcome(slot, ticket, call)))
            elif slot.state == "preloading":
                self._finish_preload(slot, call)
            else:
                self._continue_set_up(slot, call)
        return ended

    def cancel(self, ticket: Ticket) -> None:
        """A busy actor cannot be interrupted, so it is killed."""
        for slot in [slot for slot in self._slots if slot.ticket is ticket]:
            self._remove(slot)

    def _survey(self) -> None:
        self._head.require()
        resources = ray.cluster_resources()
        gpus = int(resources.get("GPU", 0))
        gpu_actors = gpus * self._cards.seats
        # Asking for more than the cluster has is what makes an autoscaler add nodes.
        asked = self._workers or gpu_actors
        self._capacity = {
            "cpu": self._workers or max(1, int(resources.get("CPU", 0))),
            "cuda": max(1, min(gpu_actors, asked) if self._private else asked),
        }
        self._most_cards = max(gpus, math.ceil(self._capacity["cuda"] / self._cards.seats))
        self._surveyed = time.monotonic()

    def _warn_if_starved(self, waiting: Mapping[str, int], now: float) -> None:
        """A shared cluster may be full, or have lost its GPUs. Waiting is right, but not in silence."""
        for device, count in waiting.items():
            if not count or any(slot.device == device and (slot.ticket or slot.free) for slot in self._slots):
                self._starved_since.pop(device, None)
            elif now - self._starved_since.setdefault(device, now) > PATIENCE_SECONDS:
                self._starved_since[device] = math.inf
                needed = f"a GPU; {flag('device', 'cpu')} needs none" if device == "cuda" else "a core"
                warnings.warn(
                    f"no worker has started yet, and work waits for the cluster to free {needed}", stacklevel=2
                )

    def _add(self, device: str) -> bool:
        """Whether there was a place for one more actor."""
        self._head.require()
        card = None
        if device == "cpu":
            request, settings = {"num_cpus": 1}, self._settings | {"CUDA_VISIBLE_DEVICES": ""}
        elif card := self._cards.seat(self._most_cards):
            request, settings = self._cards.request(card), self._settings
        else:
            return False
        actor: Any = self._remote.options(**request).remote()
        self._slots.append(_Slot(actor, card, actor.start.remote(settings)))
        return True

    def _remove(self, slot: _Slot) -> None:
        self._slots.remove(slot)
        self._head.require()
        ray.kill(slot.actor)
        if slot.card:
            self._cards.leave(slot.card)

    def _continue_set_up(self, slot: _Slot, call: Any) -> None:
        try:
            differences = ray.get(call)
        except ray.exceptions.RayError as error:
            self._remove(slot)
            self._failed_starts += 1
            if self._failed_starts > MAX_FAILED_STARTS + sum(self._capacity.values()):
                raise InputError(f"workers fail to start ({last_line(error)}); {INSTALL_ADVICE}") from None
            return
        if slot.state == "starting":
            slot.state, slot.call = "loading", slot.actor.load.remote(self._shipment, self._expected)
            return
        self._failed_starts = 0
        if differences:
            slot.state = "unfit"
            warnings.warn(f"a worker is left unused: {', '.join(differences)} there", stacklevel=2)
        elif self._modules:
            slot.state, slot.call = "preloading", slot.actor.preload.remote(self._modules)
        else:
            slot.state = "ready"

    def _finish_preload(self, slot: _Slot, call: Any) -> None:
        slot.state = "ready"
        try:
            ray.get(call)
        except ray.exceptions.RayError:
            self._failed_preloads += 1
            if self._failed_preloads >= MAX_FAILED_PRELOADS:
                self._modules = []
            self._remove(slot)
        else:
            self._failed_preloads = 0

    def _give_up_importing(self, slot: _Slot) -> None:
        self._remove(slot)
        if slot.state == "preloading":
            self._modules = []
        elif not any(other.state == "ready" for other in self._slots):
            raise InputError(
                f"a worker has spent {self._import_seconds:g} s importing the plugins {', '.join(self._plugins)}; "
                f"move slow work out of a plugin's import, or use {flag('workers', 0)}"
            )

    def _outcome(self, slot: _Slot, ticket: Ticket, call: Any) -> Outcome | None:
        outcome: Outcome | None
        try:
            outcome = ray.get(call)
        except ray.exceptions.RayTaskError as error:
            outcome = Outcome("failed", reason=last_line(error))
        except ray.exceptions.RayError:  # Also a kill for memory, whose victim Ray picks by age and not by size.
            outcome = None
        if outcome and outcome.status == "failed" and slot.card and self._is_crowded(slot.card, outcome.reason):
            slot.card.seats = slot.card.actors - 1
            ticket.attempts -= 1  # The task is not to blame, and goes to another actor.
            outcome = None
        # A CUDA error can leave the process unable to use its GPU again.
        if outcome is None or outcome.reason == MEMORY_ADVICE or (outcome.status == "failed" and slot.card):
            self._remove(slot)
        return outcome

    def _is_crowded(self, card: Card, reason: str) -> bool:
        """Whether a task that failed on this card may do better with one actor fewer there."""
        if card.actors > 1:
            return lacks_room(reason)
        others = (slot for slot in self._slots if slot.card not in (None, card))
        return is_taken(reason) and any(slot.state not in ("starting", "unfit") for slot in others)
