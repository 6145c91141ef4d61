"""Which reader a file goes to."""

import bz2
import gzip
import lzma
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from causalbench.errors import InputError, describe
from causalbench.notices import flag
from causalbench.userdata.readers.arrays import read_mat, read_npy, read_npz
from causalbench.userdata.readers.delimited import read_delimited
from causalbench.userdata.readers.formats import read_edf, read_netcdf, read_workbook
from causalbench.userdata.readers.frames import read_parquet
from causalbench.userdata.readers.table import Dialect, Table
from causalbench.userdata.screening.limits import check_bytes, check_unpacked, within_memory

_ARRAYS = {".npy": read_npy, ".npz": read_npz, ".mat": read_mat}
_IN_EXTRA = {".edf": read_edf, ".nc": read_netcdf, ".nc4": read_netcdf}
_READERS = {".parquet": read_parquet, ".pq": read_parquet, **_ARRAYS, **_IN_EXTRA}
_READERS |= dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook)
_PACKED: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_NOT_READ = {".xlsb", ".json", ".h5", ".hdf5", ".p", ".pkl", ".zip", ".tar", *_PACKED}
_CHUNK_BYTES = 2**22


def read_file(path: Path, dialect: Dialect) -> Table:
    if not path.is_file():
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}; give the path of a data file")
    suffix = unpacked_name(path).suffix.lower()
    if suffix in _NOT_READ:
        raise InputError(f"{path}: {suffix} files are not read; save the data as CSV, .xlsx, .parquet, .npy or .mat")
    if dialect.axes is not None and suffix not in _ARRAYS:
        raise InputError(f"{path} is a table, and {flag('axes')} is for .npy, .npz and .mat files; leave it out")
    if path.stat().st_size == 0:
        raise InputError(f"{path} is empty")
    check_bytes(path.stat().st_size, str(path))
    read = _READERS.get(suffix, read_delimited)
    try:
        with within_memory(str(path)):
            if path.suffix.lower() not in _PACKED:
                return read(path, str(path), dialect)
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                return read(_unpack(path, Path(folder)), str(path), dialect)
    except InputError:
        raise
    # The formats' libraries share no type of error for a damaged file.
    except Exception as error:
        if suffix in _IN_EXTRA and isinstance(error, ImportError):
            raise InputError(f"{suffix} files need an extra: pip install 'causalbench-toolkit[formats]'") from error
        raise InputError(f"cannot read {path} ({describe(error)}); check that it is whole, or save it again") from error


def unpacked_name(path: Path) -> Path:
    return Path(path.stem if path.suffix.lower() in _PACKED else path.name)


def _unpack(path: Path, folder: Path) -> Path:
    unpacked = folder / unpacked_name(path)
    with _PACKED[path.suffix.lower()](path) as packed, unpacked.open("wb") as file:
        while chunk := packed.read(_CHUNK_BYTES):
            check_unpacked(path.stat().st_size, file.tell() + len(chunk), str(path))
            file.write(chunk)
    return unpacked
