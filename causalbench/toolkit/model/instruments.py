"""Stand-ins for a model's terms that keep its tests valid where least squares alone is biased.

Each is made from the past alone, so it cannot know a row's noise, and has lost the slow part that causes the bias.
"""

import numpy as np

from causalbench.toolkit.compiled import compiled
from causalbench.toolkit.least_squares import NEGLIGIBLE
from causalbench.toolkit.prepare.columns import earlier_sums

_STRETCHES, _SHORTEST_MEMORY = 30, 15
"""An instrument forgets within a thirtieth of the recording, which leaves enough independent stretches for the central
limit theorem. It remembers at least this many steps, so that a stationary term stays nearly as it is."""


def less_persistent(terms: np.ndarray, length: int, roots: np.ndarray) -> np.ndarray:
    """Weighted, fading sums of the terms' changes, which are stationary even for a random walk.

    This is the IVX of Kostakis, Magdalinos and Stamatogiannis (Review of Financial Studies 28, 2015).
    """
    memory = 1 - 1 / (_SHORTEST_MEMORY + length / _STRETCHES)
    return _fading_changes(np.ascontiguousarray(terms).reshape(-1, len(roots)), memory, roots).reshape(terms.shape)


@compiled(fastmath=True)
def _fading_changes(terms: np.ndarray, memory: float, roots: np.ndarray) -> np.ndarray:
    weighted = np.empty_like(terms)
    for term in range(len(terms)):
        level = 0.0
        for row in range(len(roots)):
            level += terms[term, row] / len(roots)
        for row in range(len(roots)):
            weighted[term, row] = (terms[term, row] - level) * roots[row]
            level = memory * level + (1 - memory) * terms[term, row]
    return weighted


def within_trials(terms: np.ndarray, trials: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """Weighted instruments for trials that have levels of their own.

    Centring a trial ties each row to later noise, which fakes edges (Nickell, Econometrica 49, 1981). So each term is
    centred on its earlier rows only, and set against the residual less the mean of the later ones (Hayakawa,
    Econometric Theory 25, 2009). Neither side then holds a level.
    """
    weights, counts = roots**2, earlier_sums(np.ones(len(trials)), trials)
    later = earlier_sums(weights[::-1], trials[::-1])[::-1]
    usable = (counts > 0) & (later > 1e-6 * weights.max())
    news = terms - earlier_sums(terms, trials) / np.maximum(counts, 1)
    news *= usable * later / (later + weights + NEGLIGIBLE)
    return (news - earlier_sums(news * (weights / np.where(usable, later, 1)), trials)) * roots
