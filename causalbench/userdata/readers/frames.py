"""Data frames, in memory or in a Parquet file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causalbench.data.calendar import Calendar
from causalbench.userdata.readers.dates import on_real_calendar
from causalbench.userdata.readers.header import Heading
from causalbench.userdata.readers.table import Dialect, Piece, Table, clean_name
from causalbench.userdata.screening.limits import check_bytes, check_shape, check_unpacked

_LONGEST_LABEL = 256
"""Longer text is neither a number nor a name, and would only be scanned again in every row."""


def frame_table(frame: pd.DataFrame, source: str, first_row: int = 0) -> Table:
    """An index that says more than the row's position becomes a column, since it often holds the time or the trial."""
    check_shape(len(frame), len(frame.columns), source)
    units = frame.attrs.get("units")
    names = [_heading(name, units if isinstance(units, Mapping) else {}) for name in frame.columns]
    cells = frame.set_axis(range(len(names)), axis=1)
    if not isinstance(frame.index, pd.RangeIndex) or frame.index.name is not None:
        for level, name in reversed(list(enumerate(frame.index.names))):
            if name not in frame.columns:
                cells.insert(0, -1 - level, frame.index.get_level_values(level))
                names.insert(0, name or ("index" if frame.index.nlevels == 1 else f"index {level}"))
    for label, kind in cells.dtypes.items():
        if isinstance(kind, pd.PeriodDtype):
            cells[label] = cells[label].dt.start_time
        elif kind == np.dtype(object) and (dates := on_real_calendar(cells[label].to_numpy())).dtype.kind == "M":
            cells[label] = dates
        elif isinstance(kind, pd.CategoricalDtype) and kind.categories.dtype.kind == "O":
            # As objects, all rows share a category's text; as pandas' strings each would get a copy.
            texts = [one[:_LONGEST_LABEL] if isinstance(one, str) else one for one in kind.categories]
            shared = np.fromiter([*texts, np.nan], object)[cells[label].cat.codes]
            cells[label] = pd.Series(shared, cells.index, object)
    return Table(cells.set_axis(range(first_row, first_row + len(cells))), names, source)


def _heading(name: Any, units: Mapping[Any, Any]) -> Any:
    parts = name if isinstance(name, tuple) else [name]
    return Heading([*map(clean_name, parts)], str(units.get(name, "")))


def frames_table(frames: Sequence[pd.DataFrame]) -> Table | None:
    """Frames of the same columns as pieces of one table, which reads far faster than each alone."""
    first = frames[0]
    plain = [isinstance(frame.index, pd.RangeIndex) and frame.index.name is None for frame in frames]
    alike = all(frame.columns.equals(first.columns) and frame.index.names == first.index.names for frame in frames)
    lengths = [len(frame) for frame in frames]
    if not alike or len(set(plain)) > 1 or min(lengths) == 0:
        return None
    check_shape(sum(lengths), len(first.columns), "the data")
    table = frame_table(pd.concat(frames, ignore_index=plain[0]), "the data")
    pieces = [Piece(f"data frame {number}", rows) for number, rows in enumerate(lengths)]
    return table.with_cells(table.cells.set_axis(Calendar.of_trials(lengths).steps), pieces)


def read_parquet(path: Path, source: str, dialect: Dialect) -> list[Table]:
    from pyarrow import parquet

    metadata = parquet.read_metadata(path)
    check_shape(metadata.num_rows, metadata.num_columns, source)
    columns = [metadata.schema.column(number) for number in range(metadata.num_columns)]
    texts = [column.path for column in columns if column.physical_type == "BYTE_ARRAY"]
    size = text_size = 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for number, column in enumerate(columns):
            chunk = group.column(number)
            # A list holds many values in a row, and a run of equal values takes no room in the file.
            size += max(chunk.total_uncompressed_size, chunk.num_values * max(column.length, 8))
            text_size += chunk.total_uncompressed_size if column.physical_type == "BYTE_ARRAY" else 0
    check_bytes(size, f"{source}, unpacked,")
    check_unpacked(path.stat().st_size, text_size, source)
    # As a dictionary, a text is held once however many rows have it.
    return [frame_table(pd.read_parquet(path, read_dictionary=texts), source, first_row=1)]
