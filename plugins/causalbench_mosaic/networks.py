"""Time-contrastive learning: small networks, each trained to tell which pair a point came from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causalbench_mosaic import kernels
from causalbench_mosaic.kernels import BATCH, STATES

JUDGING_POINTS = 2048


@dataclass(frozen=True)
class Shape:
    depth: int
    width: int
    asymmetric: bool

    def connections(self, classes: int) -> list[np.ndarray]:
        """Which inputs each unit sees, as (pieces, units, 1 + inputs) for each layer. Input 0 is the constant 1."""
        hidden = [(2, self.width, 1 + inputs) for inputs in (2, *[self.width] * (self.depth - 1))]
        masks = [np.ones(size) for size in (*hidden, (1, 2, 1 + self.width))]
        if self.asymmetric:
            for layer, mask in enumerate(masks):
                first_units, second_inputs = mask.shape[1] // 2, 1 + (mask.shape[2] - 1) // 2
                mask[:, :first_units, second_inputs:] = 0
                if layer:
                    mask[:, first_units:, 1:second_inputs] = 0
        return [*masks, np.ones((1, classes, 3))]


class Lessons:
    """Cause-first pairs, end to end."""

    def __init__(self, aligned: Sequence[np.ndarray]) -> None:
        self.points = np.ascontiguousarray(np.concatenate(aligned).T, np.float32)
        self.lengths = np.array([len(sample) for sample in aligned], np.int64)
        self.starts = np.cumsum(self.lengths) - self.lengths


class Network:
    """h: maxout layers, a linear map to two units, and an absolute value. A softmax over the pairs in `subset` follows.

    In an asymmetric network, one half of each layer sees only the first input and gives h₁; the other half sees both
    inputs and gives h₂. All that is random is drawn here, so a network trains alike in any stack and on any device.
    """

    def __init__(
        self, shape: Shape, lessons: Lessons, subset: np.ndarray, rate: float, rng: np.random.Generator
    ) -> None:
        self.lessons, self.starts, self.lengths = lessons, lessons.starts[subset], lessons.lengths[subset]
        masks = shape.connections(len(subset))
        spreads = [0.1 * mask for mask in masks]
        for spread, mask in zip(spreads[:-1], masks[:-1], strict=True):
            spread[:, :, 1:] = mask[:, :, 1:] / np.sqrt(mask[:, :, 1:].sum(axis=2, keepdims=True))
        self.sizes = np.array([mask.shape for mask in masks], np.int64)
        self.parameters = rng.normal(0, np.concatenate(spreads, axis=None)).astype(np.float32)
        self.rates = (rate * np.concatenate(masks, axis=None)).astype(np.float32)
        self.states = rng.integers(STATES, size=BATCH)

    def features(self, sample: np.ndarray) -> np.ndarray:
        """h of an (n, 2) sample, as (2, n)."""
        return kernels.features(self.parameters, self.sizes, np.ascontiguousarray(sample.T, np.float32))

    def recall(self, rng: np.random.Generator) -> tuple[float, np.ndarray]:
        """How often it names the pair that a training point came from, and h of those points."""
        classes = rng.integers(len(self.starts), size=JUDGING_POINTS)
        features = self.features(self.lessons.points.T[self.starts[classes] + rng.integers(self.lengths[classes])])
        softmax = self.parameters[-self.sizes[-1].prod() :].reshape(-1, 3)
        return np.mean((softmax[:, 0] + features.T @ softmax[:, 1:].T).argmax(axis=1) == classes), features
