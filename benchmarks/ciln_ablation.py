"""What the parts and constants of ciln-plus buy: mean AUROC with one turned off or changed, as a Markdown table.

Usage: python benchmarks/ciln_ablation.py [SYSTEMS]. The judge is not trained again, so each row also scores the
p-values alone.
"""

import argparse
from unittest.mock import patch

import numpy as np
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

import causalbench as cb
from causalbench.toolkit.model import curves, families, fit, inputs, instruments, scans
from causalbench.toolkit.prepare import pipeline, search
from causalbench_ciln import CilnPlus
from causalbench_ciln.plus import interplay
from causalbench_datasets.calibration import Development, MessySystem, SparseSystem

ROWS = {
    "As it is": (fit, {"__doc__": ""}),
    "No nuisance terms or scales": (pipeline, {"checked_kinds": lambda kinds: ()}),
    "The networks' predictions unused": (interplay, {"_USED_NATS": np.inf}),
    "No products among the controls": (fit, {"_PRODUCTS": 0}),
    "No hinges of the fitted value among the controls": (curves, {"_INDEX_HINGES": 0}),
    "No cap on residuals": (families, {"_OUTLYING": 1e6}),
    "Terms as their own instruments": (instruments, {"_SHORTEST_MEMORY": 1e9}),
    "Two near lags, not three": (inputs, {"NEAR": 2}),
    "Own lags to 24, and rare terms four times as likely": (inputs, {"_OWN_LAGS": 24, "_UNUSUAL": 0.2}),
    "Search twice as wide and long": (fit, {"_SHORTLIST": 120, "_PRODUCTS": 40, "_PROMISE": 0.3, "_MOST_ROUNDS": 8}),
    "Own past at even odds, and twice the lowest price": (fit, {"_OWN_ODDS": 1.0, "_LOWEST_PRICE": 6.0}),
    "Three times the floor on variances": (families, {"_LEAST_SHARE": 0.3}),
    "Factors clipped at 6, not 3": (scans, {"_FACTOR_BOUND": 6.0}),
    "Five times the nuisance search's false alarms": (search, {"FALSE_ALARMS": 0.01, "_EXPECTED": 0.25}),
    "Twice the price of information": (interplay, {"_FIRST_PRICE": 16, "_LAST_PRICE": 48}),
}


def aurocs(case: cb.Case) -> list[float]:
    graph = cb.Context(np.random.default_rng(0)).run(CilnPlus(), case.data)
    rankings = graph.scores, -np.nan_to_num(graph.p_values, nan=1)
    return [roc_auc_score(case.truth[case.scored], one[case.scored]) for one in rankings]


def systems_by_group(systems: int) -> dict[str, list[cb.Case]]:
    messy = [MessySystem(variables=5, steps=600).load(seed, {}) for seed in range(systems)]
    return {
        "Messy": [case for case in messy if case.truth.any()],
        "Interactions": [Development(system="interactions").load(11, {})],
    }


def main(systems: int, tiny: bool) -> None:
    groups = {"Tiny": [SparseSystem(variables=3, steps=60, edges=2).load(0, {})]} if tiny else systems_by_group(systems)
    print("| Change |", " | ".join(f"{name} | By p-value" for name in groups), "|\n|---|" + "---|---|" * len(groups))
    for label, (module, changes) in ROWS.items():
        with patch.multiple(module, **changes):
            means = [np.mean([aurocs(case) for case in cases], axis=0) for cases in groups.values()]
        print(f"| {label} |", " | ".join(f"{mean:.3f}" for mean in np.ravel(means)), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", type=int, nargs="?", default=40)
    parser.add_argument("--tiny", action="store_true", help="only check that the script runs")
    with threadpool_limits(1):
        main(**vars(parser.parse_args()))
