"""NumPy and MATLAB files: the table among their arrays, and the order of its axes. Nothing is ever unpickled."""

import re
import struct
import warnings
import zlib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causalbench.data.calendar import Calendar
from causalbench.errors import InputError
from causalbench.notices import flag, listed, notice
from causalbench.userdata.readers.table import Dialect, Table, choose, places
from causalbench.userdata.screening.limits import check_bytes, check_shape, check_values

_ORDER = ("trials", "steps", "variables")
_SYNONYMS = {"epochs": "trials", "time": "steps", "samples": "steps", "channels": "variables"}
_PACKED = 15
"""The type of a compressed element of a MATLAB file."""
_BEYOND_CHANCE = 40
"""A squared correlation this many times its usual size has a chance of 1e-9."""


def read_npy(path: Path, source: str, dialect: Dialect) -> Table:
    return _matrix_table(np.load(path, mmap_mode="r", allow_pickle=False), source, dialect.axes, [])


def read_npz(path: Path, source: str, dialect: Dialect) -> Table:
    with np.load(path, allow_pickle=False) as archive:
        names = choose("array", archive, dialect.sheet, source)
        check_bytes(sum(archive.zip.getinfo(f"{name}.npy").file_size for name in names), f"{source}, unpacked,")
        return _choose_table({name: archive[name] for name in names}, source, dialect.axes)


def read_mat(path: Path, source: str, dialect: Dialect) -> Table:
    import pymatreader

    check_bytes(sum(_unpacked_sizes(path)), f"{source}, unpacked,")
    # The library warns of each object, and the one notice below says the same.
    with warnings.catch_warnings(action="ignore"):
        content = pymatreader.read_mat(path)
    fields = dict(field for name, value in content.items() if name[:2] != "__" for field in _fields(name, value))
    names = choose("array", fields, dialect.sheet, source)
    arrays = {name: array for name in names if (array := fields[name]) is not None}
    if len(arrays) < len(names):
        notice(f"{source}: left out MATLAB objects (strings, tables, dates, functions) and sparse matrices")
    return _choose_table(arrays, source, dialect.axes)


def _unpacked_sizes(path: Path) -> list[int]:
    """The bytes of each part of a MATLAB file. The libraries give a struct's size only once it is loaded."""
    import h5py

    sizes: list[int] = []
    if h5py.is_hdf5(path):
        with h5py.File(path) as stored:
            stored.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
        return sizes
    with path.open("rb") as file:
        form = {b"IM": "<II", b"MI": ">II"}.get(file.read(128)[126:])  # Version 4 has no such mark, and is not packed.
        while form and len(tag := file.read(8)) == 8:
            kind, size = struct.unpack(form, tag)
            start = file.read(min(size, 1024))
            sizes.append(struct.unpack(form, zlib.decompressobj().decompress(start, 8) if kind == _PACKED else tag)[1])
            file.seek(size - len(start), 1)
    return sizes


def _fields(name: str, value: Any) -> Iterator[tuple[str, np.ndarray | None]]:
    """The array, or if it is a struct then its fields, named as in `EEG.data`. What is neither is None."""
    if name == "None" or (isinstance(value, dict) and "function_handle" in value):  # Objects have no name.
        yield name, None
    elif isinstance(value, dict):
        for field in sorted(value):
            yield from _fields(f"{name}.{field}", value[field])
    elif isinstance(value, list):
        yield name, np.fromiter(value, object)
    else:
        yield name, np.asarray(value) if type(value) is np.ndarray or np.isscalar(value) else None


def _choose_table(arrays: Mapping[str, np.ndarray], source: str, axes: str | None) -> Table:
    """The one matrix or cell array of trials, with the names and vectors beside it; or else the longest vectors."""
    numeric = {name: array for name, array in arrays.items() if array.dtype.kind in "biufcMV" and array.size > 1}
    vectors = {name: one.ravel() for name, one in numeric.items() if one.size in one.shape and not one.dtype.names}
    matrices = [name for name, one in arrays.items() if (name in numeric and name not in vectors) or _is_trials(one)]
    if len(matrices) > 1:
        raise InputError(f"{source} holds the arrays {listed(matrices)}; choose one with {flag('array')}")
    if not numeric and not matrices:
        raise InputError(f"{source} holds no array of numbers; save a full matrix, or in MATLAB use writetable")
    texts = {name: [*one.flat] for name, one in arrays.items() if all(isinstance(cell, str) for cell in one.flat)}
    if matrices:
        counts = [len(some) for some in texts.values() if len(set(some)) == len(some)]
        table = _matrix_table(arrays[matrices[0]], source, axes, counts)
    else:
        table = Table(pd.DataFrame(index=range(max(map(len, vectors.values())))), [], source)
    labels = [name for name, some in texts.items() if len(some) == len(table.names) == len(table.unnamed)]
    names = texts[labels[0]] if len(labels) == 1 else [None if name in table.unnamed else name for name in table.names]
    beside = [name for name, vector in vectors.items() if len(vector) == len(table.cells)]
    if others := [name for name in arrays if name not in (*matrices, *beside, *labels[: len(labels) == 1])]:
        notice(f"{source}: read {listed(matrices + beside)} and left out {listed(others)}")
    check_shape(len(table.cells), len(names) + len(beside), source)
    cells = pd.concat([table.cells, pd.DataFrame({name: vectors[name] for name in beside}, table.cells.index)], axis=1)
    return Table(cells, [*names, *(name.rpartition(".")[2] for name in beside)], source)


def _is_trials(array: np.ndarray) -> bool:
    """Whether this is a MATLAB cell array of matrices."""
    cells = array.flat if array.dtype == object and array.size else [None]
    return all(isinstance(cell, np.ndarray) and cell.ndim == 2 and cell.dtype.kind in "biuf" for cell in cells)


def _matrix_table(array: np.ndarray, source: str, axes: str | None, name_counts: list[int]) -> Table:
    check_values(array.size, source)
    if array.dtype.names and array.ndim == 1:
        return Table(pd.DataFrame(np.array(array)), array.dtype.names, source)
    if _is_trials(array):
        trials = [_arrange(trial, axes, source) for trial in array.flat]
    elif array.ndim in (2, 3) and array.size:
        array = _arrange(array, axes, source, name_counts)
        trials = list(np.asarray(array)) if array.ndim == 3 else [array]
    else:
        raise InputError(f"{source} has shape {array.shape}; it needs (steps, variables) or (trials, steps, variables)")
    if len(widths := {trial.shape[1] for trial in trials}) > 1:
        raise InputError(f"{source}: its trials differ in width; try {flag('axes', 'variables,steps')}")
    rows = Calendar.of_trials([len(trial) for trial in trials])
    check_shape(len(rows), max(widths), source)
    origins = [f"{source}, {f'trial {number + 1}, ' * (len(trials) > 1)}row" for number in range(len(trials))]
    cells = pd.DataFrame(np.concatenate(trials), places(origins, rows.steps + 1, rows.trials))
    return Table(cells, [None] * max(widths), source)


def _arrange(array: np.ndarray, axes: str | None, source: str, name_counts: Collection[int] = ()) -> np.ndarray:
    """The array as (steps, variables) or (trials, steps, variables). Lists of names have `name_counts` entries."""
    if axes is not None:
        given, needed = [_SYNONYMS.get(word, word) for word in re.findall(r"\w+", axes.lower())], _ORDER[-array.ndim :]
        if sorted(given) != sorted(needed):
            raise InputError(f"{source}: {flag('axes')} must be {','.join(needed)} in some order")
        return array.transpose([given.index(axis) for axis in needed])
    if array.ndim == 3 and array.shape[2] not in name_counts and array.dtype.kind in "biuf":
        if (likeliest := _likeliest_order(array, name_counts)) != (usual := ",".join(_ORDER)):
            fix = f"say which with {flag('axes', likeliest)} or {flag('axes', usual)}"
            raise InputError(f"{source} has shape {array.shape}, and its axes do not look like {usual}; {fix}")
        trials, steps, variables = array.shape
        notice(f"{source}: read {trials:,} trials of {steps:,} steps of {variables:,} variables; see {flag('axes')}")
    return array


def _likeliest_order(array: np.ndarray, name_counts: Collection[int]) -> str:
    """Time is smooth, and variables are related where trials are not. A corner of the array is enough to tell."""

    def corner(*order: int) -> np.ndarray:
        return np.nan_to_num(array.transpose(order)[:24, :2000, :24].astype(float), posinf=0, neginf=0)

    def roughness(axis: int) -> float:
        sample = corner((axis + 1) % 3, axis, (axis + 2) % 3)
        return np.mean(np.diff(sample, axis=1) ** 2) / sample.var(axis=1, ddof=1).mean() if sample.shape[1] > 1 else 2

    with np.errstate(all="ignore"):
        longest = int(np.argmax(array.shape))
        time = longest if roughness(longest) < 0.7 * roughness(1) else 1
        trials, variables = (axis for axis in range(3) if axis != time)
        of_trials, usual = _relatedness(corner(variables, time, trials))
        are_related = of_trials > max(_BEYOND_CHANCE * usual, 4 * _relatedness(corner(trials, time, variables))[0])
    if are_related or (array.shape[trials] in name_counts and array.shape[variables] not in name_counts):
        trials, variables = variables, trials
    return ",".join(_ORDER[(trials, time, variables).index(axis)] for axis in range(3))


def _relatedness(sample: np.ndarray) -> tuple[float, float]:
    """The largest squared correlation of changes in two slices of the last axis, and the usual one at long lags."""
    changes, (steps, slices) = np.diff(sample, axis=1), sample.shape[1:]
    if slices < 2 or steps <= 20:
        return 0, 1
    changes = np.nan_to_num(changes / np.sqrt((changes**2).sum(axis=(0, 1))))
    lags = [0, 1, 2, 3, *range(steps // 4, steps // 2, 1 + steps // 80)]
    products = [np.tensordot(changes, np.roll(changes, lag, axis=1), ((0, 1), (0, 1))) for lag in lags]
    squared = np.array(products)[:, ~np.eye(slices, dtype=bool)] ** 2
    return squared[:4].max(), squared[4:].mean()
