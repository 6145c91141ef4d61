"""Planning the tuning: which options are searched on which development cases, for which jobs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral

from causalbench.errors import InputError, unknown
from causalbench.notices import flag
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.dataset import Dataset, GivenCase
from causalbench.plugin.method import Method
from causalbench.registry.benchmarks import MAX_BUDGET, Benchmark, Tuning
from causalbench.registry.entries import cases_of
from causalbench.registry.jobs import (
    DEFAULT_METRICS,
    Job,
    Plan,
    Request,
    SeededCase,
    checked_seed,
    require_few,
    spec_text,
)
from causalbench.registry.spaces import Space

DEVELOPMENT_BENCHMARK = "development"
DEVELOPMENT_SEEDS = (1_000_000, 1_000_001, 1_000_002)
"""Beyond any that `{ count = N }` gives."""
_MAX_NAMED_CASES = 4


@dataclass(frozen=True, eq=False)
class Search:
    """One choice of one method's options."""

    space: Space
    budget: int
    cases: list[SeededCase]
    """The development cases."""
    metric: str
    sign: int
    """1 if more of the metric is better, and -1 if less is."""
    description: str
    jobs: list[Job]
    """The test jobs that the winner is to do."""

    def trial_jobs(self, method: Method) -> list[Job]:
        first = self.jobs[0]
        return [Job(first.benchmark, data, method, first.protocol, seed, chain) for data, chain, seed in self.cases]


def plan_searches(plan: Plan, request: Request, known: Mapping[str, Benchmark], catalog: Catalog) -> list[Search]:
    searches: list[Search] = []
    for info in plan.benchmarks:
        tuning = known[info.name].tuning if info.name in known else Tuning()
        if budget := _budget(request, tuning):
            jobs = [job for job in plan.jobs if job.benchmark == info.name]
            searches += _Planner(request, tuning, known, catalog).searches(jobs, budget, info.metrics)
    require_few(len(plan.jobs) + sum(int(min(one.budget, one.space.size)) * len(one.cases) for one in searches))
    return searches


def _budget(request: Request, tuning: Tuning) -> int:
    budget = tuning.budget if request.tune is None else request.tune
    if isinstance(budget, bool) or not (isinstance(budget, Integral) and 0 <= budget <= MAX_BUDGET):
        raise InputError(
            f"{flag('tune')} takes the number of settings to try, from 0 to {MAX_BUDGET:,}, not {budget!r}"
        )
    if request.tune is None and not budget and (request.tune_on or request.tune_seeds):
        raise InputError(f"development cases are for tuning; add a budget, such as {flag('tune', 8)}")
    return int(budget)


@dataclass(frozen=True)
class _Planner:
    request: Request
    tuning: Tuning
    known: Mapping[str, Benchmark]
    catalog: Catalog

    def searches(self, jobs: Sequence[Job], budget: int, metrics: Sequence[str]) -> Iterator[Search]:
        """One for each method, protocol and set of development cases, so that each size of a generator has its own."""
        for name in self.tuning.spaces:
            if name not in {*self.catalog.methods, *(job.method.name for job in jobs)}:
                raise unknown("method with a search space,", name, self.catalog.methods)
        by_case: dict[int, list[Job]] = {}
        for job in jobs:
            by_case.setdefault(id(job.dataset), []).append(job)
        methods = {id(job.method): job.method for job in jobs}
        spaces = {key: Space(method, self.tuning.spaces, self.catalog) for key, method in methods.items()}
        groups: dict[tuple[object, ...], tuple[list[SeededCase], list[Job]]] = {}
        for same_case in by_case.values():
            if tunable := [job for job in same_case if spaces[id(job.method)].options]:
                cases = self._development_cases(tunable)
                named = tuple((case.spec, case.seed) for case in cases)
                for job in tunable:
                    groups.setdefault((id(job.method), job.protocol, named), (cases, []))[1].append(job)
        for cases, group in groups.values():
            _require_apart(cases, jobs)
            yield self._search(spaces[id(group[0].method)], cases, group, budget, metrics)

    def _search(
        self, space: Space, cases: list[SeededCase], jobs: list[Job], budget: int, metrics: Sequence[str]
    ) -> Search:
        first, kind = jobs[0], jobs[0].dataset.kind
        if not cases:
            raise InputError(
                f"there are no {kind} to tune {first.method.name} on; name a data set with {flag('tune-on')}"
            )
        metric = self._metric(kind, metrics)
        sign = 1 if self.catalog.metrics[metric].higher_is_better else -1
        description = f"best of up to {budget} settings by {metric} on {_named(cases)}"
        return Search(space, budget, cases, metric, sign, description, jobs)

    def _development_cases(self, jobs: Sequence[Job]) -> list[SeededCase]:
        """For the jobs of one case: those that are named, and of its size if any is; else the same generator with
        other seeds; else those of the development benchmark.
        """
        seeds = list(dict.fromkeys(map(checked_seed, self.request.tune_seeds or self.tuning.seeds or ())))
        if self.request.tune_on or self.tuning.datasets:
            source = Benchmark.model_construct(datasets=self.tuning.datasets, seeds=seeds or DEVELOPMENT_SEEDS)
            cases = cases_of(
                source, Request(datasets=self.request.tune_on, seeds=self.request.tune_seeds), self.catalog
            )
            cases = [case for case in cases if spec_text(case.dataset) == spec_text(jobs[0].dataset)] or cases
        elif all(_draws_afresh(job.dataset) for job in jobs):
            tested = {spec_text(job.dataset, *job.transforms): job for job in jobs}.values()
            cases = [
                SeededCase(job.dataset, job.transforms, seed) for job in tested for seed in seeds or DEVELOPMENT_SEEDS
            ]
        else:
            cases = cases_of(self.known[DEVELOPMENT_BENCHMARK], Request(seeds=seeds), self.catalog)
        distinct: dict[tuple[str, int | None], SeededCase] = {}
        for case in cases:
            seed_matters = _is_seeded(case.dataset) or case.transforms
            distinct.setdefault((case.spec, case.seed if seed_matters else None), case)
        return [case for case in distinct.values() if case.dataset.kind == jobs[0].dataset.kind]

    def _metric(self, kind: str, shown: Sequence[str]) -> str:
        """The registry's choice, or the leading metric. Not a leading `fdr`, which asserting nothing would win."""
        if metric := self.tuning.metric:
            if metric not in self.catalog.metrics:
                raise unknown("metric", metric, self.catalog.metrics)
            return metric
        usual = DEFAULT_METRICS[kind][0]
        defaults = [name for names in DEFAULT_METRICS.values() for name in names]
        if sorted(shown) == sorted(defaults):  # Both kinds, and no metrics named.
            return usual
        leading = next((name for name in shown if kind in self.catalog.metrics[name].kinds), usual)
        return usual if leading == "fdr" else leading


def _is_seeded(dataset: Dataset) -> bool:
    return dataset.seeded and not isinstance(dataset, GivenCase)


def _draws_afresh(dataset: Dataset) -> bool:
    """Whether another seed gives independent data, and not another part of one recording."""
    return _is_seeded(dataset) and not dataset.real


def _require_apart(cases: Sequence[SeededCase], jobs: Sequence[Job]) -> None:
    tested: dict[int, tuple[Dataset, set[int]]] = {}
    for job in jobs:
        tested.setdefault(id(job.dataset), (job.dataset, set()))[1].add(job.seed)
    for case in cases:
        for dataset, seeds in tested.values():
            if case.dataset.name != dataset.name:
                continue
            if _draws_afresh(dataset) and case.seed in seeds:
                raise InputError(
                    f"seed {case.seed} of {dataset.name} is both tuned on and tested on; "
                    f"give other {flag('tune-seeds')}"
                )
            if not _draws_afresh(dataset) and dataset.overlaps(case.dataset):
                raise InputError(
                    f"{case.spec} holds data that methods are tested on; name another data set with {flag('tune-on')}"
                )


def _named(cases: Sequence[SeededCase]) -> str:
    specs = list(dict.fromkeys(case.spec for case in cases))
    if len(specs) > _MAX_NAMED_CASES:
        specs = [f"{len(specs)} cases of {', '.join(dict.fromkeys(case.dataset.name for case in cases))}"]
    seeds = list(dict.fromkeys(str(case.seed) for case in cases))
    return f"{'; '.join(specs)} (seed{'s' * (len(seeds) > 1)} {', '.join(seeds)})"
