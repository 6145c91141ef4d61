"""`causalbench logs`."""

from pathlib import Path
from typing import Annotated

import typer

from causalbench.cli.common import notify
from causalbench.errors import unknown
from causalbench.notices import counted
from causalbench.store.folder import Store
from causalbench.text import printable


def logs(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `run` wrote.")] = Path("results"),
    method: Annotated[str | None, typer.Option(metavar="NAME", help="Only this method's jobs.")] = None,
    failed: Annotated[bool, typer.Option("--failed", help="Only jobs that failed or timed out.")] = False,
) -> None:
    """Show what each job printed, and why it failed."""
    store = Store.existing(folder)
    jobs = [("", row) for row in store.rows()] + [("tuning, ", row) for row in store.trials()]
    if method and method not in (names := {name for _, row in jobs for name in (row.method, row.method_spec)}):
        raise unknown("method in these results,", method, names)
    jobs = [(stage, row) for stage, row in jobs if method in (None, row.method, row.method_spec)]
    jobs = [(stage, row) for stage, row in jobs if row.failed or not failed]
    silent = 0
    for stage, row in jobs:
        if (output := store.log(row)) or row.reason:
            typer.echo(printable(f"== {stage}{row.label}: {row.status}" + f": {row.reason}" * bool(row.reason)))
            typer.echo("\n".join(printable(line.expandtabs()) for line in output.splitlines()), nl=bool(output))
        else:
            silent += 1
    if silent or not jobs:
        notify(f"{counted(silent, 'job')} printed nothing." if jobs else f"No job {'failed' if failed else 'has run'}.")
