"""`causalbench compare`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from causalbench.api import compare as api
from causalbench.cli.common import notify, results
from causalbench.cli.files import Json, show_stages
from causalbench.cli.groups import with_groups
from causalbench.cli.recordings import RecordingFlags
from causalbench.errors import InputError
from causalbench.notices import called_with
from causalbench.report.export.differences import comparison_lines
from causalbench.report.export.folder import DIFFERENCES
from causalbench.report.export.wording import plain_records


@with_groups
def compare(
    files: Annotated[list[Path], typer.Argument(metavar="FILE [FILE]", help="Two recordings, or one with conditions.")],
    *,
    condition: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column whose values to compare.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write differences.csv here.")] = None,
    as_json: Json = False,
    flags: RecordingFlags,
) -> None:
    """Find which edges differ between two recordings, or between conditions. Subjects, if any, are the unit."""
    if len(files) > 2:
        raise InputError(f"found {len(files)} files; give two, or put all in one with --condition and --trial columns")
    with called_with(keywords=()), show_stages() as update:
        table = api.compare(*files, **flags.keywords(), condition=condition, out=out, on_progress=update)
    if as_json:
        typer.echo(json.dumps({"edges": plain_records(table), **table.attrs}))
    else:
        results.print("\n".join(comparison_lines(table, flags.fdr, results.width)), soft_wrap=True)
    if out is not None:
        notify(f"wrote {out / DIFFERENCES}")
