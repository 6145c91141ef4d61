"""CPU time to read many short trials, as a multiple of the same values in one table."""

import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from typing import Any

import numpy as np
import pandas as pd

from causalbench.userdata.readers.recording import read_recording
from causalbench.userdata.readers.table import Dialect, Roles

TRIALS, STEPS, VARIABLES = 20_000, 10, 5


def reading(data: Any, trial: str | None = None) -> float:
    start = time.process_time()
    read_recording(data, Roles(trial=trial), Dialect())
    return time.process_time() - start


def command(path: Path, trial: str | None = None) -> float:
    options = ["--method", "granger", "--lags", "1", "--workers", "0", *(["--trial", trial] if trial else [])]
    before = sum(getrusage(RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-m", "causalbench", "discover", path, *options], check=True, capture_output=True)
    return sum(getrusage(RUSAGE_CHILDREN)[:2]) - before


def report(name: str, trials: float, table: float) -> None:
    print(f"{name}: {trials:.2f} s against {table:.2f} s, {trials / table:.1f} times")


def main() -> None:
    warnings.simplefilter("ignore", UserWarning)
    values = np.random.default_rng(0).normal(size=(TRIALS, STEPS, VARIABLES))
    frame = pd.DataFrame(values.reshape(-1, VARIABLES)).add_prefix("v")
    with tempfile.TemporaryDirectory() as folder:
        at = partial(Path, folder)
        np.save(at("trials.npy"), values)
        np.save(at("table.npy"), frame.to_numpy())
        frame.assign(time=frame.index % STEPS, trial=frame.index // STEPS).to_csv(at("trials.csv"), index=False)
        frame.assign(time=frame.index).to_csv(at("table.csv"), index=False)
        for suffix, trial in (("npy", None), ("csv", "trial")):
            trials, table = at(f"trials.{suffix}"), at(f"table.{suffix}")
            report(f".{suffix}, reading alone", reading(trials, trial), reading(table))
            report(f".{suffix}, the whole command", command(trials, trial), command(table))


if __name__ == "__main__":
    main()
