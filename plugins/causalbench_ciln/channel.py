"""How a learned parameter, a gate, sets the noise on a standardised input: signal gain · x + noise gain · ε."""

from typing import Any, Protocol

import numpy as np


class Channel(Protocol):
    """The CPU kernels have their own copy of the two below, in `set_gains`. A third would need one too."""

    start: float
    """A gate's first value."""
    lowest: float
    """Gates stay above this, which bounds the information."""

    def gains(self, gates: Any, library: Any = np) -> tuple[Any, Any]:
        """The signal and noise gains. `library` is numpy or torch."""


def information(channel: Channel, gates: Any, library: Any = np) -> Any:
    """½ log(1 + 1/χ²): the most nats that pass through a channel with relative noise scale χ."""
    signal, noise = channel.gains(gates, library)
    return 0.5 * library.log1p((signal / noise) ** 2)


class Blend:
    """(x + χε) / √(1 + χ²), with log χ learned. A source can fade out while the activations keep their size."""

    start = float(np.log(0.1))
    lowest = float(np.log(1e-4))

    def gains(self, gates: Any, library: Any = np) -> tuple[Any, Any]:
        scale = library.exp(gates)
        signal = 1 / library.sqrt(1 + scale * scale)
        return signal, scale * signal


class Additive:
    """x + χε, with χ itself learned, as in the paper."""

    start = 0.01
    lowest = 1e-4

    def gains(self, gates: Any, library: Any = np) -> tuple[Any, Any]:
        return library.ones_like(gates), gates
