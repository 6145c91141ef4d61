"""A graph's equations together: which causes each holds, and along which edges a change is passed on."""

import copy

import numpy as np
from scipy.sparse.csgraph import shortest_path

from causalbench.data.graph import Graph
from causalbench.toolkit.effects.equation import Equation, Equations
from causalbench.toolkit.effects.transfer import Transfer

MOST_MEDIATORS = 20
"""This bounds the time. A response passes through those on the shortest paths."""
_MOST_IN_WHOLE = 12
"""Variables. Among more, the noise in the many absent edges would swamp a response."""


def carriers_of(graph: Graph) -> np.ndarray:
    """(cause, effect): the lag of each edge that is asserted or more likely than not, and otherwise -1."""
    verdicts = graph.verdicts()
    return np.where((verdicts == "yes") | (verdicts == "likely"), lags_of(graph), -1)


def causes_of(graph: Graph) -> np.ndarray:
    """(cause, effect): the lag at which the effect's equation holds the cause, or -1.

    A weaker finding is held for its past, which may stand for something hidden. Its present may be an effect.
    """
    lags = lags_of(graph)
    return np.where((lags > 0) & (graph.verdicts() == "weaker"), lags, carriers_of(graph))


def lags_of(graph: Graph) -> np.ndarray:
    """Whole numbers, with -1 for a pair that was not tested. A pair that was tested and has no lag gets 1."""
    lags = np.ones(graph.scores.shape) if graph.lags is None else graph.lags
    lags = np.nan_to_num(lags, nan=-1 if graph.selected is None else 1)
    return np.where(graph.ruled_out | np.eye(len(lags), dtype=bool), -1, lags).round().astype(int)


class System:
    """`graph` has the variables of the equations, in their order."""

    def __init__(self, equations: Equations, graph: Graph) -> None:
        self.equations, self.graph, self.prepared = equations, graph, equations.design.rows.prepared
        self.columns, self.owners = equations.design.columns, self.prepared.series.owners
        self.lags, self.causes, self.carries = lags_of(graph), causes_of(graph), carriers_of(graph) >= 0
        self.is_whole = not equations.curved and len(self.lags) <= _MOST_IN_WHOLE
        """Whether a response is that of the whole vector autoregression, with every edge that was tested."""
        self._transfers: dict[int, Transfer] = {}

    def assuming(self, edges: np.ndarray) -> "System":
        """With these edges as well as the found ones."""
        if not edges.any():
            return self
        other = copy.copy(self)
        other.carries, other.causes = self.carries | edges, np.where(edges, self.lags, self.causes)
        other._transfers = {}
        return other

    def half_found(self) -> np.ndarray:
        """The weaker findings, and the edges that would be asserted if each had been the only one tested."""
        graph, probable = self.graph, np.zeros_like(self.carries)
        if graph.probabilities is not None and graph.p_values is not None:
            probable = (graph.probabilities > graph.LEAST_PROBABILITY) & (graph.p_values <= graph.fdr)
        return ((graph.verdicts() == "weaker") | probable) & (self.lags >= 0) & ~self.carries

    def equation(self, column: int) -> Equation:
        """On the recorded scale. Its transfer function is noted, if a response will need that, to save a second fit."""
        target = self.owners[column]
        equation = self.equations.of(column, self.causes[:, target])
        if self.carries[:, target].any() and column not in self._transfers and not self.equations.is_scaled(column):
            self._transfers[column] = self._transfer(equation, self.causes[:, target])
        return equation

    def transfer(self, column: int, cause: int | None = None) -> Transfer:
        """With the found causes, and this variable too if it was tested."""
        target = self.owners[column]
        found = self.causes[:, target].copy()
        if cause is not None and found[cause] < 0 <= self.lags[cause, target] and not self.is_whole:
            found[cause] = self.lags[cause, target]
            return self._transfer(self.equations.of(column, found, on_own_scale=True), found)
        if column not in self._transfers:
            self._transfers[column] = self._transfer(self.equations.of(column, found, on_own_scale=True), found)
        return self._transfers[column]

    def _transfer(self, equation: Equation, found: np.ndarray) -> Transfer:
        target, roles = self.owners[equation.column], np.array(self.prepared.series.roles)
        sources = (found >= 0) | (np.arange(len(found)) == target) | self.is_whole
        causes = {cause: lag for cause, lag in enumerate(found.tolist()) if lag >= 0}
        # What happens within a step has a direction only if the user knows that the reverse cannot be.
        at_once = np.flatnonzero((found >= 0) & (roles == "exogenous")).tolist()
        return Transfer(equation, np.flatnonzero(sources[self.owners]).tolist(), causes, at_once)

    def mediators(self, cause: int, effect: int) -> list[int]:
        """The variables that the held cause moves and that move the effect, those on the shortest paths first."""
        edges = self.carries & (np.arange(len(self.carries)) != cause)
        lengths = shortest_path(edges, indices=cause, unweighted=True)
        lengths += shortest_path(np.ascontiguousarray(edges.T), indices=effect, unweighted=True)
        lengths[[cause, effect]] = np.inf
        return np.argsort(lengths, kind="stable")[: np.isfinite(lengths).sum()].tolist()

    def reached_from(self, held: list[int]) -> np.ndarray:
        """By variable: whether a change in the held ones arrives there."""
        edges = self.carries & ~np.isin(np.arange(len(self.carries)), held)
        lengths = shortest_path(edges, indices=held, unweighted=True).min(axis=0)
        return np.isfinite(lengths) & (lengths > 0)
