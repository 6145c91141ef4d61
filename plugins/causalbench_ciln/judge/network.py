"""A small network that sees the whole graph. It runs on NumPy arrays to judge, and on torch tensors to learn.

Each ordered pair has a state, made from its evidence, its reverse's and that of its two columns. In each round a pair
then hears from its reverse, from the other pairs at its two ends, and from the routes through every third column.
Nothing in it knows a column's position.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

QUESTIONS = ("edge", "within a step", "hidden driver")
"""Is there a direct edge? If so, does it act within a step? Do the two share a hidden driver?"""
_STATE, _HIDDEN, _HEARD, _ROUTES, _ROUNDS = 48, 96, 16, 12, 4
_PAIRS_AT_ONCE = 10_000
"""The wide hidden layer is made for a few causes at a time. This bounds the memory."""


def layer_sizes(pair_features: int, column_features: int) -> dict[str, tuple[int, int]]:
    """The inputs and outputs of each linear map. A pair has one more feature: whether the user ruled it out."""
    sizes = {"pair": (pair_features + 1, _HIDDEN), "reverse": (pair_features + 1, _HIDDEN)}
    sizes |= {"cause": (column_features, _HIDDEN), "effect": (column_features, _HIDDEN), "state": (_HIDDEN, _STATE)}
    each_round = {"pair": (_STATE, _HIDDEN), "reverse": (_STATE, _HIDDEN), "state": (_HIDDEN, _STATE)}
    each_round |= {"cause": (5 * _HEARD, _HIDDEN), "effect": (5 * _HEARD, _HIDDEN), "routes": (_ROUTES, _HIDDEN)}
    each_round |= {"said": (_STATE, _HEARD), "first leg": (_STATE, _ROUTES), "second leg": (_STATE, _ROUTES)}
    sizes |= {f"{number} {name}": size for number in range(_ROUNDS) for name, size in each_round.items()}
    return sizes | {"answer": (_STATE, len(QUESTIONS))}


def log_odds(weights: Mapping[str, Any], pairs: Any, columns: Any, library: Any = np) -> Any:
    """(graphs, cause, effect, question), from (graphs, cause, effect, features) and (graphs, column, features)."""
    count = pairs.shape[1]
    others = (1 - library.eye(count, dtype=library.float32))[:, :, None]

    def linear(name: str, values: Any) -> Any:
        """The last row of a map is its constant."""
        return values @ weights[name][:-1] + weights[name][-1]

    def rectified(values: Any) -> Any:
        return values.clip(0, None)

    def normalised(values: Any) -> Any:
        return values / library.sqrt((values * values).mean(axis=-1, keepdims=True) + 1e-3)

    def mixed(step: str, by_pair: Any, by_column: Any, routes: Any = None) -> Any:
        cause, effect = linear(f"{step}cause", by_column)[:, :, None], linear(f"{step}effect", by_column)[:, None]
        state = library.empty((len(pairs), count, count, _STATE), dtype=library.float32)
        size = max(1, _PAIRS_AT_ONCE // count)
        for some in (slice(start, start + size) for start in range(0, count, size)):
            hidden = linear(f"{step}pair", by_pair[:, some]) + cause[:, some] + effect
            hidden = hidden + linear(f"{step}reverse", by_pair.swapaxes(1, 2)[:, some])
            if routes is not None:
                hidden = hidden + linear(f"{step}routes", routes[:, some])
            state[:, some] = linear(f"{step}state", rectified(hidden))
        return state

    def heard(step: str, known: Any) -> Any:
        """Each column's strongest and mean pair as a cause and as an effect, and the mean pair of the whole graph."""
        said = rectified(linear(f"{step}said", known)) * others
        ends = [one for axis in (1, 2) for one in (library.amax(said, axis=axis), said.sum(axis=axis) / (count - 1))]
        return library.concatenate([*ends, 0 * ends[1] + ends[1].mean(axis=1, keepdims=True)], axis=2)

    def leg(name: str, known: Any) -> Any:
        return library.moveaxis(library.exp(linear(name, known).clip(-8, 8)) * others, 3, 1)

    def news(step: str, known: Any) -> Any:
        # The logarithm of a sum of exponentials is a soft maximum, so a matrix product finds the best route.
        routes = library.log1p(leg(f"{step}first leg", known) @ leg(f"{step}second leg", known)) / 2
        return mixed(step, known, heard(step, known), library.moveaxis(routes, 1, 3))

    state = mixed("", pairs, columns)
    for number in range(_ROUNDS):
        state = state + news(f"{number} ", normalised(state))
    return linear("answer", normalised(state))
