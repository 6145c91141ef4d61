"""Spreadsheets: Excel's workbooks, new and old, and OpenDocument."""

import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd

from causalbench.errors import InputError, unknown
from causalbench.notices import listed
from causalbench.userdata.readers.layout import PROBE_ROWS, find_headings, find_layout, trim
from causalbench.userdata.readers.sections import Section, find_sections, gather
from causalbench.userdata.readers.spellings import VALUES, kind_of
from causalbench.userdata.readers.table import Dialect, Table
from causalbench.userdata.screening.limits import check_bytes, check_extent, check_unpacked

# A cell takes several times more room as a Python object than as the XML that it comes from.
_MAX_UNPACKED_BYTES = 10**9
_MAX_ODS_CELLS = 20_000_000
"""The library lays out every cell up to the last, at 32 bytes each, and ends the process if memory runs out."""
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Sheet = Iterable[Sequence[Any]]


def read_xlsx(path: Path, source: str, dialect: Dialect) -> list[Table]:
    import openpyxl

    _check_archive(path, source)
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True, keep_links=False)) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Otherwise every row is padded to the farthest cell of all.
        return _read_book([sheet.title for sheet in book.worksheets], lambda name: book[name].values, source, dialect)


def read_ods(path: Path, source: str, dialect: Dialect) -> list[Table]:
    _check_archive(path, source)
    laid_out = 0
    for rows, columns in _ods_extents(path):
        check_extent(rows, columns, source, _MAX_ODS_CELLS - laid_out)
        laid_out += rows * columns
    return read_xls(path, source, dialect)


def read_xls(path: Path, source: str, dialect: Dialect) -> list[Table]:
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as book:
        return _read_book(
            book.sheet_names,
            lambda name: book.get_sheet_by_name(name).to_python(skip_empty_area=False),
            source,
            dialect,
        )


def _check_archive(path: Path, source: str) -> None:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    check_bytes(size, f"{source}, unpacked,", _MAX_UNPACKED_BYTES)
    check_unpacked(path.stat().st_size, size, source)


def _ods_extents(path: Path) -> Iterator[tuple[int, int]]:
    """The last filled row and column of each sheet. One element may stand for a million equal rows."""
    row = column = last_row = last_column = 0
    filled = False
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as content:
        for _, element in ElementTree.iterparse(content):
            if element.tag in (f"{_ODS}table-cell", f"{_ODS}covered-table-cell"):
                column += int(element.get(f"{_ODS}number-columns-repeated", 1))
                if len(element) or any(not name.startswith(_ODS) for name in element.attrib):
                    last_column, filled = max(last_column, column), True
            elif element.tag == f"{_ODS}table-row":
                row += int(element.get(f"{_ODS}number-rows-repeated", 1))
                last_row, column, filled = row if filled else last_row, 0, False
                element.clear()
            elif element.tag == f"{_ODS}table":
                yield last_row, last_column
                row = last_row = last_column = 0


def _read_book(names: Sequence[str], sheet: Callable[[str], Sheet], source: str, dialect: Dialect) -> list[Table]:
    rows = _load(sheet(_choose_sheet(names, sheet, source, dialect.sheet)), source)
    width = max(map(len, rows), default=0)

    def text(index: int) -> list[str]:
        return _as_text(rows[index]) + [""] * (width - len(rows[index]))

    def read(section: Section, header: int | None) -> Table:
        probe = [text(index) for index in section.rows[:PROBE_ROWS]]
        layout = find_layout(probe, source, header)
        filled = [index for index in section.rows[layout.start :] if rows[index]]
        cells = pd.DataFrame([rows[index] for index in filled], [index + 1 for index in filled], dtype=object)
        headings = find_headings(probe, layout, [] if layout.header is None else probe[layout.header])
        cells, headings = trim(cells.reindex(columns=range(width)), headings, source, "row")
        return Table(pd.concat([_typed(column) for _, column in cells.items()], axis=1), headings, source)

    layout = find_layout([text(index) for index in range(len(rows))[:PROBE_ROWS]], source, dialect.header, quiet=True)
    header = [] if layout.header is None else rows[layout.header]
    opening = header[: 1 + next((column for column, cell in enumerate(header) if cell is not None), 0)]
    alike = [index for index in range(layout.start, len(rows)) if opening and rows[index][: len(opening)] == opening]
    sections = find_sections(text, len(rows), alike, layout, f"{source}, row")
    return gather([read(section, section.own_header(dialect.header)) for section in sections], sections)


def _load(sheet: Sheet, source: str) -> list[Sequence[Any]]:
    """Each row up to its last filled cell, with None for an empty one."""
    rows: list[Sequence[Any]] = []
    filled_rows = width = 0
    for row in sheet:
        cells = [None if cell == "" else cell for cell in row]
        while cells and cells[-1] is None:
            cells.pop()
        rows.append(cells or ())
        if cells:
            filled_rows, width = filled_rows + 1, max(width, len(cells))
        check_extent(len(rows), width, source, filled_rows=filled_rows)
    return rows


def _typed(column: pd.Series) -> pd.Series:
    """Text stays as objects, since as pandas' strings one long text would be copied into each row that shares it."""
    return column if any(isinstance(cell, str) for cell in column) else column.infer_objects()


def _as_text(row: Sequence[Any]) -> list[str]:
    # The old formats know only floats, so a header of 1, 2, 3 comes as 1.0, 2.0, 3.0.
    return [
        "" if cell is None else str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
        for cell in row
    ]


def _choose_sheet(names: Sequence[str], sheet: Callable[[str], Sheet], source: str, wanted: str | None) -> str:
    if wanted is not None:
        if wanted not in names:
            raise InputError(f"{source}: {unknown('sheet', wanted, names)}")
        return wanted
    if len(names) == 1:
        return names[0]
    with_data = [name for name in names if _holds_data(islice(sheet(name), 100))]
    if len(with_data) > 1:
        raise InputError(f"{source} has data on the sheets {listed(with_data)}; choose one with --sheet")
    return (with_data or names)[0]


def _holds_data(rows: Sheet) -> bool:
    return sum(sum(kind_of(cell) in VALUES for cell in _as_text(row[:50])) > 1 for row in rows) >= 10
