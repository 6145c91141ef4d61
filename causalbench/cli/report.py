"""`causalbench report`."""

from pathlib import Path
from typing import Annotated

import typer

from causalbench.cli.common import notify
from causalbench.cli.common import results as console
from causalbench.errors import InputError, unknown
from causalbench.plugin.catalog import load_catalog
from causalbench.store.shipped import LEADERBOARD
from causalbench.text import printable


def report(
    folders: Annotated[
        list[Path] | None, typer.Argument(metavar="[DIR]...", help="Folders that `run` wrote; several merge.")
    ] = None,
    with_: Annotated[
        str | None, typer.Option("--with", metavar=LEADERBOARD, help="Add the rivals' rows that come with the package.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write; by default the one DIR, or else ./report.")
    ] = None,
    benchmark: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Report only these benchmarks, in this order. Repeatable.")
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="Show only these methods, in this order. Repeatable.")
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="SPEC", help="Test every method against this one, and list those that beat it."),
    ] = None,
    metric: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Show these metrics, the leading one first. Repeatable.")
    ] = None,
    plugin: Annotated[
        list[Path] | None, typer.Option(metavar="FILE.py", help="Apply its metrics to the stored scores. Repeatable.")
    ] = None,
    digits: Annotated[int, typer.Option(metavar="N", min=0, max=12, help="Decimals in paper.tex.")] = 3,
    preface: Annotated[
        str, typer.Option(metavar="TEXT", help="Markdown for the top of leaderboard.md, such as the command you ran.")
    ] = "",
) -> None:
    """Write a page, tables and figures from stored results.

    The tables come as Markdown and LaTeX, and the figures as PDF, SVG and PNG. No method is run. To label a method,
    metric or benchmark, write "NAME as Label", or "NAME as latex:Label" if the label is LaTeX.
    """
    from causalbench.report.terminal import print_standings
    from causalbench.report.view import Pick, View
    from causalbench.report.write import read_results, write_report

    if with_ not in (None, LEADERBOARD):
        raise unknown("set of rows", with_, [LEADERBOARD])
    if not (folders or with_):
        raise InputError(f"name a folder that `causalbench run` wrote, or give --with {LEADERBOARD}")
    folders = folders or []
    methods, metrics, benchmarks = (tuple(map(Pick.parse, given or ())) for given in (method, metric, benchmark))
    results = read_results(folders, [pick.spec for pick in benchmarks], bool(with_))
    shown, added = tuple(pick.spec for pick in metrics), []
    if plugin or shown:
        catalog = load_catalog(plugin or ())
        added = [name for name, kind in catalog.metrics.items() if catalog.origins[kind].loose]
        if plugin and not added:
            notify("warning: --plugin gave no metric, and a report needs no other kind of plugin")
        results.measure(catalog, [name for name in catalog.metrics if name in (*shown, *added)])
    view = View(methods, Pick(against) if against else None, shown, tuple(added), metrics + benchmarks, digits)
    contents, paths = write_report(results, out or (folders[0] if len(folders) == 1 else Path("report")), preface, view)
    if with_:
        print_standings(contents.intervals, console)
    for path in paths:
        typer.echo(printable(str(path)))
