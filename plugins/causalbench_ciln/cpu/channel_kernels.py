"""The noisy channel, folded into the first layer."""

import numpy as np

from causalbench_ciln.cpu.lanes import (
    TILE,
    add_products,
    exponential,
    kernel,
    root,
    store,
    tile,
    unit,
    zero_tile,
    zero_unit,
)

_SIGNAL, _NOISE, _SIGNAL_SLOPE, _NOISE_SLOPE = range(4)


@kernel
def set_gains(gates: np.ndarray, blended: bool, prices: np.ndarray, gains: np.ndarray, gradient: np.ndarray) -> None:
    """The gains of `Blend` or else `Additive`, and their slopes. `gradient` becomes that of the information's cost."""
    for gate in range(len(gates)):
        if blended:
            scale = exponential(unit(gates, gate, 0))
            signal = 1 / root(1 + scale * scale)
            noise = scale * signal
            signal_slope, noise_slope = -1 * signal * noise * noise, signal * signal * noise
            information_slope = -1 * signal * signal
        else:
            signal, noise = zero_unit() + 1, unit(gates, gate, 0)
            signal_slope, noise_slope = zero_unit(), signal
            information_slope = -1 / (noise * (1 + noise * noise))
        store(gains, gate, _SIGNAL, signal)
        store(gains, gate, _NOISE, noise)
        store(gains, gate, _SIGNAL_SLOPE, signal_slope)
        store(gains, gate, _NOISE_SLOPE, noise_slope)
        store(gradient, gate, 0, unit(prices, gate, 0) * information_slope)


@kernel
def open_channel(
    weight: np.ndarray,
    gains: np.ndarray,
    gate_of_input: np.ndarray,
    signal_weight: np.ndarray,
    rest: np.ndarray,
    basis: np.ndarray,
    mixing: np.ndarray,
) -> None:
    """Scale the first layer by the signal gains, and factor it, scaled by the noise gains, as `basis @ mixing`.

    Modified Gram-Schmidt keeps the covariance accurate at any rank, where a Cholesky factor would need jitter.
    """
    inputs, width = weight.shape[:2]
    for row in range(inputs):
        for column in range(0, width, TILE):
            values = tile(weight, row, column)
            store(signal_weight, row, column, values * unit(gains, gate_of_input[row], _SIGNAL))
            store(rest, row, column, values * unit(gains, gate_of_input[row], _NOISE))
    for pivot in range(width):
        squares = zero_unit() + 1e-24
        for row in range(inputs):
            squares += unit(rest, row, pivot) * unit(rest, row, pivot)
        shrink = 1 / root(squares)
        for row in range(inputs):
            store(basis, row, pivot, unit(rest, row, pivot) * shrink)
        for column in range(0, width, TILE):
            overlap = zero_tile()
            for row in range(inputs):
                overlap += unit(basis, row, pivot) * tile(rest, row, column)
            store(mixing, pivot, column, overlap)
            for row in range(inputs):
                store(rest, row, column, tile(rest, row, column) - unit(basis, row, pivot) * overlap)


@kernel
def open_channel_backward(
    weight: np.ndarray,
    gains: np.ndarray,
    gate_of_input: np.ndarray,
    gradient: np.ndarray,
    noise_gradient: np.ndarray,
    gate_gradient: np.ndarray,
) -> None:
    """Turn the gradients of the two scaled layers into the weight's, in `gradient`, and add to the gates'."""
    for row in range(weight.shape[0]):
        gate = gate_of_input[row]
        summed = unit(gate_gradient, gate, 0)
        for column in range(0, weight.shape[1], TILE):
            signal, noise = tile(gradient, row, column), tile(noise_gradient, row, column)
            by_gate = signal * unit(gains, gate, _SIGNAL_SLOPE) + noise * unit(gains, gate, _NOISE_SLOPE)
            summed = add_products(summed, tile(weight, row, column), by_gate)
            store(gradient, row, column, signal * unit(gains, gate, _SIGNAL) + noise * unit(gains, gate, _NOISE))
        store(gate_gradient, gate, 0, summed)
