"""A first layer whose inputs each pass through a learned curve: a combination of four shared features."""

from typing import Any

import numpy as np

from causalbench_ciln.cpu.lanes import (
    STRIP,
    TILE,
    add_products,
    inlined,
    kernel,
    root,
    store,
    strip,
    tile,
    unit,
    zero_strip,
)

_INPUTS_IN_CACHE = 24


@inlined
def _four(array: np.ndarray, row: int, first: int) -> Any:
    return (
        unit(array, row, first),
        unit(array, row, first + 1),
        unit(array, row, first + 2),
        unit(array, row, first + 3),
    )


@inlined
def _store_four(array: np.ndarray, row: int, a: Any, b: Any, c: Any, d: Any) -> None:
    store(array, row, 0, a)
    store(array, row, 1, b)
    store(array, row, 2, c)
    store(array, row, 3, d)


@inlined
def _inner(left: Any, right: Any) -> Any:
    return left[0] * right[0] + left[1] * right[1] + left[2] * right[2] + left[3] * right[3]


@kernel
def add_curved_product(features: np.ndarray, curves: np.ndarray, weight: np.ndarray, out: np.ndarray) -> None:
    """Add `bent @ weight`, where `bent[row, input] = features[row, 4 * input : 4 * input + 4] @ curves[input]`."""
    inputs, width = weight.shape[:2]
    for start in range(0, inputs, _INPUTS_IN_CACHE):
        for column in range(0, width, TILE):
            for first in range(0, len(features), 2):
                second = min(first + 1, len(features) - 1)
                a, b = tile(out, first, column), tile(out, second, column)
                for source in range(start, min(start + _INPUTS_IN_CACHE, inputs)):
                    curve, factor = _four(curves, source, 0), tile(weight, source, column)
                    a += _inner(_four(features, first, 4 * source), curve) * factor
                    b += _inner(_four(features, second, 4 * source), curve) * factor
                store(out, first, column, a)
                store(out, second, column, b)


@kernel
def curved_product_backward(
    features: np.ndarray,
    start: int,
    stop: int,
    curves: np.ndarray,
    weight: np.ndarray,
    deltas: np.ndarray,
    curve_gradient: np.ndarray,
    weight_gradient: np.ndarray,
) -> None:
    """Add to both gradients, for the inputs from `start` to `stop`.

    Both follow from the features' products with the deltas. That is a third more arithmetic than going through the
    bent input, but quicker, because no product waits for another.
    """
    for source in range(start, stop):
        for column in range(0, weight.shape[1], STRIP):
            a = b = c = d = zero_strip()
            for row in range(len(features)):
                feature, delta = _four(features, row, 4 * source), strip(deltas, row, column)
                a += feature[0] * delta
                b += feature[1] * delta
                c += feature[2] * delta
                d += feature[3] * delta
            by_weight = _inner((a, b, c, d), _four(curves, source, 0))
            store(weight_gradient, source, column, strip(weight_gradient, source, column) + by_weight)
            factor = strip(weight, source, column)
            for index, summed in enumerate((a, b, c, d)):
                store(curve_gradient, source, index, add_products(unit(curve_gradient, source, index), summed, factor))


@kernel
def keep_tangent(gradient: np.ndarray, curves: np.ndarray) -> None:
    """The curves have unit length, so their gradient is the part that keeps the length."""
    for source in range(len(curves)):
        g, c = _four(gradient, source, 0), _four(curves, source, 0)
        out = _inner(g, c)
        _store_four(gradient, source, g[0] - out * c[0], g[1] - out * c[1], g[2] - out * c[2], g[3] - out * c[3])


@kernel
def normalize(curves: np.ndarray) -> None:
    for source in range(len(curves)):
        curve = _four(curves, source, 0)
        shrink = 1 / root(_inner(curve, curve))
        _store_four(curves, source, curve[0] * shrink, curve[1] * shrink, curve[2] * shrink, curve[3] * shrink)
