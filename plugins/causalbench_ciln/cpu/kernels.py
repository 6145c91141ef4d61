"""The forward and backward passes of a perceptron, and Adam. Layer widths are multiples of `TILE`."""

import numpy as np

from causalbench_ciln.cpu.lanes import (
    STRIP,
    TILE,
    add_products,
    at_least,
    exponential,
    if_positive,
    kernel,
    root,
    store,
    strip,
    tile,
    unit,
    zero_strip,
    zero_tile,
    zero_unit,
)
from causalbench_ciln.networks import SELU_DEPTH, SELU_SLOPE

_SATURATED = -20


@kernel
def clear(values: np.ndarray) -> None:
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            store(values, row, column, zero_unit())


@kernel
def product(left: np.ndarray, right: np.ndarray, out: np.ndarray, add: bool) -> None:
    """Each network's `left @ right`, written or added to `out`. `left` has no lanes if the networks share it."""
    last = left.shape[0] - 1
    for column in range(0, right.shape[1], STRIP):
        for first in range(0, last + 1, 4):
            # At the end the last row is computed more than once, to the same effect.
            second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
            a = b = c = d = zero_strip()
            if add:
                a, b = strip(out, first, column), strip(out, second, column)
                c, d = strip(out, third, column), strip(out, fourth, column)
            for inner in range(left.shape[1]):
                factor = strip(right, inner, column)
                a += unit(left, first, inner) * factor
                b += unit(left, second, inner) * factor
                c += unit(left, third, inner) * factor
                d += unit(left, fourth, inner) * factor
            store(out, first, column, a)
            store(out, second, column, b)
            store(out, third, column, c)
            store(out, fourth, column, d)


@kernel
def add_transposed_product(left: np.ndarray, start: int, right: np.ndarray, out: np.ndarray) -> None:
    """Add each network's `left[:, start : start + len(out)].T @ right` to `out`."""
    last = len(out) - 1
    for column in range(0, right.shape[1], STRIP):
        for first in range(0, last + 1, 4):
            second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
            a, b = strip(out, first, column), strip(out, second, column)
            c, d = strip(out, third, column), strip(out, fourth, column)
            for row in range(left.shape[0]):
                factor = strip(right, row, column)
                a += unit(left, row, start + first) * factor
                b += unit(left, row, start + second) * factor
                c += unit(left, row, start + third) * factor
                d += unit(left, row, start + fourth) * factor
            store(out, first, column, a)
            store(out, second, column, b)
            store(out, third, column, c)
            store(out, fourth, column, d)


@kernel
def activate(values: np.ndarray, bias: np.ndarray) -> None:
    """Add the bias and apply SELU, in place."""
    for row in range(values.shape[0]):
        for column in range(0, values.shape[1], STRIP):
            value = strip(values, row, column) + strip(bias, 0, column)
            below = SELU_DEPTH * exponential(at_least(value, _SATURATED)) - SELU_DEPTH
            store(values, row, column, if_positive(value, SELU_SLOPE * value, below))


@kernel
def activate_backward(deltas: np.ndarray, activations: np.ndarray, bias_gradient: np.ndarray) -> None:
    """Carry `deltas` back through SELU, in place, and add to the bias's gradient."""
    for column in range(0, deltas.shape[1], STRIP):
        summed = strip(bias_gradient, 0, column)
        for row in range(deltas.shape[0]):
            activation = strip(activations, row, column)
            delta = strip(deltas, row, column) * if_positive(activation, SELU_SLOPE, activation + SELU_DEPTH)
            store(deltas, row, column, delta)
            summed += delta
        store(bias_gradient, 0, column, summed)


@kernel
def product_backward(deltas: np.ndarray, weight: np.ndarray, earlier: np.ndarray) -> None:
    """`earlier = deltas @ weight.T`."""
    for column in range(0, weight.shape[1], TILE):
        for first in range(0, weight.shape[0], 2):
            one, other = tile(weight, first, column), tile(weight, first + 1, column)
            for row in range(deltas.shape[0]):
                a = b = zero_unit()
                if column:
                    a, b = unit(earlier, row, first), unit(earlier, row, first + 1)
                delta = tile(deltas, row, column)
                store(earlier, row, first, add_products(a, delta, one))
                store(earlier, row, first + 1, add_products(b, delta, other))


@kernel
def read_out(
    activations: np.ndarray,
    weight: np.ndarray,
    bias: np.ndarray,
    rows: np.ndarray,
    targets: np.ndarray,
    batch: int,
    errors: np.ndarray,
    deltas: np.ndarray,
    weight_gradient: np.ndarray,
    bias_gradient: np.ndarray,
) -> None:
    """The last layer and the squared error, forward and backward, for some `rows` of a batch of so many.

    `weight` is (outputs, units, lanes). `targets` has those of each window, then its share. Adds to the gradients,
    and to `errors`: the sums over the training rows and the held-out rows, and their counts.
    """
    outputs, width = weight.shape[:2]
    for row in range(len(rows)):
        share, squares = unit(targets, rows[row], outputs), zero_unit()
        for output in range(outputs):
            predicted = unit(bias, 0, output)
            for column in range(0, width, TILE):
                predicted = add_products(predicted, tile(activations, row, column), tile(weight, output, column))
            residual = predicted - unit(targets, rows[row], output)
            squares += residual * residual
            slope = residual * share * (2 / batch)
            store(bias_gradient, 0, output, unit(bias_gradient, 0, output) + slope)
            for column in range(0, width, TILE):
                change = slope * tile(activations, row, column)
                store(weight_gradient, output, column, tile(weight_gradient, output, column) + change)
                earlier = tile(deltas, row, column) if output else zero_tile()
                store(deltas, row, column, earlier + slope * tile(weight, output, column))
        trains = if_positive(share, 1, 0)
        for side in range(2):
            store(errors, 0, side, unit(errors, 0, side) + trains * squares)
            store(errors, 1, side, unit(errors, 1, side) + trains)
            trains = 1 - trains


@kernel
def adam(values: np.ndarray, gradient: np.ndarray, moments: np.ndarray, rate: float, step: int) -> None:
    """Step number `step` of Adam with its usual constants. Each array has a row for each parameter."""
    size, unbias = rate / (1 - 0.9**step), (1 - 0.999**step) ** -0.5
    for row in range(len(values)):
        slope, mean, square = unit(gradient, row, 0), unit(moments, row, 0), unit(moments, row, 1)
        mean += 0.1 * (slope - mean)
        square += 0.001 * (slope * slope - square)
        store(moments, row, 0, mean)
        store(moments, row, 1, square)
        store(values, row, 0, unit(values, row, 0) - size * mean / (root(square) * unbias + 1e-8))
