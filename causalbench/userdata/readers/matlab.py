"""MATLAB files as named arrays."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from causalbench.errors import InputError, unknown
from causalbench.notices import notice
from causalbench.userdata.readers.arrays import choose_table
from causalbench.userdata.readers.table import Dialect, Table
from causalbench.userdata.screening.limits import check_bytes


def read_mat(path: Path, source: str, dialect: Dialect) -> list[Table]:
    from scipy.io import matlab

    load = _load_version_7_3 if matlab.matfile_version(path)[0] == 2 else _load_older
    wanted = dialect.sheet and dialect.sheet.partition(".")[0]
    content = load(path, source, wanted)
    fields = dict(field for name, value in content.items() for field in _fields(name, value))
    arrays = {label: array for label, array in fields.items() if array is not None}
    if dialect.sheet is not None:
        arrays = {label: array for label, array in arrays.items() if f"{label}.".startswith(f"{dialect.sheet}.")}
        if not arrays and dialect.sheet not in fields:
            raise InputError(f"{source}: {unknown('array', dialect.sheet, {*content, *fields})}")
    if len(arrays) < len(fields) and (dialect.sheet is None or not arrays):
        unread = "MATLAB objects (strings, tables, dates, functions) and sparse matrices cannot be read"
        if not any(array.size > 1 and array.dtype.kind != "U" for array in arrays.values()):
            raise InputError(f"{source}: {unread}; save a full matrix of numbers, or use writetable for a CSV file")
        notice(f"{source}: {unread}, and are left out")
    return [choose_table(arrays, source, dialect.axes)]


def _load_older(path: Path, source: str, wanted: str | None) -> dict[str, Any]:
    from scipy.io import matlab

    # Objects have no name, so each would be reported as replacing the last.
    with warnings.catch_warnings(action="ignore", category=matlab.MatReadWarning):
        return {name: value for name, value in matlab.loadmat(path).items() if not name.startswith("__")}


def _load_version_7_3(path: Path, source: str, wanted: str | None) -> dict[str, Any]:
    import h5py
    import pymatreader

    sizes, objects = [], []

    def survey(name: str, item: Any) -> None:
        if "MATLAB_object_decode" in item.attrs and not name.startswith("#"):
            objects.append(name.rpartition("/")[2])
        elif isinstance(item, h5py.Dataset) and name.partition("/")[0] in (wanted or name.partition("/")[0], "#refs#"):
            sizes.append(item.nbytes)

    with h5py.File(path) as file:
        file.visititems(survey)
        names = [name for name in file if not name.startswith("#")]
    check_bytes(sum(sizes), f"{source}, unpacked,")
    content = pymatreader.read_mat(path, variable_names=[wanted] if wanted else names, ignore_fields=objects)
    return {name: content.get(name) for name in names}


def _fields(name: str, value: Any) -> Iterator[tuple[str, np.ndarray | None]]:
    """The array, or if it is a struct then its fields, named as in `EEG.data`. What is neither is None."""
    if isinstance(value, dict):
        for field in sorted(value):
            yield from _fields(f"{name}.{field}", value[field])
    elif isinstance(value, list):
        yield name, np.fromiter(map(np.asarray, value), object)
    elif type(value) is not np.ndarray:
        yield name, np.asarray(value) if np.isscalar(value) else None
    elif value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _fields(f"{name}.{field}", value[field].item())
    else:
        yield name, value
