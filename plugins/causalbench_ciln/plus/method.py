"""The method `ciln-plus`. `plan` gives its stages."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

import causalbench as cb
from causalbench.toolkit.shortage import too_short
from causalbench_ciln.ciln import CITATION
from causalbench_ciln.plus.lags import deepest_lag
from causalbench_ciln.plus.plan import MOST_INPUTS, Plan
from causalbench_ciln.plus.recipe import Recipe
from causalbench_ciln.stack import FEWEST_COLUMNS_FOR_A_GPU
from causalbench_ciln.windows import FEWEST_WINDOWS


class CilnPlus(cb.SeriesMethod):
    """Learnable noise with learned curves, lags and prices, and a p-value for every edge.

    As in `ciln`, a network pays for the information that it takes from each input to predict a target. Here each
    lag of each source has its own noise scale and its own learned curve, and the price follows the held-out error
    and the number of windows. A pilot fit finds the lags, and among 50 or more columns a screen first shortlists each
    target's sources. Every edge is then tested, given the other sources:

        score[j, i] = -(ln p[j, i] + ln p'[j, i]) / 2 + 30 · (nats that the networks of i take from j)

    where p is the p-value, and p' is that of the same test if the noise is taken to be constant. What the networks
    leave unexplained is then searched for links within a step, which add to the score and become arrows at lag 0 if
    the lags, the shape of the noise or the variables' roles give them a direction. An edge must also pass its test
    given the present of the target's companions, and given any hidden driver that the residuals show. Among variables
    that move together, an edge far weaker than its reverse or than its target's strongest is withheld.

    Cycles, trends and other flaws are first allowed for; see `adjust`. Assumes that causes act on the mean of their
    effects. The p-values are approximate, and test prediction: measurement noise, coarse sampling, a noise-free system
    or a driver of only a few series can make a false edge significant. A constant variable scores 0, untested.
    Columns times lags may be at most 10,000. At most 100,000 evenly spaced windows are used, and at most 15 million
    divided by that product.
    """

    name = "ciln-plus"
    citation = f"An extension of: {CITATION}"
    requires = (
        "causalbench_ciln.cpu.lane_stack",
        "causalbench_ciln.plus.moments",
        "scipy.linalg",
        "scipy.sparse.csgraph",
        "scipy.special",
        "scipy.stats",
    )
    grouped = True
    p_values = True
    effects = "curved"
    gpu_share = 0.25
    gpu_by_unit = True
    gpu_gains_from = FEWEST_COLUMNS_FOR_A_GPU

    recipe = Recipe()

    class Options(cb.AdjustOptions):
        lags: int | None = Field(None, ge=1, le=100)
        """The deepest lag to consider. By default the networks try up to 10, and a quicker search goes on to 100."""

    def decline(self, series: cb.Series) -> str | None:
        if reason := too_short(series, 1, FEWEST_WINDOWS):
            return reason
        if series.n_variables < 2 or "ordinary" not in series.roles:
            return "it needs two variables, and at least one that may have causes"
        lags = deepest_lag(series, self.options.lags)
        if series.n_columns * lags > MOST_INPUTS:
            return f"{series.n_columns} columns at lags={lags} are more than {MOST_INPUTS} inputs; use fewer of either"
        return None

    def split(self, series: cb.Series, stages: Sequence[Sequence[cb.Part]], context: cb.Context) -> list[cb.Unit]:
        return Plan(series, self.options.lags, self.recipe, stages, context.gpu).next_units()

    def work(self, series: cb.Series, unit: cb.Unit, context: cb.Context) -> dict[str, np.ndarray]:
        from causalbench_ciln.plus.examine import examine
        from causalbench_ciln.plus.layout import Layout
        from causalbench_ciln.plus.retest import retest
        from causalbench_ciln.plus.screen import screen
        from causalbench_ciln.plus.training import packed, train, unpacked

        inputs = unit.inputs
        if inputs["stage"] == "screen":
            return screen(series, inputs)
        if inputs["stage"] == "retest":
            return retest(series, inputs)
        layout = Layout.of(series, inputs)
        if inputs["task"] == "train":
            (trained,) = train(layout, inputs, self.recipe, context)
            return packed(trained)
        stacks = [unpacked(inputs)] if inputs["task"] == "test" else train(layout, inputs, self.recipe, context)
        return examine(series, layout, inputs, stacks, self.recipe)

    def combine(self, series: cb.Series, stages: Sequence[Sequence[cb.Part]], context: cb.Context) -> cb.Graph:
        from causalbench_ciln.plus.findings import Findings
        from causalbench_ciln.plus.verdict import as_graph

        by_stage = {parts[0].inputs["stage"]: parts for parts in stages}
        return as_graph(Findings(series, by_stage["fit"], by_stage.get("retest", ())), self.recipe)
