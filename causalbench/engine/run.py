"""A whole `run`: plan, check, tune, work, and write the tables."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path

from causalbench.engine.placement import Placement, open_dispatcher
from causalbench.engine.scheduler import Progress, Scheduler
from causalbench.engine.tuning import Tuner
from causalbench.engine.watch import RECORDER, Debugger
from causalbench.errors import InputError
from causalbench.notices import flag, notice
from causalbench.plugin.catalog import load_catalog, refresh_installed
from causalbench.registry.benchmarks import load_benchmarks
from causalbench.registry.jobs import Job, Request, case_texts
from causalbench.registry.plan import make_plan
from causalbench.registry.searches import plan_searches
from causalbench.store.folder import ForgetfulStore, Store
from causalbench.store.rows import Row
from causalbench.store.tables import write_tables
from causalbench.streams import prints_to_stderr


@dataclass
class Run:
    request: Request
    out: str | Path
    placement: Placement
    timeout: float | None = None
    registry: str | Path | None = None
    plugins: Sequence[str | Path] = ()
    force: bool = False
    pdb: bool = False

    def __post_init__(self) -> None:
        if self.timeout is not None and not (isinstance(self.timeout, Real) and 0 < self.timeout < math.inf):
            raise InputError(f"{flag('timeout')} takes a positive number of seconds, not {self.timeout!r}")
        if self.pdb:
            if self.placement.workers or self.placement.address or self.timeout:
                raise InputError(
                    f"{flag('pdb')} runs every job in this process; leave out {flag('workers')}, "
                    f"{flag('address')} and {flag('timeout')}"
                )
            self.placement = replace(self.placement, workers=0)
        if self.timeout is not None and self.placement.workers == 0:
            raise InputError(f"{flag('timeout')} needs workers that can be stopped; leave out {flag('workers', 0)}")
        refresh_installed()
        self._catalog = load_catalog(self.plugins)
        known = load_benchmarks(self._catalog, self.registry)
        self._plan = make_plan(self.request, known, self._catalog)
        self._searches = plan_searches(self._plan, self.request, known, self._catalog)
        self.store = Store(self.out)

    def preview(self) -> list[tuple[Job, str]]:
        """What would happen to each job. A search is followed as far as it is cached."""
        states: list[tuple[Job, str]] = []
        tuned: dict[Job, Job] = {}
        with self._scheduler(self.store) as scheduler:

            def previewed(jobs: Sequence[Job]) -> list[tuple[Job, str]]:
                found = scheduler.preview(jobs)
                return [(job, "to run" if self.force and state == "cached" else state) for job, state in found]

            for tuner in map(Tuner, self._searches):
                while jobs := tuner.jobs():
                    states += [(job, f"tuning, {state}") for job, state in previewed(jobs)]
                    if any(state != "tuning, cached" for _, state in states[-len(jobs) :]):
                        later = tuner.search.trial_jobs(tuner.search.space.method) * (tuner.later_jobs // len(jobs))
                        states += [(job, "tuning, with a setting yet to be chosen") for job in later]
                        break
                    tuner.tell(scheduler.run(jobs))
                else:
                    tuned |= tuner.tuned_jobs()
            waiting = {job for search in self._searches for job in search.jobs} - tuned.keys()
            tests = previewed([tuned.get(job, job) for job in self._plan.jobs])
        return states + [(job, "after tuning" if job in waiting else state) for job, state in tests]

    def finish(self, on_progress: Callable[[Progress], None] = lambda progress: None) -> list[Row]:
        tuners = list(map(Tuner, self._searches))
        with self._scheduler(ForgetfulStore(self.out) if self.force else self.store) as scheduler:
            scheduler.require_inputs([*(job for one in tuners for job in one.jobs()), *self._plan.jobs])
            if tuners:
                self.store.require_room_for_trials()
            self.store.create()
            for benchmark in self._plan.benchmarks:
                own = (job for job in self._plan.jobs if job.benchmark == benchmark.name)
                unseeded = {tuple(map(id, (job.dataset, *job.transforms))): job for job in own}.values()
                self.store.put_benchmark(benchmark, {case_texts(job.dataset, job.transforms) for job in unseeded})
            try:
                rows = self._tune_and_test(tuners, scheduler, on_progress)
            except BaseException:
                with contextlib.suppress(InputError, OSError):  # The first error is the one to show.
                    write_tables(self.store)
                raise
        write_tables(self.store)
        return rows

    def _tune_and_test(
        self, tuners: Sequence[Tuner], scheduler: Scheduler, on_progress: Callable[[Progress], None]
    ) -> list[Row]:
        """In each round, every search tries one setting. No test case is opened until all have ended."""
        while any(trials := [tuner.jobs() for tuner in tuners]):
            later = sum(tuner.later_jobs for tuner in tuners) + len(self._plan.jobs)
            keep_trial = functools.partial(self.store.put_row, shelf="trials")
            rows = iter(scheduler.run([job for jobs in trials for job in jobs], keep_trial, on_progress, later))
            for tuner, jobs in zip(tuners, trials, strict=True):
                if jobs:
                    tuner.tell([next(rows) for _ in jobs])
        if lost := len(scheduler.failures):
            notice(f"{lost} of {scheduler.rows_made} tuning jobs did not finish; tuning.csv says why")
        tuned = {job: winner for tuner in tuners for job, winner in tuner.tuned_jobs().items()}
        return scheduler.run([tuned.get(job, job) for job in self._plan.jobs], self.store.put_row, on_progress)

    @contextlib.contextmanager
    def _scheduler(self, store: Store) -> Iterator[Scheduler]:
        trials = [job for search in self._searches for job in search.trial_jobs(search.space.method)]
        used = [one for job in [*trials, *self._plan.jobs] for one in (job.dataset, job.method, *job.transforms)]
        used += [method for search in self._searches for method in search.space.samples]
        components = list({id(one): one for one in used}.values())
        dispatching = open_dispatcher(
            self.placement, self._catalog, components, ray_by_default=True, store=store, timeout=self.timeout
        )
        # Ray reports some events on standard output, which is for results alone.
        with prints_to_stderr(), contextlib.closing(RECORDER), dispatching as (dispatcher, device_of):
            yield Scheduler(self._catalog, store, dispatcher, device_of, self.timeout, Debugger() if self.pdb else None)
