"""Networks trained by hand-derived kernels, without torch, as many at a time as a vector register has lanes."""

import math
from collections.abc import Sequence

import numpy as np

from causalbench_ciln.channel import Blend
from causalbench_ciln.cpu.descent import GATES, ROWS_IN_CACHE, Room, Shared, State, descend
from causalbench_ciln.cpu.lanes import LANES, NUMBERS_IN_A_CACHE_LINE, TILE
from causalbench_ciln.networks import Networks, Problem
from causalbench_ciln.stack import Step


def _zeros(*shape: int) -> np.ndarray:
    """An array with a last axis of lanes, no set of which straddles two cache lines."""
    size = math.prod(shape) * LANES
    spare = np.zeros(size + NUMBERS_IN_A_CACHE_LINE, np.float32)
    start = -spare.ctypes.data // spare.itemsize % NUMBERS_IN_A_CACHE_LINE
    return spare[start : start + size].reshape(*shape, LANES)


def _to_lanes(values: np.ndarray) -> np.ndarray:
    """(networks, ...) as (groups, ..., lanes). Spare lanes repeat networks."""
    groups = math.ceil(len(values) / LANES)
    out = _zeros(groups, *values.shape[1:])
    np.moveaxis(out, -1, 1)[:] = values[np.arange(groups * LANES).reshape(groups, LANES) % len(values)]
    return out


def _from_lanes(values: np.ndarray, count: int) -> np.ndarray:
    return np.moveaxis(values, -1, 1).reshape(-1, *values.shape[1:-1])[:count]


def _places(shapes: Sequence[tuple[int, ...]]) -> np.ndarray:
    """For blocks of these shapes, end to end: where each starts, and its shape."""
    return np.column_stack([np.cumsum([0, *map(math.prod, shapes[:-1])]), shapes])


class _Blocks:
    """The parameters of a network in one row, so that Adam passes over all of them at once.

    Hidden layers are padded to whole tiles. A padded unit has zero weights in and out, so it never gets a gradient.
    """

    def __init__(self, like: Networks) -> None:
        inputs, outputs = like.weights[0].shape[1], like.weights[-1].shape[2]
        self.widths = [TILE * math.ceil(bias.shape[1] / TILE) for bias in like.biases[:-1]]
        weights = [*zip([inputs, *self.widths], self.widths, strict=False), (outputs, self.widths[-1])]
        biases = [(1, width) for width in [*self.widths, outputs]]
        shapes = [shape for layer in zip(weights, biases, strict=True) for shape in layer]
        self._true_shapes = [block.shape[1:] for block in self._of(like)]
        shapes.append(self._true_shapes[GATES])
        self.places, self.size = _places(shapes), sum(map(math.prod, shapes))

    @staticmethod
    def _of(networks: Networks) -> list[np.ndarray]:
        weights = [*networks.weights[:-1], networks.weights[-1].mT]
        blocks = [one for pair in zip(weights, networks.biases, strict=True) for one in (pair[0], pair[1][:, None])]
        return [*blocks, networks.gates[:, :, None]]

    def _views(self, rows: np.ndarray) -> list[np.ndarray]:
        padded = [rows[:, start : start + a * b].reshape(len(rows), a, b) for start, a, b in self.places.tolist()]
        return [block[:, :a, :b] for block, (a, b) in zip(padded, self._true_shapes, strict=True)]

    def pack(self, networks: Networks) -> np.ndarray:
        rows = np.zeros((len(networks.gates), self.size), np.float32)
        for view, block in zip(self._views(rows), self._of(networks), strict=True):
            view[:] = block
        return rows

    def unpack(self, rows: np.ndarray) -> Networks:
        blocks = [view.copy() for view in self._views(rows)]
        weights, biases = blocks[:GATES:2], blocks[1:GATES:2]
        weights[-1] = weights[-1].mT.copy()
        return Networks(weights, [one[:, 0] for one in biases], blocks[GATES][:, :, 0])


class LaneStack:
    """The `Stack` for CPUs."""

    def __init__(self, problem: Problem, networks: Networks) -> None:
        windows, channel, blocks = problem.windows, problem.channel, _Blocks(networks)
        self._count, gates = networks.gates.shape
        self.noise_width = networks.biases[0].shape[1]
        self._blocks, self._inputs_per_gate, self._steps = blocks, problem.inputs_per_gate, 0
        features = np.ascontiguousarray(windows.features)
        self._shared = Shared(
            features,
            windows.ends,
            windows.lags,
            problem.gate_of_input,
            isinstance(channel, Blend),
            channel.lowest,
            blocks.places,
            _places([(ROWS_IN_CACHE, width) for width in blocks.widths]),
        )
        values = _to_lanes(blocks.pack(networks)[:, :, None])
        groups, inputs, width = len(values), len(problem.gate_of_input), blocks.widths[0]
        self._groups = State(
            values,
            gradient=_zeros(groups, blocks.size, 1),
            moments=_zeros(groups, blocks.size, 2),
            targets=_to_lanes(np.concatenate([problem.targets, problem.shares[:, :, None]], axis=2, dtype=np.float32)),
            prices=_zeros(groups, gates, 1),
            errors=_zeros(groups, 2, 2),
        )
        self._room = Room(
            np.zeros((ROWS_IN_CACHE, windows.lags * features.shape[1]), np.float32),
            _zeros(gates, 4),
            *_zeros(3, inputs, width),
            *_zeros(2, width, width),
            *_zeros(2, ROWS_IN_CACHE * sum(blocks.widths), 1),
        )

    def set_prices(self, prices: np.ndarray) -> None:
        per_gate = np.ones((self._count, 1)) * prices * self._inputs_per_gate
        self._groups.prices[:] = _to_lanes(per_gate[:, :, None])

    def measure(self, rows: np.ndarray, noise: np.ndarray) -> None:
        self._descend([rows], [noise], np.empty((0, 2)))

    def train(self, steps: Sequence[Step]) -> None:
        rates = np.array([(step.rate, step.gate_rate) for step in steps], float)
        self._descend([step.rows for step in steps], [step.noise for step in steps], rates)
        self._steps += len(steps)

    def take_errors(self) -> np.ndarray:
        sums, counts = np.moveaxis(_from_lanes(self._groups.errors, self._count), 0, -1).copy()
        self._groups.errors[:] = 0
        return sums / np.maximum(counts, 1)

    def gates(self) -> np.ndarray:
        return _from_lanes(self._groups.values[:, self._blocks.places[GATES, 0] :, 0], self._count).copy()

    def networks(self) -> Networks:
        return self._blocks.unpack(_from_lanes(self._groups.values, self._count)[:, :, 0])

    def gradient(self, rows: np.ndarray, noise: np.ndarray) -> Networks:
        """The gradient that a step would follow."""
        self.measure(rows, noise)
        return self._blocks.unpack(_from_lanes(self._groups.gradient, self._count)[:, :, 0])

    def _descend(self, rows: Sequence[np.ndarray], noise: Sequence[np.ndarray], rates: np.ndarray) -> None:
        batches = np.concatenate(rows), np.concatenate(noise), np.cumsum([0, *map(len, rows)])
        for group in zip(*self._groups, strict=True):
            descend(self._shared, State(*group), self._room, *batches, rates, self._steps)
