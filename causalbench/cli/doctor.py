"""`causalbench doctor`."""

import platform
from collections.abc import Iterator
from importlib import metadata

import typer

from causalbench.cli.common import Address, Plugins
from causalbench.errors import InputError
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.downloads import data_folder, local_path
from causalbench.plugin.loose import LoosePlugin
from causalbench.registry.entries import downloads_of
from causalbench.text import printable
from causalbench.version import __version__

LIBRARIES = ("numpy", "scipy", "numba", "torch", "ray", "pandas", "scikit-learn", "tigramite", "ale-py")
PROBLEM = "PROBLEM: "
TORCH_ADVICE = "install a CUDA build of torch that supports the card and its driver"


def doctor(address: Address = None, plugin: Plugins = None) -> None:
    """Report versions, plugins, devices, data and the cluster."""
    catalog = Catalog([LoosePlugin.gather(file) for file in plugin or ()])
    sections = {
        "Versions": _versions(),
        "Plugins": _plugins(catalog),
        "Devices": _devices(),
        f"Data in {data_folder()}": _data(catalog),
        "Cluster": _cluster(address, catalog),
    }
    healthy = True
    for title, lines in sections.items():
        typer.echo(printable(title))
        for line in lines:
            typer.echo(f"  {printable(line)}")
            healthy &= not line.startswith(PROBLEM)
    if not healthy:
        raise typer.Exit(1)


def _versions() -> Iterator[str]:
    yield f"causalbench {__version__}, Python {platform.python_version()}, {platform.platform()}"
    for library in LIBRARIES:
        try:
            yield f"{library} {metadata.version(library)}"
        except metadata.PackageNotFoundError:
            yield f"{library} is not installed"


def _plugins(catalog: Catalog) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for registered, origin in catalog.origins.items():
        names.setdefault(origin.label, []).append(registered.name)  # type: ignore[attr-defined]
    yield from (f"{label}: {', '.join(registered)}" for label, registered in names.items())
    for component in catalog.components:
        if reason := component.unavailable():
            yield f"{component.name} {reason}"
    yield from (PROBLEM + problem for problem in catalog.problems)


def _devices() -> Iterator[str]:
    from causalbench.engine.executor import usable_cores
    from causalbench.engine.gpus import local_gpus

    gpus, fault = local_gpus()
    yield f"{usable_cores()} usable cores, {gpus} GPUs"
    if fault:
        yield f"{PROBLEM}torch cannot use the GPU ({fault}); {TORCH_ADVICE}"


def _data(catalog: Catalog) -> Iterator[str]:
    for name in (name for name, kind in catalog.datasets.items() if not kind.reads_local_files):
        try:
            paths = [local_path(download) for download in downloads_of(name, catalog)]
        except InputError as error:
            yield f"{name}: its files are unknown ({error})"
            continue
        if paths:
            yield f"{name}: {sum(path.exists() for path in paths)} of {len(paths)} files"


def _cluster(address: str | None, catalog: Catalog) -> Iterator[str]:
    if not address:
        yield "none named; `run` starts a private one on this machine"
        return
    from causalbench.engine.cluster import joined_cluster

    _say_waiting(f"the cluster's head at {address}")
    with joined_cluster(address) as gpus:
        from causalbench.engine.nodes import INSPECTION_SECONDS, gpu_faults, inspect_nodes

        limit = f"{INSPECTION_SECONDS:g} s"
        _say_waiting(f"each node to load the plugins, for at most {limit}")
        for node in inspect_nodes(catalog, catalog.components):
            faults = [f"no answer in {limit}"] if node.differences is None else node.differences
            plugins = ", ".join(faults) or "the same plugins as here"
            line = f"{node.address}: {node.cpus:g} cores, {node.gpus:g} GPUs; {plugins}"
            yield PROBLEM + line if faults else line
        if gpus:
            _say_waiting(f"each node with a GPU to try it with torch, for at most {limit}")
        for node_address, fault in gpu_faults().items():
            yield f"{PROBLEM}{node_address}: torch cannot use the GPU ({fault}); {TORCH_ADVICE}"


def _say_waiting(for_what: str) -> None:
    typer.echo(printable(f"  waiting for {for_what}"), err=True)
