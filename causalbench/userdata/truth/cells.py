"""A truth file as rows of text. The readers of recordings cannot serve, since they look for numbers."""

import csv
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causalbench.errors import InputError, describe
from causalbench.userdata.readers.delimited import read_utf8
from causalbench.userdata.readers.table import clean_name
from causalbench.userdata.screening.limits import HARMLESS_BYTES, check_bytes

Rows = dict[int, list[str]]
"""By their number in the source, without the empty ones. All have the same length."""

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_ARROW = re.compile(r"-+>|→")


def read_rows(truth: Any) -> tuple[str, Rows]:
    """What messages call the file or data frame, and its rows."""
    if isinstance(truth, pd.DataFrame):
        source, cells = "the truth", _of_frame(truth)
    elif isinstance(truth, str | os.PathLike):
        source, cells = str(truth), _of_file(Path(truth))
    else:
        raise InputError(
            f"the truth must be a file or a data frame, not a {type(truth).__name__}; cb.Case takes arrays"
        )
    texts = {number: [_text(cell) for cell in row] for number, row in enumerate(cells, 1)}
    rows = {number: row for number, row in texts.items() if any(row)}
    if not rows:
        raise InputError(f"{source} is empty; it needs the line cause,effect and then a line for each edge")
    width = max(place + 1 for row in rows.values() for place, cell in enumerate(row) if cell)
    return source, {number: (row + [""] * width)[:width] for number, row in rows.items()}


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if pd.isna(cell) is True else clean_name(cell)


def _of_frame(frame: pd.DataFrame) -> list[list[Any]]:
    return [["", *frame.columns], *map(list, frame.itertuples(name=None))]


def _of_file(path: Path) -> list[list[Any]]:
    if not path.is_file():
        raise InputError(f"the truth {path} is not a file; give the path of a list of edges")
    check_bytes(path.stat().st_size, str(path), HARMLESS_BYTES)
    suffix = path.suffix.lower()
    try:
        if suffix in _WORKBOOKS:
            return pd.read_excel(path, header=None, engine="calamine", keep_default_na=False).to_numpy().tolist()
        if suffix in (".parquet", ".pq"):
            return _of_frame(pd.read_parquet(path))
        if suffix == ".npy":
            return np.atleast_2d(np.load(path).astype(float)).tolist()
        return _of_text(read_utf8(path, "it").decode())
    # The formats' libraries share no type of error for a damaged file.
    except Exception as error:
        raise InputError(f"cannot read {path} ({describe(error)}); save it as a CSV file of cause,effect") from error


def _of_text(text: str) -> list[list[str]]:
    lines = ["" if line.startswith(("#", "sep=")) else line for line in text.splitlines()]
    first = re.sub(r'"[^"]*"', "", next(filter(str.strip, lines), ""))
    separator = max("\t;,|", key=first.count)
    if separator in first:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    if _ARROW.search(first):
        return [_ARROW.split(line) for line in lines]
    return list(csv.reader(map(str.strip, lines), delimiter=" ", skipinitialspace=True))
