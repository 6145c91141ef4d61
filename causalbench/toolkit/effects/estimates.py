"""The slope, sign, share and stability of a graph's edges.

Each effect is regressed on its own past and on that of the other variables, at every lag that the method used, and on
the present of its same-step causes. A linear model takes all variables, and so is the plain vector autoregression. A
curved one takes as many as the rows can bear, found causes first, and adds a spline for each found cause that bends.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from causalbench.data.effect import Effect
from causalbench.data.graph import Graph, benjamini_hochberg
from causalbench.errors import InputError
from causalbench.toolkit.adjust import Adjusted
from causalbench.toolkit.effects.curves import Curve, by_category
from causalbench.toolkit.effects.growth import FEWEST_SPARE_ROWS, with_bends, with_lines, with_needed_bends
from causalbench.toolkit.effects.legend import Legend
from causalbench.toolkit.effects.measures import MEASURES, Measurer
from causalbench.toolkit.effects.regression import Design, Fit, Kind
from causalbench.toolkit.effects.sample import Sample

if TYPE_CHECKING:
    import pandas as pd

_MOST_EDGES = 5000
"""All edges among 71 variables. In a larger graph the found and the strongest ones are measured."""
_REAL_CHANGE = 0.25
"""Of the slope. In a long recording nearly every slope differs a little between the halves."""


def with_effects(graph: Graph, adjusted: Adjusted, depth: int, legend: Legend, *, curved: bool) -> Graph:
    """The graph of this series with the measures of its edges, and able to answer `effect`."""
    if graph.lags is None or graph.significant() is None or adjusted.in_units.count_windows(depth) < FEWEST_SPARE_ROWS:
        return graph
    estimates = Estimates(Sample(adjusted.in_units, depth, adjusted.baseline), graph, legend, curved=curved)
    return graph.replace(by_edge=graph.by_edge | estimates.by_edge(), estimator=estimates)


class Estimates:
    """`graph` has the variables of the sample, in their order, and lags in the user's rows."""

    def __init__(self, sample: Sample, graph: Graph, legend: Legend, *, curved: bool) -> None:
        passing, weaker = graph.significant(), graph.weaker()
        assert graph.lags is not None and passing is not None and weaker is not None
        self._sample, self._legend, self._curved = sample, legend, curved
        self._names, self._scores, self._fdr = graph.names, np.nan_to_num(graph.scores), graph.fdr
        lags = graph.lags / legend.stride
        self._known = (lags <= sample.depth) & ~np.eye(len(self._names), dtype=bool)
        self._lags = np.where(self._known, lags, -1).round().astype(int)
        self._found, self._asserted = (passing | weaker) & self._known, passing & self._known

    def by_edge(self) -> dict[str, np.ndarray]:
        """The measures of each edge, and NaN where it has none. `change` is the slope's, from one half to the next."""
        ranking = np.lexsort((-self._scores.ravel(), ~self._found.ravel(), ~self._known.ravel()))
        wanted = np.zeros_like(self._known)
        wanted.flat[ranking[:_MOST_EDGES]] = True
        wanted &= self._known

        arrays = {name: np.full(wanted.shape, np.nan) for name in MEASURES}
        measurer = Measurer(self._sample, self._lags, self._found, self._asserted, robust=self._curved)
        # Where the rows bear all variables, every target has the same design.
        design_of = lru_cache(maxsize=1)(self._design)
        for target in np.flatnonzero(wanted.any(axis=0)).tolist():
            sources = np.flatnonzero(wanted[:, target]).tolist()
            for source, measures in measurer.measure(self._fits(target, design_of), sources, target).items():
                for name, value in measures.items():
                    arrays[name][source, target] = value
        p_values = arrays.pop("change_p_value")
        large = np.abs(arrays["change"]) > _REAL_CHANGE * np.abs(arrays["slope"])
        unstable = np.where(np.isnan(p_values), np.nan, large & (benjamini_hochberg(p_values) <= self._fdr))
        return arrays | {"unstable": unstable}

    def __call__(self, cause: str, effect: str) -> Effect:
        import pandas as pd

        source, target = self._names.index(cause), self._names.index(effect)
        if not self._known[source, target]:
            raise InputError(f"{cause!r} -> {effect!r} was ruled out or could not be tested, so it has no estimate")
        lag = int(self._lags[source, target])
        fits = [with_lines(self._sample, fit, source, lag) for fit in self._fits(target, self._design)]
        bent = [with_bends(self._sample, fit, source, lag) for fit in fits]
        if min(fit.freedom for fit in bent) < 1:
            raise InputError(f"too few rows to estimate {cause!r} -> {effect!r}; give more, or use fewer lags")

        by_lag, curves = [], []
        for (outcome, on), fit, curved in zip(self._parts(target), fits, bent, strict=True):
            scale = self._sample.scales[outcome]
            for column, of in self._parts(source):
                by_lag.append(self._by_lag(fit, column, scale).assign(cause=of, effect=on))
            curves += [one.assign(effect=on) for one in self._curves(curved, source, lag, scale)]
        plain = ["cause", "effect"] if len(by_lag) == 1 else []
        slopes, curve = (pd.concat(some, ignore_index=True).drop(columns=plain) for some in (by_lag, curves))
        cause_unit, effect_unit = (self._legend.units.get(name, "") for name in (cause, effect))
        return Effect(cause, effect, lag * self._legend.stride, slopes, curve, cause_unit, effect_unit)

    def _design(self, variables: Sequence[int]) -> Design:
        return Design.of(self._sample.lines(variables))

    def _fits(self, target: int, design_of: Callable[[Sequence[int]], Design]) -> list[Fit]:
        """One for each of the target's columns."""
        sample, causes = self._sample, np.flatnonzero(self._found[:, target]).tolist()
        variables: Sequence[int] = range(len(self._names))
        if self._curved:
            needed = self._found[:, target] | (np.array(sample.series.roles) == "control")
            variables = sample.affordable(target, needed, self._scores[:, target], len(sample.rows))
        design = design_of(tuple(variables))
        same_step = sample.lines(np.flatnonzero(self._asserted[:, target] & (self._lags[:, target] == 0)), [0])
        fits = [Fit(design, sample.at(column)).extended(same_step) for column in sample.columns[target]]
        if self._curved:
            causes = sorted(set(causes) & set(variables), key=lambda source: -self._scores[source, target])
            fits = [with_needed_bends(sample, fit, {one: self._lags[one, target] for one in causes}) for fit in fits]
        return fits

    def _parts(self, variable: int) -> list[tuple[int, str]]:
        """The variable's columns, each with its name."""
        columns = self._sample.columns[variable].tolist()
        return list(zip(columns, self._legend.columns(self._names[variable]), strict=True))

    def _by_lag(self, fit: Fit, column: int, scale: float) -> "pd.DataFrame":
        import pandas as pd

        lines = fit.design.find([column], Kind.LINE)
        slope, low, high = fit.intervals(lines, np.eye(len(lines)), self._curved) * scale / self._sample.scales[column]
        lags = fit.design.terms[lines, 2] * self._legend.stride
        return pd.DataFrame({"lag": lags, "slope": slope, "slope_low": low, "slope_high": high}).sort_values("lag")

    def _curves(self, fit: Fit, source: int, lag: int, scale: float) -> "list[pd.DataFrame]":
        import pandas as pd

        sample, name = self._sample, self._names[source]
        if name in self._legend.categories:
            curves = [(name, np.array(self._legend.categories[name]), by_category(sample, fit, source, lag))]
        else:
            each = [(part, Curve(sample, column, lag)) for column, part in self._parts(source)]
            curves = [(part, curve.values, curve.intervals(fit)) for part, curve in each]
        headings = ("response", "response_low", "response_high")
        return [
            pd.DataFrame({"value": values, **dict(zip(headings, intervals * scale, strict=True)), "cause": part})
            for part, values, intervals in curves
        ]
