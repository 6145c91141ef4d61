"""CSV, TSV and whitespace tables, alone or stacked under repeated headers."""

import codecs
import contextlib
import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, compress, repeat
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow

from causalbench.errors import InputError
from causalbench.notices import flag, notice
from causalbench.userdata.readers.layout import Layout, find_layout, is_note, may_lack_header, read_headings
from causalbench.userdata.readers.levels import spell
from causalbench.userdata.readers.spellings import MISSING, VALUES, decimal_mark, kind_of, tidy
from causalbench.userdata.readers.table import Dialect, Table, end_to_end, places
from causalbench.userdata.screening.limits import check_shape

_PROBE = 1000
"""The header is looked for in this many lines."""
_SPACES = " "
_FIRST_CELL = rb"[\s,;|#]*[^\s,;|]+[\s,;|]"
_IDENTIFIER = re.compile(r"0\d{4,}")
"""A number such as a gauge's, whose leading zero belongs to its name."""
_COMMENT = re.compile(rb'^#(?!N/?[AV]\b|[A-Z/0]+[!?]|##)[^\n"]*$', re.MULTILINE)
"""A line that begins with #, unless that is a spreadsheet's error or the line may end a quoted cell."""
_VALUES_PER_CHUNK = 1_000_000
# Only a short cut: `read_numbers` knows every spelling, but is slower than pandas.
_COMMON_MISSING = ["NA", "NaN", "nan", "null", "NULL", *(mark for mark in MISSING if not mark.isalpha()), "N/A", "#N/A"]


class Text:
    """UTF-8 whose lines are found by number, since a million of them as objects would cost more than their parsing."""

    def __init__(self, content: bytes, source: str, line_word: str = "line", separator: str | None = None) -> None:
        self.content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content
        self.starts = [0, *accumulate(map(len, io.BytesIO(self.content)))]
        self.count, self.source, self.line_word = len(self.starts) - 1, source, line_word
        self.separator = separator or _find_separator(self.lines(0, _PROBE).decode())

    def lines(self, start: int, stop: int) -> bytes:
        return self.content[self.starts[start] : self.starts[min(stop, self.count)]]

    def has_open_quote(self, index: int) -> bool:
        return self.lines(index, index + 1).count(b'"') % 2 == 1

    def rows(self, start: int, stop: int) -> list[list[str]]:
        """One row a line. The lines that continue a quoted cell give empty rows."""
        lines = [line.decode() for line in self.lines(start, stop).splitlines(keepends=True)]
        if self.separator == _SPACES:
            lines = [line.replace("\t", " ").strip() for line in lines]
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        rows: list[list[str]] = []
        for row in reader:
            rows += [row] + [[]] * (reader.line_num - len(rows) - 1)
        return rows

    def row(self, index: int) -> list[str]:
        return self.rows(index, index + 1)[0]

    def place(self, index: int) -> str:
        return f"{self.source}, {self.line_word} {index + 1}"


def read_delimited(path: Path, source: str, dialect: Dialect) -> Table:
    return read_text(Text(read_utf8(path, source), source), dialect)


def read_utf8(path: Path, source: str) -> bytes:
    """Excel marks UTF-16, and what it saves on Windows without a mark is seldom valid UTF-8."""
    content = path.read_bytes()
    marked = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ["utf-16"] if marked else [] if b"\0" in content[:8] else ["utf-8", "cp1252"]:
        with contextlib.suppress(UnicodeError):
            return content if content.isascii() else content.decode(encoding).replace("\ufeff", "").encode()
    raise InputError(f"{source} is not text in UTF-8, UTF-16 or Windows-1252; save it as a UTF-8 CSV file")


def read_text(text: Text, dialect: Dialect) -> Table:
    probe, count = text.rows(0, _PROBE), text.count
    check_shape(count - _PROBE, max(map(len, probe), default=0), text.source)
    layout = find_layout(probe, text.source, dialect.header)
    opening = layout.header is not None and re.match(_FIRST_CELL, text.lines(layout.header, layout.header + 1))
    alike = compress(range(count), map(text.content.startswith, repeat(opening[0]), text.starts)) if opening else ()
    repeats = [index for index in alike if index > layout.start and {*map(kind_of, text.row(index))}.isdisjoint(VALUES)]

    tables, notes, start = [], [], 0
    for header, following in zip([layout.header or 0, *repeats], [*repeats, count], strict=True):
        stop = following
        while stop > 1 + (header if start else layout.start) and _is_note(text, stop - 1, following, layout):
            stop -= 1
        if stop > header + 1 or not start:
            tables.append(_read_table(text, start, stop, header - start + 1 if start else dialect.header, dialect))
            above = (" ".join(" ".join(text.row(index)).strip("# ").split()) for index in range(start, header))
            notes.append([*filter(None, above)])
        start = stop
    if below := [index for index in range(start, count) if "".join(text.row(index)).strip()]:
        notice(f"{text.place(below[0])}: left out the notes or totals below the data, from here on")
    return tables[0] if len(tables) == 1 else _stack(tables, notes)


def _find_separator(start: str) -> str:
    unquoted = re.sub(r'(?<![^\s,;|])"[^"]*"', "0", start)
    # The notes of a small table may have more lines than its data, but fewer digits.
    digits = {line: sum(map(line.count, "0123456789")) for line in unquoted.splitlines() if line.strip()}
    usual = min(sorted(digits.values())[-3:], default=0)
    filled = [line for line, count in digits.items() if count >= usual / 4]
    body = filled[len(filled) // 2 :][-40:]

    def is_tidy(rows: Sequence[Sequence[str]]) -> bool:
        even = len({len(row) for row in rows}) == 1 and len(rows[0]) > 1
        return even and all(kind_of(cell) != "word" for row in rows for cell in row[:50])

    for separator in "\t;|,":
        if sum(separator in line for line in body) > len(body) / 2:
            # Tabs may be mere padding, and commas may be decimal marks.
            spaced = not is_tidy([line.split(separator) for line in body]) and is_tidy([line.split() for line in body])
            return _SPACES if spaced else separator
    return _SPACES


def _is_note(text: Text, index: int, following: int, layout: Layout) -> bool:
    above = text.lines(max(index - 30, layout.start), index).decode()
    is_in_cell = text.has_open_quote(index)
    return not is_in_cell and is_note(text.row(index), above, layout, before_header=following < text.count)


def _read_table(text: Text, start: int, stop: int, header: int | None, dialect: Dialect) -> Table:
    rows = text.rows(start, min(stop, start + _PROBE))
    layout = find_layout(rows, text.source, header)
    names = _names(text, rows, layout, start, given=bool(header))
    if not names and header is None and (layout.header is not None or may_lack_header(rows, layout)):
        notice(f"{text.source}: found no header, so the columns are x0, x1, ...; {flag('header')} names its line")
    if layout.is_doubtful:
        notice(
            f"{text.place(start + layout.start - 1)}: passed over, as only words; {flag('header')} makes it the names"
        )
    sample = [row[:100] for row in rows[layout.start :][:100]]
    decimal = dialect.decimal or decimal_mark(tidy(cell) for row in sample for cell in row)
    # Where 1.234 might be a thousand and more, pandas must leave it as text.
    mark = decimal or ("," if text.separator == ";" else ".")
    identifiers = {column for row in sample for column, cell in enumerate(row) if _IDENTIFIER.fullmatch(cell)}
    below = replace(layout, start=start + layout.start, width=max(layout.width, len(names)))
    cells = _parse(text, below, stop, mark, identifiers)
    headings = read_headings(rows, layout.header or 0, layout.start, names) + [((), "")] * cells.shape[1]
    used = [column for column in cells if headings[column][0] or cells[column].notna().any()]
    parts, units = zip(*(headings[column] for column in used), strict=True)
    lines, blocks = cells.index.to_numpy(), np.zeros(len(cells), int)
    for row in np.flatnonzero(np.diff(lines) > 1):
        blocks[row + 1] = bool(_COMMENT.search(text.lines(lines[row] + 1, lines[row + 1])))
    index = places([f"{text.source}, {text.line_word}"], lines + 1, 0, blocks.cumsum())
    return Table(cells[used].set_axis(index), parts, text.source, units, decimal)


def _names(text: Text, rows: Sequence[Sequence[str]], layout: Layout, offset: int, *, given: bool) -> list[str]:
    if layout.header is None:
        return []
    first, *others = rows[layout.header]
    spaced = text.separator == _SPACES
    names = others if spaced and first in ("#", "%") else [re.sub(r"^# ?(?=\w)", "", first), *others]
    data = [row for row in rows[layout.start :][:20] if len(row) == layout.width]
    needed = max((column + 1 for row in data for column, cell in enumerate(row) if cell.strip()), default=0)
    # R writes no name above its row labels, which are words or rising numbers.
    labels = [float(row[0]) if row[0].isdecimal() else np.nan for row in data if kind_of(row[0]) == "number"]
    if len(names) == needed - 1 and (np.diff(labels) > 0).all():
        return ["", *names]
    if len(names) == needed or (len(names) > needed and not spaced):
        return names
    if spaced and not given:
        return []  # The words are those of a title, or names with spaces in them.
    raise InputError(
        f"{text.place(offset + layout.header)} has {len(names)} names, but the rows have {needed} fields; "
        f"quote any cell that holds the separator, or give the line of the names with {flag('header')} (0 for none)"
    )


def _parse(text: Text, layout: Layout, stop: int, decimal: str, as_text: set[int]) -> pd.DataFrame:
    """The cells of the lines that are neither empty nor comments, indexed by line."""
    start, width = layout.start, layout.width
    lines: bytes | memoryview = memoryview(text.content)[text.starts[start] : text.starts[stop]]
    if 0 in layout.valued and text.content.find(b"#", text.starts[start], text.starts[stop]) >= 0:
        lines = _COMMENT.sub(b"", lines)
    columns = range(max(width + 1, len(text.row(start))))
    try:
        chunks = pd.read_csv(
            pyarrow.BufferReader(lines),
            sep=r"\s+" if text.separator == _SPACES else text.separator,
            names=columns,
            index_col=False,
            decimal=decimal,
            dtype=dict.fromkeys(as_text, object),
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            # A NaN in the first column stays text for now, which tells a missing step from an empty line.
            na_values=dict.fromkeys(columns, _COMMON_MISSING) | {0: [""]},
            chunksize=_VALUES_PER_CHUNK // width,
            low_memory=False,
        )
        cells = pd.concat(chunks)
    except pd.errors.ParserError as error:
        if "out of memory" in str(error):
            raise MemoryError from error
        if surplus := re.search(r"in line (\d+), saw", str(error)):
            raise _ragged(text, start + int(surplus[1]) - 1, "more") from None
        raise InputError(f"{text.source}: a quotation mark is never closed; remove it, or add the second") from error
    spans = np.ones(len(cells), int)
    for _, column in cells.select_dtypes(exclude="number").items() if len(cells) < stop - start else ():
        spans += column.astype("string").str.count("\n").to_numpy(int, na_value=0)
    cells = cells.set_axis(start + np.cumsum(spans) - spans)
    cells = cells[cells.notna().any(axis=1)] if cells[0].hasnans else cells

    # A field too many or too few would move the values after it into the wrong columns.
    if (is_long := cells.loc[:, width:].notna().any(axis=1)).any():
        raise _ragged(text, is_long.idxmax(), "more")
    last = cells[width - 1]
    if last.notna().any() and (text.separator == _SPACES or last.dtype.kind == "f"):
        # The last row may be cut short, as a logger leaves it.
        for index in last.index[:-1][last.isna().to_numpy()[:-1]]:
            if len(text.row(index)) < width and not text.has_open_quote(index):
                raise _ragged(text, index, "fewer")
    return cells


def _ragged(text: Text, index: int, more_or_fewer: str) -> InputError:
    fix = "quote any cell that holds the separator, and write NaN for each gap"
    return InputError(f"{text.place(index)} has {more_or_fewer} fields than the other rows; {fix}")


def _stack(tables: Sequence[Table], notes: Sequence[Sequence[str]]) -> Table:
    """Each table's title is a column that is fixed in it, such as a site's number, or else a line above it."""
    shared = [name for name in tables[0].names if all(name in one.names and len(one.cells) > 1 for one in tables)]
    values = [[spell(table.cells[name])[1] for table in tables] for name in shared]
    choices = [[own[0] for own in column] for column in values if all(len(own) == 1 for own in column)]
    choices += [[own[-height] for own in notes] for height in range(min(map(len, notes)), 0, -1)]
    untitled = [f"table {number + 1}" for number in range(len(tables))]
    titles = next((titles for titles in choices if len(set(titles)) == len(tables)), untitled)
    for table, title in zip(tables, titles, strict=True):
        table.cells = table.cells.rename(index=dict.fromkeys(table.cells.index.levels[1], title), level="title")
    return end_to_end(tables)
