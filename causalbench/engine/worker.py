"""Running one task on one thread, and turning whatever happens into an outcome."""

import contextlib
import functools
import importlib
import platform
import sys
import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import threadpoolctl

from causalbench.engine.relay import clipped
from causalbench.engine.settings import settings_kept
from causalbench.engine.tasks import Declined, Task, Work
from causalbench.engine.watch import RECORDER
from causalbench.errors import InputError, locate
from causalbench.plugin.catalog import Catalog
from causalbench.store.rows import Status
from causalbench.streams import prints_to_stderr
from causalbench.version import __version__

MEMORY_ADVICE = "ran out of memory; use fewer workers, fewer lags or less data"
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
ONE_THREAD["VECLIB_MAXIMUM_THREADS"] = "1"  # Apple's Accelerate, which threadpoolctl cannot limit.
clock = time.perf_counter
"""What a job's seconds are read from."""
_LIBRARIES = ("numpy", "scipy", "numba", "torch", "sklearn")


@dataclass(frozen=True)
class Outcome:
    status: Status
    value: Any = None
    reason: str = ""
    seconds: float = 0.0
    bad_input: bool = False
    environment: dict[str, str] = field(default_factory=dict)
    output: str = ""
    """What was printed, and then any traceback."""


def attempt(task: Task, data: Any, catalog: Catalog) -> Outcome:
    printed: list[str] = []
    with prints_to_stderr(), RECORDER.recording(task.watch, printed):
        outcome = _perform(task, data, catalog)
    return replace(outcome, output="".join([*printed, outcome.output]))


def _perform(task: Task, data: Any, catalog: Catalog) -> Outcome:
    started = time.perf_counter()
    try:
        with settings_kept(), catalog.imports_for(task.component):
            for module in task.component.requires:
                importlib.import_module(module)
            with _one_thread(), _compile_times() as compiling:
                started, reading = time.perf_counter(), clock()
                value = task.perform(functools.partial(catalog.rebuild, task.component), data)
                seconds, elapsed = clock() - reading, time.perf_counter() - started
        seconds *= 1 - sum(compiling) / elapsed if compiling else 1
        device = getattr(task, "device", "cpu")
        environment = {} if isinstance(task, Work) and device == "cpu" else _environment(device)
        return Outcome("ok", value, seconds=seconds, environment=environment)
    except Declined as declined:
        return Outcome("skipped", reason=str(declined))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # Exits and Rust panics are not Exceptions.
        seconds = time.perf_counter() - started
        if task.watch and task.watch.debugger:
            task.watch.debugger.open(task.watch.label, error)
        return replace(failure(error), seconds=seconds)


def failure(error: BaseException) -> Outcome:
    """The traceback starts where the engine's own frames end."""
    frames = error.__traceback__
    while frames and frames.tb_next and Path(frames.tb_frame.f_code.co_filename).parent == Path(__file__).parent:
        frames = frames.tb_next
    trace = "".join(traceback.format_exception(type(error), error, frames))
    output = clipped(trace.encode(errors="replace")).decode(errors="replace")
    return Outcome("failed", reason=_reason(error), bad_input=isinstance(error, InputError), output=output)


def _reason(error: BaseException) -> str:
    # torch reports a failed allocation as a RuntimeError, in different words on the CPU and on a GPU.
    if isinstance(error, MemoryError) or any(
        words in str(error) for words in ("out of memory", "can't allocate memory")
    ):
        return MEMORY_ADVICE
    return locate(error)


@functools.lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> threadpoolctl.ThreadpoolController:
    """Finding the pools takes milliseconds, so it is repeated only after an import."""
    return threadpoolctl.ThreadpoolController()


@contextlib.contextmanager
def _one_thread() -> Iterator[None]:
    """Sums come out the same wherever they run only if the thread count does."""
    with contextlib.ExitStack() as restore:
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        with _thread_pools(len(sys.modules)).limit(limits=1):
            yield


@contextlib.contextmanager
def _compile_times() -> Iterator[list[float]]:
    """Afterwards holds the seconds that numba took to compile or load kernels, which only a worker's first job pays."""
    times: list[float] = []
    events = sys.modules.get("numba.core.event")
    with events.install_timer("numba:compiler_lock", times.append) if events else contextlib.nullcontext():
        yield times


@functools.cache
def _processor() -> str:
    with contextlib.suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        for line in lines:
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def _environment(device: str) -> dict[str, str]:
    found = {"causalbench": __version__, "python": platform.python_version(), "cpu": _processor(), "device": device}
    found |= {name: str(sys.modules[name].__version__) for name in _LIBRARIES if name in sys.modules}
    if device == "cuda" and (torch := sys.modules.get("torch")) and torch.cuda.is_available():
        found["gpu"] = torch.cuda.get_device_name()
    return found
