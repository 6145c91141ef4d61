"""Keeping standard output for results."""

import contextlib
import ctypes
import os
import sys
import threading
from collections.abc import Iterator

_lock = threading.Lock()
_restore = contextlib.ExitStack()
_users = 0


@contextlib.contextmanager
def prints_to_stderr() -> Iterator[None]:
    """Send what Python, native code and child processes print to standard error.

    Threads may enter and leave in any order, so the first in redirects and the last out restores.
    """
    global _users
    with _lock:
        if not _users:
            _redirect()
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _restore.close()


def _redirect() -> None:
    with contextlib.suppress(OSError):  # A daemon may have neither stream.
        flush_all()
        saved = os.dup(1)
        _restore.callback(os.close, saved)
        os.dup2(2, 1)
        _restore.callback(os.dup2, saved, 1)
        _restore.callback(flush_all)
    _restore.enter_context(contextlib.redirect_stdout(sys.stderr))


def flush_all() -> None:
    """Buffered text goes where the descriptor points when it is flushed, not when it was printed."""
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        if stream and not getattr(stream, "closed", False):
            stream.flush()
    if os.name == "posix":
        ctypes.CDLL(None).fflush(None)
