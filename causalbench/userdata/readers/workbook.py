"""Spreadsheets: Excel's workbooks, new and old, and OpenDocument."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from causalbench.errors import InputError, unknown
from causalbench.notices import listed
from causalbench.userdata.readers.layout import PROBE_ROWS, find_headings, find_layout, trim
from causalbench.userdata.readers.sections import Section, find_sections, gather
from causalbench.userdata.readers.spellings import VALUES, kind_of
from causalbench.userdata.readers.table import Dialect, Table
from causalbench.userdata.screening.limits import MAX_VALUES, check_bytes, check_extent, check_unpacked

# A cell takes several times more room as a Python object than as the XML that it comes from.
_MAX_UNPACKED_BYTES = 10**9


def read_workbook(path: Path, source: str, dialect: Dialect) -> list[Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    if path.suffix.lower() != ".xls":
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_bytes(size, f"{source}, unpacked,", _MAX_UNPACKED_BYTES)
        check_unpacked(path.stat().st_size, size, source)
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheet = book.get_sheet_by_name(_choose_sheet(book, source, dialect.sheet))
    except CalamineError as error:
        if "limit exceeded" not in str(error):
            raise
        raise InputError(
            f"{source} is past the limit of {MAX_VALUES:,} cells; delete any stray cell far out (Ctrl+End finds it), "
            "or save a part of it"
        ) from None
    last_row, last_column = sheet.end or (0, 0)
    check_extent(last_row + 1, last_column + 1, source)
    rows = [[None if cell == "" else cell for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    return _read_sheet(rows, source, dialect)


def _read_sheet(rows: Sequence[Sequence[Any]], source: str, dialect: Dialect) -> list[Table]:
    def text(index: int) -> list[str]:
        return _as_text(rows[index])

    def read(section: Section, header: int | None) -> Table:
        probe = [text(index) for index in section.rows[:PROBE_ROWS]]
        layout = find_layout(probe, source, header)
        filled = [index for index in section.rows[layout.start :] if set(rows[index]) != {None}]
        cells = pd.DataFrame([rows[index] for index in filled], [index + 1 for index in filled], dtype=object)
        headings = find_headings(probe, layout, [] if layout.header is None else probe[layout.header])
        cells, headings = trim(cells, headings, source, "row")
        return Table(pd.concat([_typed(column) for _, column in cells.items()], axis=1), headings, source)

    layout = find_layout([text(index) for index in range(len(rows))[:PROBE_ROWS]], source, dialect.header, quiet=True)
    header = [] if layout.header is None else rows[layout.header]
    opening = header[: 1 + next((column for column, cell in enumerate(header) if cell is not None), 0)]
    alike = [index for index in range(layout.start, len(rows)) if opening and rows[index][: len(opening)] == opening]
    sections = find_sections(text, len(rows), alike, layout, f"{source}, row")
    return gather([read(section, section.own_header(dialect.header)) for section in sections], sections)


def _typed(column: pd.Series) -> pd.Series:
    """Text stays as objects, since as pandas' strings one long text would be copied into each row that shares it."""
    return column if any(isinstance(cell, str) for cell in column) else column.infer_objects()


def _as_text(row: Sequence[Any]) -> list[str]:
    # Sheets know only floats, so a header of 1, 2, 3 comes as 1.0, 2.0, 3.0.
    return [
        "" if cell is None else str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
        for cell in row
    ]


def _choose_sheet(book: Any, source: str, wanted: str | None) -> str:
    names = book.sheet_names
    if wanted not in (None, *names):
        raise InputError(f"{source}: {unknown('sheet', str(wanted), names)}")
    if wanted or len(names) == 1:
        return wanted or names[0]
    with_data = [name for name in names if _holds_data(book.get_sheet_by_name(name).to_python(nrows=100))]
    if len(with_data) > 1:
        raise InputError(f"{source} has data on the sheets {listed(with_data)}; choose one with --sheet")
    return (with_data or names)[0]


def _holds_data(rows: Sequence[Sequence[Any]]) -> bool:
    return sum(sum(kind_of(cell) in VALUES for cell in _as_text(row[:50])) > 1 for row in rows) >= 10
