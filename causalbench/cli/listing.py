"""`causalbench list` and `causalbench info`."""

from collections.abc import Iterable, Sequence
from typing import Annotated

import typer
from rich.table import Table

from causalbench.cli.common import Plugins, Registry, results
from causalbench.errors import unknown
from causalbench.plugin import manual
from causalbench.plugin.catalog import load_catalog
from causalbench.plugin.component import Component
from causalbench.plugin.spec import format_options
from causalbench.registry.benchmarks import Benchmark, DatasetEntry, Entry, load_benchmarks, suites_of
from causalbench.text import printable


def list_all(registry: Registry = None, plugin: Plugins = None) -> None:
    """List the benchmarks, methods, data sets, transforms and metrics."""
    catalog = load_catalog(plugin or ())
    benchmarks = load_benchmarks(catalog, registry)
    _section("Benchmarks", [(name, one.description) for name, one in benchmarks.items()])
    _section("Suites", [(name, ", ".join(members)) for name, members in suites_of(benchmarks).items()])
    for title, table in (("Methods", catalog.methods), ("Data sets", catalog.datasets)):
        for kind in ("series", "pairs"):
            _section(
                f"{title} for {kind}", [(name, _line(one)) for name, one in sorted(table.items()) if one.kind == kind]
            )
    _section("Transforms", [(name, _line(one)) for name, one in sorted(catalog.transforms.items())])
    _section("Metrics", [(name, manual.summary(metric)) for name, metric in catalog.metrics.items()])


def info(
    name: Annotated[str, typer.Argument(help="A name from `list`.")], registry: Registry = None, plugin: Plugins = None
) -> None:
    """Describe a benchmark, method, data set, transform or metric: its options, citation and terms."""
    catalog = load_catalog(plugin or ())
    benchmarks = load_benchmarks(catalog, registry)
    suites = suites_of(benchmarks)
    names = {*benchmarks, *suites, *catalog.methods, *catalog.datasets, *catalog.transforms, *catalog.metrics}
    if name not in names:
        raise unknown("name", name, names)
    for member in [name] if name in benchmarks else suites.get(name, ()):
        _describe_benchmark(member, benchmarks[member])
    for component in catalog.components:
        if component.name == name:
            _describe_component(f"{component.noun.capitalize()} {name}", component)
    if name in catalog.metrics:
        _section(f"Metric {name}", [(manual.summary(catalog.metrics[name]),)])


def _line(component: type[Component]) -> str:
    reason = component.unavailable()
    return manual.summary(component) + (f" Unavailable: it {reason}" if reason else "")


def _section(title: str, rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
    for row in rows:
        table.add_row(*map(printable, row))
    for column in table.columns:
        column.overflow = "fold"
    if table.row_count:
        results.print(printable(title), style="bold")
        results.print(table)
        results.print()


def _describe_component(title: str, component: type[Component]) -> None:
    reason = component.unavailable()
    _section(title, [*manual.facts(component).items(), *([("Unavailable", f"it {reason}")] if reason else [])])
    results.print("\n".join(map(printable, manual.description(component).splitlines())), end="\n\n", soft_wrap=True)
    _section("Options", [(f"{option.name}={option.default}", option.help) for option in manual.options(component)])


def _describe_benchmark(name: str, benchmark: Benchmark) -> None:
    def spelled(entry: Entry) -> str:
        text = entry.name + (f" over {format_options(entry.grid)}" if entry.grid else "")
        if isinstance(entry, DatasetEntry) and entry.seeds:
            text += f", with its own seeds {_seeds(entry.seeds)}"
        if isinstance(entry, DatasetEntry) and entry.transforms is not None:
            text += f", with its own transforms: {'; '.join(map(spelled, entry.transforms)) or 'none'}"
        return text

    rows = [
        ("About", benchmark.description),
        *(("Data set", spelled(entry)) for entry in benchmark.datasets),
        *(("Transform", spelled(entry)) for entry in benchmark.transforms),
        *(("Method", spelled(entry)) for entry in benchmark.methods),
        ("Seeds", _seeds(benchmark.seeds)),
        ("Protocols", ", ".join(benchmark.protocols)),
        ("Tuning budget", str(benchmark.tuning.budget or "")),
        *(("Tuned on", spelled(entry)) for entry in benchmark.tuning.datasets),
        ("Metrics", ", ".join(benchmark.metrics)),
        *(("Published", source) for source in dict.fromkeys(table.source for table in benchmark.published)),
    ]
    _section(f"Benchmark {name}", [row for row in rows if row[1]])


def _seeds(seeds: Sequence[int]) -> str:
    counted = len(seeds) > 3 and all(seed == place for place, seed in enumerate(seeds))
    return f"0 to {seeds[-1]}" if counted else ", ".join(map(str, seeds))
