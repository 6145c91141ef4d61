"""Random distributions and curves, from which labelled pairs are put together."""

import numpy as np

WAVES = 24

Rng = np.random.Generator


def unit(values: np.ndarray) -> np.ndarray:
    """Mean 0 and variance 1; a constant becomes 0."""
    return (values - values.mean()) / (values.std() or 1.0)


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def surface(rng: Rng, inputs: np.ndarray) -> np.ndarray:
    """A draw from a Gaussian process with a unit squared-exponential kernel, at `inputs` (dimensions, rows)."""
    angles = rng.standard_normal((WAVES, len(inputs))) @ inputs + rng.uniform(0, 2 * np.pi, (WAVES, 1))
    return rng.standard_normal(WAVES) @ np.cos(angles.astype(np.float32)) * (2 / WAVES) ** 0.5


def warp(rng: Rng, values: np.ndarray, length: float, strength: float = 1.0) -> np.ndarray:
    """An increasing function of `values`, whose log slope is a Gaussian process."""
    grid = np.linspace(values.min(), values.max(), 200)
    return unit(np.interp(values, grid, np.cumsum(np.exp(strength * surface(rng, grid[None] / length)))))


def cause_values(rng: Rng, rows: int) -> np.ndarray:
    normal = rng.standard_normal(rows)
    match rng.choice(7, p=[0.2, 0.22, 0.14, 0.18, 0.12, 0.06, 0.08]):
        case 0:
            values = normal
        case 1:
            values = warp(rng, normal, log_uniform(rng, 0.2, 3), rng.uniform(0.3, 1.2))
        case 2:
            count = rng.integers(2, 6)
            member = rng.choice(count, rows, p=rng.dirichlet(np.full(count, 2.0)))
            values = rng.normal(0, rng.uniform(1, 3), count)[member] + rng.uniform(0.3, 1.3, count)[member] * normal
        case 3:
            values = (
                rng.random(rows) if rng.random() < 0.5 else rng.beta(rng.uniform(0.7, 4), rng.uniform(0.7, 4), rows)
            )
        case 4:
            values = rng.gamma(log_uniform(rng, 0.8, 10), size=rows)
        case 5:
            values = np.exp(rng.uniform(0.2, 1.2) * normal)
        case _:
            values = rng.standard_t(rng.uniform(3, 12), rows)
    return unit(values)


def noise_values(rng: Rng, rows: int) -> np.ndarray:
    normal = rng.standard_normal(rows)
    match rng.choice(5, p=[0.4, 0.25, 0.08, 0.12, 0.15]):
        case 0:
            values = normal
        case 1:
            values = warp(rng, normal, log_uniform(rng, 0.3, 3), rng.uniform(0.3, 1.2))
        case 2:
            values = rng.random(rows)
        case 3:
            values = rng.standard_t(rng.uniform(2.5, 10), rows)
        case _:
            values = rng.gamma(log_uniform(rng, 1, 10), size=rows) * rng.choice([-1, 1])
    return unit(values)


def curve(rng: Rng, values: np.ndarray) -> np.ndarray:
    """A random function of standardised `values`, itself standardised."""
    match rng.choice(6, p=[0.15, 0.3, 0.17, 0.15, 0.15, 0.08]):
        case 0:
            result = values
        case 1:
            result = surface(rng, values[None] / log_uniform(rng, 0.5, 4))
        case 2:
            result = warp(rng, values, log_uniform(rng, 0.7, 4))
        case 3:
            shifted = log_uniform(rng, 0.5, 4) * (values + rng.uniform(-1.5, 1.5))
            result = np.tanh(shifted) if rng.random() < 0.5 else shifted / (1 + np.abs(shifted))
        case 4:
            # Growth, decay and saturation: a power of the distance from a natural zero.
            power = rng.uniform(-1.5, 3)
            result = (values - values.min() + log_uniform(rng, 0.1, 3)) ** power
        case _:
            result = np.polyval(rng.standard_normal(4) * [0.2, 0.6, 1, 0], values)
    return unit(result) * rng.choice([-1, 1])


def rounded(rng: Rng, values: np.ndarray, fewest: float, most: float) -> np.ndarray:
    """`values` on an even grid with between `fewest` and `most` steps across their range."""
    step = (np.ptp(values) or 1.0) / log_uniform(rng, fewest, most)
    return np.round(values / step + rng.random()) * step
