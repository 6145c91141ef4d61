"""The shipped model: small networks that weigh a pair's footprints for either direction, and for neither.

Each network learned without some of the real sources, and the first without any. A pair from one of those sources is
answered by the networks that never saw it. The last network learned from generated pairs alone, and only says whether
neither column is the cause.
"""

from collections.abc import Collection
from functools import cache
from pathlib import Path

import numpy as np

from causalbench_mosaic.footprints import HEAPS

LAYERS = 3
COARSE = (0.25, 0.06, 0.06)
"""A pair is wholly coarse if so much of a column is its commonest, lowest or highest value. A heap at an end counts
for more, because it also cuts the range short."""

Model = dict[str, np.ndarray]


@cache
def shipped_model() -> Model:
    with np.load(Path(__file__).with_name("prior.npz")) as arrays:
        return {name: array.astype(float) if array.dtype.kind == "f" else array for name, array in arrays.items()}


def encoded(model: Model, prints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Footprints (pairs, 2, features) on a common scale, as the part that a swap negates and the part that it keeps."""
    forward, backward = prints[:, 0], prints[:, 1]
    return (
        np.arcsinh((forward - backward) / model["contrast_scale"]),
        np.arcsinh((forward + backward - model["level_centre"]) / model["level_scale"]),
    )


def _supports(model: Model, members: list[int], prints: np.ndarray) -> np.ndarray:
    """The members' mean log odds that the first column is the cause, against neither."""
    values = np.hstack(encoded(model, prints))
    for layer in range(LAYERS):
        if layer:
            values = values * (1 + np.tanh(values / 2)) / 2
        values = values @ model[f"layer{layer}.weight"][members] + model[f"layer{layer}.bias"][members]
    return values.mean(axis=0)[:, 0]


def log_odds(model: Model, prints: np.ndarray, forget: Collection[str] = ()) -> tuple[np.ndarray, np.ndarray]:
    """That the first column is the cause and not the second; and that neither is, against the likelier of the two."""
    forgotten, orders = np.isin(model["digests"], list(forget)), (prints, prints[:, ::-1])
    first, *others = np.flatnonzero(~model["saw"][:, forgotten].any(axis=1)).tolist()
    forward, backward = (_supports(model, others or [first], order) for order in orders)
    return model["trust"] * (forward - backward), -np.max([_supports(model, [-1], order) for order in orders], axis=0)


def caution(prints: np.ndarray) -> np.ndarray:
    """A factor on the log odds, down to a half if a column is coarse.

    In real tables the coarser column is more often the cause. The networks learn some of that habit, in spite of the
    copies that were recorded anew, and it must not decide a pair.
    """
    return 1 - np.minimum(prints[:, :, HEAPS] ** 2 / COARSE, 1).max(axis=(1, 2)) / 2
