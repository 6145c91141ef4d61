"""Records on disk: a JSON header with NumPy arrays, written whole or not at all."""

import contextlib
import errno
import io
import json
import os
import uuid
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from causalbench.data.stored import Record
from causalbench.errors import InputError
from causalbench.notices import flag


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file that takes the place of `path` once it is complete."""
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        if not path.parent.is_dir():
            path.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        temporary.replace(path)
    except OSError as error:
        advice = f"choose another {flag('out')}"
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            advice = "finished work is kept, so free some space and run the command again"
        raise InputError(f"cannot write {path}: {error.strerror or error}; {advice}") from None
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def write_record(path: Path, record: Record) -> None:
    buffer = io.BytesIO()  # On disk, each member would cost several calls to the system.
    with zipfile.ZipFile(buffer, "w") as archive:
        # Without a date, the same record gives the same file.
        archive.writestr(zipfile.ZipInfo("header.json"), json.dumps(record.header))
        for name, array in record.arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    with replacing(path) as temporary:
        temporary.write_bytes(buffer.getvalue())


def read_record(path: Path) -> Record | None:
    """The record, or None if there is none. A damaged one, which fails its checksums, is reported and not used."""
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            _require_intact(file, archive)
            # Reading a member whole checks its checksum, before NumPy believes the shape that it states.
            arrays = {
                name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(archive.read(name)), allow_pickle=False)
                for name in archive.namelist()[1:]
            }
            return Record(json.loads(archive.read("header.json")), arrays)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, EOFError, KeyError, RuntimeError, ValueError, zipfile.BadZipFile) as error:
        warnings.warn(f"{path} is damaged ({error}) and is not used; `run` does that work again", stacklevel=2)
        return None


def _require_intact(file: BinaryIO, archive: zipfile.ZipFile) -> None:
    """No checksum covers a zip file's directory, where damage can hide a member or claim a compression."""
    members = archive.infolist()
    file.seek(-12, os.SEEK_END)
    listed = int.from_bytes(file.read(2), "little")
    if listed != min(len(members), 0xFFFF) or any(member.compress_type != zipfile.ZIP_STORED for member in members):
        raise zipfile.BadZipFile("wrong directory")
