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

    def mixed(step: str, by_pair: Any, by_column: Any) -> Any:
        hidden = linear(f"{step}pair", by_pair) + linear(f"{step}reverse", by_pair).swapaxes(1, 2)
        return hidden + linear(f"{step}cause", by_column)[:, :, None] + linear(f"{step}effect", by_column)[:, None]

    state = linear("state", rectified(mixed("", pairs, columns)))
    for step in (f"{number} " for number in range(_ROUNDS)):
        known = normalised(state)
        said = rectified(linear(f"{step}said", known)) * others
        # Each column's strongest and mean pair as a cause and as an effect, and the mean pair of the whole graph.
        heard = [one for axis in (1, 2) for one in (library.amax(said, axis=axis), said.sum(axis=axis) / (count - 1))]
        heard.append(0 * heard[1] + heard[1].mean(axis=1, keepdims=True))
        # The logarithm of a sum of exponentials is a soft maximum, so a matrix product finds the best route.
        legs = [library.exp(linear(f"{step}{leg} leg", known).clip(-8, 8)) * others for leg in ("first", "second")]
        routes = library.moveaxis(library.moveaxis(legs[0], 3, 1) @ library.moveaxis(legs[1], 3, 1), 1, 3)
        hidden = mixed(step, known, library.concatenate(heard, axis=2)) + linear(
            f"{step}routes", library.log1p(routes) / 2
        )
        state = state + linear(f"{step}state", rectified(hidden))
    return linear("answer", normalised(state))
