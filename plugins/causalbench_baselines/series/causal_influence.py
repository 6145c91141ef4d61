import numpy as np
from pydantic import Field

import causalbench as cb
from causalbench_baselines.series.lagged import ByTargets
from causalbench_baselines.series.neighbours import ByNeighbours, jittered_windows

TARGETS_PER_UNIT = 32


class CausalInfluence(ByNeighbours, ByTargets):
    """How far the distribution moves when an arrow is cut, in a fitted network.

    score[j, i] = KL(P(past, i) ‖ P(past, f_i(past with j replaced by an independent copy) + residual)), in nats

    f_i is CILN's network (two layers of 8 SELU units), stopped early on a fifth of the windows. The divergence is the
    Euclidean k-th neighbour estimate, on a random subsample. Both samples share their pasts and residuals, and a
    window is never its own neighbour, so a source that the network ignores scores exactly 0.

    Assumes additive noise, no hidden common cause, and a network that stays right on inputs whose dependence has been
    broken. In many dimensions the estimate is far too small, and only its ranking is of use. No p-values.
    """

    name = "causal-influence"
    citation = (
        "Janzing, Balduzzi, Grosse-Wentrup and Schölkopf, Quantifying causal influences, Annals of Statistics 41, 2013"
    )
    requires = ("numba", "torch")
    search_space = {"lags": (1, 2, 3, 5)}

    class Options(ByNeighbours.Options):
        samples: int = Field(4000, ge=1000, le=50_000)
        """The most windows that the divergence is estimated on. The networks train on all of them."""

    def targets_per_unit(self, series: cb.Series) -> float:
        return TARGETS_PER_UNIT

    def work(self, series: cb.Series, unit: cb.Unit, context: cb.Context) -> dict[str, np.ndarray]:
        from causalbench_baselines.series.cut_arrows import divergences, effects_of_cuts, fit_networks

        lags, rng = self.options.lags, context.rng
        past, present = map(np.hstack, jittered_windows(series, lags, unit.inputs["seed"]))
        present = present[:, slice(*unit.inputs["targets"])]
        networks = fit_networks(past, present, rng)
        sample = rng.permutation(len(past))[: self.options.samples]
        effects = effects_of_cuts(networks, past[sample], lags, rng)
        return {"scores": divergences(past[sample], present[sample], effects, self.options.neighbours)}
