"""Hiding what could give the truth away, by seed, and undoing that on the result. There is one way for each kind."""

import numpy as np

from causalbench.data.case import Case
from causalbench.data.graph import Graph
from causalbench.data.pairs import Directions, Pairs
from causalbench.data.series import Series
from causalbench.engine.folds import Supervision
from causalbench.engine.seeds import Purpose, stream


class SeriesDisguise:
    """No names, and the variables in another order."""

    def __init__(self, series: Series, rng: np.random.Generator) -> None:
        self._names, self.order = series.names, rng.permutation(series.n_variables)
        shuffled = series.select(self.order)
        self.data, self.hidden_names = shuffled.replace(names=None), shuffled.names

    def reveal(self, graph: Graph) -> Graph:
        return graph.select(np.argsort(self.order)).replace(names=self._names)


class PairDisguise:
    """No names, and the columns of some pairs swapped."""

    def __init__(self, pairs: Pairs, case: Case, rng: np.random.Generator) -> None:
        self._names, self._signs = pairs.names, rng.choice([-1, 1], len(pairs))
        self._truth, self._scored = case.truth, case.scored
        self.data = pairs.swapped(self._signs)

    def supervision(self, protocol: str) -> Supervision:
        """With each pair's direction as the method sees it: 1 or -1, and 0 if the case has no truth."""
        directions = 0 if self._truth is None else np.where(self._truth, 1, -1)
        return Supervision(protocol, directions * self._signs, self._scored)

    def reveal(self, directions: Directions) -> Directions:
        return directions.swapped(self._signs).replace(names=self._names)


Disguise = SeriesDisguise | PairDisguise


def disguised(case: Case, identity: str) -> Disguise:
    rng = stream(identity, Purpose.DISGUISE)
    return SeriesDisguise(case.data, rng) if isinstance(case.data, Series) else PairDisguise(case.data, case, rng)
