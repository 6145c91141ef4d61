"""A whole `run`: plan, check, tune, work, and write the tables."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path

from causalbench.engine.placement import Placement, open_executor
from causalbench.engine.scheduler import Progress, Scheduler
from causalbench.engine.tuning import trials_of, with_winners
from causalbench.errors import InputError
from causalbench.plugin.catalog import load_catalog, refresh_installed
from causalbench.registry.benchmarks import load_benchmarks
from causalbench.registry.jobs import Job, Request, case_texts, make_plan
from causalbench.registry.searches import plan_searches
from causalbench.store.folder import Store
from causalbench.store.rows import Row
from causalbench.store.tables import write_tables
from causalbench.streams import prints_to_stderr

MakeScheduler = Callable[[Sequence[Job], Callable[[Row], None]], Scheduler]
"""For these jobs, and with this place for their rows."""


@dataclass
class Run:
    request: Request
    out: str | Path
    placement: Placement
    timeout: float | None = None
    registry: str | Path | None = None
    plugins: Sequence[str | Path] = ()

    def __post_init__(self) -> None:
        if self.timeout is not None and not (isinstance(self.timeout, Real) and 0 < self.timeout < math.inf):
            raise InputError(f"--timeout takes a positive number of seconds, not {self.timeout!r}")
        if self.timeout is not None and self.placement.workers == 0:
            raise InputError("--timeout needs workers that can be stopped; leave out --workers 0")
        refresh_installed()
        self._catalog = load_catalog(self.plugins)
        known = load_benchmarks(self._catalog, self.registry)
        self._plan = make_plan(self.request, known, self._catalog)
        self._searches = plan_searches(self._plan, self.request, known, self._catalog)
        self._trials = trials_of(self._searches)
        self.store = Store(self.out)

    def preview(self) -> list[tuple[Job, str]]:
        """What would happen to each job. Whether a tuned one is cached is known only if its whole search is."""
        with self._schedulers() as scheduler:
            trials = dict(scheduler(self._trials, _discard).preview())
            decided = [one for one in self._searches if all(trials[job] == "cached" for job in trials_of([one]))]
            cached = trials_of(decided)
            rows = scheduler(cached, _discard).run(_discard)
            jobs = with_winners(self._plan.jobs, decided, dict(zip(cached, rows, strict=True)))
            waiting = {job for search in self._searches if search not in decided for job in search.jobs}
            return [(job, f"tuning, {state}") for job, state in trials.items()] + [
                (job, "after tuning" if job in waiting else state) for job, state in scheduler(jobs, _discard).preview()
            ]

    def finish(self, on_progress: Callable[[Progress], None] = lambda progress: None) -> list[Row]:
        with self._schedulers() as scheduler:
            scheduler([*self._trials, *self._plan.jobs], _discard).require_inputs()
            if self._trials:
                self.store.require_room_for_trials()
            self.store.create()
            for benchmark in self._plan.benchmarks:
                own = (job for job in self._plan.jobs if job.benchmark == benchmark.name)
                unseeded = {tuple(map(id, (job.dataset, *job.transforms))): job for job in own}.values()
                self.store.put_benchmark(benchmark, {case_texts(job.dataset, job.transforms) for job in unseeded})
            try:
                rows = self._tune_and_test(scheduler, on_progress)
            except BaseException:
                with contextlib.suppress(InputError, OSError):  # The first error is the one to show.
                    write_tables(self.store)
                raise
        write_tables(self.store)
        return rows

    def _tune_and_test(self, scheduler: MakeScheduler, on_progress: Callable[[Progress], None]) -> list[Row]:
        trials, total = self._trials, len(self._trials) + len(self._plan.jobs)
        tuning = Progress(total, reused=len(trials), ended=0)

        def on_tuning(progress: Progress) -> None:
            nonlocal tuning
            on_progress(tuning := replace(progress, total=total))

        def on_testing(progress: Progress) -> None:
            on_progress(Progress(total, tuning.reused + progress.reused, tuning.ended + progress.ended))

        rows = scheduler(trials, self.store.put_trial).run(on_tuning)
        jobs = with_winners(self._plan.jobs, self._searches, dict(zip(trials, rows, strict=True)))
        return scheduler(jobs, self.store.put_row).run(on_testing)

    @contextlib.contextmanager
    def _schedulers(self) -> Iterator[MakeScheduler]:
        """They share one executor, so a cluster starts once."""
        jobs = [*self._trials, *self._plan.jobs]
        used = {id(one): one for job in jobs for one in (job.dataset, job.method, *job.transforms)}
        # Ray reports some events on standard output, which is for results alone.
        with (
            prints_to_stderr(),
            open_executor(
                self.placement, self._catalog, list(used.values()), ray_by_default=True, timeout=self.timeout
            ) as (executor, device_of),
        ):
            yield lambda some, keep_row: Scheduler(
                some, self._catalog, self.store, executor, device_of, self.timeout, keep_row
            )


def _discard(_: object) -> None:
    pass
