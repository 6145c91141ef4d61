from pydantic import Field

import causalbench as cb
from causalbench_baselines.series.lagged import Lagged


class Navar(Lagged):
    """Neural additive vector autoregression: one network a source, which adds a contribution to every target.

    c_t[j, i] = f_j(j at t - 1, ..., t - lags)[i],  prediction of i = b_i + Σ_j c_t[j, i]
    loss = the mean over steps and targets of (i - prediction)² + λ Σ_j |c[j, i]|,  with weight decay
    score[j, i] = the standard deviation of c[j, i] over time

    This is the paper's MLP variant. The defaults lie within the settings that its authors use on DREAM3. They take
    5,000 passes at a small fixed rate; here the rate starts higher and falls to 0, which takes far fewer steps.

    Assumes that sources add up, with no effect within a step and no hidden common cause. It cannot see a product of
    two sources. It gives no lags, selects no edges and has no p-values.
    """

    name = "navar"
    citation = (
        "Bussmann, Nys and Latré, Neural additive vector autoregression models for causal discovery in time series, "
        "Discovery Science 2021"
    )
    requires = ("torch",)
    search_space = {"lags": (1, 2, 3, 5), "penalty": (0.05, 0.2, 0.5)}

    class Options(cb.Options):
        lags: int = Field(2, ge=1, le=1000)
        """Steps of the past to use."""
        hidden: int = Field(10, ge=1, le=1000)
        """ReLU units in a hidden layer."""
        layers: int = Field(1, ge=1, le=10)
        """Hidden layers."""
        penalty: float = Field(0.2, ge=0, le=100)
        """λ."""
        weight_decay: float = Field(1.5e-4, ge=0, le=1)
        """Adam's weight decay."""
        steps: int = Field(5000, ge=10, le=10_000_000)
        """Gradient steps."""

    def run(self, series: cb.Series, context: cb.Context) -> cb.Graph:
        from causalbench_baselines.series.additive_networks import AdditiveNetworks

        options = self.options
        past, present = series.standardized().windows(options.lags)
        networks = AdditiveNetworks(past, present, [options.hidden] * options.layers, context.rng)
        networks.fit(options.penalty, options.weight_decay, options.steps, context.rng)
        return cb.Graph(networks.contribution_spreads(), details={"lags": options.lags})
