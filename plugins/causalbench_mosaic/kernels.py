"""One network's training as compiled loops. On a core, all of a step then stays in the cache.

A network is one flat array of parameters, and the (pieces, units, 1 + inputs) of each layer. Values are laid out
(unit, point). `stack` does the same training with torch's own gradients, and the tests compare the two.
"""

from typing import Any

import numpy as np

from causalbench.toolkit.compiled import compiled

BATCH = 128
MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.999, 1e-8
STATE_BITS, MULTIPLIER, INCREMENT = 32, 1_664_525, 1_013_904_223
"""A linear congruential generator draws the batches, since every device computes its integers alike."""
STATES = 2**STATE_BITS

kernel = compiled(fastmath=True, error_model="numpy")
single = np.float32


def next_draw(state: Any, classes: Any) -> tuple[Any, Any, Any]:
    """The next state, a class, and a place in it out of `STATES`. Classes are equally likely, however long they are."""
    state = (MULTIPLIER * state + INCREMENT) & (STATES - 1)
    scaled = state * classes
    return state, scaled >> STATE_BITS, scaled & (STATES - 1)


def adam_factors(step: int, steps: int) -> tuple[float, float]:
    """The factors on the mean gradient and on its mean square, at a step from 1."""
    return min(1, 2 * (steps - step + 1) / steps) / (1 - MEAN_DECAY**step), 1 / (1 - SQUARE_DECAY**step)


_next_draw, _adam_factors = kernel(next_draw), kernel(adam_factors)


@kernel
def _matrices(flat: np.ndarray, sizes: np.ndarray) -> list[np.ndarray]:
    matrices, start = [], 0
    for layer in range(len(sizes)):
        rows, columns = sizes[layer, 0] * sizes[layer, 1], sizes[layer, 2]
        matrices.append(flat[start : start + rows * columns].reshape(rows, columns))
        start += rows * columns
    return matrices


@kernel
def _buffers(weights: list[np.ndarray], axis: int) -> list[np.ndarray]:
    """Room for each layer's outputs (axis 0) or inputs (axis 1). The first input stays 1."""
    return [np.ones((weight.shape[axis], BATCH), single) for weight in weights]


@kernel
def _forward(weights: list[np.ndarray], inputs: list[np.ndarray], outputs: list[np.ndarray]) -> None:
    """From the points in `inputs[0]` to h in `inputs[-1]`."""
    for layer in range(len(weights) - 1):
        pieces, values = outputs[layer], inputs[layer + 1]
        np.dot(weights[layer], inputs[layer], pieces)
        units = len(values) - 1
        for unit in range(units):
            # |a| is max(a, −a), so the feature layer is a maxout whose second piece is minus its first.
            other, sign = (unit, single(-1)) if len(pieces) == units else (units + unit, single(1))
            for point in range(BATCH):
                values[1 + unit, point] = max(pieces[unit, point], sign * pieces[other, point])


@kernel
def _exp(value: Any) -> np.float32:
    """To five digits, for a value of at most 0. Unlike the library's, it runs on several values at once."""
    small = (value if value > -32 else single(-32)) * single(1 / 64)
    result = single(1)
    for order in (6, 5, 4, 3, 2, 1):
        result = single(1) + result * small * single(1 / order)
    for _ in range(6):
        result *= result
    return result


@kernel
def _loss_slopes(logits: np.ndarray, classes: np.ndarray) -> None:
    """Replace the logits by the mean cross-entropy's derivatives."""
    largest, totals = logits[0].copy(), np.zeros(BATCH, single)
    for row in range(len(logits)):
        for point in range(BATCH):
            largest[point] = max(largest[point], logits[row, point])
    for row in range(len(logits)):
        for point in range(BATCH):
            logits[row, point] = _exp(logits[row, point] - largest[point])
            totals[point] += logits[row, point]
    for row in range(len(logits)):
        for point in range(BATCH):
            logits[row, point] = (logits[row, point] / totals[point] - single(classes[point] == row)) / single(BATCH)


@kernel
def _activation_slopes(pieces: np.ndarray, slopes: np.ndarray) -> None:
    """Replace a layer's pieces by the loss's derivatives, given those of the next layer's inputs."""
    units = len(slopes) - 1
    for unit in range(units):
        first, slope = pieces[unit], slopes[1 + unit]
        if len(pieces) == units:
            for point in range(BATCH):
                first[point] = slope[point] if first[point] > 0 else -slope[point]
        else:
            second = pieces[units + unit]
            for point in range(BATCH):
                second[point] = slope[point] * single(second[point] > first[point])
                first[point] = slope[point] - second[point]


@kernel
def train(
    parameters: np.ndarray,
    rates: np.ndarray,
    sizes: np.ndarray,
    points: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    states: np.ndarray,
    steps: int,
) -> None:
    """In place. Class k is the `lengths[k]` columns of `points` from `starts[k]`."""
    gradient, mean, square = np.zeros_like(parameters), np.zeros_like(parameters), np.zeros_like(parameters)
    weights, gradients = _matrices(parameters, sizes), _matrices(gradient, sizes)
    outputs, inputs, slopes = _buffers(weights, 0), _buffers(weights, 1), _buffers(weights, 1)
    batch, classes = inputs[0], np.zeros(BATCH, np.int32)
    for step in range(1, steps + 1):
        for point in range(BATCH):
            states[point], drawn, place = _next_draw(states[point], len(starts))
            row = starts[drawn] + (place * lengths[drawn] >> STATE_BITS)
            classes[point], batch[1, point], batch[2, point] = drawn, points[0, row], points[1, row]
        _forward(weights, inputs, outputs)
        np.dot(weights[-1], inputs[-1], outputs[-1])
        _loss_slopes(outputs[-1], classes)
        for layer in range(len(weights) - 1, -1, -1):
            np.dot(outputs[layer], inputs[layer].T, gradients[layer])
            if layer:
                np.dot(weights[layer].T, outputs[layer], slopes[layer])
                _activation_slopes(outputs[layer - 1], slopes[layer])
        on_mean, on_square = _adam_factors(step, steps)
        for index in range(len(parameters)):
            mean[index] += single(1 - MEAN_DECAY) * (gradient[index] - mean[index])
            square[index] += single(1 - SQUARE_DECAY) * (gradient[index] * gradient[index] - square[index])
            spread = np.sqrt(single(on_square) * square[index]) + single(EPSILON)
            parameters[index] -= single(on_mean) * rates[index] * mean[index] / spread


@kernel
def features(parameters: np.ndarray, sizes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """h of (2, n) points."""
    weights = _matrices(parameters, sizes)
    outputs, inputs = _buffers(weights, 0), _buffers(weights, 1)
    batch, last, result = inputs[0], inputs[-1], np.empty_like(points)
    for start in range(0, points.shape[1], BATCH):
        count = min(BATCH, points.shape[1] - start)
        for point in range(count):
            batch[1, point], batch[2, point] = points[0, start + point], points[1, start + point]
        _forward(weights, inputs, outputs)
        for point in range(count):
            result[0, start + point], result[1, start + point] = last[1, point], last[2, point]
    return result
