"""`causalbench discover`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from causalbench.api import discover as api
from causalbench.cli.common import notify, results
from causalbench.cli.files import Json, show_stages
from causalbench.cli.groups import with_groups
from causalbench.cli.questions import Questions
from causalbench.cli.recordings import RecordingFlags
from causalbench.notices import called_with
from causalbench.report.export.summary import as_lines, as_record


@with_groups
def discover(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="CSV, text, Excel, Parquet, NumPy or MATLAB.")],
    *,
    join: Annotated[bool, typer.Option("--join", help="The files are different variables, matched on time.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a page, tables, graph files and figures here.")
    ] = None,
    as_json: Json = False,
    flags: RecordingFlags,
    asked: Questions,
) -> None:
    """Find which variables of a time series drive which. Several files are trials, unless --join is given."""
    keywords = flags.keywords()
    keywords.update(join=join, out=out, what_if=asked.paths, robustness=asked.robustness)
    with called_with(keywords=()):
        with show_stages() as update:
            graph = api.discover(files, **keywords, on_progress=update)
        # The graph is printed in any case, so that it is not lost to a question that cannot be answered.
        if as_json:
            record = as_record(graph, flags.fdr)
            try:
                record |= asked.as_record(graph)
            finally:
                typer.echo(json.dumps(record, default=str))
        else:
            results.print("\n".join(as_lines(graph, flags.fdr, results.width)), soft_wrap=True)
            for lines in asked.as_lines(graph, results.width):
                results.print("\n".join(["", *lines]), soft_wrap=True)
    if out is not None:
        notify(f"wrote report.html, the edges, graph files, figures and record to {out}")
