"""The parameters of a stack of networks, and what they are trained on. The first axis counts the networks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from causalbench_ciln.channel import Blend, Channel
from causalbench_ciln.windows import Windows

SELU_SLOPE = 1.0507009873554805
SELU_DEPTH = 1.6732632423543772 * SELU_SLOPE


@dataclass(frozen=True)
class Problem:
    """One regression for each network, all on the same windows."""

    windows: Windows
    targets: np.ndarray
    """(networks, windows, outputs). A target with fewer columns than the widest is padded with zeros."""
    trains: np.ndarray
    """(networks, windows): true where the network learns from the window, false where it is held out."""
    gate_of_input: np.ndarray
    """For each input, which of the noise scales it uses."""
    channel: Channel

    @property
    def inputs_per_gate(self) -> np.ndarray:
        return np.bincount(self.gate_of_input)

    @property
    def shares(self) -> np.ndarray:
        """Weights that make a mean over all windows a mean over each network's training windows."""
        return self.trains / self.trains.mean(axis=1, keepdims=True)

    def select(self, which: np.ndarray) -> "Problem":
        return replace(self, targets=self.targets[which], trains=self.trains[which])


@dataclass(frozen=True)
class Networks:
    weights: Sequence[np.ndarray]
    """For each layer, (networks, inputs, outputs)."""
    biases: Sequence[np.ndarray]
    """For each layer, (networks, outputs)."""
    gates: np.ndarray
    """(networks, gates): the noise scales, as the channel encodes them."""

    @classmethod
    def initial(cls, problem: Problem, hidden: Sequence[int], rng: np.random.Generator) -> "Networks":
        count, _, outputs = problem.targets.shape
        shapes = list(pairwise([len(problem.gate_of_input), *hidden, outputs]))
        weights = [rng.standard_normal((count, *shape), dtype=np.float32) / shape[0] ** 0.5 for shape in shapes]
        # An output that starts at its target of zero has no gradient, so padding never affects training.
        weights[-1] *= problem.targets.any(axis=1, keepdims=True)
        return cls(
            weights,
            [np.zeros((count, width), np.float32) for _, width in shapes],
            np.full((count, len(problem.inputs_per_gate)), problem.channel.start, np.float32),
        )

    def select(self, which: np.ndarray) -> "Networks":
        return Networks([one[which] for one in self.weights], [one[which] for one in self.biases], self.gates[which])

    def repeated(self, count: int) -> "Networks":
        """So many copies of the first network."""
        return self.select(np.zeros(count, int))

    def predict(self, which: int, past: np.ndarray, shut: np.ndarray) -> np.ndarray:
        """(sets, rows): one network's predictions without noise, with each set of inputs shut off.

        `past` is (rows, inputs), and `shut` is (sets, inputs). The network has one gate for each input.
        """
        first = self.weights[0][which] * Blend().gains(self.gates[which, :, None])[0]
        values = (first.T * ~shut[:, None]) @ past.T + self.biases[0][which][:, None]
        for weights, biases in zip(self.weights[1:], self.biases[1:], strict=True):
            activations = SELU_SLOPE * np.maximum(values, 0) + SELU_DEPTH * (np.exp(np.minimum(values, 0)) - 1)
            values = weights[which].T @ activations + biases[which][:, None]
        return values[:, 0]
