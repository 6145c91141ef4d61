"""Watching a task: recording what it prints, and opening the debugger if it fails."""

import contextlib
import json
import math
import os
import subprocess
import sys
import threading
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from causalbench.engine import relay
from causalbench.errors import describe
from causalbench.streams import flush_all
from causalbench.text import printable


class Debugger:
    """Opens at each failure, until the user quits it."""

    def __init__(self) -> None:
        self._quit = False

    def open(self, label: str, error: BaseException) -> None:
        import pdb

        if not self._quit:
            print(printable(f"{label} failed: {describe(error)}"), file=sys.stderr)
            print("`continue` goes on to the next failure, and `quit` finishes without the debugger.", file=sys.stderr)
            session = pdb.Pdb(stdout=sys.stderr, nosigint=True)
            session.use_rawinput = sys.stdin.isatty()
            session.reset()
            session.interaction(None, error.__traceback__)
            self._quit = session.quitting


@dataclass(frozen=True)
class Watch:
    label: str
    """What names the job before each line that it prints."""
    rescue: str = ""
    """The start of a file name. A task that is killed leaves its output there, if its node has that folder."""
    debugger: Debugger | None = None


class Recorder:
    """Lends a process's two streams to the relay, one task at a time."""

    def __init__(self) -> None:
        self.most_shown = math.inf
        """In bytes, over all tasks."""
        self._relay: subprocess.Popen[bytes] | None = None
        self._mark = uuid.uuid4().hex
        self._in_use = threading.Lock()

    @contextlib.contextmanager
    def recording(self, watch: Watch | None, output: list[str]) -> Iterator[None]:
        """Afterwards `output` holds what Python, native code and child processes printed."""
        # The debugger needs the terminal, and two threads cannot both have the streams.
        if watch is None or watch.debugger or not self._in_use.acquire(blocking=False):
            yield
            return
        with contextlib.ExitStack() as undo:
            undo.callback(self._in_use.release)
            sending, answers = self._pipes()
            rescue = {"rescue": f"{watch.rescue}.{uuid.uuid4().hex}"} if watch.rescue else {}
            self._send(sending, {"label": printable(watch.label), **rescue})
            undo.callback(lambda: output.append(json.loads(answers.readline() or '""')))
            undo.callback(self._send, sending, {})
            flush_all()
            for descriptor in (1, 2):
                undo.callback(os.close, saved := os.dup(descriptor))
                undo.callback(os.dup2, saved, descriptor)
                os.dup2(sending, descriptor)
            undo.enter_context(contextlib.redirect_stdout(self._stream))
            undo.enter_context(contextlib.redirect_stderr(self._stream))
            undo.callback(flush_all)
            yield

    def close(self) -> None:
        with self._in_use:
            if self._relay:
                with contextlib.suppress(subprocess.TimeoutExpired):  # A method's own child may still hold the pipe.
                    self._relay.communicate(timeout=1)
                self._relay = None

    def _pipes(self) -> tuple[int, IO[bytes]]:
        if self._relay is None or self._relay.poll() is not None:
            command = [sys.executable, "-I", "-S", relay.__file__, self._mark, str(self.most_shown)]
            self._relay = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
            )
            # Never closed, since a logger may keep it beyond the task.
            self._stream = open(2, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
        assert self._relay.stdin and self._relay.stdout
        return self._relay.stdin.fileno(), self._relay.stdout

    def _send(self, pipe: int, message: dict[str, str]) -> None:
        os.write(pipe, f"\0{self._mark}{json.dumps(message)}\n".encode())


RECORDER = Recorder()
"""One for the process, as the streams are."""
