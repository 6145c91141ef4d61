"""results.csv, edges.csv and tuning.csv, which are rebuilt from the store."""

import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock

from causalbench.plugin.metric import COLUMNS, LAST_COLUMNS
from causalbench.store.csv_text import table_as_csv
from causalbench.store.edges import write_edges
from causalbench.store.folder import Store
from causalbench.store.records import replacing
from causalbench.store.rows import Row

_TELLING_COLUMNS = ("chosen", "transform")
"""The later columns that tell two jobs apart, and so are in edges.csv too."""


def results_table(rows: Sequence[Row]) -> tuple[list[str], list[list[Any]]]:
    """The header and the lines of results.csv. A metric that is not defined for a job is NaN."""
    metrics = dict.fromkeys(name for row in rows for name in row.metrics)
    last = _last_columns(rows)
    lines = [
        [*_fields(row, COLUMNS), *(row.metrics.get(name, math.nan) for name in metrics), *_fields(row, last)]
        for row in rows
    ]
    return [*COLUMNS, *metrics, *last], lines


def _last_columns(rows: Sequence[Row]) -> list[str]:
    return [name for name in LAST_COLUMNS if any(getattr(row, name) for row in rows)]


def _fields(row: Row, names: Sequence[str]) -> list[Any]:
    return [_as_json(row.details) if name == "details" else getattr(row, name) for name in names]


def _as_json(details: dict[str, Any]) -> str:
    return json.dumps(details, ensure_ascii=False) if details else ""


def write_tables(store: Store) -> None:
    # The lock makes the last of two runs to finish write the rows of both.
    with FileLock(store.folder / "store" / "tables.lock"):
        rows = store.rows()
        _write_table(store.folder / "results.csv", *results_table(rows))
        if trials := store.trials():
            _write_table(store.folder / "tuning.csv", *results_table(trials))
        write_edges(store, rows, [name for name in _last_columns(rows) if name in _TELLING_COLUMNS])


def _write_table(path: Path, header: Sequence[str], lines: Iterable[Sequence[Any]]) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(table_as_csv(header, lines))
