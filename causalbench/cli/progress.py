"""A run's progress on standard error: a live bar in a terminal, and an occasional line in a log."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from causalbench.cli.common import notices, notify
from causalbench.text import printable

if TYPE_CHECKING:
    from causalbench.engine import scheduler

LOG_SECONDS = 30.0
MAX_ANNOUNCED = 10
"""Failures that are named as they happen, each with another method or reason. The rest are only counted."""


@contextlib.contextmanager
def show_progress(with_bar: bool) -> Iterator[Callable[["scheduler.Progress"], None]]:
    columns = (TimeElapsedColumn(), BarColumn(), TextColumn("{task.description}"))
    live = with_bar and notices.is_terminal
    with (
        # A job in this process borrows standard error for its log, so the bar needs its own way to the terminal.
        os.fdopen(os.dup(2), "w", encoding=notices.encoding, errors="backslashreplace") as terminal,
        Progress(
            *columns, console=Console(file=terminal), transient=True, disable=not live, redirect_stdout=False
        ) as bar,
    ):
        task = bar.add_task("starting", total=None)
        started: float | None = None
        logged, failures, announced = time.monotonic(), 0, set[tuple[str, str]]()

        def update(progress: "scheduler.Progress") -> None:
            nonlocal started, logged, failures
            now = time.monotonic()
            started = started or now
            done = progress.reused + progress.ended
            text = f"{int(done)} of {progress.total} jobs"
            text += f", {len(progress.failures)} failed" * bool(progress.failures)
            for row in progress.failures[failures:]:
                if (row.method, row.reason) not in announced and len(announced) < MAX_ANNOUNCED:
                    announced.add((row.method, row.reason))
                    bar.console.print(Text(printable(f"{text}. {row.label}: {row.reason}")), soft_wrap=True)
            failures = len(progress.failures)
            if progress.ended:
                remaining = (now - started) / progress.ended * (progress.total - done)
                text += f", about {timedelta(seconds=round(remaining))} left"
            bar.update(task, total=progress.total, completed=done, description=text)
            if not live and now - logged > LOG_SECONDS:
                logged = now
                notify(text)

        yield update
