"""Where the table is among the lines of a text file or the rows of a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

import pandas as pd

from causalbench.errors import InputError
from causalbench.notices import notice
from causalbench.userdata.readers.header import (
    FEWEST_PERIODS,
    Heading,
    find_periods,
    is_formats,
    marks_unit,
    read_headings,
)
from causalbench.userdata.readers.spellings import FLAG, VALUES, Kind, kind_of
from causalbench.userdata.readers.units import is_quantity

PROBE_ROWS = 1000
"""The header is looked for in this many rows."""

_SUMMARY = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt|mean|average|avg|median|min|max|std|count):?")


@dataclass(frozen=True)
class Layout:
    """Positions count from 0. `header` is None where the columns have no names."""

    header: int | None
    start: int
    width: int
    valued: Sequence[int]
    """The columns that mostly hold numbers or dates."""


def find_layout(rows: Sequence[Sequence[str]], source: str, header: int | None, *, quiet: bool = False) -> Layout:
    """The header and the first row of data. `header` is the user's word on it: a row counted from 1, or 0 for none."""
    filled = [index for index, row in enumerate(rows) if any(cell.strip() for cell in row)]
    if not filled:
        raise InputError(f"{source} is empty")
    if header and header - 1 not in filled:
        raise InputError(f"{source}: --header names line {header}, which is empty or not among the first {len(rows)}")
    if header is None and (across := _find_header_of_periods(rows, filled)) is not None:
        return across
    candidates = [index for index in filled if index >= (header or 0)]
    body = [rows[index] for index in candidates[len(candidates) // 2 :][-40:]]
    width = Counter(map(len, body)).most_common(1)[0][0] if body else 0
    valued = [column for column in range(width) if _holds_values([row[column] for row in body if column < len(row)])]
    if not valued and any(is_quantity(cell) for row in body for cell in row):
        return find_layout(
            [["0.0" if is_quantity(cell) else cell for cell in row] for row in rows], source, header, quiet=quiet
        )
    if not valued:
        raise InputError(f"{source} has no rows of numbers; it needs one row an observation and one column a variable")

    def kinds(index: int) -> list[Kind]:
        return [kind_of(rows[index][column]) if column < len(rows[index]) else "blank" for column in valued]

    def has_values(index: int) -> bool:
        return any(kind in VALUES for kind in kinds(index))

    def opens_data(position: int) -> bool:
        index = candidates[position]
        # A short row of numbers above the data is a note on it, such as its first and last year.
        if len(rows[index]) < max(min(width, 2), width / 3) or not has_values(index):
            return False
        # A logger's column of states holds words among its numbers.
        if "word" in kinds(index) and not (width > 2 and "date" in kinds(index) and all(rows[index][:width])):
            return False
        # Export details such as "Station;4711" look like data, until a row of names follows.
        return not any(set(kinds(later)) == {"word"} for later in candidates[position + 1 : -3][:10])

    first = next((index for position, index in enumerate(candidates) if opens_data(position)), candidates[-1])
    if header is not None:
        names = header - 1 if header else None
    elif above := [index for index in filled if index < first and _could_name(rows[index], width)][-5:]:
        names = max(above, key=lambda index: (not has_values(index), _count_names(rows[index]), index))
    else:
        names = first if _numbers_the_columns(rows[first], body) else None
    if names is not None:
        first = next((index for index in filled if index > names and has_values(index)), first)
    elif (
        header is None
        and not quiet
        and (first > filled[0] or (_has_decimals(body) and not _has_decimals([rows[first]])))
    ):
        note_no_header(source)
    return Layout(names, first, width, valued)


def _find_header_of_periods(rows: Sequence[Sequence[str]], filled: Sequence[int]) -> Layout | None:
    """Years are numbers and flagged values are words, so such a table needs a test of its own."""
    for index, below in pairwise(filled[:30]):
        periods = find_periods(rows[index])
        if periods and len(periods) < len(rows[index]) and not find_periods(rows[below]):
            return Layout(index, below, len(rows[index]), [rows[index].index(name) for name in periods])
        if sum(kind_of(cell) == "number" for cell in rows[index]) >= FEWEST_PERIODS:
            break
    return None


def find_headings(rows: Sequence[Sequence[str]], layout: Layout, names: Sequence[str]) -> list[Heading]:
    """The names of the header row, with what the rows around it add."""
    if layout.header is None or not names:
        return []
    around = [rows[layout.header - 1] if layout.header else [], *rows[layout.header + 1 : layout.start]]
    # Cells line up with the names only in a full row.
    above, *below = (row if len(row) >= len(names) else [] for row in around)
    return read_headings(above, names, below)


def _holds_values(cells: Sequence[str]) -> bool:
    kinds = Counter(map(kind_of, cells))
    return kinds["number"] + kinds["date"] > kinds["word"]


def _could_name(row: Sequence[str], width: int) -> bool:
    """Whether the row is more than a title, which has just its first cell filled."""
    is_title = width > 1 and not any(cell.strip() for cell in row[1:])
    return any(kind_of(cell) == "word" for cell in row) and not is_title and not is_formats(row)


def _count_names(row: Sequence[str]) -> float:
    """Higher for the row of names than for one of groups above it or units below it."""
    words = {cell.strip() for cell in row if kind_of(cell) == "word"}
    return sum(0.5 if marks_unit(word) or word.endswith(":") else 1 for word in words)


def _numbers_the_columns(row: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Whether the row is the 0, 1, 2, ... that a data frame without names is saved with, above decimal numbers."""
    cells = [cell.strip() for cell in row if cell.strip()]
    counts_up = len(cells) > 1 and any(cells == [str(first + step) for step in range(len(cells))] for first in (0, 1))
    return counts_up and _has_decimals(body)


def _has_decimals(rows: Sequence[Sequence[str]]) -> bool:
    return any(re.search(r"\d[.,]\d", cell) for row in rows for cell in row)


def note_no_header(source: str) -> None:
    notice(f"{source}: found no header, so the columns are x0, x1, ...; if a line holds the names, give --header LINE")


def trim(cells: pd.DataFrame, names: Sequence[Heading], source: str, word: str) -> tuple[pd.DataFrame, list[Heading]]:
    """Without empty rows, notes and totals below the data, and columns that have neither a name nor a value."""
    cells = cells[cells.notna().any(axis=1)] if cells.iloc[:, 0].hasnans else cells
    tail = [[str(cell).strip() for cell in row.dropna()] for _, row in cells.iloc[1:].tail(30).iterrows()]
    uses = Counter(cell for row in tail for cell in set(row))
    end = len(cells) - len(list(takewhile(lambda row: _is_footer(row, uses), reversed(tail))))
    if end < len(cells):
        notice(f"{source}: left out the notes or totals below the data, from {word} {cells.index[end]} on")
    cells = cells.iloc[:end]
    padded = [*names, *[Heading()] * cells.shape[1]]
    used = [column for column in range(cells.shape[1]) if padded[column].parts or cells[column].notna().any()]
    return cells[used], [padded[column] for column in used]


def _is_footer(row: Sequence[str], uses: Counter[str]) -> bool:
    # A word that other rows share is a label, such as the subject Max.
    words = [cell for cell in row if kind_of(cell) == "word" and uses[cell] == 1 and not is_quantity(cell)]
    if any(_SUMMARY.fullmatch(word.lower()) for word in words):
        return True
    has_values = any(kind_of(cell) in VALUES or re.fullmatch(rf"[-\d.,]*{FLAG}", cell) for cell in row)
    return row[0] in words and (row[0].startswith("#") or not has_values)
