"""Our own generator of labelled pairs: the source of `varied-pairs`, and what the shipped models learn from."""

from collections.abc import Callable

import numpy as np

from causalbench.toolkit.pairs.ingredients import (
    Rng,
    cause_values,
    curve,
    log_uniform,
    noise_values,
    rounded,
    surface,
    unit,
    warp,
)

Columns = tuple[np.ndarray, np.ndarray]


def _noise(rng: Rng, rows: int) -> np.ndarray:
    return log_uniform(rng, 0.1, 3.5) * noise_values(rng, rows)


def _additive(rng: Rng, cause: np.ndarray) -> Columns:
    return cause, curve(rng, cause) + _noise(rng, len(cause))


def _location_scale(rng: Rng, cause: np.ndarray) -> Columns:
    location = curve(rng, cause)
    driver = location if rng.random() < 0.3 else curve(rng, cause)
    if rng.random() < 0.5:
        scale = np.exp(rng.uniform(0.2, 0.9) * np.clip(driver, -3, 3))
    else:
        scale = np.abs(driver + rng.uniform(-2, 2)) + rng.uniform(0, 0.5)
    return cause, location + scale / scale.mean() * _noise(rng, len(cause))


def _multiplicative(rng: Rng, cause: np.ndarray) -> Columns:
    level = curve(rng, cause)
    level = level - level.min() + log_uniform(rng, 0.05, 3)
    return cause, level * np.exp(log_uniform(rng, 0.05, 0.9) * np.clip(noise_values(rng, len(cause)), -4, 4))


def _post_nonlinear(rng: Rng, cause: np.ndarray) -> Columns:
    inner = unit(_additive(rng, cause)[1])
    if rng.random() < 0.5:
        return cause, np.exp(rng.uniform(0.2, 1.1) * np.clip(inner, -5, 5))
    if rng.random() < 0.3:
        return cause, np.tanh(rng.uniform(0.4, 1.2) * inner + rng.uniform(-1, 1))
    return cause, warp(rng, inner, log_uniform(rng, 0.7, 4))


def _non_additive(rng: Rng, cause: np.ndarray) -> Columns:
    noise = noise_values(rng, len(cause))
    return cause, surface(rng, np.stack([cause / log_uniform(rng, 0.6, 4), noise / log_uniform(rng, 1.5, 20)]))


def _confounded(rng: Rng, cause: np.ndarray) -> Columns:
    if rng.random() < 0.35:
        # Rows come from a few sites or episodes, each of which shifts both variables.
        sites = round(log_uniform(rng, 3, 40))
        shifts = rng.standard_normal((2, sites))[:, rng.integers(sites, size=len(cause))]
        cause = unit(cause + log_uniform(rng, 0.2, 3) * shifts[0])
        return cause, curve(rng, cause) + log_uniform(rng, 0.1, 1) * shifts[1] + 0.5 * _noise(rng, len(cause))
    hidden = cause_values(rng, len(cause))
    cause = unit(cause + rng.uniform(0.2, 1) * curve(rng, hidden))
    direct, indirect = curve(rng, cause), rng.uniform(0.2, 1) * curve(rng, hidden)
    return cause, direct + indirect * (1 + rng.normal(0, 0.3) * direct) + 0.5 * _noise(rng, len(cause))


def _near_deterministic(rng: Rng, cause: np.ndarray) -> Columns:
    noise = log_uniform(rng, 0.005, 0.1) * noise_values(rng, len(cause))
    return cause, curve(rng, cause) + noise * np.exp(rng.uniform(0, 0.5) * np.clip(curve(rng, cause), -3, 3))


def _discretised(rng: Rng, cause: np.ndarray) -> Columns:
    mechanism = (_additive, _location_scale, _multiplicative, _post_nonlinear)[rng.integers(4)]
    match rng.choice(5, p=[0.35, 0.3, 0.15, 0.1, 0.1]):
        case 0:
            return mechanism(rng, unit(rounded(rng, cause, 1, 60)))
        case 1:
            cause, effect = mechanism(rng, cause)
            return rounded(rng, cause, 4, 100), rounded(rng, effect, 4, 100)
        case 2:
            rate = np.exp(rng.uniform(0.2, 1) * np.clip(unit(mechanism(rng, cause)[1]), -4, 4))
            return cause, rng.poisson(log_uniform(rng, 0.5, 30) * rate).astype(float)
        case 3:
            return cause, rounded(rng, mechanism(rng, cause)[1], 1, 10)
        case _:
            # A floor, as in rainfall or spending, under one of the two.
            if rng.random() < 0.4:
                return mechanism(rng, unit(np.maximum(cause, np.quantile(cause, rng.uniform(0.05, 0.6)))))
            effect = mechanism(rng, cause)[1]
            return cause, np.maximum(effect, np.quantile(effect, rng.uniform(0.05, 0.7)))


FAMILIES: dict[str, Callable[[Rng, np.ndarray], Columns]] = {
    "additive": _additive,
    "location-scale": _location_scale,
    "multiplicative": _multiplicative,
    "post-nonlinear": _post_nonlinear,
    "non-additive": _non_additive,
    "confounded": _confounded,
    "near-deterministic": _near_deterministic,
    "discretised": _discretised,
}


def _measured(rng: Rng, values: np.ndarray, error: float) -> np.ndarray:
    values = unit(values)
    if error and len(np.unique(values)) == len(values):
        values = values + error * log_uniform(rng, 0.3, 1) * rng.standard_normal(len(values))
    if rng.random() < 0.04:
        wild = rng.integers(len(values), size=rng.integers(1, 4))
        values[wild] += rng.normal(0, 5, len(wild))
    if rng.random() < 0.18:
        values = rounded(rng, values, 20, 500)
    return unit(values) * rng.choice([-1, 1])


def draw_pair(rng: Rng, rows: int, family: str = "mixed") -> np.ndarray:
    """One standardised (rows, 2) sample with the cause first."""
    mechanism = FAMILIES[rng.choice(list(FAMILIES)) if family == "mixed" else family]
    while True:
        cause = cause_values(rng, rows)
        if rng.random() < 0.15:
            # Causes are often effects themselves, so a variable's own distribution must not settle the matter.
            cause = unit(FAMILIES[rng.choice(list(FAMILIES))](rng, cause)[1])
        columns = mechanism(rng, cause) if np.ptp(cause) else (cause, cause)
        error = log_uniform(rng, 0.02, 0.4) if rng.random() < 0.35 else 0.0
        if all(np.ptp(column) > 0 for column in columns):
            return np.column_stack([_measured(rng, column, error) for column in columns])
