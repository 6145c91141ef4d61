"""Can the pair methods orient same-step edges from the residuals of ciln-plus? Beside its own test of their shape."""

import warnings

import numpy as np
from causalbench_ciln.plus.shape import evidence_against

import causalbench as cb
from causalbench_ciln import CilnPlus
from causalbench_ciln.plus.findings import Findings
from causalbench_datasets.calibration import SparseSystem

PAIR_METHODS = ("mosaic-plus", "anm", "reci")
SEEDS = range(8)


def residuals(series: cb.Series) -> np.ndarray:
    method, context, stages = CilnPlus(), cb.Context(np.random.default_rng(0), "cpu"), []
    while units := method.split(series, stages, context):
        stages.append([cb.Part(unit.inputs, method.work(series, unit, context)) for unit in units])
    return Findings(series, next(parts for parts in stages if parts[0].inputs["stage"] == "fit")).misses


def main() -> None:
    warnings.simplefilter("ignore")
    print("| Noise | Edges | Its own test |", " | ".join(f"`{name}`" for name in PAIR_METHODS), "|")
    for noise in ("skewed", "uniform"):
        pairs = []
        for seed in SEEDS:
            case = SparseSystem(same_step=6, noise=noise).load(seed, {})
            misses = residuals(case.data)
            pairs += [misses[edge].T for edge in np.argwhere(case.lags == 0)]
        scores = [np.diff([evidence_against(*pair.T) for pair in pairs]).ravel()]
        scores += [cb.orient(pairs, method=name, workers=0).scores for name in PAIR_METHODS]
        # An undecided pair counts as half right.
        shares = (f"{np.mean(np.sign(np.nan_to_num(one)) + 1) / 2:.2f}" for one in scores)
        print(f"| {noise} | {len(pairs)} |", " | ".join(shares), "|", flush=True)


if __name__ == "__main__":
    main()
