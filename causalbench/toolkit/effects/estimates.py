"""The slope, share, stability and response of a graph's edges, and each one's lags and curve."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from causalbench.data.effect import SUMMARY_MEASURES, Effect
from causalbench.data.graph import benjamini_hochberg
from causalbench.data.legend import Legend
from causalbench.errors import InputError
from causalbench.toolkit.effects.block import FEWEST_SPARE_ROWS, Block, share
from causalbench.toolkit.effects.curves import Curve, by_category
from causalbench.toolkit.effects.dynamics import Dynamics
from causalbench.toolkit.effects.equation import Equation
from causalbench.toolkit.effects.stability import changes_between_halves
from causalbench.toolkit.effects.system import System

if TYPE_CHECKING:
    import pandas as pd

_MOST_EDGES = 5000
"""All edges among 71 variables. In a larger graph the found and the strongest ones are measured."""
_MOST_RESPONSES = 100
"""Of the strongest asserted edges, as many as are ever listed."""
_REAL_CHANGE = 0.25
"""Of the slope. In a long recording nearly every slope differs a little between the halves."""
_MEASURES = ("slope", "slope_low", "slope_high", "share", "change", "change_p_value", *SUMMARY_MEASURES)


class Estimates:
    def __init__(self, system: System, legend: Legend) -> None:
        self._system, self._graph, self._legend, self._robust = system, system.graph, legend, system.equations.curved
        self._columns, self._units = system.columns, system.equations.design.basis.units
        self._lags, self._asserted = system.lags, system.graph.verdicts() == "yes"

    def by_edge(self) -> dict[str, np.ndarray]:
        """The measures of each edge, and NaN where it has none. `change` is the slope's, from one half to the next."""
        scores, found, known = np.nan_to_num(self._graph.scores), self._system.causes >= 0, self._lags >= 0
        ranked = np.lexsort((-scores.ravel(), ~found.ravel(), ~known.ravel()))
        wanted = np.zeros_like(known)
        wanted.flat[ranked[:_MOST_EDGES]] = True
        wanted &= known

        arrays = {name: np.full(wanted.shape, np.nan) for name in _MEASURES}
        for target in np.flatnonzero(wanted.any(axis=0)).tolist():
            lags = {source: int(self._lags[source, target]) for source in np.flatnonzero(wanted[:, target]).tolist()}
            for source, measures in self._measure(target, lags):
                for name, value in measures.items():
                    arrays[name][source, target] = value
        followed = ranked[(self._asserted & ~np.isnan(arrays["slope"])).flat[ranked]][:_MOST_RESPONSES]
        for source, target in zip(*np.unravel_index(followed, known.shape), strict=True):
            with contextlib.suppress(InputError):  # An equation on the way has too few rows.
                dynamics = Dynamics(self._system, int(self._columns[source][0]), int(self._columns[target][0]))
                for name, value in dynamics.summary(turns=arrays["turns"][source, target] > 0).measures().items():
                    arrays[name][source, target] = value
        p_values = arrays.pop("change_p_value")
        large = np.abs(arrays["change"]) > _REAL_CHANGE * np.abs(arrays["slope"])
        unstable = np.where(np.isnan(p_values), np.nan, large & (benjamini_hochberg(p_values) <= self._graph.fdr))
        return arrays | {"unstable": unstable}

    def _fitted(self, target: int) -> list[Equation]:
        """One equation for each of the target's columns."""
        return [self._system.equation(column) for column in self._columns[target].tolist()]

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
            block, lines, line = blocks[0], blocks[0].lines(), blocks[0].lines(lag=lag)
            slope, low, high = block.intervals(line, np.ones((1, 1)), self._robust)[:, 0] * self._ratio(source, target)
            # An edge that gets no response has the sign of its slopes, added up to the lag at which that is clearest.
            sums, lows, _ = block.intervals(lines, np.tri(len(lines)), robust=False)
            sign = np.sign(sums[np.argmax(np.abs(sums) / (sums - lows + np.finfo(float).tiny ** 0.5))])
            yield source, {"slope": slope, "slope_low": low, "slope_high": high, "sign": sign}
            if self._asserted[source, target] and block.freedom >= FEWEST_SPARE_ROWS:
                own_parts[source] = block.terms.values[line[0]]

        for source in self._turning(equations[0], own_parts):
            yield source, {"sign": 0, "turns": 1}
        for source, (change, p_value) in zip(
            own_parts, changes_between_halves(equations[0], [*own_parts.values()]), strict=False
        ):
            yield source, {"change": change * self._ratio(source, target), "change_p_value": p_value}

    def turns(self, source: int, target: int) -> bool:
        """Whether the effect of an asserted edge between two single columns both rises and falls with its cause."""
        single = len(self._columns[source]) == len(self._columns[target]) == 1
        return single and self._asserted[source, target] and bool(self._turning(self._fitted(target)[0], [source]))

    def _turning(self, equation: Equation, sources: Iterable[int]) -> list[int]:
        lags = {source: int(self._lags[source, self._system.owners[equation.column]]) for source in sources}
        return [
            source
            for (source, lag), block in zip(lags.items(), equation.blocks(lags, nonlinear=True), strict=True)
            if block.is_nonlinear and Curve(equation, block, self._columns[source][0], lag).turns()
        ]

    def _ratio(self, source: int, target: int) -> float:
        """From a slope between standardised columns to one in the user's units."""
        return self._units[self._columns[target][0]] / self._units[self._columns[source][0]]

    def effect(self, source: int, target: int) -> Effect:
        import pandas as pd

        cause, effect = self._graph.names[source], self._graph.names[target]
        if self._lags[source, target] < 0:
            raise InputError(f"{cause!r} -> {effect!r} was ruled out or could not be tested, so it has no estimate")
        lag, by_lag, curves = int(self._lags[source, target]), [], []
        for equation, on in zip(self._fitted(target), self._legend.columns(effect), strict=True):
            (block,), (nonlinear,) = (
                equation.blocks({source: lag}, nonlinear=all_hinges) for all_hinges in (False, True)
            )
            if nonlinear.freedom < 1:
                raise InputError(f"too few rows to estimate {cause!r} -> {effect!r}; give more, or use fewer lags")
            for column, of in zip(self._columns[source], self._legend.columns(cause), strict=True):
                by_lag.append(self._by_lag(block, column, equation.column).assign(cause=of, effect=on))
            curves += [one.assign(effect=on) for one in self._curves(equation, nonlinear, source, lag)]
        plain = ["cause", "effect"] if len(by_lag) == 1 else []
        slopes, curve = (pd.concat(some, ignore_index=True).drop(columns=plain) for some in (by_lag, curves))
        return Effect(cause, effect, lag, slopes, curve, self._legend)

    def _by_lag(self, block: Block, column: int, outcome: int) -> "pd.DataFrame":
        import pandas as pd

        lines = block.lines(column)
        slope, low, high = (
            block.intervals(lines, np.eye(len(lines)), self._robust) * self._units[outcome] / self._units[column]
        )
        return pd.DataFrame({"lag": block.terms.lags[lines], "slope": slope, "slope_low": low, "slope_high": high})

    def _curves(self, equation: Equation, block: Block, source: int, lag: int) -> "list[pd.DataFrame]":
        import pandas as pd

        name, means = self._graph.names[source], equation.design.basis.means
        if name in self._legend.categories:
            curves = [(name, np.array(self._legend.categories[name]), by_category(equation.design, block, source, lag))]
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
