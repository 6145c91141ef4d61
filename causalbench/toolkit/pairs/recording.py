"""How a quantity becomes a column. Nothing here knows which column is the cause, so a record tells no direction."""

import numpy as np

from causalbench.toolkit.pairs.ingredients import Rng, log_uniform, rounded, unit, warp


def _above_zero(rng: Rng, values: np.ndarray) -> np.ndarray:
    """As amounts, whose longer tail points away from zero."""
    turned = values if np.sum(values * values * values) >= 0 else -values
    return turned - turned.min() + log_uniform(rng, 0.005, 2)


def _rescaled(rng: Rng, values: np.ndarray) -> np.ndarray:
    """On another scale that keeps their order, or reverses it."""
    values = unit(values)
    match rng.choice(5, p=[0.4, 0.2, 0.2, 0.1, 0.1]):
        case 0:
            return np.log(_above_zero(rng, values))
        case 1:
            return (_above_zero(rng, values) + 0.1) ** rng.choice([-1, 1 / 3, 1 / 2, 2, 3])
        case 2:
            return np.exp(rng.uniform(0.3, 1.2) * rng.choice([-1, 1]) * values.clip(-5, 5))
        case 3:
            return np.searchsorted(np.sort(values), values).astype(float)
        case _:
            return warp(rng, values, log_uniform(rng, 0.7, 4))


def _exact(rng: Rng, values: np.ndarray) -> np.ndarray:
    return values


def _rounded(rng: Rng, values: np.ndarray) -> np.ndarray:
    return rounded(rng, values, 6, 1000)


def _binary(rng: Rng, values: np.ndarray) -> np.ndarray:
    return (values > np.quantile(values, 0.05 + 0.9 * rng.beta(2, 2))).astype(float)


def _graded(rng: Rng, values: np.ndarray) -> np.ndarray:
    """An item of a survey, with even steps between open ends, or classes of about equal or of any sizes."""
    grades = round(log_uniform(rng, 2.6, 11))
    if rng.random() < 0.5:
        edges = np.linspace(-1, 1, grades - 1) * rng.uniform(0.6, 2) + rng.normal(0, 0.4)
    else:
        edges = np.quantile(values, np.cumsum(rng.dirichlet(np.full(grades, log_uniform(rng, 2, 1000))))[:-1])
    return np.searchsorted(edges, values).astype(float)


def _clipped(rng: Rng, values: np.ndarray) -> np.ndarray:
    """At a limit of detection, the top of a scale, or both."""
    below, above = rng.uniform(0.03, 0.6) * np.array([(1, 0), (0, 1), (0.5, 0.5)])[rng.choice(3, p=[0.4, 0.4, 0.2])]
    values = values.clip(*np.quantile(values, (below, 1 - above)))
    return rounded(rng, values, 10, 500) if rng.random() < 0.3 else values


def _counted(rng: Rng, values: np.ndarray) -> np.ndarray:
    rate = np.exp(rng.uniform(0.3, 1) * values.clip(-4, 4)) if rng.random() < 0.5 else _above_zero(rng, values)
    return rng.poisson(log_uniform(rng, 0.5, 50) * rate / rate.mean()).astype(float)


INSTRUMENTS = {
    _exact: 0.35,
    _rounded: 0.32,
    _binary: 0.08,
    _graded: 0.1,
    _clipped: 0.08,
    _counted: 0.07,
}
"""Each with the share of columns that it records."""


def _column(rng: Rng, values: np.ndarray) -> np.ndarray:
    if rng.random() < 0.15:
        values = _rescaled(rng, values)
    instrument = list(INSTRUMENTS)[rng.choice(len(INSTRUMENTS), p=list(INSTRUMENTS.values()))]
    values = unit(instrument(rng, unit(values)))
    if rng.random() < 1 / 12:
        mistyped = rng.integers(len(values), size=1 + rng.poisson(len(values) / 300))
        values[mistyped] += rng.normal(0, log_uniform(rng, 3, 100), len(mistyped))
    return unit(values) * rng.choice([-1, 1])


def varies(sample: np.ndarray) -> bool:
    return bool((np.ptp(sample, axis=0) > 0).all())


def rerecorded(rng: Rng, sample: np.ndarray) -> np.ndarray:
    """A standardised record of a (rows, 2) sample whose columns vary, in which they still do."""
    while not varies(record := np.column_stack([_column(rng, values) for values in sample.T])):
        pass
    return record
