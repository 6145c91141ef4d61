"""Many jobs at once: opening a few cases at a time, reusing what is stored, and giving every job a row."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from causalbench.data.digest import digest
from causalbench.engine.cache import Cache
from causalbench.engine.disguise import disguised
from causalbench.engine.dispatcher import Dispatcher
from causalbench.engine.loader import CaseJobs, Loader, by_case
from causalbench.engine.relay import clipped
from causalbench.engine.scoring import make_row
from causalbench.engine.stages import RunningJob
from causalbench.engine.watch import Debugger, Watch
from causalbench.engine.worker import Outcome
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.method import Method, unavailable
from causalbench.registry.jobs import Job, spec_text
from causalbench.store.folder import Store
from causalbench.store.rows import Row


@dataclass(frozen=True)
class Progress:
    total: int
    reused: int
    ended: float
    """Jobs that ended in this run, with fractions for those in flight."""
    failures: tuple[Row, ...]
    """Those among them that failed or timed out."""


class Scheduler:
    """It takes one round of jobs after another, as tuning needs, and counts its progress over all of them."""

    def __init__(
        self,
        catalog: Catalog,
        store: Store,
        dispatcher: Dispatcher,
        device_of: Callable[[Method], str],
        timeout: float | None,
        debugger: Debugger | None,
    ) -> None:
        self._catalog, self._store, self._dispatcher, self._device_of = catalog, store, dispatcher, device_of
        self._timeout, self._debugger, self._started = timeout, debugger, time.time()
        self._cache = Cache(store, catalog)
        self._loader = Loader(catalog, self._cache, dispatcher)
        self.rows_made = self._reused = 0
        self.failures: tuple[Row, ...] = ()
        self._running: dict[Job, RunningJob] = {}
        self._open: set[CaseJobs] = set()

    def preview(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, str]]:
        """What would happen to each job."""
        for case in self._cases(jobs):
            for job in case.jobs:
                if case.key and self._cache.finished(self._job_key(case, job)):
                    yield job, "cached"
                elif any(map(unavailable, (job.method, job.dataset, *job.transforms))):
                    yield job, "unavailable"
                else:
                    yield job, "to run" if job.dataset.reproducible else "to run, if its data is new"

    def require_inputs(self, jobs: Sequence[Job]) -> None:
        """Fetch every file now, so that a missing one stops the run before any work and not hours into it."""
        checked = set()
        for case in self._cases(jobs):
            makers = tuple(map(id, (case.source.dataset, *case.source.transforms)))  # All seeds need the same inputs.
            if makers not in checked and self._needs_loading(case):
                checked.add(makers)
                self._loader.require_inputs(case.source)

    def run(
        self,
        jobs: Sequence[Job],
        keep_row: Callable[[Row], None] = lambda row: None,
        on_progress: Callable[[Progress], None] = lambda progress: None,
        later: int = 0,
    ) -> list[Row]:
        """One round. `later` counts the jobs of the rounds to come."""
        self._positions, self._keep_row = {job: position for position, job in enumerate(jobs)}, keep_row
        self._rows: dict[Job, Row] = {}
        total = self.rows_made + len(jobs) + later
        devices = {"cpu", *("cuda" for job in jobs if self._device_of(job.method) != "cpu")}
        closed: deque[CaseJobs] = deque()
        for case in self._cases(jobs):
            self._reuse(case)
            closed += [case] if case.jobs else []
        while closed or self._dispatcher.busy:
            while closed and self._has_room(devices):
                self._open_case(closed.popleft())
            self._dispatcher.step()
            if self._timeout:
                for running in list(self._running.values()):
                    running.enforce(self._timeout)
                self._loader.enforce(self._timeout)
            ended = self.rows_made - self._reused + sum(job.progress for job in self._running.values())
            on_progress(Progress(total, self._reused, ended, self.failures))
        return [self._rows[job] for job in jobs]

    def _cases(self, jobs: Sequence[Job]) -> Iterator[CaseJobs]:
        """Each with its key and reference, if those are stored."""
        for case in by_case(jobs):
            case.key, case.reference = self._cache.known_case(case.source) or ("", None)
            yield case

    def _needs_loading(self, case: CaseJobs) -> bool:
        if not case.key:
            return True
        if not case.source.dataset.quick_to_load or self._store.has("data", case.key):
            return False
        return not all(self._store.has("jobs", self._job_key(case, job)) for job in case.jobs)

    def _has_room(self, devices: set[str]) -> bool:
        """Whether some workers will soon have nothing to do, and not too many cases are in memory."""
        capacities = {device: self._dispatcher.executor.capacity(device) for device in devices}
        hungry = any(self._dispatcher.waiting(device) < capacity for device, capacity in capacities.items())
        return hungry and len(self._open) < 2 * sum(capacities.values())

    def _work_key(self, case: CaseJobs, job: Job) -> str:
        return self._cache.work_key(job.method, case.key, case.identity, self._device_of(job.method))

    def _job_key(self, case: CaseJobs, job: Job) -> str:
        return digest(self._work_key(case, job), job.protocol)

    def _reuse(self, case: CaseJobs) -> None:
        for job in list(case.jobs) if case.key else ():
            if outcome := self._cache.finished(job_key := self._job_key(case, job)):
                self._reused += 1
                self._end(case, [job], outcome, job_key)

    def _open_case(self, case: CaseJobs) -> None:
        self._open.add(case)
        log = digest(case.identity, spec_text(*case.source.transforms))
        watch = self._watch(f"{case.source.spec}, seed {case.source.seed}", log)
        self._loader.open(case, watch, self._positions[case.jobs[0]], partial(self._loaded, case, log))

    def _loaded(self, case: CaseJobs, log: str, outcome: Outcome) -> None:
        if outcome.status != "ok":
            self._keep_log(log, outcome)
            self._end(case, list(case.jobs), outcome, log)
            return
        self._reuse(case)
        disguise = disguised(outcome.value, case.identity)
        twins: dict[str, list[Job]] = {}
        for job in case.jobs:
            twins.setdefault(self._job_key(case, job), []).append(job)
        preparing: dict[str, RunningJob] = {}
        for job_key, jobs in twins.items():
            job = jobs[0]
            if reason := unavailable(job.method):
                self._end(case, jobs, Outcome("skipped", reason=reason), "")
                continue
            self._running[job] = RunningJob(
                job.method,
                disguise,
                self._dispatcher,
                partial(self._ran, case, jobs, job_key),
                identity=case.identity,
                preparing=preparing,
                protocol=job.protocol,
                device=self._device_of(job.method),
                key=self._work_key(case, job),
                priority=self._positions[job],
                benchmark=True,
                watch=self._watch(f"{spec_text(job.method)} on {case.source.spec}, seed {job.seed}", job_key),
            )

    def _watch(self, label: str, log: str) -> Watch:
        return Watch(label, str(self._store.rescue_path(digest(log, self._started))), self._debugger)

    def _keep_log(self, log: str, outcome: Outcome) -> None:
        output = outcome.output + self._store.rescued(digest(log, self._started))
        self._store.put_log(log, clipped(output.encode()))

    def _ran(self, case: CaseJobs, jobs: list[Job], job_key: str, outcome: Outcome) -> None:
        del self._running[jobs[0]]
        self._keep_log(job_key, outcome)
        if outcome.status == "ok":
            self._cache.keep_result(job_key, outcome)
        else:
            self._store.note_unfinished(job_key)
        self._end(case, jobs, outcome, job_key)

    def _end(self, case: CaseJobs, jobs: list[Job], outcome: Outcome, key: str) -> None:
        """`key` is that of the jobs, or that of the log of a load that failed."""
        for job in jobs:
            row = make_row(self._catalog, job, self._positions[job], outcome, case, key)
            self._rows[job] = row = replace(row, started=self._started, log=key)
            self._keep_row(row)
            self.rows_made += 1
            self.failures += (row,) * row.failed
            case.jobs.remove(job)
        if not case.jobs:
            self._open.discard(case)
