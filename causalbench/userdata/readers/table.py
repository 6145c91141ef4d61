"""What every format is read into, and the choices that settle an ambiguous file."""

import copy
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causalbench.errors import InputError, unknown
from causalbench.notices import listed, notice
from causalbench.userdata.readers.header import Heading
from causalbench.userdata.readers.spellings import kind_of
from causalbench.userdata.readers.units import unit_in_name


@dataclass(frozen=True)
class Dialect:
    """How a file is written. What is None is worked out from the file."""

    header: int | None = None
    """The line that holds the names, counted from 1; 0 if there is none."""
    decimal: str | None = None
    date_format: str | None = None
    missing: Sequence[str] = ()
    sheet: str | None = None
    """The sheet of a workbook, or the array of an .npz, .mat or .nc file."""
    axes: str | None = None
    """The order of an array's axes, such as "variables,steps,trials"."""
    keep: Sequence[str] = ()
    """Numbers that are data, though they look like a code for missing."""
    step: str | None = None
    """The step on which a log or a list of events is put: a number in the time's own unit, or a span such as 5min."""

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ',', not {self.decimal!r}")
        if words := [code for code in self.keep if kind_of(code) != "number"]:
            raise InputError(f"--keep takes one number, such as -999, not {words[0]!r}; repeat it for several")
        if self.header is not None and self.header < 0:
            raise InputError(f"--header must be a line number, or 0 for no header, not {self.header}")


@dataclass(frozen=True)
class Piece:
    """Rows that the source itself holds apart from the others: a trial of an array, or a table under its own header."""

    source: str
    rows: int
    title: str | None = None
    """None for a trial. For a table under its own header, what the file calls it, if anything."""


class Table:
    """Named columns of cells that are not yet interpreted. The index is each row's number in the source.

    Each of `names` is a name or a `Heading`. A column without one is called x0, x1, ... after its position. `decimal`
    is the mark that the source mostly uses, and `row_word` what it calls a row.
    """

    def __init__(
        self,
        cells: pd.DataFrame,
        names: Iterable[Any],
        source: str,
        *,
        row_word: str = "row",
        decimal: str | None = None,
        pieces: Sequence[Piece] = (),
    ) -> None:
        headings = [name if isinstance(name, Heading) else Heading([clean_name(name)]) for name in names]
        given = [clean_name(" ".join(heading.parts)) for heading in headings]
        uses = Counter(given)
        labels = [
            (name if uses[name] == 1 else f"{name} (column {position + 1})") if name else f"x{position}"
            for position, name in enumerate(given)
        ]
        if repeated := [name for name, count in Counter(labels).items() if count > 1]:
            raise InputError(f"{source}: the column name {repeated[0]!r} is used twice; give each column its own name")
        if shared := [name for name, count in uses.items() if name and count > 1]:
            notice(f"{source}: several columns are called {listed(shared)}, so each has its position added")
        self.cells = cells.set_axis(labels, axis=1)
        self.names = labels
        self.unnamed = {label for label, name in zip(labels, given, strict=True) if not name}
        self.parts = {label: [*map(clean_name, one.parts)] for label, one in zip(labels, headings, strict=True)}
        self.units = {
            label: unit
            for label, name, heading in zip(labels, given, headings, strict=True)
            if (unit := clean_name(heading.unit) or unit_in_name(name))
        }
        self.source = source
        self.row_word = row_word
        self.decimal = decimal
        self.pieces = pieces or [Piece(source, len(cells))]

    @property
    def piece_of_row(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.pieces)), [piece.rows for piece in self.pieces])

    def with_cells(self, cells: pd.DataFrame, pieces: Sequence[Piece] = ()) -> "Table":
        """A table of other rows, in some or all of the same columns."""
        table = copy.copy(self)
        table.cells, table.names, table.pieces = cells, list(cells.columns), pieces or [Piece(self.source, len(cells))]
        return table

    def place(self, row: int) -> str:
        """Where the row at this position is, for a message."""
        source = self.pieces[self.piece_of_row[row]].source if len(self.pieces) > 1 else self.source
        return f"{source}, {self.row_word} {self.cells.index[row]}"

    def match(self, name: str) -> str | None:
        """The column that the user means by `name`, whose letter case matters only where it tells two apart."""
        wanted = clean_name(name)
        if wanted in self.names:
            return wanted
        alike = [label for label in self.names if label.casefold() == wanted.casefold()]
        return alike[0] if len(alike) == 1 else None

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


def clean_name(name: Any) -> str:
    return "" if name is None else " ".join(unicodedata.normalize("NFC", str(name)).split())
