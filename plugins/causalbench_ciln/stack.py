"""What a schedule needs from a stack of networks in training, on any device."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from causalbench_ciln.networks import Networks

NETWORKS_PER_STACK = 16
"""On a CPU: the lanes of the widest vector registers."""


class Step(NamedTuple):
    rows: np.ndarray
    noise: np.ndarray
    rate: float
    gate_rate: float


class Stack(Protocol):
    """Each network minimises its mean squared error plus the price of the information that it lets in.

    The noise on the inputs reaches the first layer's H units as a Gaussian. With the noise-scaled weights factored
    as Q R, Q orthonormal, H draws times R have that distribution, so `noise` is (rows, H) and not (rows, inputs).
    The gradient is that of the plain objective at the input noise `noise @ Q.T`, which is the plain gradient
    averaged over the noise that the layer cannot see.
    """

    noise_width: int
    """H."""

    def set_prices(self, prices: np.ndarray) -> None:
        """The price of a nat for each network and gate, or anything that broadcasts to that. It starts at zero."""

    def measure(self, rows: np.ndarray, noise: np.ndarray) -> None:
        """Count the errors on these windows without learning."""

    def train(self, steps: Sequence[Step]) -> None:
        """For each, count the errors on its windows and take a step of Adam. A GPU gets all their data at once."""

    def take_errors(self) -> np.ndarray:
        """(2, networks): the mean errors on training and held-out windows since the last call; 0 if there were none."""

    def gates(self) -> np.ndarray:
        """A copy of the gates alone."""

    def networks(self) -> Networks:
        """A copy of the parameters."""
