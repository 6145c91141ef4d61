"""Getting a case: from the store if it is there, and else by loading a data set and applying its transforms."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from causalbench.data.case import Case
from causalbench.engine.cache import Cache, case_identity
from causalbench.engine.dispatcher import Dispatcher
from causalbench.engine.executor import Ticket
from causalbench.engine.returns import checked_case
from causalbench.engine.tasks import Alter, Load
from causalbench.engine.watch import Watch
from causalbench.engine.worker import Outcome, failure
from causalbench.errors import InputError, describe
from causalbench.plugin.catalog import Catalog, Handle
from causalbench.plugin.dataset import Dataset, Download, GivenCase
from causalbench.plugin.downloads import fetch, files_of
from causalbench.registry.jobs import Job, SeededCase
from causalbench.store.codec import Reference

MIN_LOAD_TIMEOUT = 600.0


@dataclass(eq=False)
class CaseJobs:
    """The jobs that share a data set, its options, a seed and any transforms."""

    source: SeededCase
    identity: str
    """Without the transforms, so that all strengths of one share their random draws."""
    jobs: list[Job] = field(default_factory=list)
    """Those that have no row yet."""
    key: str = ""
    """With `reference`, that of the case once it is known."""
    reference: Reference | None = None
    recorded_key: str = ""
    """Of the case before any transform, if this run has loaded it."""


def by_case(jobs: Sequence[Job]) -> list[CaseJobs]:
    cases: dict[tuple[str, str], CaseJobs] = {}
    for job in jobs:
        case = CaseJobs(SeededCase(job.dataset, job.transforms, job.seed), case_identity(job.dataset, job.seed))
        cases.setdefault((case.identity, case.source.spec), case).jobs.append(job)
    return list(cases.values())


class Loader:
    def __init__(self, catalog: Catalog, cache: Cache, dispatcher: Dispatcher) -> None:
        self._catalog, self._cache, self._dispatcher = catalog, cache, dispatcher
        self._verified: set[Download] = set()
        self._last_files: dict[Download, bytes] = {}

    def require_inputs(self, source: SeededCase) -> None:
        for needed in (source.dataset, *source.transforms):
            if reason := needed.unavailable():
                raise InputError(f"the {needed.noun} {needed.name} {reason}")
        if source.dataset.reads_local_files and (outcome := self._load_here(source)).bad_input:
            raise InputError(outcome.reason)
        try:
            downloads = files_of(source.dataset)
        except InputError:
            return  # It fails again, and fails its own jobs, when the case is opened.
        for download in downloads:
            if download not in self._verified:
                fetch(download)
                self._verified.add(download)

    def open(self, case: CaseJobs, watch: Watch, priority: int, done: Callable[[Outcome], None]) -> None:
        """`done` gets the case as an outcome's value. By then `case` has its key and reference."""
        source = case.source
        dataset, transforms = source.dataset, source.transforms
        case.key, case.reference = "", None

        def submit(task: Load | Alter, data: Case | None, applied: int) -> None:
            self._dispatcher.submit(Ticket(task, data, "cpu", lambda outcome: ended(outcome, applied)), priority)

        def ended(outcome: Outcome, applied: int) -> None:
            if outcome.status != "ok":
                doing = f"applying {transforms[applied - 1].name}" if applied else "loading the data"
                done(Outcome(outcome.status, reason=f"{doing}: {outcome.reason}", output=outcome.output))
                return
            key = self._cache.keep_case(source._replace(transforms=transforms[:applied]), outcome.value)
            if not applied:
                case.recorded_key = key
            go_on(outcome.value, key, applied)

        def go_on(loaded: Case, key: str, applied: int) -> None:
            if applied < len(transforms):
                submit(Alter(Handle.of(transforms[applied]), case.identity, applied, watch=watch), loaded, applied + 1)
            else:
                case.key, case.reference = key, Reference.of(loaded)
                done(Outcome("ok", loaded))

        for applied in dict.fromkeys([len(transforms), 0]):
            known = self._cache.known_case(source._replace(transforms=transforms[:applied]))
            if known and (stored := self._cache.stored_case(*known)):
                return go_on(stored, known[0], applied)
        if isinstance(dataset, GivenCase):
            return ended(Outcome("ok", dataset.case), 0)
        if dataset.reads_local_files:
            return ended(self._load_here(source), 0)
        try:
            files = self._files(dataset)
        except Exception as error:
            return ended(Outcome("failed", reason=describe(error)), 0)
        submit(Load(Handle.of(dataset), source.seed, files, watch=watch), None, 0)

    def enforce(self, timeout: float) -> None:
        """Loading is no method's time, but a data set that hangs must not hold the run for ever."""
        limit, now = max(timeout, MIN_LOAD_TIMEOUT), time.monotonic()
        for ticket, started in list(self._dispatcher.running.items()):
            if isinstance(ticket.task, Load | Alter) and now - started > limit:
                self._dispatcher.withdraw({ticket})
                ticket.done(Outcome("timeout", reason=f"ran past {limit:g} s"))

    def _load_here(self, source: SeededCase) -> Outcome:
        """With the plan's own instance, so that it can keep what it read for its other seeds and transforms."""
        dataset, _, seed = source
        try:
            with self._catalog.imports_of(type(dataset)):
                return Outcome("ok", checked_case(dataset.load(seed, self._files(dataset)), dataset.kind, "load"))
        except Exception as error:
            return failure(error)

    def _files(self, dataset: Dataset) -> dict[str, bytes]:
        """Consecutive cases mostly share their files, which are then read and verified once."""
        self._last_files = {file: self._last_files.get(file) or fetch(file) for file in files_of(dataset)}
        return {file.path: content for file, content in self._last_files.items()}
