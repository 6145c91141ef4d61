"""Whole steps of training in compiled code, for one network in each lane.

A batch goes forward and back a few rows at a time, so that their activations stay in the processor's first cache.
"""

from typing import NamedTuple

import numpy as np
from numba import types

from causalbench.toolkit.compiled import compiled
from causalbench_ciln.cpu.channel_kernels import open_channel, open_channel_backward, set_gains
from causalbench_ciln.cpu.kernels import (
    activate,
    activate_backward,
    adam,
    add_transposed_product,
    clear,
    product,
    product_backward,
    read_out,
)
from causalbench_ciln.cpu.lanes import NUMBERS_IN_A_CACHE_LINE, at_least, block, inlined, kernel, prefetch, store, unit

ROWS_IN_CACHE = 64
GATES = -1
"""The last block of parameters. Before it come each layer's weight and then its bias."""


class Shared(NamedTuple):
    """What is the same for all networks."""

    features: np.ndarray
    """(steps, columns)."""
    ends: np.ndarray
    lags: int
    gate_of_input: np.ndarray
    blended: bool
    lowest_gate: float
    blocks: np.ndarray
    """For each block of parameters, its first row among all of them, and its shape."""
    layers: np.ndarray
    """The same for each hidden layer's activations, with `ROWS_IN_CACHE` rows."""


class State(NamedTuple):
    """The first three have a row for each parameter."""

    values: np.ndarray
    gradient: np.ndarray
    moments: np.ndarray
    targets: np.ndarray
    """For each window, its targets and then its share."""
    prices: np.ndarray
    errors: np.ndarray


class Room(NamedTuple):
    """Space for what lasts only one step."""

    past: np.ndarray
    gains: np.ndarray
    signal_weight: np.ndarray
    scratch: np.ndarray
    basis: np.ndarray
    mixing: np.ndarray
    mixing_gradient: np.ndarray
    activations: np.ndarray
    deltas: np.ndarray


@kernel
def _gather(shared: Shared, rows: np.ndarray, past: np.ndarray) -> None:
    width = shared.features.shape[1]
    for row in range(len(rows)):
        for lag in range(shared.lags):
            step, out = shared.features[shared.ends[rows[row]] - 1 - lag], past[row, lag * width :]
            for index in range(width):
                out[index] = step[index]


@kernel
def _prefetch(shared: Shared, targets: np.ndarray, row: int) -> None:
    for column in range(targets.shape[1]):
        prefetch(targets, row, column)
    for index in range(0, shared.lags * shared.features.shape[1], NUMBERS_IN_A_CACHE_LINE):
        prefetch(shared.features, shared.ends[row] - shared.lags, index)
    prefetch(shared.features, shared.ends[row], -1)  # The window's last value, which the stride may pass over.


@kernel
def _pass_rows(shared: Shared, state: State, room: Room, queue: np.ndarray, noise: np.ndarray, batch: int) -> None:
    """Count the errors on the first few rows of `queue`, and add to the gradients of the layers and of the mixing."""
    values, gradient, blocks, layers = state.values, state.gradient, shared.blocks, shared.layers
    count, last = len(noise), len(layers)
    rows, upcoming = queue[:count], queue[count : count + ROWS_IN_CACHE]
    past = room.past[:count]
    _gather(shared, rows, past)

    units = block(room.activations, layers, 0)[:count]
    product(noise, room.mixing, units, np.False_)
    product(past, room.signal_weight, units, np.True_)
    activate(units, block(values, blocks, 1))
    for layer in range(1, last):
        below, units = units, block(room.activations, layers, layer)[:count]
        product(below, block(values, blocks, 2 * layer), units, np.False_)
        activate(units, block(values, blocks, 2 * layer + 1))

    deltas = block(room.deltas, layers, last - 1)[:count]
    weight, bias = block(values, blocks, 2 * last), block(values, blocks, 2 * last + 1)
    weight_gradient, bias_gradient = block(gradient, blocks, 2 * last), block(gradient, blocks, 2 * last + 1)
    read_out(units, weight, bias, rows, state.targets, batch, state.errors, deltas, weight_gradient, bias_gradient)

    for layer in range(last - 1, 0, -1):
        activate_backward(deltas, units, block(gradient, blocks, 2 * layer + 1))
        units = block(room.activations, layers, layer - 1)[:count]
        add_transposed_product(units, 0, deltas, block(gradient, blocks, 2 * layer))
        above, deltas = deltas, block(room.deltas, layers, layer - 1)[:count]
        product_backward(above, block(values, blocks, 2 * layer), deltas)
    activate_backward(deltas, units, block(gradient, blocks, 1))
    add_transposed_product(noise, 0, deltas, room.mixing_gradient[: noise.shape[1]])
    weight_gradient = block(gradient, blocks, 0)
    inputs = len(weight_gradient)
    # The next rows lie all over memory. Asking for them a few at a time hides the wait behind the arithmetic.
    for start in range(0, inputs, 4):
        stop = min(start + 4, inputs)
        for next_row in range(len(upcoming) * start // inputs, len(upcoming) * stop // inputs):
            _prefetch(shared, state.targets, upcoming[next_row])
        add_transposed_product(past, start, deltas, weight_gradient[start:stop])


@inlined
def _differentiate(shared: Shared, state: State, room: Room, queue: np.ndarray, noise: np.ndarray) -> None:
    """The batch is the start of `queue`, with as many rows as `noise`."""
    values, gradient, blocks, gate_of_input = state.values, state.gradient, shared.blocks, shared.gate_of_input
    weight, gate_gradient = block(values, blocks, 0), block(gradient, blocks, GATES)
    clear(gradient)
    clear(room.mixing_gradient)
    set_gains(block(values, blocks, GATES), shared.blended, state.prices, room.gains, gate_gradient)
    open_channel(weight, room.gains, gate_of_input, room.signal_weight, room.scratch, room.basis, room.mixing)
    for first in range(0, len(noise), ROWS_IN_CACHE):
        _pass_rows(shared, state, room, queue[first:], noise[first : first + ROWS_IN_CACHE], len(noise))
    product(room.basis, room.mixing_gradient, room.scratch, np.False_)
    open_channel_backward(weight, room.gains, gate_of_input, block(gradient, blocks, 0), room.scratch, gate_gradient)


@kernel
def _update(shared: Shared, state: State, rate: float, gate_rate: float, step: int) -> None:
    values, gradient, moments, first_gate = state.values, state.gradient, state.moments, shared.blocks[GATES, 0]
    adam(values[:first_gate], gradient[:first_gate], moments[:first_gate], rate, step)
    adam(values[first_gate:], gradient[first_gate:], moments[first_gate:], gate_rate, step)
    for gate in range(first_gate, len(values)):
        store(values, gate, 0, at_least(unit(values, gate, 0), shared.lowest_gate))


_LANED, _TABLE = types.float32[:, :, ::1], types.float32[:, ::1]
_INDICES, _PLACES = types.intp[::1], types.intp[:, ::1]
_SHARED = [_TABLE, _INDICES, types.intp, _INDICES, types.boolean, types.float64, _PLACES, _PLACES]
_SIGNATURE = types.void(
    types.NamedTuple(_SHARED, Shared),
    types.NamedUniTuple(_LANED, len(State._fields), State),
    types.NamedTuple([_TABLE] + [_LANED] * (len(Room._fields) - 1), Room),
    _INDICES,
    _TABLE,
    _INDICES,
    types.float64[:, ::1],
    types.intp,
)


@compiled(_SIGNATURE, error_model="numpy", nogil=True)
def descend(
    shared: Shared,
    state: State,
    room: Room,
    rows: np.ndarray,
    noise: np.ndarray,
    borders: np.ndarray,
    rates: np.ndarray,
    done: int,
) -> None:
    """Find the gradient of each batch between `borders`, and follow it if `rates` has a row for it.

    A row holds the rate of the layers and that of the gates. Adam has taken `done` steps so far.
    """
    for batch in range(len(borders) - 1):
        start, stop = borders[batch], borders[batch + 1]
        _differentiate(shared, state, room, rows[start:], noise[start:stop])
        if batch < len(rates):
            _update(shared, state, rates[batch, 0], rates[batch, 1], done + batch + 1)
