"""The options that `discover` and `compare` share, and their values as the Python functions take them."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from causalbench.api.arguments import DEFAULT_METHOD
from causalbench.cli.common import Address, Device, Plugins, Workers
from causalbench.cli.files import Decimal, Header, Keep, Method, Missing, Seed, Sheet, split_names
from causalbench.data.graph import DEFAULT_FDR
from causalbench.errors import InputError

_LISTS = ("exogenous", "controls", "forbid", "targets", "categorical")


def _text(help: str, metavar: str = "a,b") -> Any:
    return typer.Option(metavar=metavar, help=help)


@dataclass(frozen=True)
class RecordingFlags:
    method: Method = DEFAULT_METHOD
    lags: Annotated[int | None, _text("How many steps back to look.", "K")] = None
    time: Annotated[str | None, _text("The time column; `none` takes the rows as they come.", "COLUMN")] = None
    trial: Annotated[str | None, _text("The column that tells trials apart.", "COLUMN")] = None
    columns: Annotated[str | None, _text("Use only these columns.", "a,b,c")] = None
    group: Annotated[list[str] | None, _text("Take these columns as one variable. Repeatable.", "NAME=a,b")] = None
    categorical: Annotated[list[str] | None, _text("Columns of categories, as words or as codes.")] = None
    difference: Annotated[bool, typer.Option("--difference", help="Use the changes from step to step.")] = False
    adjust: Annotated[
        str, _text("The flaws to allow for where the data show them, such as cycles,trends.", "auto|none|KINDS")
    ] = "auto"
    exogenous: Annotated[list[str] | None, _text("Nothing in the data causes these.")] = None
    controls: Annotated[list[str] | None, _text("Adjust for these, and leave them out of the graph.")] = None
    forbid: Annotated[list[str] | None, _text("Edges that cannot exist.", "cause:effect,...")] = None
    targets: Annotated[list[str] | None, _text("Look only for edges into these.")] = None
    fdr: Annotated[float, _text("The false discovery rate of significant edges.", "RATE")] = DEFAULT_FDR
    seed: Seed = 0
    header: Header = None
    decimal: Decimal = None
    date_format: Annotated[str | None, _text("Such as %d/%m/%Y.", "FORMAT")] = None
    missing: Missing = None
    keep: Keep = None
    step: Annotated[str | None, _text("The step for a log or a list of events, such as 5min or 0.5.", "SPAN")] = None
    sheet: Sheet = None
    axes: Annotated[
        str | None, _text("The axes of an array, if not trials,steps,variables in that order.", "ORDER")
    ] = None
    workers: Workers = None
    address: Address = None
    device: Device = "auto"
    plugins: Plugins = None

    def keywords(self) -> dict[str, Any]:
        """Those that were given, with lists split at their commas."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        for name in given.keys() & _LISTS:
            given[name] = [one for text in given[name] for one in split_names(text)]
        if self.columns is not None:
            given["columns"] = split_names(self.columns)
        given["groups"] = _parse_groups(given.pop("group", []))
        return given | {"adjust": split_names(self.adjust) or self.adjust}


def _parse_groups(texts: list[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for text in texts:
        name, _, members = (part.strip() for part in text.partition("="))
        if not name or not members or name in groups:
            raise InputError(f"--group takes a new name and its columns, such as --group position=x,y, not {text!r}")
        groups[name] = split_names(members)
    return groups
