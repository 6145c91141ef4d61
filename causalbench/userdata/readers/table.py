"""What every format is read into, and what the user may say about it."""

import copy
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from causalbench.errors import InputError, unknown
from causalbench.notices import flag, listed, notice
from causalbench.userdata.readers.spellings import kind_of
from causalbench.userdata.readers.units import unit_in_name


@dataclass(frozen=True)
class Roles:
    """What the columns are for."""

    time: str | None = None
    trial: str | None = None
    columns: Sequence[str] | None = None
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    categorical: Sequence[str] = ()


@dataclass(frozen=True)
class Dialect:
    """How a file is written, under the names of the flags. What is None is worked out from the file."""

    header: int | None = None
    decimal: str | None = None
    date_format: str | None = None
    missing: Sequence[str] = ()
    sheet: str | None = None
    axes: str | None = None
    keep: Sequence[str] = ()
    step: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"{flag('decimal')} must be '.' or ',', not {self.decimal!r}")
        if words := [code for code in self.keep if kind_of(code) != "number"]:
            raise InputError(f"{flag('keep')} takes one number, such as -999, not {words[0]!r}; repeat it for several")
        if self.header is not None and self.header < 0:
            raise InputError(f"{flag('header')} must be a line number, or 0 for no header, not {self.header}")


class Table:
    """Named columns of cells that are not yet interpreted.

    A name from a header of several rows is a tuple, and a column without a name is called x0, x1, ... The index says
    where each row is from: its `origin`, which differs between trials, the `title` of its table among stacked ones,
    and its `number`. `decimal` is the mark that the source mostly uses.
    """

    def __init__(
        self, cells: pd.DataFrame, names: Iterable, source: str, units: Sequence[str] = (), decimal: str | None = None
    ) -> None:
        parts = [[*map(clean_name, name if isinstance(name, tuple) else [name])] for name in names]
        given = [clean_name(" ".join(some)) for some in parts]
        uses = Counter(given)
        self.names = [
            (name if uses[name] == 1 else f"{name} (column {position + 1})") if name else f"x{position}"
            for position, name in enumerate(given)
        ]
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise InputError(f"{source}: the column name {repeated[0]!r} is used twice; give each column its own name")
        if shared := [name for name, count in uses.items() if name and count > 1]:
            notice(f"{source}: several columns are called {listed(shared)}, so each has its position added")
        if cells.index.nlevels == 1:
            cells = cells.set_axis(places([f"{source}, row"], 1 + np.arange(len(cells))))
        self.cells, self.source, self.decimal = cells.set_axis(self.names, axis=1), source, decimal
        self.unnamed = {label for label, name in zip(self.names, given, strict=True) if not name}
        self.parts = dict(zip(self.names, parts, strict=True))
        self.units = dict(zip(self.names, map(unit_in_name, given), strict=True))
        self.units |= {label: clean_name(unit) for label, unit in zip(self.names, units, strict=False) if unit}

    def with_cells(self, cells: pd.DataFrame) -> "Table":
        table = copy.copy(self)
        table.cells, table.names = cells, list(cells.columns)
        return table

    def place(self, row: int) -> str:
        """Where the row at this position is, for a message."""
        origin, _, number = self.cells.index[[row]][0]
        return f"{origin} {number}"

    def match(self, name: str) -> str | None:
        """The column that the user means by `name`, whose letter case matters only where it tells two apart."""
        wanted = clean_name(name)
        alike = [label for label in self.names if label.casefold() == wanted.casefold()]
        return wanted if wanted in alike else alike[0] if len(alike) == 1 else None

    def under(self, name: str) -> list[str]:
        """The columns that `name` stands for: one, or in a header of several rows all those that it is a part of."""
        if label := self.match(name):
            return [label]
        wanted = clean_name(name).casefold()
        return [label for label, parts in self.parts.items() if len(parts) > 1 and wanted in map(str.casefold, parts)]

    def find(self, name: str) -> str:
        if (label := self.match(name)) is None:
            raise InputError(f"{self.source}: {unknown('column', name, self.names)}")
        return label


def places(origins: Sequence[str], numbers: Any, of_row: Any = 0, blocks: Any = 0) -> pd.MultiIndex:
    """A table's index, from each row's number, its position among the origins, and its block between comments."""
    zeros, count = np.zeros(len(numbers), int), np.max(blocks, initial=0) + 1
    titles = [f"block {number + 1}" for number in range(count)] if count > 1 else [""]
    levels = [origins, titles, range(np.max(numbers, initial=0) + 1)]
    return pd.MultiIndex(levels, [zeros + of_row, zeros + blocks, numbers], names=["origin", "title", "number"])


def end_to_end(tables: Sequence[Table]) -> Table:
    """The rows of all tables, in the columns that any of them has."""
    whole = tables[0].with_cells(pd.concat([table.cells for table in tables]))
    whole.units = {}
    for name in whole.names:
        units = {table.units.get(name, "") for table in tables} - {""}
        if len(units) > 1:
            notice(f"{name!r} has different units in different tables ({listed(sorted(units))}); none was converted")
        whole.units[name] = units.pop() if len(units) == 1 else ""
    return whole


def choose(what: str, names: Iterable[str], wanted: str | None, source: str) -> list[str]:
    """All of a file's sheets or arrays, or the one that is wanted, which for a struct means its fields."""
    names = list(names)
    if wanted is not None and not (chosen := [name for name in names if f"{name}.".startswith(f"{wanted}.")]):
        raise InputError(f"{source}: {unknown(what, wanted, names)}")
    return names if wanted is None else chosen


def clean_name(name: Any) -> str:
    return "" if name is None else " ".join(unicodedata.normalize("NFC", str(name)).split())
