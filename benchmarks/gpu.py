"""A GPU against one core: whether the results agree, and how much faster the training is.

Usage: python benchmarks/gpu.py. Exits with 1 if the results disagree.
"""

import sys
import time

import numpy as np
import torch
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

import causalbench as cb
from causalbench_ciln import Ciln
from causalbench_datasets.series import CilnSynthetic
from causalbench_mosaic.batches import plan
from causalbench_mosaic.members import judge_batch

VARIABLES, NETWORKS, MOSAIC_STEPS, PAIRS = 100, 1200, 1000, 64
AUROC_WITHIN, LEAST_CORRELATION = 0.02, 0.8


def context(device: str) -> cb.Context:
    return cb.Context(np.random.default_rng(0), device, gpu=device == "cuda")


def timed_series(method: cb.SeriesMethod, case: cb.Case, device: str) -> tuple[float, float]:
    """The seconds of the whole job, and its AUROC."""
    start = time.perf_counter()
    scores = context(device).run(method, case.data).scores
    between = ~np.eye(len(scores), dtype=bool)
    return time.perf_counter() - start, roc_auc_score(case.truth[between], scores[between])


def timed_mosaic(networks: int, device: str) -> tuple[float, np.ndarray]:
    """The seconds to train the networks and judge every pair, and the pairs' mean margins."""
    rng = np.random.default_rng(0)
    causes = rng.laplace(size=(PAIRS, 500)) * rng.uniform(0.3, 3, (PAIRS, 1))
    effects = np.tanh(causes) + rng.laplace(size=causes.shape) * rng.uniform(0.1, 1, (PAIRS, 1))
    pairs = cb.Pairs(list(np.stack([causes, effects], axis=2)))
    pairs.labelled = np.ones(PAIRS, bool)
    start, margins = time.perf_counter(), []
    for unit in plan(pairs, networks, "mixed", 1, rng):
        labels = np.array([np.isin(range(PAIRS), subset) for subset in unit.trains_on], int)
        labelled = cb.Unit(unit.inputs, unit.trains_on, labels)
        margins.extend(judge_batch(pairs, labelled, MOSAIC_STEPS, 1, context(device))["margins"])
    return time.perf_counter() - start, np.mean(margins, axis=0)


def main(gpu: str) -> bool:
    small, large = (CilnSynthetic(variables=count).load(0, {}) for count in (3, VARIABLES))
    timed_series(Ciln(), small, gpu)  # Starts the device.
    (slow, expected), (fast, found) = (timed_series(Ciln(), large, device) for device in ("cpu", gpu))
    print(f"ciln, {VARIABLES} series: {slow / fast:.1f} times one core ({slow:.0f} s and {fast:.0f} s)")
    print(f"  AUROC {expected:.3f} on the core, {found:.3f} on the GPU", flush=True)
    timed_mosaic(1, gpu)
    (slow, on_core), (fast, on_gpu) = (timed_mosaic(NETWORKS, device) for device in ("cpu", gpu))
    correlation = spearmanr(on_core, on_gpu).statistic
    print(f"mosaic, {NETWORKS} networks: {slow / fast:.1f} times one core ({slow:.0f} s and {fast:.0f} s)")
    print(f"  the pairs' margins have a rank correlation of {correlation:.3f}")
    return abs(found - expected) < AUROC_WITHIN and correlation > LEAST_CORRELATION


if __name__ == "__main__":
    if not torch.cuda.is_available():
        sys.exit("torch finds no GPU here; `causalbench doctor` says why")
    print(torch.cuda.get_device_name())
    torch.set_num_threads(1)
    with threadpool_limits(1):
        sys.exit(0 if main("cuda") else "the GPU's results differ from the core's")
