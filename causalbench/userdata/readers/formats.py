"""Spreadsheets, EDF and NetCDF, each through its library."""

import csv
import datetime
import io
import math
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from causalbench.errors import InputError
from causalbench.notices import flag, listed, notice
from causalbench.userdata.readers.dates import on_real_calendar
from causalbench.userdata.readers.delimited import Text, read_text
from causalbench.userdata.readers.spellings import VALUES, kind_of
from causalbench.userdata.readers.table import Dialect, Table, choose
from causalbench.userdata.screening.limits import check_bytes, check_shape, check_unpacked

_MAX_UNPACKED_BYTES = 10**9
_MAX_EMPTY_CELLS = 20_000_000
"""The library lays out every cell up to the farthest, at 32 bytes each, and ends the process if memory runs out."""
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>\s*<(?!/)')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_DEFAULT_FILLS: dict[str, float] = {"i2": 1 - 2**15, "i4": 1 - 2**31, "i8": 2 - 2**63, "u2": 2**16 - 1}
_DEFAULT_FILLS |= {"u4": 2**32 - 1, "f4": 15 * 2.0**119, "f8": 15 * 2.0**119}
"""What NetCDF leaves in a cell that was never written. Bytes have no such value."""


def read_workbook(path: Path, source: str, dialect: Dialect) -> Table:
    from python_calamine import CalamineWorkbook

    if path.suffix.lower() != ".xls":
        _check_archive(path, source)
    with CalamineWorkbook.from_path(path) as book:
        names = choose("sheet", book.sheet_names, dialect.sheet, source)
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    with_data = [name for name, sheet in sheets.items() if _holds_data(sheet, source)]
    if len(with_data) > 1:
        raise InputError(f"{source} has data on the sheets {listed(with_data)}; choose one with {flag('sheet')}")
    text = io.StringIO()
    csv.writer(text).writerows(_rows(sheets[(with_data or [*sheets])[0]], source))
    return read_text(Text(text.getvalue().encode(), source, "row", ","), dialect)


def _check_archive(path: Path, source: str) -> None:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_bytes(size, f"{source}, unpacked,", _MAX_UNPACKED_BYTES)
        check_unpacked(path.stat().st_size, size, source)
        sheets = [name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)]
        empty = sum(_count_empty_xlsx(archive.read(name)) for name in sheets)
        if "content.xml" in archive.namelist():
            with archive.open("content.xml") as content:
                empty = _count_empty_ods(content)
    if empty > _MAX_EMPTY_CELLS:
        raise InputError(
            f"{source} has {empty:,} empty cells before its farthest filled ones, past the limit of "
            f"{_MAX_EMPTY_CELLS:,}; delete any stray cell far out (Ctrl+End finds it), or save the sheet as CSV"
        )


def _count_empty_xlsx(sheet: bytes) -> int:
    columns, last_row = Counter[bytes](), 0
    for cell in _FILLED_CELL.finditer(sheet):
        columns[cell[1]] += 1
        last_row = max(last_row, int(cell[2]))
    numbers = (sum((letter - 64) * 26**place for place, letter in enumerate(name[::-1])) for name in columns)
    return last_row * max(numbers, default=0) - columns.total()


def _count_empty_ods(content: IO[bytes]) -> int:
    """One element may stand for a million equal rows, and then counts as one filled row."""
    empty = row = column = last_row = last_column = 0
    is_filled = False
    for _, element in ElementTree.iterparse(content):
        if element.tag in (f"{_ODS}table-cell", f"{_ODS}covered-table-cell"):
            column += int(element.get(f"{_ODS}number-columns-repeated", 1))
            if len(element) or any(not name.startswith(_ODS) for name in element.attrib):
                empty, is_filled, last_column = empty - 1, True, max(last_column, column)
        elif element.tag == f"{_ODS}table-row":
            row += int(element.get(f"{_ODS}number-rows-repeated", 1))
            last_row, column, is_filled = row if is_filled else last_row, 0, False
            element.clear()
        elif element.tag == f"{_ODS}table":
            empty += last_row * last_column
            row = last_row = last_column = 0
    return empty


def _rows(sheet: Any, source: str, most: int | None = None) -> Iterator[list[str]]:
    last_row, last_column = sheet.end or (0, 0)
    check_shape(last_row + 1, last_column + 1, f"{source}, up to its farthest filled cell (Ctrl+End finds it),")
    return (list(map(_as_text, row)) for row in sheet.to_python(skip_empty_area=False, nrows=most))


def _as_text(cell: Any) -> str:
    if isinstance(cell, datetime.timedelta | datetime.time):
        seconds = pd.Timedelta(str(cell)).round("ms").total_seconds()
        return f"{seconds // 3600:.0f}:{seconds // 60 % 60:02.0f}:{seconds % 60:06.3f}"
    if not isinstance(cell, float):
        return " ".join(str(cell).split())
    # Sheets know only floats, so the name 1 comes as 1.0. And 1.234 must not pass for a thousand and more.
    return f"{cell}0" if repr(cell)[-4:-3] == "." else repr(cell).removesuffix(".0")


def _holds_data(sheet: Any, source: str) -> bool:
    counts = [sum(kind_of(cell) in VALUES for cell in row[:50]) for row in _rows(sheet, source, 100)]
    return sum(count for count in counts if count > 1) >= 20


def read_edf(path: Path, source: str, dialect: Dialect) -> Table:
    """The signals that have the commonest sampling rate, or that of the signal which `dialect.sheet` names."""
    import edfio

    recording = edfio.read_edf(path, header_encoding="latin-1")
    rates = {signal.label: signal.sampling_frequency for signal in reversed(recording.signals)}
    if not rates:
        raise InputError(f"{source} holds only annotations; give the file of the signals")
    if not recording.is_continuous:
        raise InputError(f"{source} is an interrupted recording (EDF+D); export each stretch as a file of its own")
    choose("signal", rates, dialect.sheet, source)
    uses = Counter(signal.sampling_frequency for signal in recording.signals)
    rate = rates[dialect.sheet] if dialect.sheet else max(uses, key=lambda one: (uses[one], one))
    if others := [signal.label for signal in recording.signals if signal.sampling_frequency != rate]:
        notice(f"{source}: left out {listed(others)}, not sampled at {rate:g} Hz; {flag('array')} chooses one")
    signals = [signal for signal in recording.signals if signal.sampling_frequency == rate]
    steps = round(recording.duration * rate)
    check_shape(steps, len(signals), source)
    columns = [pd.to_timedelta(np.arange(steps) / rate, unit="s"), *(signal.data for signal in signals)]
    names, units = zip(("time", ""), *((signal.label, signal.physical_dimension) for signal in signals), strict=True)
    return Table(pd.DataFrame(dict(enumerate(columns))), names, source, units)


def read_netcdf(path: Path, source: str, dialect: Dialect) -> Table:
    """The variables that run along time. One with further dimensions gives a column for each station or cell."""
    import h5netcdf  # noqa: F401  Without it, xarray would blame the file.
    import xarray

    with xarray.open_dataset(path, decode_cf=False) as stored:
        dims = [*map(str, stored.dims)]
        times = [name for name in dims if name.lower() == "time" or " since " in str(stored[name].attrs.get("units"))]
        if len(times := times or dims) != 1:
            raise InputError(f"{source} has the dimensions {listed(dims)}; name one of them time")
        time = times[0]
        stored = stored.isel({time: _is_valid(stored[time])})
        dataset = xarray.decode_cf(stored, decode_coords="all", decode_timedelta=False)
        names = choose("array", map(str, dataset.data_vars), dialect.sheet, source)
        arrays = [dataset[name] for name in names if time in dataset[name].dims]
        width = sum(math.prod(size for name, size in one.sizes.items() if name != time) for one in arrays)
        check_shape(dataset.sizes[time], width, source)
        blocks = [pd.DataFrame(on_real_calendar(dataset[time].values))]
        headings: list[tuple[Any, str]] = [(time, "")]
        for array in arrays:
            valid = array.where(_is_valid(stored[array.name], array)) if array.dtype.kind in "iuf" else array
            blocks.append(pd.DataFrame(valid.transpose(time, ...).values.reshape(dataset.sizes[time], -1)))
            places = [array[name].values.astype(str) for name in array.dims if name != time and array.sizes[name] > 1]
            own = [str(array.name)] if len(arrays) > 1 or not places else []
            headings += [((*own, *place), str(array.attrs.get("units", ""))) for place in product(*places)]
    parts, units = zip(*headings, strict=True)
    return Table(pd.concat(blocks, axis=1), parts, source, units)


def _is_valid(stored: Any, decoded: Any = None) -> np.ndarray:
    """By the two rules of the CF conventions that xarray leaves out: the default fill value, and the valid range."""
    values, attributes = stored.values, stored.attrs
    if values.dtype.kind not in "iuf":
        return np.ones(values.shape, bool)
    fill = attributes.get("_FillValue", _DEFAULT_FILLS.get(values.dtype.str[1:]))
    valid = ~np.isnan(values) & (fill is None or values != np.asarray(fill).astype(values.dtype))
    ends = attributes.get("valid_range", [attributes.get("valid_min"), attributes.get("valid_max")])
    for end, holds in zip(ends, (np.greater_equal, np.less_equal), strict=True):
        if end is None:
            continue
        if decoded is not None and values.dtype.kind != "f" and np.asarray(end).dtype.kind == "f":
            valid &= holds(decoded.values, end)  # Some publishers give the range of packed data unpacked.
        else:
            kind = f"u{values.itemsize}" if attributes.get("_Unsigned") == "true" else values.dtype
            valid &= holds(values.astype(kind), np.asarray(end).astype(kind))
    return valid
