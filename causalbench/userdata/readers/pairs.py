"""A file, frame or array as one pair."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causalbench.data.pairs import Pairs, usable_sample
from causalbench.errors import InputError
from causalbench.notices import counted, flag, listed, notice
from causalbench.userdata.readers.clock import find_spare_clocks
from causalbench.userdata.readers.files import read_file
from causalbench.userdata.readers.frames import frame_table
from causalbench.userdata.readers.levels import read_levels
from causalbench.userdata.readers.numbers import holds_numbers, read_variables
from causalbench.userdata.readers.sentinels import blank_sentinels
from causalbench.userdata.readers.table import Dialect, Table
from causalbench.userdata.screening.limits import MAX_LEVELS, check_shape


@dataclass(frozen=True)
class Pair:
    names: Sequence[str]
    sample: np.ndarray


def read_pair(item: Any, source: str, columns: Sequence[str] | None, dialect: Dialect) -> Pair:
    """The two columns' complete rows."""
    names = ["x0", "x1"]
    if isinstance(item, pd.DataFrame):
        names, item = _two_columns(frame_table(item.reset_index(drop=True), source), columns, dialect)
    elif isinstance(item, str | os.PathLike):
        table = read_file(Path(item), dialect)
        if len(table.cells.index.droplevel("number").unique()) > 1:
            raise InputError(f"{source} holds several tables; a pair is one table of two columns")
        names, item = _two_columns(table, columns, dialect)
    sample = usable_sample(item, source)
    blank_sentinels(sample, names, dialect, in_time=False)
    sample = usable_sample(sample, source)
    check_shape(len(sample), 2, source)
    if incomplete := len(item) - len(sample):
        notice(f"{source}: left out {counted(incomplete, 'row')} with a missing value")
    return Pair(names, sample)


def _two_columns(table: Table, columns: Sequence[str] | None, dialect: Dialect) -> tuple[list[str], np.ndarray]:
    chosen = table.names if columns is None else [table.find(name) for name in columns]
    binary = [name for name in chosen if _holds_two_words(table.cells[name], dialect)]
    variables = read_variables(table, chosen, dialect, required=columns is not None, categorical=binary)
    values = {variable.name: variable.values for variable in variables}
    names = [*values]
    empty = [name for name in names if np.isnan(values[name]).all()]
    clocks = find_spare_clocks(table, [name for name in names if name not in binary])
    # Each kind stays if it is needed: of just two columns, the time may well be the cause.
    for spare, reason in (
        (empty, "no values"),
        ([name for name in clocks if name in table.unnamed], "time or row numbers"),
        (binary, "text, not numbers"),
        (clocks, "time or row numbers"),
    ):
        if len(kept := [name for name in names if name not in spare]) >= 2:
            if left_out := [name for name in names if name in spare and name not in table.unnamed]:
                notice(f"{table.source}: left out {listed(left_out)}: {reason}")
            names = kept
    if unfilled := [name for name in names if name in empty]:
        raise InputError(f"{table.source}: the column {unfilled[0]!r} has no values; a pair needs two of numbers")
    if len(names) != 2:
        fix = f"choose two with {flag('columns', ['a', 'b'])}" if len(names) > 2 else "a pair needs two"
        raise InputError(f"{table.source} has {counted(len(names), 'column')} of numbers ({listed(names)}); {fix}")
    return names, np.column_stack([values[name] for name in names])


def _holds_two_words(column: pd.Series, dialect: Dialect) -> bool:
    """Such as yes and no."""
    is_text = column.dtype.kind == "O" and not holds_numbers(column) and column.nunique() <= MAX_LEVELS
    return is_text and len(read_levels(column, str(column.name), dialect.missing)[1]) == 2


def name_sources(pairs: Any, prefix: str) -> dict[str, Any]:
    """One pair or several, each under its path or else a number."""
    if isinstance(pairs, Pairs):
        return dict(zip(pairs.names, pairs.samples, strict=True))
    is_one = isinstance(pairs, str) or not isinstance(pairs, Iterable) or getattr(pairs, "ndim", 3) < 3
    sources = {
        str(item) if isinstance(item, str | os.PathLike) else f"{prefix}{number}": item
        for number, item in enumerate([pairs] if is_one else pairs)
    }
    if not sources:
        raise InputError("found no pairs; give at least one file or (n, 2) array")
    return sources


def read_labelled(labelled: Any, dialect: Dialect) -> list[np.ndarray]:
    """The usable examples in a folder or a list."""
    if isinstance(labelled, str | os.PathLike):
        folder = Path(labelled)
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder; {flag('labelled')} needs one of files with the cause first")
        labelled = sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))
        if not labelled:
            raise InputError(f"{folder} has no files; {flag('labelled')} needs pairs whose first column is the cause")
    examples = []
    for source, item in name_sources(labelled, "labelled").items():
        try:
            examples.append(read_pair(item, source, None, dialect).sample)
        except InputError as error:
            notice(f"left out a labelled pair: {error}")
    if not examples:
        raise InputError("none of the labelled pairs can be used; each needs two columns of numbers, the cause first")
    return examples
