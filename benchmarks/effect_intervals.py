"""How often the 95% interval of a slope holds the true one, over linear systems in assorted units."""

import argparse
import warnings

import numpy as np
from linear_systems import as_frame, draw_weights, edges_of, simulate
from statsmodels.tsa.api import VAR

import causalbench as cb

FLAWS = ("none", "cycles", "skew")


def recording(flaw: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The values, and the true slopes in their units."""
    rng = np.random.default_rng([seed, FLAWS.index(flaw)])
    weights, steps = draw_weights(rng), int(rng.integers(400, 1500))
    values = simulate(weights, steps, rng, skewed=flaw == "skew")
    if flaw == "cycles":
        turns = 2 * np.pi * np.arange(steps)[:, None] / rng.choice([7, 12, 24, 36.5])
        for harmonic in (1, 2):
            values = values + 3 / harmonic * np.sin(harmonic * turns + rng.uniform(0, 2 * np.pi, values.shape[1]))
    units = 10 ** rng.uniform(-4, 4, values.shape[1])
    return (values + rng.normal(0, 20, len(units))) * units, weights * units / units[:, None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="granger")
    parser.add_argument("--systems", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--flaws", nargs="+", default=FLAWS, choices=FLAWS)
    parser.add_argument("--tiny", action="store_true", help="only check that the script runs")
    options = parser.parse_args()
    if options.tiny:
        options.systems = 1
    warnings.simplefilter("ignore", UserWarning)
    for flaw in options.flaws:
        covered, adjusted, gaps = [], 0, []
        for seed in range(options.first_seed, options.first_seed + options.systems):
            values, slopes = recording(flaw, seed)
            graph = cb.discover(as_frame(values), options.method, workers=0)
            adjusted += bool(graph.adjustments)
            for lag, cause, effect in edges_of(slopes):
                # An edge that is reported at another lag has a true slope of 0 there.
                truth = slopes[lag, cause, effect] * (graph.lags[cause, effect] == lag + 1)
                low, high = (graph.by_edge[end][cause, effect] for end in ("slope_low", "slope_high"))
                covered.append(low <= truth <= high)
            if options.method == "granger" and not graph.adjustments:
                spreads = values.std(axis=0)
                fitted = VAR((values - values.mean(axis=0)) / spreads).fit(graph.details["lags"]).coefs
                causes, effects = np.nonzero(~np.eye(len(spreads), dtype=bool))
                ours = graph.by_edge["slope"][causes, effects] * spreads[causes] / spreads[effects]
                gaps.append(np.abs(ours - fitted[graph.lags[causes, effects].astype(int) - 1, effects, causes]).max())
        print(
            f"{options.method}, flaw {flaw}: {np.mean(covered):.1%} of {len(covered)} intervals cover the true slope; "
            f"{adjusted} of {options.systems} recordings were adjusted"
            + (f"; standardised slopes differ from statsmodels' by at most {max(gaps):.0e}" if gaps else "")
        )


if __name__ == "__main__":
    main()
