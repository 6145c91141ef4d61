"""Data frames, in memory or in a Parquet file."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from causalbench.userdata.readers.dates import on_real_calendar
from causalbench.userdata.readers.table import Dialect, Table, places
from causalbench.userdata.screening.limits import check_bytes, check_shape, check_unpacked

_LONGEST_LABEL = 256
"""Longer text is neither a number nor a name, and would only be copied into every row."""


def frame_table(frame: pd.DataFrame, source: str, first_row: int = 0) -> Table:
    """An index that says more than the row's position becomes a column, since it often holds the time or the trial."""
    check_shape(len(frame), len(frame.columns), source)
    columns = list(frame.items())
    if not isinstance(frame.index, pd.RangeIndex) or frame.index.name is not None:
        for level, name in reversed(list(enumerate(frame.index.names))):
            if name not in frame.columns:
                label = name or ("index" if frame.index.nlevels == 1 else f"index {level}")
                columns.insert(0, (label, pd.Series(frame.index.get_level_values(level))))
    index = places([f"{source}, row"], first_row + np.arange(len(frame)))
    cells = pd.DataFrame({number: _plain(column).array for number, (_, column) in enumerate(columns)}, index)
    units = given if isinstance(given := frame.attrs.get("units"), Mapping) else {}
    return Table(cells, [name for name, _ in columns], source, [units.get(name, "") for name, _ in columns])


def _plain(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.start_time
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.map(lambda cell: cell[:_LONGEST_LABEL] if isinstance(cell, str) else cell).astype(object)
    if column.dtype != np.dtype(object):
        return column
    return pd.Series(on_real_calendar(column.where(column.map(pd.api.types.is_hashable), "list").to_numpy()))


def read_parquet(path: Path, source: str, dialect: Dialect) -> Table:
    from pyarrow import parquet

    metadata = parquet.read_metadata(path)
    check_shape(metadata.num_rows, metadata.num_columns, source)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [group.column(number) for group in groups for number in range(metadata.num_columns)]
    texts = [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
    # A list holds many values in a row, and a run of equal values takes no room in the file.
    check_bytes(sum(max(one.total_uncompressed_size, 8 * one.num_values) for one in chunks), f"{source}, unpacked,")
    check_unpacked(path.stat().st_size, sum(chunk.total_uncompressed_size for chunk in texts), source)
    # As a dictionary, a text is held once however many rows have it.
    frame = pd.read_parquet(path, read_dictionary=[*{chunk.path_in_schema for chunk in texts}])
    return frame_table(frame, source, first_row=1)
