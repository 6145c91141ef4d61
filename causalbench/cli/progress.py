"""A run's progress on standard error: a live bar in a terminal, and an occasional line in a log."""

import contextlib
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from causalbench.cli.common import notices, notify

if TYPE_CHECKING:
    from causalbench.engine import scheduler

LOG_SECONDS = 30.0


@contextlib.contextmanager
def show_progress() -> Iterator[Callable[["scheduler.Progress"], None]]:
    columns = (TimeElapsedColumn(), BarColumn(), TextColumn("{task.description}"))
    live = notices.is_terminal
    with Progress(*columns, console=notices, transient=True, disable=not live, redirect_stdout=False) as bar:
        task = bar.add_task("starting", total=None)
        started: float | None = None
        logged = time.monotonic()

        def update(progress: "scheduler.Progress") -> None:
            nonlocal started, logged
            now = time.monotonic()
            started = started or now
            if not live and now - logged <= LOG_SECONDS:
                return
            done = progress.reused + progress.ended
            text = f"{int(done)} of {progress.total} jobs"
            if progress.ended:
                remaining = (now - started) / progress.ended * (progress.total - done)
                text += f", about {timedelta(seconds=round(remaining))} left"
            bar.update(task, total=progress.total, completed=done, description=text)
            if not live:
                logged = now
                notify(text)

        yield update
