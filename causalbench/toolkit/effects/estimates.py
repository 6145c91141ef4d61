"""The slope, sign, share and stability of a graph's edges, and each one's lags and curve."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from causalbench.data.effect import Effect
from causalbench.data.graph import Graph, benjamini_hochberg
from causalbench.errors import InputError
from causalbench.toolkit.effects.block import FEWEST_SPARE_ROWS, Block, share
from causalbench.toolkit.effects.curves import Curve, by_category
from causalbench.toolkit.effects.equation import Equation, Equations
from causalbench.toolkit.effects.legend import Legend
from causalbench.toolkit.effects.stability import changes_between_halves
from causalbench.toolkit.prepare.prepared import Prepared

if TYPE_CHECKING:
    import pandas as pd

_MOST_EDGES = 5000
"""All edges among 71 variables. In a larger graph the found and the strongest ones are measured."""
_REAL_CHANGE = 0.25
"""Of the slope. In a long recording nearly every slope differs a little between the halves."""
_MEASURES = ("slope", "slope_low", "slope_high", "sign", "share", "change", "change_p_value")


def with_effects(graph: Graph, prepared: Prepared, depth: int, legend: Legend, *, curved: bool) -> Graph:
    """The graph of this series with the measures of its edges, and able to answer `effect`."""
    if graph.lags is None or graph.significant() is None or np.isnan(graph.lags).all():
        return graph
    estimates = Estimates(Equations(prepared, depth, curved=curved), graph, legend, robust=curved)
    return graph.replace(by_edge=graph.by_edge | estimates.by_edge(), estimator=estimates)


def causes_of(graph: Graph) -> np.ndarray:
    """(cause, effect): the lag at which the effect's equation holds the cause, or -1.

    A weaker finding is held for its past, which may stand for something hidden. Its present may be an effect.
    """
    asserted, weaker = graph.significant(), graph.weaker()
    if graph.lags is None or asserted is None or weaker is None:
        return np.full(graph.scores.shape, -1)
    return np.where((asserted & (graph.lags >= 0)) | (weaker & (graph.lags > 0)), graph.lags, -1).round().astype(int)


class Estimates:
    """`graph` has the variables of the equations, in their order."""

    def __init__(self, equations: Equations, graph: Graph, legend: Legend, *, robust: bool) -> None:
        assert graph.lags is not None
        self._equations, self._graph, self._legend, self._robust = equations, graph, legend, robust
        self._columns, self._units = equations.readings.columns, equations.readings.ruler.units
        self._known = ~np.isnan(graph.lags) & ~np.eye(len(graph.names), dtype=bool)
        self._lags, self._asserted = np.where(self._known, graph.lags, -1).round().astype(int), graph.significant()
        self._causes = causes_of(graph)

    def by_edge(self) -> dict[str, np.ndarray]:
        """The measures of each edge, and NaN where it has none. `change` is the slope's, from one half to the next."""
        scores, found = np.nan_to_num(self._graph.scores), self._causes >= 0
        wanted = np.zeros_like(self._known)
        wanted.flat[np.lexsort((-scores.ravel(), ~found.ravel(), ~self._known.ravel()))[:_MOST_EDGES]] = True
        wanted &= self._known

        arrays = {name: np.full(wanted.shape, np.nan) for name in _MEASURES}
        for target in np.flatnonzero(wanted.any(axis=0)).tolist():
            lags = {source: int(self._lags[source, target]) for source in np.flatnonzero(wanted[:, target]).tolist()}
            for source, measures in self._measure(target, lags):
                for name, value in measures.items():
                    arrays[name][source, target] = value
        p_values = arrays.pop("change_p_value")
        large = np.abs(arrays["change"]) > _REAL_CHANGE * np.abs(arrays["slope"])
        unstable = np.where(np.isnan(p_values), np.nan, large & (benjamini_hochberg(p_values) <= self._graph.fdr))
        return arrays | {"unstable": unstable}

    def _fitted(self, target: int) -> list[Equation]:
        """One equation for each of the target's columns."""
        return [self._equations.of(column, self._causes[:, target]) for column in self._columns[target].tolist()]

    def _measure(self, target: int, lags: Mapping[int, int]) -> Iterator[tuple[int, dict[str, float]]]:
        equations, own_parts = self._fitted(target), {}
        if min(equation.freedom for equation in equations) < 1:
            return
        for (source, lag), *blocks in zip(lags.items(), *(one.blocks(lags) for one in equations), strict=True):
            if min(block.freedom for block in blocks) < 1:
                continue
            yield source, {"share": share(blocks)}
            if len(blocks) > 1 or len(self._columns[source]) > 1:
                continue
            block, line = blocks[0], blocks[0].lines(lag=lag)
            slope, low, high = block.intervals(line, np.ones((1, 1)), self._robust)[:, 0] * self._ratio(source, target)
            yield source, {"slope": slope, "slope_low": low, "slope_high": high, "sign": np.sign(slope)}
            if self._asserted is not None and self._asserted[source, target] and block.freedom >= FEWEST_SPARE_ROWS:
                own_parts[source] = block.terms.values[line[0]]
                # Beside a slow effect's own past, a cause's lags alternate in sign, and the clearest may mislead.
                lines = block.lines()
                if (block.intervals(lines, np.ones((1, len(lines))), self._robust)[1:, 0] * slope < 0).all():
                    yield source, {"sign": 0}

        found = {source: lags[source] for source in own_parts}
        for (source, lag), block in zip(found.items(), equations[0].blocks(found, bent=True), strict=True):
            if block.is_bent and Curve(equations[0], block, self._columns[source][0], lag).turns():
                yield source, {"sign": 0}
        for source, (change, p_value) in zip(
            own_parts, changes_between_halves(equations[0], [*own_parts.values()]), strict=False
        ):
            yield source, {"change": change * self._ratio(source, target), "change_p_value": p_value}

    def _ratio(self, source: int, target: int) -> float:
        """From a slope between standardised columns to one in the user's units."""
        return self._units[self._columns[target][0]] / self._units[self._columns[source][0]]

    def __call__(self, cause: str, effect: str) -> Effect:
        import pandas as pd

        source, target = self._graph.names.index(cause), self._graph.names.index(effect)
        if not self._known[source, target]:
            raise InputError(f"{cause!r} -> {effect!r} was ruled out or could not be tested, so it has no estimate")
        lag, by_lag, curves = int(self._lags[source, target]), [], []
        for equation, on in zip(self._fitted(target), self._legend.columns(effect), strict=True):
            (block,), (bent,) = (equation.blocks({source: lag}, bent=all_bends) for all_bends in (False, True))
            if bent.freedom < 1:
                raise InputError(f"too few rows to estimate {cause!r} -> {effect!r}; give more, or use fewer lags")
            for column, of in zip(self._columns[source], self._legend.columns(cause), strict=True):
                by_lag.append(self._by_lag(block, column, equation.column).assign(cause=of, effect=on))
            curves += [one.assign(effect=on) for one in self._curves(equation, bent, source, lag)]
        plain = ["cause", "effect"] if len(by_lag) == 1 else []
        slopes, curve = (pd.concat(some, ignore_index=True).drop(columns=plain) for some in (by_lag, curves))
        return Effect(cause, effect, lag, slopes, curve, *(self._legend.units.get(one, "") for one in (cause, effect)))

    def _by_lag(self, block: Block, column: int, outcome: int) -> "pd.DataFrame":
        import pandas as pd

        lines = block.lines(column)
        slope, low, high = (
            block.intervals(lines, np.eye(len(lines)), self._robust) * self._units[outcome] / self._units[column]
        )
        return pd.DataFrame({"lag": block.terms.lags[lines], "slope": slope, "slope_low": low, "slope_high": high})

    def _curves(self, equation: Equation, block: Block, source: int, lag: int) -> "list[pd.DataFrame]":
        import pandas as pd

        name, means = self._graph.names[source], equation.readings.ruler.means
        if name in self._legend.categories:
            curves = [
                (name, np.array(self._legend.categories[name]), by_category(equation.readings, block, source, lag))
            ]
        else:
            curves = []
            for column, part in zip(self._columns[source], self._legend.columns(name), strict=True):
                values, intervals = Curve(equation, block, column, lag).intervals()
                curves.append((part, means[column] + self._units[column] * values, intervals))
        headings, unit = ("response", "response_low", "response_high"), self._units[equation.column]
        return [
            pd.DataFrame({"value": values, **dict(zip(headings, intervals * unit, strict=True)), "cause": part})
            for part, values, intervals in curves
        ]
