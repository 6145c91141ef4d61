import numpy as np
from pydantic import Field

import causalbench as cb
from causalbench_baselines.series.lagged import ByTargets

TARGETS_PER_UNIT = 20


class ComponentwiseMLP(ByTargets):
    """Neural Granger causality: one network a target, whose sources a group lasso removes.

    loss = mean (i - f_i(past))² + λ Σ_j ‖W_j‖ + ridge ‖output weights‖²,  W_j the first-layer weights of source j
    score[j, i] = ∫ ‖W_j(λ)‖ dλ

    One run of proximal gradient steps follows the path as λ rises from 0.01 to 1, so a source scores by how long and
    how strongly it resists the penalty. The paper trains afresh at each λ, with full batches and a fixed step; here
    the batches are small, the steps adaptive, and the targets train as one stack.

    Assumes additive noise, few parents and no hidden common cause. No λ is singled out, so it ranks edges and selects
    none. No p-values.
    """

    name = "cmlp"
    citation = "Tank, Covert, Foti, Shojaie and Fox, Neural Granger causality, IEEE TPAMI 44, 2022"
    requires = ("torch",)
    search_space = {"lags": (1, 2, 3, 5), "ridge": (0.001, 0.01, 0.1)}

    class Options(ByTargets.Options):
        hidden: int = Field(32, ge=1, le=1000)
        """ReLU units in the hidden layer."""
        ridge: float = Field(0.01, gt=0, le=1)
        """The penalty on the output weights, which keeps them from growing to make up for a shrinking first layer."""
        steps: int = Field(1000, ge=100, le=1_000_000)
        """Gradient steps along the whole path."""

    def targets_per_unit(self, series: cb.Series) -> float:
        return TARGETS_PER_UNIT

    def work(self, series: cb.Series, unit: cb.Unit, context: cb.Context) -> dict[str, np.ndarray]:
        from causalbench_baselines.series.group_lasso import follow_path

        options = self.options
        past, present = series.standardized().windows(options.lags)
        targets = present[:, slice(*unit.inputs["targets"])]
        areas, by_lag = follow_path(past, targets, options.hidden, options.ridge, options.steps, context.rng)
        return {"scores": areas.T, "lags": 1 + by_lag.argmax(axis=2).T}
