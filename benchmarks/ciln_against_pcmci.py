"""ciln-plus against PCMCI with partial correlation on ciln-synthetic: time and AUROC, on one thread.

Usage: python benchmarks/ciln_against_pcmci.py [--variables 30] [--seed 0]

PCMCI runs twice: as this toolkit's `pcmci`, which reads its partial correlations off one matrix, and with
tigramite's own ParCorr, which takes many minutes at 30 variables.
"""

import argparse
import time

import numpy as np
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.pcmci import PCMCI

import causalbench as cb
from causalbench_ciln import CilnPlus
from causalbench_datasets.series import CilnSynthetic
from causalbench_peers.pcmci import Pcmci


class StockPcmci(Pcmci):
    name = "pcmci with tigramite's ParCorr"

    def _search(self, series: cb.Series, context: cb.Context) -> PCMCI:
        return PCMCI(super()._search(series, context).dataframe, ParCorr())


def measure(method: cb.SeriesMethod, case: cb.Case) -> tuple[float, float]:
    series, start = case.data, time.process_time()
    if isinstance(method, Pcmci):
        graph = method.run(series, cb.Context(np.random.default_rng(0), "cpu"))
    else:
        graph = cb.discover(list(series.trajectories), method=method.name, workers=0, device="cpu")
    seconds, scored = time.process_time() - start, ~np.eye(series.n_variables, dtype=bool)
    return seconds, roc_auc_score(case.truth[scored], graph.scores[scored])


def main(variables: int, seed: int, tiny: bool) -> None:
    small = CilnSynthetic(variables=4, trajectories=10).load(0, {})
    measure(CilnPlus(), small)  # Loads the kernels.
    case = small if tiny else CilnSynthetic(variables=variables).load(seed, {})
    ours, auroc = measure(CilnPlus(), case)
    print(f"ciln-plus: {ours:.1f} s, AUROC {auroc:.3f}", flush=True)
    for method in Pcmci(), StockPcmci():
        seconds, auroc = measure(method, case)
        print(f"{method.name}: {seconds:.1f} s, AUROC {auroc:.3f}, ratio {seconds / ours:.3g}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variables", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tiny", action="store_true", help="only check that the script runs")
    with threadpool_limits(1):
        main(**vars(parser.parse_args()))
