"""What each departure of ciln-plus from the paper buys: AUROC on development data with one turned off.

Usage: python benchmarks/ciln_ablation.py [--seeds 11,12] [--systems thresholds,kinetics] [--rows pilot,ciln].
Prints a Markdown table.
"""

import argparse
from dataclasses import fields

import numpy as np
from causalbench_ciln.plus.recipe import Recipe
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

import causalbench as cb
from causalbench_ciln import Ciln, CilnPlus
from causalbench_datasets.calibration import Development
from causalbench_datasets.series import CilnSynthetic

SYSTEMS = {system: Development(system=system) for system in Development.grid["system"]}
SYSTEMS["ciln-synthetic"] = CilnSynthetic(variables=15)


def variants() -> dict[str, cb.SeriesMethod]:
    methods: dict[str, cb.SeriesMethod] = {"ciln-plus": CilnPlus()}
    for field in fields(Recipe):
        method = methods[field.name] = CilnPlus()
        method.recipe = Recipe(**{field.name: False})
    return methods | {"ciln": Ciln()}


def auroc(method: cb.SeriesMethod, case: cb.Case, seed: int) -> float:
    series, context, stages = case.data, cb.Context(np.random.default_rng(seed), "cpu"), []
    while units := method.split(series, stages, context):
        stages.append([cb.Part(unit.inputs, method.work(series, unit, context)) for unit in units])
    scored = ~np.eye(series.n_variables, dtype=bool)
    return roc_auc_score(case.truth[scored], method.combine(series, stages, context).scores[scored])


def main(systems: list[str], seeds: list[int], rows: list[str]) -> None:
    cases = [[SYSTEMS[system].load(seed, {}) for seed in seeds] for system in systems]
    print("| Method |", " | ".join(systems), "| Mean |")
    print("|---" * (len(systems) + 2) + "|")
    for label in rows:
        method = variants()[label]
        means = [np.mean([auroc(method, *pair) for pair in zip(drawn, seeds, strict=True)]) for drawn in cases]
        print(f"| {label} |", " | ".join(f"{mean:.3f}" for mean in [*means, np.mean(means)]), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="11,12,13")
    parser.add_argument("--rows", default=",".join(variants()))
    parser.add_argument("--systems", default=",".join(SYSTEMS))
    arguments = parser.parse_args()
    with threadpool_limits(1):
        main(
            arguments.systems.split(","), [int(seed) for seed in arguments.seeds.split(",")], arguments.rows.split(",")
        )
