"""What `discover` and `orient` share: the options that describe a file, and the wait for one method."""

import contextlib
import csv
from collections.abc import Callable, Iterator
from typing import Annotated

import typer
from rich.progress import BarColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from causalbench.cli.common import notices

Method = Annotated[str, typer.Option(metavar="SPEC", help="A method from `list`, as name or name:key=value,...")]
Seed = Annotated[int, typer.Option(metavar="S", help="The same seed gives the same answer.")]
Json = Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")]
Header = Annotated[int | None, typer.Option(metavar="LINE", help="The line that holds the names; 0 if there is none.")]
Decimal = Annotated[str | None, typer.Option(metavar=".|,", help="The decimal mark.")]
Missing = Annotated[
    list[str] | None, typer.Option(metavar="TEXT", help="One more spelling of missing, such as -1. Repeatable.")
]
Keep = Annotated[
    list[str] | None,
    typer.Option(metavar="NUMBER", help="A value such as -999 that is data, not a code for missing. Repeatable."),
]
Sheet = Annotated[
    str | None,
    typer.Option(
        "--sheet", "--array", metavar="NAME", help="The sheet of a workbook, or array of an .npz, .mat or .nc."
    ),
]


def split_names(text: str) -> list[str]:
    """Names between commas. One that holds a comma goes in double quotes."""
    return [name.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for name in row]


@contextlib.contextmanager
def show_stages() -> Iterator[Callable[[float], None]]:
    """A bar in a terminal, for the finished share of a method's current stage."""
    columns = (TimeElapsedColumn(), BarColumn(), TimeRemainingColumn(), "left in this stage")
    with Progress(
        *columns, console=notices, transient=True, disable=not notices.is_terminal, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=None)

        def update(share: float) -> None:
            if share < bar.tasks[0].completed:
                bar.reset(task)
            bar.update(task, total=1, completed=share)

        yield update
