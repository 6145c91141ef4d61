"""Options and consoles that several commands share."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from causalbench.text import printable

Workers = Annotated[int | None, typer.Option(metavar="N", help="How many Ray actors to use; 0 stays in this process.")]
Address = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Join the Ray cluster with this head.")]
Device = Annotated[str, typer.Option(metavar="auto|cpu|cuda", help="Where methods that can use a GPU run.")]
Plugins = Annotated[
    list[Path] | None, typer.Option("--plugin", metavar="FILE.py", help="Load a plugin from a file. Repeatable.")
]
Registry = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A registry file with benchmarks or commands of your own.")
]

# Without markup, users' names are printed as they are.
results = Console(markup=False, highlight=False, emoji=False)
notices = Console(markup=False, highlight=False, emoji=False, stderr=True)


def notify(message: str) -> None:
    """One unbroken line on standard error."""
    notices.print(printable(message), soft_wrap=True)
