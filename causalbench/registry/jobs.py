"""From benchmarks and command-line specs to jobs. Every name and option is checked here, before any work."""

import itertools
import math
import re
import reprlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple, TypeVar, get_args

from causalbench.data.case import Case
from causalbench.errors import InputError, locate, unknown
from causalbench.notices import flag
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.component import Component, build, given_options
from causalbench.plugin.dataset import Dataset, Download, GivenCase, Protocol
from causalbench.plugin.downloads import files_of
from causalbench.plugin.method import Method, PairLearner
from causalbench.plugin.spec import THEN, format_options, format_spec, parse_options, parse_spec, split_chain
from causalbench.plugin.transform import NO_TRANSFORM, Transform
from causalbench.registry.benchmarks import Benchmark, DatasetEntry, Entry, Published, suites_of
from causalbench.store.codec import case_key
from causalbench.store.rows import BenchmarkInfo, PublishedFigure

DEFAULT_BENCHMARK = "quick"
UNNAMED_BENCHMARK = "custom"
MAX_JOBS = 1_000_000
CASE_ID_LENGTH = 8
DEFAULT_METRICS = {"series": ["auroc", "auprc"], "pairs": ["weighted_accuracy", "accuracy"]}

Item = TypeVar("Item")
Chain = tuple[Transform, ...]
"""Transforms that are applied one after the other."""


class SeededCase(NamedTuple):
    dataset: Dataset
    transforms: Chain
    seed: int

    @property
    def spec(self) -> str:
        return spec_text(self.dataset, *self.transforms)


@dataclass(frozen=True)
class Choice:
    """How tuning came by a job's method."""

    entered: Method
    """The method as the user gave it, which names the row."""
    setting: str
    description: str
    seen: frozenset[str]
    """The keys of the development cases."""


@dataclass(frozen=True, eq=False)
class Job:
    benchmark: str
    dataset: Dataset
    method: Method
    protocol: str
    seed: int
    transforms: Chain = ()
    choice: Choice | None = None


@dataclass(frozen=True)
class Request:
    """What the user asked for. Each part that is given replaces that part of the benchmarks.

    A data set, method or transform is a SPEC, a class or an instance. A data set may also be a `Case`.
    """

    benchmarks: Sequence[str] = ()
    datasets: Sequence[Any] = ()
    methods: Sequence[Any] = ()
    seeds: Sequence[int] = ()
    protocols: Sequence[str] = ()
    transforms: Sequence[Any] = ()
    tune: int | None = None
    tune_on: Sequence[Any] = ()
    tune_seeds: Sequence[int] = ()

    def __post_init__(self) -> None:
        for given in (*self.benchmarks, *self.protocols):
            if not isinstance(given, str):
                raise InputError(f"expected a name, not {reprlib.repr(given)}; give objects as methods= or datasets=")


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]
    benchmarks: list[BenchmarkInfo]


def options_text(component: Component) -> str:
    return format_options(given_options(component))


def spec_text(*components: Component) -> str:
    """The SPEC of one component, or of a chain of transforms."""
    return THEN.join(format_spec(one.name, options_text(one)) for one in components)


def case_texts(dataset: Dataset, chain: Chain) -> tuple[str, str, str]:
    """What a row has as its `dataset`, `case` and `transform`."""
    return dataset.name, options_text(dataset), spec_text(*chain)


def checked_seed(seed: Any) -> int:
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**63:
        raise InputError(f"a seed must be a whole number from 0 to 2**63 - 1, not {seed!r}")
    return int(seed)


def parse_seeds(text: str) -> list[int]:
    seeds: list[int] = []
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d{1,19})(?:\s*-\s*(\d{1,19}))?\s*", part)
        if not found or int(found[2] or found[1]) < int(found[1]):
            raise InputError(f"seeds are whole numbers or rising ranges between commas, such as 0-9,30, not {text!r}")
        first, last = int(found[1]), int(found[2] or found[1])
        require_few(len(seeds) + last - first + 1)
        seeds += range(first, last + 1)
    return seeds


def downloads_of(spec: str, catalog: Catalog) -> list[Download]:
    """The files of every case that a data set's SPEC stands for."""
    datasets = _expand([Entry(name=spec)], Dataset.noun, catalog)
    return list(dict.fromkeys(download for dataset, _ in datasets for download in files_of(dataset)))


def make_plan(request: Request, known: Mapping[str, Benchmark], catalog: Catalog) -> Plan:
    members = suites_of(known) | {name: [name] for name in known}
    for name in request.benchmarks:
        if name not in members:
            raise unknown("benchmark", name, members)
        if name not in known and request.datasets:
            raise InputError(f"{name} stands for several benchmarks; to replace data sets, name one of them")
    for protocol in request.protocols:
        if protocol not in get_args(Protocol):
            raise unknown("protocol", protocol, get_args(Protocol))
    if request.datasets and not request.benchmarks:
        # No benchmark was named, so a bare name means the method's defaults and not the default benchmark's.
        defaults = [] if request.methods else known[DEFAULT_BENCHMARK].methods
        chosen = {UNNAMED_BENCHMARK: Benchmark.model_construct(datasets=[], methods=defaults)}
    else:
        chosen = {name: known[name] for asked in request.benchmarks or [DEFAULT_BENCHMARK] for name in members[asked]}
    plan = Plan([], [])
    in_suites: dict[str, tuple[str, Method]] = {}
    for name, benchmark in chosen.items():
        entries = _expand(_narrow(benchmark.datasets, request.datasets), Dataset.noun, catalog)
        datasets = [dataset for dataset, _ in entries]
        entered = _expand(_narrow(benchmark.methods, request.methods), Method.noun, catalog)
        methods = [method for method, _ in entered]
        if suite := next((one for one in request.benchmarks if one in benchmark.suites), None):
            in_suites |= {method.name: (suite, method) for method in methods}
            if not {dataset.kind for dataset in datasets} & {method.kind for method in methods}:
                continue
        else:
            _require_partners(name, datasets, methods, request)
        for dataset, entry in entries:
            seeds, chains = _seeds(request, entry, benchmark), _chains(request, dataset, entry, benchmark, catalog)
            fitting = [method for method in methods if method.kind == dataset.kind]
            require_few(len(plan.jobs) + len(fitting) * len(seeds) * len(chains))
            plan.jobs.extend(
                Job(name, dataset, method, protocol, seed, chain)
                for chain, seed, method in itertools.product(chains, seeds, fitting)
                for protocol in _protocols(dataset, method, request.protocols or benchmark.protocols)
            )
        listed = dict.fromkeys(
            (method.name, options_text(method), protocol)
            for (method, entry), dataset in itertools.product(entered, datasets)
            if entry in benchmark.methods and method.kind == dataset.kind
            for protocol in _protocols(dataset, method, benchmark.protocols)
        )
        info = _describe(name, benchmark, datasets, catalog)
        plan.benchmarks.append(replace(info, listed=list(map(list, listed)), cases=_own_cases(benchmark, catalog)))
    for suite, method in in_suites.values():
        _require_partners(suite, [job.dataset for job in plan.jobs], [method], replace(request, datasets=()))
    if request.transforms and not any(job.dataset.kind == Transform.kind for job in plan.jobs):
        raise InputError(
            f"a transform alters series, and this run has only pairs; name a series data set with {flag('dataset')}"
        )
    return plan


def cases_of(benchmark: Benchmark, request: Request, catalog: Catalog) -> list[SeededCase]:
    return [
        SeededCase(dataset, chain, seed)
        for dataset, entry in _expand(_narrow(benchmark.datasets, request.datasets), Dataset.noun, catalog)
        for chain in _chains(request, dataset, entry, benchmark, catalog)
        for seed in _seeds(request, entry, benchmark)
    ]


def _own_cases(benchmark: Benchmark, catalog: Catalog) -> list[list[str]]:
    try:
        cases = cases_of(benchmark, Request(seeds=[0]), catalog)
    except InputError:  # An entry that this run leaves out need not be usable here.
        return []
    return [list(case_texts(case.dataset, case.transforms)) for case in cases]


def _seeds(request: Request, entry: Any, benchmark: Benchmark) -> list[int]:
    own = entry.seeds if isinstance(entry, DatasetEntry) else None
    return list(dict.fromkeys(map(checked_seed, request.seeds or own or benchmark.seeds)))


def _chains(request: Request, dataset: Dataset, entry: Any, benchmark: Benchmark, catalog: Catalog) -> list[Chain]:
    """The alternatives for one data set. In `first + second`, an entry's grid belongs to the last."""
    own = entry.transforms if isinstance(entry, DatasetEntry) else None
    if dataset.kind != Transform.kind:
        if own:
            raise InputError(f"a transform alters series, and {dataset.name} holds pairs; remove its `transforms`")
        return [()]
    chains: list[Chain] = []
    for one in _narrow(benchmark.transforms if own is None else own, request.transforms):
        links = [one]
        if isinstance(one, Entry):
            *earlier, last = split_chain(one.name) or [""]
            links = [*(Entry(name=spec) for spec in earlier), Entry(name=last, grid=one.grid)]
            links = [link for link in links if link.name != NO_TRANSFORM]
        choices = [[made for made, _ in _expand([link], Transform.noun, catalog)] for link in links]
        require_few(math.prod(map(len, choices)))
        chains += itertools.product(*choices)
    return _distinct(chains, lambda chain: chain, catalog) or [()]


def _narrow(entries: Sequence[Entry], asked: Sequence[Any]) -> Sequence[Any]:
    """The entries that the SPECs ask for, and any objects. A bare name keeps the options that the benchmark gives."""
    if not asked:
        return entries
    narrowed: list[Any] = []
    for one in asked:
        if isinstance(one, str):
            narrowed += [entry for entry in entries if parse_spec(entry.name)[0] == one] or [Entry(name=one)]
        else:
            narrowed.append(one)
    return narrowed


def _expand(entries: Sequence[Any], noun: str, catalog: Catalog) -> list[tuple[Any, Any]]:
    """Each distinct component that the entries or objects stand for, with the one that it came from."""
    made: list[tuple[Component, Any]] = []
    for entry in entries:
        if isinstance(entry, Case) and noun == Dataset.noun:
            made.append((GivenCase(entry, case_key(entry)[:CASE_ID_LENGTH]), entry))
            continue
        source, grid = entry, dict(getattr(entry, "grid", {})) if isinstance(entry, type) else {}
        if isinstance(entry, Entry):
            source, (name, options) = entry.name, parse_spec(entry.name)
            own = getattr(catalog.registered(noun, name), "grid", {})
            grid = {key: values for key, values in own.items() if key not in options} | entry.grid
        require_few(math.prod(map(len, grid.values())))
        for values in itertools.product(*grid.values()):
            chosen = dict(zip(grid, values, strict=True))
            whole = catalog.component(noun, source, chosen)
            members = [catalog.component(noun, source, chosen | own) for own in _members(whole)]
            made += [(one, entry) for one in members or [whole]]
    return _distinct(made, lambda pair: pair[:1], catalog)


def _members(component: Component) -> list[dict[str, Any]]:
    if not isinstance(component, Dataset):
        return []
    try:
        return [dict(options) for options in component.members()]
    except Exception as error:
        raise InputError(f"{component.name} cannot list its cases: {locate(error)}") from error


def _distinct(items: Sequence[Item], parts: Callable[[Item], Sequence[Component]], catalog: Catalog) -> list[Item]:
    """One item for each SPEC. Two different objects under one SPEC would share their rows."""
    kept: dict[str, Item] = {}
    for item in items:
        spec = spec_text(*parts(item))
        for one, other in zip(parts(item), parts(kept.get(spec, item)), strict=True):
            same = one is other or isinstance(one, GivenCase) or catalog.fingerprint(one) == catalog.fingerprint(other)
            if not same:
                raise InputError(f"two different {one.noun}s are called {spec}; set another `name` on one")
        kept[spec] = item
    return list(kept.values())


def require_few(jobs: int) -> None:
    if jobs > MAX_JOBS:
        raise InputError(
            f"this asks for {jobs:,} jobs and one run takes {MAX_JOBS:,}; use a smaller grid or fewer seeds"
        )


def _require_partners(name: str, datasets: Collection[Dataset], methods: Collection[Method], request: Request) -> None:
    """Refuse to drop in silence a method or data set that was asked for by name."""
    shared = {dataset.kind for dataset in datasets} & {method.kind for method in methods}
    asked: list[Component] = [
        *(methods if request.methods or not shared else ()),
        *(datasets if request.datasets else ()),
    ]
    for component in asked:
        if component.kind not in shared:
            partner, option = ("data set", "dataset") if isinstance(component, Method) else ("method", "method")
            raise InputError(
                f"{component.name} is for {component.kind}, and the benchmark {name!r} has no such {partner}; "
                f"name one with {flag(option)}"
            )


def _protocols(dataset: Any, method: Method, asked: Sequence[str]) -> Sequence[str]:
    if dataset.kind != "pairs":
        return [""]
    return list(dict.fromkeys(asked or [dataset.protocol])) if isinstance(method, PairLearner) else ["no-labels"]


def _describe(name: str, benchmark: Benchmark, datasets: Collection[Dataset], catalog: Catalog) -> BenchmarkInfo:
    kinds = dict.fromkeys(dataset.kind for dataset in datasets)
    metrics = benchmark.metrics or [metric for kind in kinds for metric in DEFAULT_METRICS[kind]]
    for metric in [*metrics, *(published.metric for published in benchmark.published)]:
        if metric not in catalog.metrics:
            raise unknown("metric", metric, catalog.metrics)
    return BenchmarkInfo(
        name=name,
        description=benchmark.description,
        metrics=metrics,
        lower_is_better=[name for name, metric in catalog.metrics.items() if not metric.higher_is_better],
        published=[figure for table in benchmark.published for figure in _figures(table, benchmark, catalog)],
        by_case=benchmark.by_case,
        count_refusals=benchmark.count_refusals,
    )


def _figures(published: Published, benchmark: Benchmark, catalog: Catalog) -> Iterator[PublishedFigure]:
    """The figures with their cases and options spelled as the result rows spell them."""
    names = {parse_spec(entry.name)[0] for entry in benchmark.datasets}
    if not published.dataset and len(names) > 1:
        raise InputError(f"the figures from {published.source!r} need `dataset`, one of {', '.join(sorted(names))}")
    dataset = published.dataset or names.pop()
    method, options = published.method, ""
    if method.partition(":")[0] in catalog.methods:
        ours = catalog.method(method)
        method, options = ours.name, options_text(ours)
    for case, value in published.values.items():
        spelled = options_text(build(catalog.registered(Dataset.noun, dataset), parse_options(case)))
        yield PublishedFigure(
            published.source, dataset, spelled, method, options, published.metric, value, published.protocol
        )
