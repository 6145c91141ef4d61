"""How often the 95% bands of responses, gains and what-ifs hold the truth, in linear systems.

In each, x acts on y directly and through m. z acts on y too, and in some systems y acts back on x.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from linear_systems import DEEPEST, is_stable, simulate

import causalbench as cb

X, M, Y, Z = range(4)
HORIZONS = (3, 6, 20)
_FOR_EVER = 1000


def draw_system(rng: np.random.Generator, *, direct: bool) -> np.ndarray:
    """(lag - 1, cause, effect)."""
    while True:
        weights = np.zeros((DEEPEST, 4, 4))
        np.fill_diagonal(weights[0], rng.uniform(0.1, 0.8, 4))
        weights[0, X, M] = rng.choice([-1, 1]) * rng.uniform(0.4, 0.8)
        for cause, effect, present in ((M, Y, True), (X, Y, direct), (Z, Y, True), (Y, X, rng.random() < 0.3)):
            weights[rng.integers(2), cause, effect] = present * rng.choice([-1, 1]) * rng.uniform(0.3, 0.6)
        if is_stable(weights):
            return weights


def differences(weights: np.ndarray, change: np.ndarray) -> np.ndarray:
    """(steps, variables), when x is held so much higher in each step."""
    moved = np.zeros((DEEPEST + len(change), 4))
    for step, size in enumerate(change, DEEPEST):
        moved[step] = np.einsum("lc,lce->e", moved[step - DEEPEST : step][::-1], weights)
        moved[step, X] = size
    return moved[DEEPEST:]


def covered(method: str, seed: int, rows: int) -> dict[str, float]:
    rng, direct = np.random.default_rng(seed), seed % 2 == 0
    weights = draw_system(rng, direct=direct)
    frame = pd.DataFrame(simulate(weights, rows, rng), columns=list("xmyz"))
    graph, lasting = cb.discover(frame, method, workers=0), differences(weights, np.ones(_FOR_EVER))
    found = {}
    for effect, name in ((M, "x -> m"), (Y, "x -> y, both ways" if direct else "x -> y, only through m")):
        for shape, truth in (("step", lasting[:, effect]), ("pulse", np.diff(lasting[:, effect], prepend=0))):
            response = graph.response("x", frame.columns[effect], shape=shape)
            holds = (response.table["low"] <= truth[:21]) & (truth[:21] <= response.table["high"])
            found |= {f"{name}: {shape} after {step}": holds[step] for step in HORIZONS}
        found[f"{name}: gain"] = response.gain.low <= lasting[-1, effect] <= response.gain.high if response.gain else 0
    change = np.repeat([0, 1], rows // 2)
    total = graph.what_if({"x": frame["x"] + change}).total.set_index("variable").loc["y"]
    return found | {"what-if: total of y": total["low"] <= differences(weights, change)[:, Y].sum() <= total["high"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="ciln-plus")
    parser.add_argument("--systems", type=int, default=200)
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--tiny", action="store_true", help="only check that the script runs")
    options = parser.parse_args()
    if options.tiny:
        options.method, options.systems, options.rows = "granger", 1, 200
    warnings.simplefilter("ignore", UserWarning)
    seeds = range(options.first_seed, options.first_seed + options.systems)
    table = pd.DataFrame([covered(options.method, seed, options.rows) for seed in seeds], dtype=float)
    for name in sorted(table):
        print(f"{name}: {table[name].mean():.1%} of {table[name].count()}")


if __name__ == "__main__":
    main()
