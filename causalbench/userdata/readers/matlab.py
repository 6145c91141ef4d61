"""MATLAB files as named arrays."""

import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from causalbench.errors import InputError, unknown
from causalbench.notices import notice
from causalbench.userdata.readers.arrays import choose_table
from causalbench.userdata.readers.table import Dialect, Table
from causalbench.userdata.screening.limits import check_bytes

_HEADER_BYTES, _TAG_BYTES, _COMPRESSED = 128, 8, 15
_CHUNK_BYTES = 2**16


def read_mat(path: Path, source: str, dialect: Dialect) -> list[Table]:
    from scipy.io import matlab

    load = (_load_version_4, _load_version_5, _load_version_7_3)[matlab.matfile_version(path)[0]]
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


def _load_version_4(path: Path, source: str, wanted: str | None) -> dict[str, Any]:
    from scipy.io import matlab

    return matlab.loadmat(path)


def _load_version_5(path: Path, source: str, wanted: str | None) -> dict[str, Any]:
    """Each variable, as None if it is an object or not the one that is wanted."""
    from scipy.io import matlab

    with path.open("rb") as file:
        # Objects have no name, and neither has the workspace that holds their contents.
        stored = matlab.varmats_from_mat(file)
    content: dict[str, Any] = {}
    size = 0
    for name, stream in stored:
        content[name] = None
        if name not in ("", "None") and wanted in (None, name):
            for piece in _unpacked_sizes(stream):
                size += piece
                check_bytes(size, f"{source}, unpacked,")
            content[name] = matlab.loadmat(stream)[name]
    return content


def _unpacked_sizes(stream: io.BytesIO) -> Iterator[int]:
    """In pieces. No header gives the size of what a struct or a cell array holds."""
    stored = stream.getbuffer()[_HEADER_BYTES:]
    if _COMPRESSED not in (stored[0], stored[3]):  # In either byte order.
        yield len(stored)
        return
    unpacker = zlib.decompressobj()
    for start in range(_TAG_BYTES, len(stored), _CHUNK_BYTES):
        yield len(unpacker.decompress(stored[start : start + _CHUNK_BYTES]))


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
