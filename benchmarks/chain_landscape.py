"""Figures 5 and 6 of the CILN paper: the closed-form risk on the chain x -> y -> z, and where `ciln` ends up.

Usage: python benchmarks/chain_landscape.py [FIGURE.png]
"""

import argparse

import numpy as np
from matplotlib.figure import Figure

import causalbench as cb
from causalbench_datasets.series.chain import Chain

PENALTIES = (0.01, 0.5, 1, 2, 10)


def risk(first, second, penalty):
    """Appendix B.3, with the variances 1 and 2 of `chain`. The arguments are tanh of the nats taken from x and y."""
    error = 3 * (1 - second) * (first + 3) / (3 + 3 * first + 3 * second - first * second)
    return error + penalty * (np.arctanh(first) + np.arctanh(second))


def main(path, tiny):
    steps, points, penalties = (200, 20, PENALTIES[:1]) if tiny else (20_000, 1000, PENALTIES)
    values = Chain(steps=steps).load(0, {}).data.trajectories[0]
    axis = np.linspace(0, 0.999, points)
    figure = Figure(figsize=(13, 2.7), layout="constrained")
    panels = figure.subplots(1, 1 + len(penalties), sharey=True)
    for panel, penalty in zip(panels, (0, *penalties), strict=True):
        surface = risk(axis, axis[:, None], penalty)
        panel.contourf(axis, axis, surface, np.unique(np.quantile(surface, np.linspace(0, 1, 15))), cmap="cividis")
        panel.set(title=f"λ = {penalty}" if penalty else "Error alone", xlabel="ρ of x (indirect)")
        if not penalty:
            continue
        second, first = axis[list(np.unravel_index(surface.argmin(), surface.shape))]
        # A source pays for both of its lags, and the closed form for one.
        graph = cb.discover(values, f"ciln:penalty={penalty / 2},standardize_targets=false", lags=2, workers=0)
        trained = np.tanh(graph.scores[:2, 2] * np.log(2) / 2)
        panel.plot(first, second, "o", color="#D55E00", markersize=11, clip_on=False, label="minimum")
        panel.plot(*trained, "x", color="white", clip_on=False, zorder=3, label="trained")
        print(f"λ = {penalty}: minimum at ({first:.3f}, {second:.3f}), trained ({trained[0]:.3f}, {trained[1]:.3f})")
    panels[0].set_ylabel("ρ of y (direct)")
    panels[-1].legend(facecolor="grey", loc="upper right")
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", default="chain-landscape.png")
    parser.add_argument("--tiny", action="store_true", help="only check that the script runs")
    main(**vars(parser.parse_args()))
