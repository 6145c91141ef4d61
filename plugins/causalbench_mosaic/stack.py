"""Networks of any shapes trained as one stack on a GPU. No step copies anything to the device, or waits for it."""

from collections.abc import Sequence

import numpy as np
import torch

from causalbench_mosaic.kernels import BATCH, EPSILON, MEAN_DECAY, SQUARE_DECAY, STATE_BITS, adam_factors, next_draw
from causalbench_mosaic.networks import Network

IMPOSSIBLE = -1e4
"""The logit of a class that a network does not have, which gives it no probability and so no gradient."""


def _affine(layer: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    bias, weight = layer.split([1, layer.shape[2] - 1], dim=2)
    return torch.baddbmm(bias, weight, values)


class Stack:
    """Networks with the same lessons, padded to the largest. Spare units stay 0, and spare layers change nothing."""

    def __init__(self, networks: Sequence[Network], device: str) -> None:
        self.networks = networks
        depth = max(len(one.sizes) for one in networks) - 2
        width, classes = (max(one.sizes[layer, 1] for one in networks) for layer in (0, -1))
        self.sizes = [(2, width, 3), *[(2, width, 1 + width)] * (depth - 1), (1, 2, 1 + width), (1, classes, 3)]
        self.counts = np.prod(self.sizes, axis=1).tolist()
        numbered = np.split(np.arange(sum(self.counts)), np.cumsum(self.counts)[:-1])
        layers = [numbers.reshape(size) for numbers, size in zip(numbered, self.sizes, strict=True)]

        parameters, rates = np.zeros((2, len(networks), sum(self.counts)), np.float32)
        starts, lengths = np.zeros((2, len(networks), classes), np.int64)
        parameters[:, layers[-1][0, :, 0]] = IMPOSSIBLE
        self.places = []
        for row, one in enumerate(networks):
            own_depth = len(one.sizes) - 2
            own = zip(layers[:own_depth] + layers[-2:], one.sizes, strict=True)
            places = np.concatenate([layer[:, :units, :inputs] for layer, (_, units, inputs) in own], axis=None)
            for spare in layers[own_depth:-2]:
                parameters[row, spare.diagonal(1, 1, 2)] = 1
            parameters[row, places], rates[row, places] = one.parameters, one.rates
            starts[row, : len(one.starts)], lengths[row, : len(one.starts)] = one.starts, one.lengths
            self.places.append(places)

        self.parameters, self.rates, self.starts, self.lengths, self.points, self.states, self.classes = (
            torch.from_numpy(np.array(array)).to(device)
            for array in (
                parameters,
                rates,
                starts,
                lengths,
                networks[0].lessons.points,
                [one.states for one in networks],
                [[len(one.starts)] for one in networks],
            )
        )

    def draw(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Points (networks, 2, BATCH), and their classes."""
        self.states, classes, places = next_draw(self.states, self.classes)
        rows = self.starts.gather(1, classes) + (places * self.lengths.gather(1, classes) >> STATE_BITS)
        return self.points[:, rows].transpose(0, 1), classes

    def _logits(self, values: torch.Tensor) -> torch.Tensor:
        for layer, (flat, size) in enumerate(zip(self.parameters.split(self.counts, dim=1), self.sizes, strict=True)):
            first, *others = flat.view(-1, *size).unbind(dim=1)
            # max(a, b) = a + relu(b − a), whose gradient costs a third as much as torch.maximum's.
            excesses = [_affine(other - first, values).relu_() for other in others]
            values = sum(excesses, _affine(first, values))
            if layer == len(self.sizes) - 2:
                values = values.abs()
        return values

    def train(self, steps: int) -> None:
        """The networks' own parameters get the result."""
        mean, square = torch.zeros_like(self.parameters), torch.zeros_like(self.parameters)
        self.parameters.requires_grad_(True)
        for step in range(1, steps + 1):
            points, classes = self.draw()
            # Summed over networks, so that each trains as it would alone.
            loss = torch.nn.functional.cross_entropy(self._logits(points), classes, reduction="sum") / BATCH
            (gradient,) = torch.autograd.grad(loss, self.parameters)
            on_mean, on_square = adam_factors(step, steps)
            with torch.no_grad():
                mean.lerp_(gradient, 1 - MEAN_DECAY)
                square.lerp_(gradient.square_(), 1 - SQUARE_DECAY)
                self.parameters.addcdiv_(mean * self.rates, (on_square * square).sqrt_().add_(EPSILON), value=-on_mean)
        for one, row, places in zip(self.networks, self.parameters.detach().cpu().numpy(), self.places, strict=True):
            one.parameters = row[places]
