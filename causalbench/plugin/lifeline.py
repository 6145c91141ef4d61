"""Runs a command, and ends it with all its children when standard input closes.

A worker that runs past its timeout is killed outright, and could not do this itself. This file runs as a script in the
command's own temporary folder, on the standard library alone.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

GRACE_SECONDS = 2
"""For a container's client to pass the signal on."""


def _end(command: "subprocess.Popen[bytes]") -> None:
    if os.name != "posix":
        command.kill()
        return
    with contextlib.suppress(OSError):
        os.killpg(command.pid, signal.SIGTERM)
        with contextlib.suppress(subprocess.TimeoutExpired):
            command.wait(GRACE_SECONDS)
        os.killpg(command.pid, signal.SIGKILL)


def _main() -> None:
    # Ray kills a worker's own children with it, so the watch is kept by a grandchild.
    if os.name == "posix" and (watcher := os.fork()):
        sys.exit(os.waitstatus_to_exitcode(os.waitpid(watcher, 0)[1]))
    try:
        command = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, start_new_session=True)
    except OSError as error:
        sys.exit(f"cannot start {sys.argv[1]}: {error.strerror}")
    abandoned = threading.Event()

    def end_when_abandoned() -> None:
        os.read(0, 1)
        abandoned.set()
        _end(command)

    threading.Thread(target=end_when_abandoned, daemon=True).start()
    code = command.wait()
    _end(command)
    if abandoned.is_set():
        shutil.rmtree(Path.cwd(), ignore_errors=True)
    sys.exit(code if code >= 0 else 128 - code)


if __name__ == "__main__":
    _main()
