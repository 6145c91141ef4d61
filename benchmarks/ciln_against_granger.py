"""The CPU time of ciln-plus as a multiple of granger's, on one thread, and its peak memory.

Usage: python benchmarks/ciln_against_granger.py, on Linux. It needs the data of `recordings`.
"""

import resource
import tempfile

from threadpoolctl import threadpool_limits

import causalbench as cb

DATA = [
    "recordings",
    "sparse-system:variables=100,steps=2000,edges=200",
    "sparse-system:variables=300,steps=1000,edges=600",
]


def run(dataset: str, method: str) -> tuple[float, float]:
    """The seconds of all jobs, and their mean AUROC."""
    with tempfile.TemporaryDirectory() as out:
        table = cb.run(datasets=dataset, methods=method, seeds=[0], out=out, workers=0)
    return table["seconds"].sum(), table["auroc"].mean()


if __name__ == "__main__":
    with threadpool_limits(1):
        for method in ("ciln-plus", "granger"):
            run("var", method)  # Imports the method, and compiles its kernels.
        for dataset in DATA:
            (ours, auroc), (theirs, _) = run(dataset, "ciln-plus"), run(dataset, "granger")
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            print(f"{dataset}: {ours / theirs:.1f} times ({ours:.1f} s and {theirs:.1f} s)")
            print(f"  AUROC {auroc:.3f}; {peak:.1f} GB so far", flush=True)
