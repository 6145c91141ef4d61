"""Ctrl-C before the command has started. Its handlers come only after the package's imports, which take a moment."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path


def _is_the_command() -> bool:
    if sys.argv[:1] == ["-m"]:
        return sys.orig_argv[-len(sys.argv)] in ("causalbench", "-mcausalbench")
    return bool(sys.argv) and Path(sys.argv[0]).name in ("causalbench", "causalbench.exe")


@contextlib.contextmanager
def ending_quietly() -> Iterator[None]:
    """A program that imports the package keeps its traceback."""
    try:
        yield
    except KeyboardInterrupt:
        if _is_the_command():
            sys.exit(130)
        raise
