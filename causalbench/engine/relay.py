"""A small process that shows what a task prints, under the name of its job, and keeps a bounded copy.

It is a process because a thread could not empty the pipe while native code that prints holds the interpreter lock, and
would die with a task that crashes. It runs as a script, on the standard library alone.
"""

import contextlib
import json
import os
import sys
from collections.abc import Iterator

MAX_LOG_BYTES = 64_000
_LEFT_OUT = b"\n[... the middle of this output is left out ...]\n"
_TOO_MUCH = b"\nThis worker has printed too much, and the rest is not shown; `causalbench logs` has each job's end.\n"


def clipped(output: bytes) -> bytes:
    """The start and the end, which holds any traceback."""
    if len(output) <= MAX_LOG_BYTES:
        return output
    half = (MAX_LOG_BYTES - len(_LEFT_OUT)) // 2
    return output[:half] + _LEFT_OUT + output[-half:]


def _received(mark: bytes) -> Iterator[bytes | dict[str, str]]:
    """Output as it comes, and between it the messages, each a line of JSON after the mark."""
    pending = b""
    while chunk := os.read(0, 2**16):
        pending += chunk
        while b"\n" in pending.partition(mark)[2]:
            output, _, rest = pending.partition(mark)
            message, _, pending = rest.partition(b"\n")
            yield output
            yield json.loads(message)
        start = pending.rfind(mark[:1])
        unfinished = start >= 0 and mark.startswith(pending[start : start + len(mark)])
        output, pending = (pending[:start], pending[start:]) if unfinished else (pending, b"")
        yield output


def _serve(mark: bytes, room: float) -> None:
    """A message with a `label` starts a task. An empty one ends it, and is answered with what the task printed."""
    task: dict[str, str] = {}
    kept, line_open = b"", False
    clear_progress_bar = b"\r\x1b[K" * os.isatty(2)

    def show(output: bytes) -> None:
        nonlocal room, line_open
        if room > 0:
            prefix = clear_progress_bar + f"[{task['label']}] ".encode() if task else b""
            text = prefix * (not line_open) + output[:-1].replace(b"\n", b"\n" + prefix) + output[-1:]
            room, line_open = room - len(text), not output.endswith(b"\n")
            with contextlib.suppress(OSError):  # The reader may have gone.
                os.write(2, text + _TOO_MUCH * (room <= 0))

    for piece in _received(mark):
        if isinstance(piece, dict):
            if line_open:
                show(b"\n")
            if not piece:
                with contextlib.suppress(OSError, KeyError):
                    os.remove(task["rescue"])  # noqa: PTH107
                print(json.dumps(kept.decode(errors="replace")), flush=True)
            task, kept = piece, b""
        elif piece:
            show(piece)
            kept = clipped(kept + piece)
            with contextlib.suppress(OSError, KeyError), open(task["rescue"], "wb") as file:  # noqa: PTH123
                file.write(kept)


if __name__ == "__main__":
    _serve(b"\0" + sys.argv[1].encode(), float(sys.argv[2]))
