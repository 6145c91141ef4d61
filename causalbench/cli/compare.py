"""`causalbench compare`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from causalbench.api import compare as api
from causalbench.cli import recordings as shared
from causalbench.cli.common import Address, Device, Plugins, Workers, notify, results
from causalbench.cli.files import Axes, Decimal, Header, Json, Keep, Method, Missing, Seed, Sheet, show_stages
from causalbench.errors import InputError
from causalbench.notices import called_with
from causalbench.report.export.differences import comparison_lines
from causalbench.report.export.folder import DIFFERENCES
from causalbench.report.export.wording import plain_records


def compare(
    files: Annotated[list[Path], typer.Argument(metavar="FILE [FILE]", help="Two recordings, or one with conditions.")],
    condition: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column whose values to compare.")] = None,
    method: Method = api.DEFAULT_METHOD,
    lags: shared.Lags = None,
    time: shared.Time = None,
    trial: shared.Trial = None,
    columns: shared.Columns = None,
    group: shared.Group = None,
    categorical: shared.Categorical = None,
    difference: shared.Difference = False,
    adjust: shared.Adjust = "auto",
    exogenous: shared.Exogenous = None,
    controls: shared.Controls = None,
    forbid: shared.Forbid = None,
    targets: shared.Targets = None,
    fdr: shared.Fdr = 0.05,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write differences.csv here.")] = None,
    as_json: Json = False,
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
    """Find which edges differ between two recordings, or between conditions. Subjects, if any, are the unit."""
    keywords = shared.as_keywords(locals(), but=("files", "as_json"))
    if len(files) > 2:
        raise InputError(f"found {len(files)} files; give two, or put all in one with --condition and --trial columns")
    with called_with(keywords=()), show_stages() as update:
        table = api.compare(*files, **keywords, on_progress=update)
    if as_json:
        typer.echo(json.dumps({"edges": plain_records(table), **table.attrs}))
    else:
        results.print("\n".join(comparison_lines(table, fdr, results.width)), soft_wrap=True)
    if out is not None:
        notify(f"wrote {out / DIFFERENCES}")
