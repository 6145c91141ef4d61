"""numba kernels that also work where nothing can be written. Importing this imports numba."""

import functools
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from causalbench.data.digest import digest


def compiled(*signatures: Any, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` with these arguments, and with its disk cache if that has a place."""
    njit: Any = numba.njit

    def compile_one(function: Callable[..., Any]) -> Any:
        # numba watches only the function's own file, not those of what it calls. It names its cache by this.
        function.__qualname__ += f"_{_source_digest(function.__module__.partition('.')[0])}"
        return njit(*signatures, cache=_can_cache(function), **options)(function)

    return compile_one


@functools.cache
def _source_digest(package: str) -> str:
    folders = getattr(sys.modules.get(package), "__path__", [])
    files = sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
    return digest(*map(Path.read_bytes, files))[:12]


def _can_cache(function: Callable[..., Any]) -> bool:
    try:
        numba.njit(cache=True)(function)  # Looks for a folder, and compiles nothing.
    except RuntimeError:
        _warn_once()
        return False
    return True


@functools.cache
def _warn_once() -> None:
    warnings.warn(
        "compiled code cannot be kept, so every start compiles it again; set NUMBA_CACHE_DIR to a writable folder",
        stacklevel=2,
    )
