"""`causalbench fetch`."""

from typing import Annotated

import typer

from causalbench.cli.common import Plugins, notify
from causalbench.errors import InputError
from causalbench.plugin.catalog import load_catalog
from causalbench.plugin.downloads import data_folder
from causalbench.plugin.downloads import fetch as fetch_file
from causalbench.registry.entries import downloads_of
from causalbench.text import printable


def fetch(
    datasets: Annotated[
        list[str] | None, typer.Argument(metavar="[DATASET]...", help="SPECs of data sets; all if none is given.")
    ] = None,
    plugin: Plugins = None,
) -> None:
    """Download data sets now and verify them, for use offline."""
    catalog = load_catalog(plugin or ())
    needed = {}
    for spec in datasets or [name for name, kind in catalog.datasets.items() if not kind.reads_local_files]:
        try:
            needed[spec] = downloads_of(spec, catalog)
        except InputError as error:
            if datasets:
                raise
            notify(f"warning: {spec} is left out: {error}")
    complete = True
    for spec, downloads in needed.items():
        try:
            size = sum(len(fetch_file(download)) for download in downloads)
        except InputError as error:
            notify(f"error: {spec}: {error}")  # One dead address must not hold back the other data sets.
            complete = False
            continue
        if downloads:
            typer.echo(printable(f"{spec}: verified {len(downloads)} files, {size / 1e6:.1f} MB, in {data_folder()}"))
        elif datasets:
            typer.echo(printable(f"{spec}: generated, so there is nothing to fetch"))
    if not complete:
        raise typer.Exit(2)
