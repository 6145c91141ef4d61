"""CSV, TSV and whitespace tables."""

import csv
import io
import re
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd

from causalbench.errors import InputError
from causalbench.userdata.readers.layout import PROBE_ROWS, Layout, find_headings, find_layout, note_no_header, trim
from causalbench.userdata.readers.sections import MOST_NOTES, Section, find_sections, gather
from causalbench.userdata.readers.spellings import MISSING, decimal_mark, kind_of, tidy
from causalbench.userdata.readers.table import Dialect, Table
from causalbench.userdata.screening.limits import check_shape

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SPACES = " "
_IDENTIFIER = re.compile(r"0\d{4,}")
"""A number such as a gauge's, whose leading zero belongs to its name."""
_VALUES_PER_CHUNK = 1_000_000
# Only a short cut: `read_numbers` knows every spelling, but is slower than pandas.
_COMMON_MISSING = ["NA", "NaN", "nan", "null", "NULL", *(mark for mark in MISSING if not mark.isalpha()), "N/A", "#N/A"]


@dataclass(frozen=True)
class _Text:
    path: Path
    source: str
    encoding: str
    separator: str

    def lines(self) -> Generator[str, None, None]:
        with self.path.open(encoding=self.encoding) as file:
            yield from file


class _Stream(io.RawIOBase):
    """Lines as a file, which is what pandas reads. Given more than it asks for, it copies the surplus at every read."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines, self._waiting = lines, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._waiting.readinto(buffer):
            return count
        self._waiting = io.BytesIO("".join(islice(self._lines, PROBE_ROWS)).encode())
        return self._waiting.readinto(buffer)


def read_delimited(path: Path, source: str, dialect: Dialect) -> list[Table]:
    text = _Text(path, source, _encoding(path, source), _SPACES)
    probe = _probe(text.lines())
    text = replace(text, separator=_find_separator(probe))
    rows = _split(probe, text.separator)
    check_shape(0, max(map(len, rows), default=0), source)
    sections = _find_sections(text, probe, find_layout(rows, source, dialect.header, quiet=True))
    tables, position = [], 0
    with closing(text.lines()) as lines:
        for section in sections:
            own = islice(lines, section.rows.start - position, section.rows.stop - position)
            tables.append(_read_section(text, own, section, dialect))
            position = section.rows.stop
    return gather(tables, sections)


def _probe(lines: Iterator[str]) -> list[str]:
    return [line.lstrip("\ufeff") for line in islice(lines, PROBE_ROWS)]


def _find_sections(text: _Text, probe: Sequence[str], layout: Layout) -> list[Section]:
    """In one pass, which keeps only the lines that may be a header or a note."""
    header = "" if layout.header is None else probe[layout.header]
    first_name = re.match(r"\W*\w+\W", header)
    openings = (first_name[0], "\ufeff" + first_name[0]) if first_name else ()
    kept, alike = dict(enumerate(probe)), []
    recent: deque[tuple[int, str]] = deque(maxlen=MOST_NOTES + 1)
    for numbered in enumerate(text.lines()):
        recent.append(numbered)
        if numbered[1].startswith(openings) and numbered[0] >= layout.start:
            alike.append(numbered[0])
            kept.update(recent)
            recent.clear()
    kept.update(recent)
    count = max(kept) + 1
    check_shape(count - PROBE_ROWS, 1, text.source)

    def row_at(index: int) -> list[str]:
        line = kept[index].lstrip("\ufeff")
        return [line] if line.count('"') % 2 else _split([line], text.separator)[0]

    return find_sections(row_at, count, alike, layout, f"{text.source}, line")


def _read_section(text: _Text, lines: Iterator[str], section: Section, dialect: Dialect) -> Table:
    probe = _probe(lines)
    rows = _split(probe, text.separator)
    layout = find_layout(rows, text.source, section.own_header(dialect.header))
    names = _names(rows, layout, text, section.rows.start, named=bool(dialect.header))
    sample = [row[:100] for row in rows[layout.start :][:100]]
    decimal = dialect.decimal or decimal_mark(tidy(cell) for row in sample for cell in row)
    width = max(layout.width, len(names))
    # Where 1.234 might be a thousand and more, pandas must leave it as text.
    in_doubt = decimal is None and text.separator == ";"
    cells = _parse(
        text,
        chain(probe[layout.start :], lines),
        section.rows.start + layout.start,
        max(width + 1, len(rows[layout.start])),
        decimal="," if in_doubt else decimal or ".",
        as_text={column for row in sample for column, cell in enumerate(row) if _IDENTIFIER.fullmatch(cell)},
    )
    cells, headings = trim(cells, find_headings(rows, layout, names), text.source, "line")
    _refuse_ragged(cells, text, width)
    return Table(cells, headings, text.source, row_word="line", decimal=decimal)


def _encoding(path: Path, source: str) -> str:
    # A table is no prose: left to judge the language, the library takes UTF-8 minus signs for a DOS code page.
    match = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, steps=1, chunk_size=8, threshold=100).best()
    if match is None:
        raise InputError(f"{source} is not text in UTF-8, UTF-16 or Windows-1252; save it as a UTF-8 CSV file")
    return match.encoding


def _split(lines: Sequence[str], separator: str) -> list[list[str]]:
    """One row a line. The lines that continue a quoted cell give empty rows."""
    if separator == _SPACES:
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    for row in reader:
        rows += [row] + [[]] * (reader.line_num - len(rows) - 1)
    return rows


def _find_separator(lines: Sequence[str]) -> str:
    unquoted = re.sub(r'(?<![^\s,;|])"[^"]*"', "0", "".join(lines))
    filled = [line for line in unquoted.split("\n") if line.strip()]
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


def _names(rows: Sequence[Sequence[str]], layout: Layout, text: _Text, offset: int, *, named: bool) -> list[str]:
    separator, source = text.separator, text.source
    if layout.header is None:
        return []
    names = list(rows[layout.header])
    if separator == _SPACES and names[0] in ("#", "%"):
        del names[0]
    names[0] = names[0].removeprefix("# ")
    data = [row for row in rows[layout.start :][:20] if len(row) == layout.width]
    needed = max((column + 1 for row in data for column, cell in enumerate(row) if cell.strip()), default=0)
    # R writes no name above its row labels.
    if len(names) == needed - 1 and _labels_rows([row[0] for row in data]):
        return ["", *names]
    if len(names) < needed or (separator == _SPACES and len(names) > needed):
        if separator == _SPACES and not named:
            note_no_header(source)  # The words are those of a title, or names with spaces in them.
            return []
        raise InputError(
            f"{source}: line {offset + layout.header + 1} has {len(names)} names, but the rows have {needed} fields; "
            "quote any cell that holds the separator, or give the line of the names with --header (0 for none)"
        )
    return names


def _labels_rows(cells: Sequence[str]) -> bool:
    if all(cell.isdecimal() for cell in cells):
        return bool((np.diff([float(cell) for cell in cells]) > 0).all())
    return all(kind_of(cell) != "number" for cell in cells)


def _parse(
    text: _Text, lines: Iterator[str], start: int, width: int, *, decimal: str, as_text: set[int]
) -> pd.DataFrame:
    """The cells of the lines that follow the first `start`, indexed by line."""
    chunks, rows = [], 0
    try:
        for chunk in pd.read_csv(
            _Stream(lines),
            sep=r"\s+" if text.separator == _SPACES else text.separator,
            header=None,
            names=range(width),
            index_col=False,
            decimal=decimal,
            dtype=dict.fromkeys(as_text, object),
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            # A NaN in the first column stays text for now, which tells a missing step from an empty line.
            na_values=dict.fromkeys(range(width), _COMMON_MISSING) | {0: [""]},
            chunksize=_VALUES_PER_CHUNK // width,
            low_memory=False,
        ):
            rows += len(chunk)
            check_shape(rows, width - 1, text.source)
            chunks.append(chunk)
    except pd.errors.ParserError as error:
        if "out of memory" in str(error):
            raise MemoryError from error
        if surplus := re.search(r"in line (\d+), saw", str(error)):
            raise _too_many_fields(text, start + int(surplus[1])) from None
        raise InputError(f"{text.source}: a quotation mark is never closed; remove it, or add the second") from error
    cells = pd.concat(chunks)
    spans = np.ones(len(cells), int)
    for _, column in cells.select_dtypes(exclude="number").items():
        spans += column.astype("string").str.count("\n").to_numpy(int, na_value=0)
    return cells.set_axis(start + 1 + np.cumsum(spans) - spans)


def _too_many_fields(text: _Text, line: int) -> InputError:
    return InputError(
        f"{text.source}, line {line} has more fields than the other rows; quote any cell that holds the separator"
    )


def _refuse_ragged(cells: pd.DataFrame, text: _Text, width: int) -> None:
    """A field too many or too few would move the values after it into the wrong columns."""
    if (surplus := cells.loc[:, width:].notna().any(axis=1)).any():
        raise _too_many_fields(text, surplus.idxmax())
    last = cells.iloc[:, -1]
    if not last.hasnans or (text.separator != _SPACES and last.dtype.kind != "f") or last.isna().all():
        return
    # The last row may be cut short, as a logger leaves it.
    suspects = set(cells.index[:-1][last.isna()[:-1]])
    for number, line in enumerate(islice(text.lines(), cells.index[-1]), 1):
        if number in suspects and line.count('"') % 2 == 0 and len(_split([line], text.separator)[0]) <= last.name:
            raise InputError(
                f"{text.source}, line {number} has fewer fields than the other rows; "
                "write NaN for each gap, or remove it"
            )
