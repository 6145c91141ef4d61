"""`causalbench discover`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from causalbench.api import discover as api
from causalbench.cli import questions
from causalbench.cli import recordings as shared
from causalbench.cli.common import Address, Device, Plugins, Workers, notify, results
from causalbench.cli.files import Axes, Decimal, Header, Json, Keep, Method, Missing, Seed, Sheet, show_stages
from causalbench.data.effect import DEFAULT_STEPS
from causalbench.notices import called_with
from causalbench.report.export.summary import as_lines, as_record


def discover(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="CSV, text, Excel, Parquet, NumPy or MATLAB.")],
    method: Method = api.DEFAULT_METHOD,
    lags: shared.Lags = None,
    time: shared.Time = None,
    trial: shared.Trial = None,
    columns: shared.Columns = None,
    group: shared.Group = None,
    categorical: shared.Categorical = None,
    join: Annotated[bool, typer.Option("--join", help="The files are different variables, matched on time.")] = False,
    difference: shared.Difference = False,
    adjust: shared.Adjust = "auto",
    exogenous: shared.Exogenous = None,
    controls: shared.Controls = None,
    forbid: shared.Forbid = None,
    targets: shared.Targets = None,
    fdr: shared.Fdr = 0.05,
    seed: Seed = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a page, tables, graph files and figures here.")
    ] = None,
    as_json: Json = False,
    response: questions.Responses = None,
    steps: questions.Steps = DEFAULT_STEPS,
    shape: questions.Shape = "step",
    what_if: questions.WhatIf = None,
    why: questions.Whys = None,
    robustness: questions.Robustness = False,
    residuals: questions.Residuals = False,
    paragraph: questions.Paragraph = False,
    header: Header = None,
    decimal: Decimal = None,
    date_format: shared.DateFormat = None,
    missing: Missing = None,
    keep: Keep = None,
    step: shared.Step = None,
    sheet: Sheet = None,
    axes: Axes = None,
    workers: Workers = None,
    address: Address = None,
    device: Device = "auto",
    plugins: Plugins = None,
) -> None:
    """Find which variables of a time series drive which. Several files are trials, unless --join is given."""
    keywords = shared.as_keywords(locals(), but=("files", "as_json", *questions.ONLY_PRINTED))
    keywords["what_if"] = paths = questions.read_what_if(what_if)
    asked = questions.Questions(response or [], steps, shape, paths, why or [], robustness, residuals, paragraph)
    with called_with(keywords=()):
        with show_stages() as update:
            graph = api.discover(files, **keywords, on_progress=update)
        # The graph is printed in any case, so that it is not lost to a question that cannot be answered.
        if as_json:
            record = as_record(graph, fdr)
            try:
                record |= asked.as_record(graph)
            finally:
                typer.echo(json.dumps(record, default=str))
        else:
            results.print("\n".join(as_lines(graph, fdr, results.width)), soft_wrap=True)
            for lines in asked.as_lines(graph, results.width):
                results.print("\n".join(["", *lines]), soft_wrap=True)
    if out is not None:
        notify(f"wrote report.html, the edges, graph files, figures and record to {out}")
