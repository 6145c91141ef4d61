"""One job in flight: from stage to stage until it has an outcome."""

import functools
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from causalbench.data.digest import digest
from causalbench.engine.disguise import Disguise, PairDisguise, SeriesDisguise
from causalbench.engine.dispatcher import Dispatcher
from causalbench.engine.executor import Ticket
from causalbench.engine.relay import clipped
from causalbench.engine.tasks import Advance, Prepare, Task, Work
from causalbench.engine.watch import Watch
from causalbench.engine.worker import Outcome
from causalbench.plugin.catalog import Handle
from causalbench.plugin.method import (
    Method,
    PairLearner,
    Part,
    Unit,
    adjustment_of,
    gains_from_gpu,
    needs_preparing,
    with_used,
)


class RunningJob:
    def __init__(
        self,
        method: Method,
        disguise: Disguise,
        dispatcher: Dispatcher,
        done: Callable[[Outcome], None],
        *,
        identity: str,
        protocol: str,
        device: str,
        key: str = "",
        priority: int = 0,
        prepared: Any = None,
        preparing: "dict[str, RunningJob] | None" = None,
        benchmark: bool = False,
        watch: Watch | None = None,
    ) -> None:
        """Random streams derive from `identity`. The keys of stored units derive from `key`. A series may come
        `prepared`, whatever the method's option `adjust` says. Jobs that start together on one case share `preparing`,
        so that the first to need it does it for all.
        """
        self._disguise, self._dispatcher, self._done = disguise, dispatcher, done
        self._key, self._priority, self._data = key, priority, disguise.data
        self._benchmark, self._supervision = benchmark, None
        if isinstance(method, PairLearner) and isinstance(disguise, PairDisguise):
            self._supervision = disguise.supervision(protocol)
        if device == "auto":
            device = "cuda" if gains_from_gpu(method, disguise.data) else "cpu"
        by_unit = all(one.gpu_by_unit for one in with_used(method) if one.gpu_share)
        self._gpu_device, self._usual_device = device, "cpu" if by_unit else device
        handle, kinds = Handle.of(method), adjustment_of(method)
        self._common: dict[str, Any] = {
            "component": handle,
            "identity": identity,
            "gpu": device == "cuda",
            "labelled": self._supervision and self._supervision.labelled,
            "prepared": prepared is not None or needs_preparing(method, kinds),
        }
        self._stages: list[list[Part]] = []
        self._parts: dict[int, Part] = {}
        self._stage_size = 0
        self._open: set[Ticket] = set()
        self._seconds = 0.0
        self._watch, self._output = watch, b""
        self._environment: dict[str, str] = {}
        self._followers: list[RunningJob] = []
        if prepared is not None and isinstance(disguise, SeriesDisguise):
            self._data = prepared.select(disguise.order).without_names()
        if prepared is not None or not self._common["prepared"] or not isinstance(disguise, SeriesDisguise):
            self._advance()
            return
        self._preparation = Prepare(handle, kinds, disguise.hidden_names)
        first = self if preparing is None else preparing.setdefault(repr(kinds), self)
        if first is self:
            self._prepare()
        else:
            first._followers.append(self)

    @property
    def progress(self) -> float:
        """The finished share of the current stage."""
        return len(self._parts) / self._stage_size if self._stage_size else 0.0

    def enforce(self, timeout: float) -> None:
        now = time.monotonic()
        spent = self._seconds + sum(now - start for one, start in self._dispatcher.running.items() if one in self._open)
        if spent > timeout:
            self._seconds = spent
            self._end(Outcome("timeout", reason=f"ran past the timeout of {timeout:g} s"))

    def _submit(self, task: Task, device: str, then: Callable[[Outcome], None], key: str = "") -> None:
        def settle(outcome: Outcome) -> None:
            self._open.remove(ticket)
            del ticket.done  # Breaks a cycle, so that the case's data is freed as soon as its jobs end.
            self._seconds += outcome.seconds
            self._environment |= outcome.environment
            self._output = clipped(self._output + outcome.output.encode())
            (then if outcome.status == "ok" else self._end)(outcome)

        ticket = Ticket(replace(task, watch=self._watch), self._data, device, settle, key)
        self._open.add(ticket)
        self._dispatcher.submit(ticket, self._priority)

    def _prepare(self) -> None:
        self._submit(self._preparation, "cpu", self._prepared)

    def _prepared(self, outcome: Outcome) -> None:
        """Every job is charged the whole time, so that its seconds do not depend on what ran beside it."""
        jobs, self._followers = [self, *self._followers], []
        for job in jobs:
            job._data, job._seconds = outcome.value, outcome.seconds
            job._advance()

    def _advance(self) -> None:
        device, stages = self._usual_device, list(self._stages)
        task = Advance(
            **self._common, device=device, stages=stages, supervision=self._supervision, benchmark=self._benchmark
        )
        self._submit(task, device, self._advanced)

    def _advanced(self, outcome: Outcome) -> None:
        if not isinstance(outcome.value, list):
            environment = self._environment | {"device": self._gpu_device}
            self._end(replace(outcome, value=self._disguise.reveal(outcome.value), environment=environment))
            return
        self._parts, self._stage_size, stage = {}, len(outcome.value), len(self._stages)
        for index, unit in enumerate(outcome.value):
            labels = self._supervision.labels_for(unit.trains_on) if self._supervision and unit.trains_on else None
            device = self._gpu_device if unit.gpu else self._usual_device
            task = Work(**self._common, device=device, stage=stage, index=index, unit=replace(unit, labels=labels))
            key = self._key and digest(self._key, task.labelled, stage, index, unit.inputs, unit.trains_on, labels)
            self._submit(task, device, functools.partial(self._worked, index, unit), key)

    def _worked(self, index: int, unit: Unit, outcome: Outcome) -> None:
        self._parts[index] = Part(unit.inputs, outcome.value, unit.trains_on)
        if not self._open:
            self._stages.append([self._parts[position] for position in range(self._stage_size)])
            self._advance()

    def _end(self, outcome: Outcome) -> None:
        self._dispatcher.withdraw(self._open)
        self._open = set()
        for job in self._followers:  # The fault may have been this method's, such as a library that does not load.
            job._prepare()
        self._done(replace(outcome, seconds=self._seconds, output=self._output.decode(errors="replace")))
