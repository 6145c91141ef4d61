"""From a benchmark's entries, and what the user gives in their place, to cases and methods."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from causalbench.data.case import Case
from causalbench.errors import InputError, locate
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.component import Component
from causalbench.plugin.dataset import Dataset, Download, GivenCase
from causalbench.plugin.downloads import files_of
from causalbench.plugin.method import Method
from causalbench.plugin.spec import THEN, parse_spec, split_chain
from causalbench.plugin.transform import NO_TRANSFORM, Transform
from causalbench.registry.benchmarks import Benchmark, DatasetEntry, Entry
from causalbench.registry.jobs import Chain, Request, SeededCase, checked_seed, require_few, spec_text
from causalbench.store.codec import case_key

CASE_ID_LENGTH = 8

Item = TypeVar("Item")


def downloads_of(spec: str, catalog: Catalog) -> list[Download]:
    """The files of every case that a data set's SPEC stands for."""
    datasets = _expand([Entry(name=spec)], Dataset.noun, catalog)
    return list(dict.fromkeys(download for dataset, _ in datasets for download in files_of(dataset)))


def methods_of(benchmark: Benchmark, request: Request, catalog: Catalog) -> list[tuple[Method, Any]]:
    """Each with the entry or object that it came from."""
    return _expand(_narrow(benchmark.methods, request.methods), Method.noun, catalog)


def cases_of(benchmark: Benchmark, request: Request, catalog: Catalog) -> list[SeededCase]:
    cases: list[SeededCase] = []
    for dataset, entry in _expand(_narrow(benchmark.datasets, request.datasets), Dataset.noun, catalog):
        own_seeds = entry.seeds if isinstance(entry, DatasetEntry) else None
        seeds = dict.fromkeys(map(checked_seed, request.seeds or own_seeds or benchmark.seeds))
        chains = _chains(request, dataset, entry, benchmark, catalog)
        require_few(len(cases) + len(chains) * len(seeds))
        cases += [SeededCase(dataset, chain, seed) for chain in chains for seed in seeds]
    return cases


def _chains(request: Request, dataset: Dataset, entry: Any, benchmark: Benchmark, catalog: Catalog) -> list[Chain]:
    """The alternatives for one data set. In `first + second`, an entry's grid belongs to the last."""
    own = entry.transforms if isinstance(entry, DatasetEntry) else None
    if dataset.kind != Transform.kind:
        if own:
            raise InputError(f"a transform alters series, and {dataset.name} holds pairs; remove its `transforms`")
        return [()]
    chains: list[Chain] = []
    for one in _narrow(benchmark.transforms if own is None else own, request.transforms, _chain_name):
        links = [one]
        if isinstance(one, Entry):
            *earlier, last = split_chain(one.name) or [""]
            links = [*(Entry(name=spec) for spec in earlier), Entry(name=last, grid=one.grid)]
            links = [link for link in links if link.name != NO_TRANSFORM]
        choices = [[made for made, _ in _expand([link], Transform.noun, catalog)] for link in links]
        require_few(math.prod(map(len, choices)))
        chains += itertools.product(*choices)
    return _distinct(chains, lambda chain: chain, catalog) or [()]


def _name(spec: str) -> str:
    return parse_spec(spec)[0]


def _chain_name(chain: str) -> str:
    return THEN.join(map(_name, split_chain(chain)))


def _narrow(entries: Sequence[Entry], asked: Sequence[Any], name_of: Callable[[str], str] = _name) -> Sequence[Any]:
    """The entries that the SPECs ask for, and any objects. A bare name keeps the options that the benchmark gives."""
    if not asked:
        return entries
    narrowed: list[Any] = []
    for one in asked:
        if isinstance(one, str):
            narrowed += [entry for entry in entries if name_of(entry.name) == one] or [Entry(name=one)]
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
            members = [catalog.component(noun, source, chosen | own) for own in members_of(whole)]
            made += [(one, entry) for one in members or [whole]]
    return _distinct(made, lambda pair: pair[:1], catalog)


def members_of(component: Component) -> list[dict[str, Any]]:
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
