"""The shipped model: small networks that weigh a pair's footprints for either direction, and for neither."""

from functools import cache
from pathlib import Path

import numpy as np

MODEL = Path(__file__).with_name("prior.npz")
LAYERS = 3

Model = dict[str, np.ndarray]


@cache
def shipped_model() -> Model:
    with np.load(MODEL) as arrays:
        return {name: array.astype(float) for name, array in arrays.items()}


def encoded(model: Model, prints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Footprints (pairs, 2, features) on a common scale, as the part that a swap negates and the part that it keeps."""
    forward, backward = prints[:, 0], prints[:, 1]
    return (
        np.arcsinh((forward - backward) / model["contrast_scale"]),
        np.arcsinh((forward + backward - model["level_centre"]) / model["level_scale"]),
    )


def _supports(model: Model, contrasts: np.ndarray, levels: np.ndarray) -> np.ndarray:
    values = np.hstack([contrasts, levels])
    for layer in range(LAYERS):
        if layer:
            values = values * (1 + np.tanh(values / 2)) / 2
        values = values @ model[f"weight{layer}"] + model[f"bias{layer}"]
    return values.mean(axis=0)[:, 0]


def log_odds(model: Model, contrasts: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """That the first column is the cause and not the second; and that neither is, against the likelier of the two."""
    forward, backward = _supports(model, contrasts, levels), _supports(model, -contrasts, levels)
    return forward - backward, -np.maximum(forward, backward)
