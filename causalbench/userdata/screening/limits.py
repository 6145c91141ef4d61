"""The largest inputs that are accepted. Readers check them before they load, wherever the format allows."""

import contextlib
import errno
from collections.abc import Iterator

from causalbench.errors import InputError
from causalbench.notices import flag

MAX_BYTES = 2 * 10**9
MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_000
MAX_VALUES = 100_000_000
MAX_LEVELS = 100
MAX_LAGS = 500
MAX_LAGGED_COLUMNS = 10_000
MAX_EXPANSION = 100
"""Measurements written as text or XML pack to between a half and a twentieth of their size."""
HARMLESS_BYTES = 50 * 10**6


def check_bytes(size: int, source: str, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise InputError(f"{source} is past the limit of {limit:,} bytes; save a part of it")


def check_unpacked(packed: int, unpacked: int, source: str) -> None:
    """For packed text, whose shape is known only once it has all been read."""
    check_bytes(unpacked, f"{source}, unpacked,")
    if unpacked > max(HARMLESS_BYTES, MAX_EXPANSION * packed):
        raise InputError(
            f"{source} unpacks to more than {MAX_EXPANSION} times its {packed:,} bytes, which is the limit; "
            "if it really holds that much data, save it as a plain CSV file"
        )


@contextlib.contextmanager
def within_memory(source: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, OSError) as error:
        if isinstance(error, OSError) and error.errno != errno.ENOMEM:
            raise
        raise InputError(f"ran out of memory while reading {source}; save a part of it, or allow more memory") from None


def check_shape(rows: int, columns: int, source: str) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{source} has {columns:,} columns and the limit is {MAX_COLUMNS:,}. Is it transposed? "
            "It needs one row an observation and one column a variable"
        )
    if rows > MAX_ROWS:
        raise InputError(f"{source} is past the limit of {MAX_ROWS:,} rows; save a part of it, or downsample it")
    check_values(rows * columns, source)


def check_values(values: int, source: str) -> None:
    if values > MAX_VALUES:
        raise InputError(f"{source} is past the limit of {MAX_VALUES:,} values; save fewer rows or columns")


def check_levels(levels: int, name: str) -> None:
    if levels > MAX_LEVELS:
        raise InputError(
            f"{name!r} has {levels:,} different values and the limit for {flag('categorical')} is {MAX_LEVELS}; "
            "merge the rare ones, or leave it as numbers"
        )


def check_lags(lags: int, columns: int) -> None:
    most = min(MAX_LAGS, MAX_LAGGED_COLUMNS // columns)
    if lags > most:
        raise InputError(
            f"{lags:,} lags are past the limit of {most} for {columns} columns; "
            f"lower {flag('lags')}, or downsample so that fewer steps span the same time"
        )
