"""Which edges differ between two parts of a recording.

Each effect gets an equation with the same causes in both parts. An edge's p-value is a weighted Bonferroni bound over
the tests that its slope differs at its strongest lag, at any one lag and at all lags together, and that its curve
differs. The false discovery rate is controlled by Benjamini and Hochberg's rule with weights: half is spread over all
edges, and half over those that exist in the two parts taken together.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from causalbench.data.graph import Graph, benjamini_hochberg
from causalbench.toolkit.effects.block import FEWEST_SPARE_ROWS, Block, share
from causalbench.toolkit.effects.contrast import Contrast
from causalbench.toolkit.effects.equation import Equation, Equations
from causalbench.toolkit.effects.system import causes_of

# Each test's share of the error rate. Most changes scale an edge, which its strongest lag shows best.
_STRONGEST_LAG, _ANY_LAG, _ALL_LAGS, _CURVE = 0.5, 0.15, 0.2, 0.15
_PRESENT = 3.5**2
"""The squared z-score above which an edge counts as existing. Chance passes it once in 2,000 lags."""
_CLEARLY_ELSEWHERE = 0.01
"""An edge is reported at its strongest lag, unless another lag differs more, and with a p-value below this."""
MEASURES = (
    "lag", "slope_first", "slope_second", "difference", "difference_low", "difference_high", "p_value", "q_value",
    "share_first", "share_second",
)  # fmt: skip


class Differences:
    """`graphs` are a method's for each part, and tell which causes to hold fixed. The parts share their basis."""

    def __init__(
        self, parts: Sequence[Equations], graphs: Sequence[Graph], subjects: Sequence[np.ndarray] | None
    ) -> None:
        self._parts, self._subjects, design = parts, subjects, parts[0].design
        self._columns, self._units = design.columns, design.basis.units
        self._open = ~np.any([graph.ruled_out for graph in graphs], axis=0) & ~np.eye(len(graphs[0].names), dtype=bool)
        first, second = map(causes_of, graphs)
        surer = (first >= 0) & ((second < 0) | (graphs[0].scores >= graphs[1].scores))
        self._causes = np.where(surer, first, second)

    def by_edge(self) -> dict[str, np.ndarray]:
        """The `MEASURES` of each edge. They are NaN where it is ruled out, or the rows are too few."""
        arrays: dict[str, np.ndarray] = defaultdict(lambda: np.full(self._open.shape, np.nan))
        for target in np.flatnonzero(self._open.any(axis=0)).tolist():
            found = self._causes[:, target]
            models = [[part.of(column, found) for part in self._parts] for column in self._columns[target].tolist()]
            if min(equation.freedom for pair in models for equation in pair) < FEWEST_SPARE_ROWS:
                continue
            for source in np.flatnonzero(self._open[:, target]).tolist():
                for name, value in self._compare(
                    [self._blocks(pair, source, found[source]) for pair in models], source, target
                ).items():
                    arrays[name][source, target] = value
        tested, present = ~np.isnan(arrays["p_value"]), arrays["present"] > 0
        weights = (1 + present * tested.sum() / present.sum()) / 2 if present.any() else 1
        arrays["q_value"] = benjamini_hochberg(arrays["p_value"] / weights).clip(arrays["p_value"], 1)
        return {name: arrays[name] for name in MEASURES}

    def _blocks(self, equations: Sequence[Equation], source: int, lag: int) -> tuple[list[Block], bool]:
        """One for each part, and whether they are nonlinear. Without its hinges, an unchanged curve would seem to
        differ wherever its cause has moved."""
        if lag >= 0:
            blocks = [next(equation.blocks({source: lag}, nonlinear=True)) for equation in equations]
            if any(block.is_nonlinear for block in blocks):
                return blocks, True
        return [next(equation.blocks({source: lag if lag >= 0 else 1})) for equation in equations], False

    def _compare(self, models: Sequence[tuple[list[Block], bool]], source: int, target: int) -> dict[str, float]:
        """`models` has a pair of blocks for each of the target's columns."""
        if min(block.freedom for blocks, _ in models for block in blocks) < FEWEST_SPARE_ROWS:
            return {}
        measures = min((self._test(*model, source, target) for model in models), key=lambda one: one["p_value"])
        measures["p_value"] = min(1.0, len(models) * measures["p_value"])
        for side, name in enumerate(("share_first", "share_second")):
            measures[name] = share([blocks[side] for blocks, _ in models])
        return measures

    def _test(self, blocks: Sequence[Block], nonlinear: bool, source: int, target: int) -> dict[str, float]:
        shared = np.intersect1d(blocks[0].terms.lags, blocks[1].terms.lags)
        places = [
            np.append(block.lines(lag=shared), block.hinges() if nonlinear else []).astype(int) for block in blocks
        ]
        contrast, lags = Contrast(blocks, places, self._subjects), blocks[0].terms.lags[places[0]]
        lines = np.arange(len(blocks[0].lines(lag=shared)))
        strongest = lags[-1] if nonlinear else lags[contrast.presence.argmax()]

        shares = _ANY_LAG / len(shared) + _STRONGEST_LAG * (shared == strongest)
        by_lag = np.array([contrast.p_value(lines[lags[lines] == lag]) for lag in shared]) / shares
        curve = contrast.p_value(np.flatnonzero(lags == strongest)) / _CURVE
        lag = shared[by_lag.argmin()] if by_lag.min() < _CLEARLY_ELSEWHERE else strongest
        measures = {
            "lag": lag,
            "p_value": min(by_lag.min(), contrast.p_value(lines) / _ALL_LAGS, curve),
            "present": contrast.presence.max() > _PRESENT,
        }
        if len(self._columns[source]) == len(self._columns[target]) == 1:
            (line,) = lines[lags[lines] == lag]
            units = self._units[self._columns[target][0]] / self._units[self._columns[source][0]]
            sizes = np.array([contrast.first[line], contrast.second[line], *contrast.interval(line)]) * units
            measures |= zip(MEASURES[1:], sizes, strict=False)
        return measures
