"""A GPU against one core: whether the results agree, and how much faster a whole job is.

Usage: python benchmarks/gpu.py. Exits with 1 if the results disagree.
"""

import argparse
import sys
import time

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

import causalbench as cb
from causalbench.engine.placement import Placement
from causalbench.engine.solve import solve
from causalbench.plugin.catalog import Catalog

FULL = [("ciln", "ciln-synthetic:variables=100"), ("mosaic", "varied-pairs:pairs=64")]
TINY = [("ciln", "chain:steps=200"), ("mosaic:networks=8,steps=10", "varied-pairs:pairs=20,rows=50")]
AUROC_WITHIN, LEAST_CORRELATION = 0.02, 0.8


def timed(method: cb.SeriesMethod | cb.PairMethod, case: cb.Case, catalog: Catalog, device: str) -> tuple:
    start = time.perf_counter()
    result = solve(case, method, catalog, placement=Placement(workers=0, device=device), protocol="pair-out")
    return time.perf_counter() - start, result.scores[case.scored]


def agree(case: cb.Case, on_core: np.ndarray, on_gpu: np.ndarray) -> bool:
    if case.data.kind == "pairs":
        correlation = spearmanr(on_core, on_gpu).statistic
        print(f"  the pairs' scores have a rank correlation of {correlation:.3f}")
        return correlation > LEAST_CORRELATION
    expected, found = (roc_auc_score(case.truth[case.scored], scores) for scores in (on_core, on_gpu))
    print(f"  AUROC {expected:.3f} on the core, {found:.3f} on the GPU")
    return abs(found - expected) < AUROC_WITHIN


def compare(jobs: list[tuple[str, str]], gpu: str) -> bool:
    catalog, agreed = Catalog(), True
    for spec, dataset in jobs:
        method, case = catalog.method(spec), catalog.dataset(dataset).load(0, {})
        (slow, on_core), (fast, on_gpu) = (timed(method, case, catalog, device) for device in ("cpu", gpu))
        print(f"{spec} on {dataset}: {slow / fast:.1f} times one core ({slow:.1f} s and {fast:.1f} s)")
        agreed &= agree(case, on_core, on_gpu)
    return agreed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only check that the script runs, with no GPU")
    if parser.parse_args().tiny:
        agreed = compare(TINY, "cpu")
    else:
        print("To start the device and load the kernels:")
        try:
            compare(TINY, "cuda")
        except cb.InputError as error:
            sys.exit(f"{error}. `causalbench doctor` says more")
        print("To measure:")
        agreed = compare(FULL, "cuda")
    if not agreed:
        sys.exit("the GPU's results differ from the core's")
