"""Many small independent networks trained as one stack, for any plugin to use. Importing this imports torch."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np
import torch

__all__ = ["StackedLinear", "StackedMLP", "in_parts_that_fit"]

Result = TypeVar("Result")


def in_parts_that_fit(train: Callable[[np.ndarray], Result], networks: np.ndarray) -> list[Result]:
    """`[train(networks)]` or, if the GPU's free memory is too little, the results of halves, quarters and so on.

    A network's result must not depend on those beside it. If one alone does not fit, the error is raised.
    """
    try:
        return [train(networks)]
    except torch.cuda.OutOfMemoryError:
        if len(networks) == 1:
            raise
    # Out here the traceback is gone, and with it the tensors of the failed attempt.
    return [result for half in np.array_split(networks, 2) for result in in_parts_that_fit(train, half)]


class StackedLinear(torch.nn.Module):
    """`stack` independent affine maps. Weights start normal with variance 1 / inputs, and biases at zero.

    The input is (stack, batch, inputs), or (batch, inputs) if all maps share it. The output is (stack, batch, outputs).
    """

    def __init__(self, stack: int, inputs: int, outputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        weight = rng.standard_normal((stack, inputs, outputs), dtype=np.float32) / inputs**0.5
        self.weight = torch.nn.Parameter(torch.from_numpy(weight))
        self.bias = torch.nn.Parameter(torch.zeros(stack, 1, outputs))

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        if values.dim() == 2:
            # One wide product is several times faster than a batch of narrow ones.
            return torch.einsum("bi,sio->sbo", values, self.weight) + self.bias
        return torch.baddbmm(self.bias, values, self.weight)


class StackedMLP(torch.nn.Module):
    """`stack` independent perceptrons with layer `sizes` from input to output; the last layer is linear.

    Add the networks' losses rather than averaging them, so that each trains as it would alone.
    """

    def __init__(
        self,
        stack: int,
        sizes: Sequence[int],
        rng: np.random.Generator,
        activation: Callable[[torch.Tensor], torch.Tensor] = torch.selu,
    ) -> None:
        super().__init__()
        self.layers = [StackedLinear(stack, inputs, outputs, rng) for inputs, outputs in pairwise(sizes)]
        for depth, layer in enumerate(self.layers):
            self.add_module(f"layer{depth}", layer)
        self.activation = activation

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        for depth, layer in enumerate(self.layers):
            values = layer(self.activation(values) if depth else values)
        return values
