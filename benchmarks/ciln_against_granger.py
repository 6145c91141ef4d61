"""The CPU time of `discover` with ciln-plus as a multiple of that with granger, on one thread, and the peak memory.

Usage: python benchmarks/ciln_against_granger.py, on Linux. It needs the data of `recordings`.
"""

import resource
import time
import warnings

from threadpoolctl import threadpool_limits

import causalbench as cb
from causalbench.plugin.downloads import fetch, files_of
from causalbench_datasets.calibration import SparseSystem
from causalbench_datasets.series import Recordings


def loaded(dataset: cb.SeriesDataset) -> cb.Series:
    return dataset.load(0, {file.path: fetch(file) for file in files_of(dataset)}).data


def seconds(recordings: list[cb.Series], method: str) -> float:
    start = time.process_time()
    for series in recordings:
        cb.discover(series, method, workers=0)
    return time.process_time() - start


def main() -> None:
    groups = {
        "the twenty recordings": [loaded(Recordings(recording=name)) for name in Recordings.grid["recording"]],
        "100 series of 2,000 steps": [loaded(SparseSystem(variables=100, steps=2000, edges=200))],
    }
    for method in ("ciln-plus", "granger"):
        seconds([loaded(SparseSystem())], method)  # Imports the method, and compiles its kernels.
    for label, recordings in groups.items():
        ours, theirs = seconds(recordings, "ciln-plus"), seconds(recordings, "granger")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{label}: {ours / theirs:.1f} times ({ours:.1f} s and {theirs:.1f} s); {peak:.1f} GB so far", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
