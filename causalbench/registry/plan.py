"""From benchmarks and command-line specs to jobs. Every name and option is checked here, before any work."""

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

from causalbench.errors import InputError, unknown
from causalbench.notices import flag
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.component import Component, build
from causalbench.plugin.dataset import Dataset, Protocol
from causalbench.plugin.method import Method, PairLearner
from causalbench.plugin.spec import parse_options, parse_spec
from causalbench.plugin.transform import Transform
from causalbench.registry.benchmarks import Benchmark, Published, suites_of
from causalbench.registry.entries import cases_of, methods_of
from causalbench.registry.jobs import DEFAULT_METRICS, Job, Plan, Request, case_texts, options_text, require_few
from causalbench.store.rows import BenchmarkInfo, PublishedFigure

DEFAULT_BENCHMARK = "quick"
UNNAMED_BENCHMARK = "custom"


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
        cases, entered = cases_of(benchmark, request, catalog), methods_of(benchmark, request, catalog)
        datasets = list({id(case.dataset): case.dataset for case in cases}.values())
        methods = [method for method, _ in entered]
        if suite := next((one for one in request.benchmarks if one in benchmark.suites), None):
            in_suites |= {method.name: (suite, method) for method in methods}
            if not {dataset.kind for dataset in datasets} & {method.kind for method in methods}:
                continue
        else:
            _require_partners(name, datasets, methods, request)
        fitting = {kind: [method for method in methods if method.kind == kind] for kind in DEFAULT_METRICS}
        require_few(len(plan.jobs) + sum(len(fitting[case.dataset.kind]) for case in cases))
        plan.jobs.extend(
            Job(name, dataset, method, protocol, seed, chain)
            for dataset, chain, seed in cases
            for method in fitting[dataset.kind]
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


def _own_cases(benchmark: Benchmark, catalog: Catalog) -> list[list[str]]:
    try:
        cases = cases_of(benchmark, Request(seeds=[0]), catalog)
    except InputError:  # An entry that this run leaves out need not be usable here.
        return []
    return [list(case_texts(case.dataset, case.transforms)) for case in cases]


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
