"""The CPU time of `discover` with ciln-plus as a multiple of that with granger, on one thread, and the peak memory.

Usage: python benchmarks/ciln_against_granger.py [SPEC...], on Linux. Each SPEC is a data set to time. With none, they
are the twenty recordings, which need their data, and a sparse system.
"""

import argparse
import resource
import time
import warnings

from threadpoolctl import threadpool_limits

import causalbench as cb
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.downloads import fetch, files_of
from causalbench_datasets.series import Recordings

TINY = "sparse-system:variables=3,steps=200,edges=2"
USUAL = {
    "the twenty recordings": [f"recordings:recording={name}" for name in Recordings.grid["recording"]],
    "100 series of 2,000 steps": ["sparse-system:variables=100,steps=2000,edges=200"],
}


def loaded(dataset: cb.SeriesDataset) -> cb.Series:
    return dataset.load(0, {file.path: fetch(file) for file in files_of(dataset)}).data


def seconds(recordings: list[cb.Series], method: str) -> float:
    start = time.process_time()
    for series in recordings:
        cb.discover(series, method, workers=0)
    return time.process_time() - start


def main(groups: dict[str, list[str]]) -> None:
    catalog = Catalog()
    for method in ("ciln-plus", "granger"):
        seconds([loaded(catalog.dataset(TINY))], method)  # Imports the method, and compiles its kernels.
    for label, specs in groups.items():
        recordings = [loaded(catalog.dataset(spec)) for spec in specs]
        ours, theirs = seconds(recordings, "ciln-plus"), seconds(recordings, "granger")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{label}: {ours / theirs:.1f} times ({ours:.1f} s and {theirs:.1f} s); {peak:.1f} GB so far", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="*")
    parser.add_argument("--tiny", action="store_true", help="only check that the script runs")
    given = parser.parse_args()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main({spec: [spec] for spec in ([TINY] if given.tiny else given.specs)} or USUAL)
