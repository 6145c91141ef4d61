"""Training networks: one at a time on a core, or as one stack on a GPU."""

from collections.abc import Sequence

from causalbench_mosaic import kernels
from causalbench_mosaic.networks import Network


def train(networks: Sequence[Network], steps: int, device: str = "cpu") -> None:
    """Adam, at each network's own rate for half the steps and then at one that falls linearly."""
    if device == "cpu":
        for one in networks:
            kernels.train(
                one.parameters, one.rates, one.sizes, one.lessons.points, one.starts, one.lengths, one.states, steps
            )
    else:
        from causalbench_mosaic.stack import Stack

        Stack(networks, device).train(steps)
