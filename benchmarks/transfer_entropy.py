"""The whole transfer-entropy matrix against tigramite's CMIknn, edge by edge, on one thread.

Usage: python benchmarks/transfer_entropy.py [EDGES]. CMIknn is timed on EDGES edges (default 2) and scaled to all 90.
"""

import argparse
import time
import tracemalloc

import numpy as np
from threadpoolctl import threadpool_limits
from tigramite.independence_tests.cmiknn import CMIknn

import causalbench as cb
from causalbench_baselines.series.transfer_entropy import TransferEntropy
from causalbench_datasets.series import CilnSynthetic

VARIABLES, LAGS = 10, 3


def load(trajectories: int) -> cb.Series:
    return CilnSynthetic(variables=VARIABLES, trajectories=trajectories).load(0, {}).data


def whole_matrix(series: cb.Series) -> np.ndarray:
    method, context = TransferEntropy(lags=LAGS), cb.Context(np.random.default_rng(0))
    parts = [cb.Part(unit.inputs, method.work(series, unit, context)) for unit in method.split(series, [], context)]
    return method.combine(series, [parts], context).scores


def one_edge(series: cb.Series, source: int, target: int) -> float:
    past, present = series.windows(LAGS)
    rest = np.delete(past, source, axis=1).reshape(len(past), -1)
    roles = np.repeat([0, 1, 2], [LAGS, 1, rest.shape[1]])
    test = CMIknn(knn=3, transform="standardize", workers=1, seed=0)
    return test.get_dependence_measure(np.column_stack([past[:, source], present[:, target], rest]).T, roles)


def main(edges: int, tiny: bool) -> None:
    trajectories = 10 if tiny else 500
    series = load(trajectories)
    whole_matrix(load(10))  # Compiles the kernels.
    start = time.process_time()
    scores = whole_matrix(series)
    ours = time.process_time() - start
    print(f"all edges, {series.count_windows(LAGS)} windows: {ours:.2f} s")

    start = time.process_time()
    difference = max(abs(one_edge(series, edge, edge + 1) - scores[edge, edge + 1]) for edge in range(edges))
    each = (time.process_time() - start) / edges
    print(f"CMIknn: {each:.1f} s an edge; largest difference {difference:.1e}")
    print(f"ratio: {each * VARIABLES * (VARIABLES - 1) / ours:.0f}")

    for sample in load(trajectories // 2), series, load(2 * trajectories):
        tracemalloc.start()
        whole_matrix(sample)
        print(f"peak memory at {sample.count_windows(LAGS)} windows: {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB")
        tracemalloc.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", type=int, nargs="?", default=2)
    parser.add_argument("--tiny", action="store_true", help="only check that the script runs")
    with threadpool_limits(1):
        main(**vars(parser.parse_args()))
