"""Many jobs at once: opening a few cases at a time, reusing what is stored, and giving every job a row."""

import functools
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from causalbench.data.case import Case
from causalbench.data.digest import digest
from causalbench.engine.cache import Cache, case_identity
from causalbench.engine.disguise import disguised
from causalbench.engine.dispatcher import Dispatcher
from causalbench.engine.executor import Executor, Ticket
from causalbench.engine.relay import clipped
from causalbench.engine.returns import checked_case
from causalbench.engine.scoring import make_row
from causalbench.engine.stages import RunningJob
from causalbench.engine.tasks import Alter, Load
from causalbench.engine.watch import Debugger, Watch
from causalbench.engine.worker import Outcome, failure
from causalbench.errors import InputError, describe
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.dataset import Dataset, Download, GivenCase
from causalbench.plugin.downloads import fetch, files_of
from causalbench.plugin.method import Method, unavailable
from causalbench.registry.jobs import Chain, Job, spec_text
from causalbench.store.codec import Reference
from causalbench.store.folder import Store
from causalbench.store.rows import Row

MIN_LOAD_TIMEOUT = 600.0


@dataclass(eq=False)
class _CaseJobs:
    """The jobs that share a data set, its options, a seed and any transforms."""

    dataset: Dataset
    seed: int
    transforms: Chain
    identity: str
    """Without the transforms, so that all strengths of one share their random draws."""
    jobs: list[Job] = field(default_factory=list)
    """Those that have no row yet."""
    recorded_key: str = ""
    """Of the case before any transform, if this run has loaded it."""

    @property
    def log(self) -> str:
        """The key of what a load that failed has printed."""
        return digest(self.identity, spec_text(*self.transforms))


@dataclass(frozen=True)
class Progress:
    total: int = 0
    reused: int = 0
    ended: float = 0
    """Jobs that ended in this run, with fractions for those in flight."""
    failures: tuple[Row, ...] = ()
    """Those among them that failed or timed out."""

    def __add__(self, other: "Progress") -> "Progress":
        return Progress(
            *(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True))
        )


class Scheduler:
    def __init__(
        self,
        jobs: Sequence[Job],
        catalog: Catalog,
        store: Store,
        executor: Executor,
        device_of: Callable[[Method], str],
        keep_row: Callable[[Row], None],
        *,
        timeout: float | None,
        started: float,
        debugger: Debugger | None,
    ) -> None:
        self._store, self._started, self._debugger = store, started, debugger
        self._catalog, self._keep_row, self._device_of, self._timeout = catalog, keep_row, device_of, timeout
        self._cache, self._dispatcher = Cache(store, catalog), Dispatcher(executor, store)
        self._positions = {job: position for position, job in enumerate(jobs)}
        self._devices = {"cpu", *("cuda" for job in jobs if device_of(job.method) != "cpu")}
        self._rows: dict[Job, Row] = {}
        self._reused = 0
        self._failures: tuple[Row, ...] = ()
        self._loading: dict[Ticket, _CaseJobs] = {}
        self._running: dict[Job, RunningJob] = {}
        self._open: set[_CaseJobs] = set()
        self._last_files: dict[Download, bytes] = {}
        cases: dict[tuple[str, str], _CaseJobs] = {}
        for job in jobs:
            identity = case_identity(job.dataset, job.seed)
            case = _CaseJobs(job.dataset, job.seed, job.transforms, identity)
            cases.setdefault((identity, spec_text(job.dataset, *job.transforms)), case).jobs.append(job)
        self._cases = list(cases.values())

    def preview(self) -> Iterator[tuple[Job, str]]:
        """What would happen to each job."""
        for case in self._cases:
            known = self._cache.known_case(case.dataset, case.seed, case.transforms)
            for job in case.jobs:
                if known and self._cache.finished(self._job_key(case, job, known[0])):
                    yield job, "cached"
                elif any(map(unavailable, (job.method, job.dataset, *job.transforms))):
                    yield job, "unavailable"
                else:
                    yield job, "to run" if job.dataset.reproducible else "to run, if its data is new"

    def require_inputs(self) -> None:
        """Fetch every file now, so that a missing one stops the run before any work and not hours into it."""
        fetched, checked = set(), set()
        for case in self._cases:
            makers = tuple(map(id, (case.dataset, *case.transforms)))  # All seeds need the same inputs.
            if makers in checked or not self._needs_loading(case):
                continue
            checked.add(makers)
            for needed in (case.dataset, *case.transforms):
                if reason := needed.unavailable():
                    raise InputError(f"the {needed.noun} {needed.name} {reason}")
            if case.dataset.reads_local_files and (outcome := self._load_here(case)).bad_input:
                raise InputError(outcome.reason)
            try:
                downloads = files_of(case.dataset)
            except InputError:
                continue  # It fails again, and fails its own jobs, when the case is opened.
            for download in downloads:
                if download not in fetched:
                    fetched.add(download)
                    fetch(download)

    def _needs_loading(self, case: _CaseJobs) -> bool:
        if not (known := self._cache.known_case(case.dataset, case.seed, case.transforms)):
            return True
        if not case.dataset.quick_to_load or self._cache.has_data(known[0]):
            return False
        return not all(self._cache.has_result(self._job_key(case, job, known[0])) for job in case.jobs)

    def run(self, on_progress: Callable[[Progress], None]) -> list[Row]:
        for case in self._cases:
            if known := self._cache.known_case(case.dataset, case.seed, case.transforms):
                self._reuse(case, *known)
        closed = deque(case for case in self._cases if case.jobs)
        while closed or self._dispatcher.busy:
            while closed and self._has_room():
                self._open_case(closed.popleft())
            self._dispatcher.step()
            if self._timeout is not None:
                self._enforce(self._timeout)
            on_progress(self.progress)
        return [self._rows[job] for job in self._positions]

    @property
    def progress(self) -> Progress:
        ended = len(self._rows) - self._reused + sum(job.progress for job in self._running.values())
        return Progress(len(self._positions), self._reused, ended, self._failures)

    def _has_room(self) -> bool:
        """Whether some workers will soon have nothing to do, and not too many cases are in memory."""
        dispatcher = self._dispatcher
        workers = sum(dispatcher.capacity(device) for device in self._devices)
        hungry = any(dispatcher.waiting(device) < dispatcher.capacity(device) for device in self._devices)
        return hungry and len(self._open) < 2 * workers

    def _job_key(self, case: _CaseJobs, job: Job, case_key: str) -> str:
        return self._cache.job_key(job, case_key, case.identity, self._device_of(job.method))

    def _reuse(self, case: _CaseJobs, case_key: str, reference: Reference) -> None:
        for job in list(case.jobs):
            job_key = self._job_key(case, job, case_key)
            if outcome := self._cache.finished(job_key):
                self._reused += 1
                self._end(case, [job], outcome, reference, case_key, job_key)

    def _open_case(self, case: _CaseJobs) -> None:
        """Start from the stored case if there is one, else from the stored data set, else from nothing."""
        self._open.add(case)
        if isinstance(case.dataset, GivenCase):
            self._loaded(case, 0, Outcome("ok", case.dataset.case))
            return
        for applied in dict.fromkeys([len(case.transforms), 0]):
            known = self._cache.known_case(case.dataset, case.seed, case.transforms[:applied])
            if known and (stored := self._cache.stored_case(*known)):
                self._continue_case(case, applied, stored, known[0])
                return
        if case.dataset.reads_local_files:
            self._loaded(case, 0, self._load_here(case))
            return
        try:
            files = self._files(case.dataset)
        except Exception as error:
            self._loaded(case, 0, Outcome("failed", reason=describe(error)))
            return
        self._load(case, 0, Load(self._catalog.handle(case.dataset), case.seed, files), None)

    def _load_here(self, case: _CaseJobs) -> Outcome:
        """With the plan's own instance, so that it can keep what it read for its other seeds and transforms."""
        dataset = case.dataset
        try:
            with self._catalog.imports_of(type(dataset)):
                return Outcome("ok", checked_case(dataset.load(case.seed, self._files(dataset)), dataset.kind, "load"))
        except Exception as error:
            return failure(error)

    def _files(self, dataset: Dataset) -> dict[str, bytes]:
        """Consecutive cases mostly share their files, which are then read and verified once."""
        self._last_files = {file: self._last_files.get(file) or fetch(file) for file in files_of(dataset)}
        return {file.path: content for file, content in self._last_files.items()}

    def _load(self, case: _CaseJobs, applied: int, task: Load | Alter, data: Case | None) -> None:
        ticket = Ticket(
            replace(task, watch=self._watch(case, case.log)),
            data,
            "cpu",
            functools.partial(self._loaded, case, applied),
        )
        self._loading[ticket] = case
        self._dispatcher.submit(ticket, self._positions[case.jobs[0]])

    def _loaded(self, case: _CaseJobs, applied: int, outcome: Outcome) -> None:
        """`applied` counts the transforms that the outcome has been through."""
        self._loading = {ticket: other for ticket, other in self._loading.items() if other is not case}
        if outcome.status == "ok":
            key = self._cache.keep_case(case.dataset, case.seed, case.transforms[:applied], outcome.value)
            if not applied:
                case.recorded_key = key
            self._continue_case(case, applied, outcome.value, key)
        else:
            doing = f"applying {case.transforms[applied - 1].name}" if applied else "loading the data"
            self._keep_log(case.log, outcome)
            self._end(case, list(case.jobs), Outcome(outcome.status, reason=f"{doing}: {outcome.reason}"))

    def _continue_case(self, case: _CaseJobs, applied: int, loaded: Case, case_key: str) -> None:
        if applied == len(case.transforms):
            self._start_jobs(case, loaded, case_key)
            return
        transform = self._catalog.handle(case.transforms[applied])
        self._load(case, applied + 1, Alter(transform, case.identity, applied), loaded)

    def _start_jobs(self, case: _CaseJobs, loaded: Case, case_key: str) -> None:
        reference = Reference.of(loaded)
        self._reuse(case, case_key, reference)
        disguise = disguised(loaded, case.identity)
        twins: dict[str, list[Job]] = {}
        for job in case.jobs:
            twins.setdefault(self._job_key(case, job, case_key), []).append(job)
        preparing: dict[str, RunningJob] = {}
        for job_key, jobs in twins.items():
            job = jobs[0]
            if reason := unavailable(job.method):
                self._end(case, jobs, Outcome("skipped", reason=reason), reference, case_key)
                continue
            device = self._device_of(job.method)
            self._running[job] = RunningJob(
                job.method,
                self._catalog.handle(job.method),
                disguise,
                self._dispatcher,
                functools.partial(self._ran, case, jobs, reference, case_key, job_key),
                identity=case.identity,
                preparing=preparing,
                protocol=job.protocol,
                device=device,
                key=self._cache.work_key(job, case_key, case.identity, device),
                priority=self._positions[job],
                benchmark=True,
                watch=self._watch(case, job_key, job),
            )

    def _watch(self, case: _CaseJobs, log: str, job: Job | None = None) -> Watch:
        label = f"{spec_text(case.dataset, *case.transforms)}, seed {case.seed}"
        rescue = self._store.rescue_path(digest(log, self._started))
        return Watch(f"{spec_text(job.method)} on {label}" if job else label, str(rescue), self._debugger)

    def _keep_log(self, log: str, outcome: Outcome) -> None:
        output = outcome.output + self._store.rescued(digest(log, self._started))
        self._store.put_log(log, clipped(output.encode()))

    def _ran(
        self, case: _CaseJobs, jobs: list[Job], reference: Reference, case_key: str, job_key: str, outcome: Outcome
    ) -> None:
        del self._running[jobs[0]]
        self._keep_log(job_key, outcome)
        if outcome.status == "ok":
            self._cache.keep_result(job_key, outcome)
        else:
            self._store.note_unfinished(job_key)
        self._end(case, jobs, outcome, reference, case_key, job_key)

    def _end(
        self,
        case: _CaseJobs,
        jobs: list[Job],
        outcome: Outcome,
        reference: Reference | None = None,
        case_key: str = "",
        job_key: str = "",
    ) -> None:
        for job in jobs:
            position = self._positions[job]
            row = make_row(self._catalog, job, position, outcome, reference, case_key, job_key, case.recorded_key)
            self._rows[job] = row = replace(row, started=self._started, log=job_key if case_key else case.log)
            self._keep_row(row)
            self._failures += (row,) * row.failed
            case.jobs.remove(job)
        if not case.jobs:
            self._open.discard(case)

    def _enforce(self, timeout: float) -> None:
        for job in list(self._running.values()):
            job.enforce(timeout)
        # Loading is no method's time, but a data set that hangs must not hold the run for ever.
        limit, now = max(timeout, MIN_LOAD_TIMEOUT), time.monotonic()
        for ticket in list(self._loading):
            if now - self._dispatcher.running.get(ticket, now) > limit:
                self._dispatcher.withdraw({ticket})
                ticket.done(Outcome("timeout", reason=f"ran past {limit:g} s"))
