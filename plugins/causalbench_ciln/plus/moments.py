"""The sums over windows from which a source's score tests are made. Importing this compiles them."""

import numpy as np

from causalbench.toolkit.compiled import compiled

_TILE = 512
"""Windows at a time: all probes then stay in the nearest caches."""
_ANY_ORDER = {"reassoc", "contract"}


@compiled("(f4[:, ::1], f4[:, ::1], f8[::1], f8[::1])", fastmath=_ANY_ORDER, nogil=True)
def moments(
    probes: np.ndarray, explained: np.ndarray, direction: np.ndarray, miss: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The inner products of the adjusted probes, and those of their terms, which are their products with `miss`.

    A probe is adjusted by taking out what the controls have `explained` of it, its mean, and its part along
    `direction`, which is centred and of unit length. The second result is the sum of each probe's terms.
    """
    rows, count = probes.shape
    means, along = np.empty(rows), np.empty(rows)
    for row in range(rows):
        plain = directed = 0.0
        for window in range(count):
            rest = np.float64(probes[row, window] - explained[row, window])
            plain += rest
            directed += rest * direction[window]
        means[row], along[row] = plain / count, directed

    products, totals, adjusted = np.zeros((2, rows, rows)), np.zeros(rows), np.empty((rows, _TILE))
    for start in range(0, count, _TILE):
        tile = slice(start, start + _TILE)
        misses, directions = miss[tile], direction[tile]
        squares = misses**2
        for row in range(rows):
            one, probe, fitted, total = adjusted[row], probes[row, tile], explained[row, tile], 0.0
            for window in range(len(misses)):
                one[window] = np.float64(probe[window] - fitted[window]) - means[row] - along[row] * directions[window]
                total += one[window] * misses[window]
            totals[row] += total
            for earlier in range(row + 1):
                other, plain, weighted = adjusted[earlier], 0.0, 0.0
                for window in range(len(misses)):
                    product = one[window] * other[window]
                    plain += product
                    weighted += product * squares[window]
                products[0, row, earlier] = products[0, earlier, row] = products[0, row, earlier] + plain
                products[1, row, earlier] = products[1, earlier, row] = products[1, row, earlier] + weighted
    return products, totals
