"""`causalbench check`."""

from collections import Counter
from typing import Annotated

import typer

from causalbench.cli.common import Plugins, Registry, notify
from causalbench.errors import InputError, unknown
from causalbench.plugin.catalog import load_catalog
from causalbench.plugin.method import unavailable
from causalbench.plugin.spec import parse_spec
from causalbench.registry.benchmarks import load_benchmarks
from causalbench.registry.entries import members_of
from causalbench.text import printable


def check(
    spec: Annotated[str, typer.Argument(metavar="NAME", help="A method, data set or transform, as a SPEC.")],
    plugin: Plugins = None,
    registry: Registry = None,
) -> None:
    """Check that a method, data set or transform keeps the plugin contract."""
    from unittest import SkipTest

    from causalbench.testing import CheckFailed, checks_for

    catalog = load_catalog(plugin or ())
    load_benchmarks(catalog, registry)  # For the commands that they declare.
    name, _ = parse_spec(spec)
    nouns = {kind.name: kind.noun for kind in reversed(catalog.components)}
    if name not in nouns:
        raise unknown("method, data set or transform", name, nouns)
    component = catalog.component(nouns[name], spec, {})
    if members := members_of(component):  # A collection has no case of its own, so its first stands for it.
        component = catalog.component(nouns[name], spec, members[0])
    if reason := unavailable(component):
        raise InputError(f"{name} {reason}")
    counts = Counter(passed=0, failed=0, skipped=0)
    undecided = False
    for one in checks_for(component, catalog):
        try:
            one()
            status, detail = "passed", ""
        except CheckFailed as failure:
            status, detail = "failed", f": {failure}"
        except SkipTest as skip:
            status, detail = "skipped", f": {skip}"
            undecided |= one.name == "orientation"
        counts[status] += 1
        typer.echo(printable(f"{status:8} {one}{detail}"))
    typer.echo(printable(f"{name}: " + ", ".join(f"{count} {status}" for status, count in counts.items())))
    if undecided:
        notify("warning: `orientation` could not tell, so the scores may be backwards; try them on data that you know")
    if counts["failed"]:
        raise typer.Exit(1)
