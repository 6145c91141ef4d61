"""The options that `discover` and `compare` share, and their values as the Python functions take them."""

from typing import Annotated, Any

import typer

from causalbench.cli.files import split_names
from causalbench.errors import InputError


def _text(help: str, metavar: str = "a,b") -> Any:
    return typer.Option(metavar=metavar, help=help)


Lags = Annotated[int | None, typer.Option(metavar="K", help="How many steps back to look.")]
Time = Annotated[str | None, _text("The time column; `none` takes the rows as they come.", "COLUMN")]
Trial = Annotated[str | None, _text("The column that tells trials apart.", "COLUMN")]
Columns = Annotated[str | None, _text("Use only these columns.", "a,b,c")]
Group = Annotated[list[str] | None, _text("Take these columns as one variable. Repeatable.", "NAME=a,b")]
Difference = Annotated[bool, typer.Option("--difference", help="Use the changes from step to step.")]
Fdr = Annotated[float, typer.Option(metavar="RATE", help="The false discovery rate of significant edges.")]
DateFormat = Annotated[str | None, typer.Option(metavar="FORMAT", help="Such as %d/%m/%Y.")]
Step = Annotated[str | None, _text("The step for a log or a list of events, such as 5min or 0.5.", "SPAN")]
Adjust = Annotated[
    str, _text("The flaws to allow for where the data show them, such as cycles,trends.", "auto|none|KINDS")
]
Exogenous = Annotated[list[str] | None, _text("Nothing in the data causes these.")]
Controls = Annotated[list[str] | None, _text("Adjust for these, and leave them out of the graph.")]
Forbid = Annotated[list[str] | None, _text("Edges that cannot exist.", "cause:effect,...")]
Targets = Annotated[list[str] | None, _text("Look only for edges into these.")]
Categorical = Annotated[list[str] | None, _text("Columns of categories, as words or as codes.")]


def as_keywords(flags: dict[str, Any], but: tuple[str, ...]) -> dict[str, Any]:
    """A command's parameters but some, with lists split at their commas."""
    keywords = {name: value for name, value in flags.items() if name not in but}
    for name in ("exogenous", "controls", "forbid", "targets", "categorical"):
        if (texts := keywords.pop(name)) is not None:
            keywords[name] = [one for text in texts for one in split_names(text)]
    groups = _parse_groups(keywords.pop("group") or [])
    return keywords | {
        "adjust": split_names(flags["adjust"]) or flags["adjust"],
        "columns": None if flags["columns"] is None else split_names(flags["columns"]),
        "groups": groups,
        "missing": flags["missing"] or [],
        "plugins": flags["plugins"] or [],
    }


def _parse_groups(texts: list[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for text in texts:
        name, _, members = (part.strip() for part in text.partition("="))
        if not name or not members or name in groups:
            raise InputError(f"--group takes a new name and its columns, such as --group position=x,y, not {text!r}")
        groups[name] = split_names(members)
    return groups
