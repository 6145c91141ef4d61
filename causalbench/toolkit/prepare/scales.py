"""The scale on which a column's causes add up.

It is the recorded scale, or asinh((x - floor) / width), which is a line near the floor and a logarithm far from it. The
likelihood decides: the entropy of what the past leaves unpredicted, less the mean log slope of the scale. The entropy
is that of the residuals' own distribution, so skewed noise or a skewed cause is no reason for a logarithm.
"""

from dataclasses import dataclass

import numpy as np

from causalbench.toolkit.prepare.columns import mean_of, resolution, spread_of, standard
from causalbench.toolkit.prepare.history import History
from causalbench.toolkit.prepare.timeline import Timeline

_WIDTHS = (1, 0.2, 0.04, 0.008)
"""As shares of the way from the floor to the mean."""
_MARGIN = 2.0
"""Divided by the root of the rows, this is about two standard errors of a difference of entropies."""


@dataclass(frozen=True)
class Scale:
    """Of a standardised column. A negative width has the floor on top, and a width of 0 changes nothing."""

    floor: float = 0.0
    width: float = 0.0

    def apply(self, values: np.ndarray) -> np.ndarray:
        return np.sign(self.width) * np.arcsinh((values - self.floor) / self.width) if self.width else values

    def log_slope(self, values: np.ndarray) -> np.ndarray:
        return -np.log(np.hypot(values - self.floor, self.width)) if self.width else 0 * values


def choose_scales(columns: np.ndarray, timeline: Timeline) -> list[Scale]:
    """`columns` are standardised."""
    offers = [_offers(column) for column in columns]
    strongest = np.array([some[-1].apply(column) for some, column in zip(offers, columns, strict=True)])
    history = History(np.vstack([columns, standard(strongest)]), timeline)
    # A rounded value stands for an interval. Without this, ties would have an entropy of minus infinity.
    blur = np.random.default_rng(0).uniform(-0.5, 0.5, len(timeline))
    return [
        _likeliest(some, column + blur * resolution(column) * np.sign(some[-1].width), history)
        for some, column in zip(offers, columns, strict=True)
    ]


def _offers(column: np.ndarray) -> list[Scale]:
    seen = column[~np.isnan(column)]
    if len(np.unique(seen)) < 3:
        return [Scale()]
    floor = seen.min() if mean_of(seen**3) >= 0 else seen.max()
    return [Scale(), *(Scale(floor, -floor * share) for share in _WIDTHS)]


def _likeliest(offers: list[Scale], column: np.ndarray, history: History) -> Scale:
    seen = ~np.isnan(column[history.rows])
    if len(offers) == 1 or seen.sum() < 3:
        return offers[0]
    scaled = np.array([scale.apply(column) for scale in offers])
    residuals = history.surprises(standard(scaled))[:, seen] * spread_of(scaled)
    costs = _entropy(residuals) - [scale.log_slope(column[history.rows][seen]).mean() for scale in offers]
    costs[0] -= _MARGIN / np.sqrt(seen.sum())
    return offers[costs.argmin()]


def _entropy(samples: np.ndarray) -> np.ndarray:
    """Up to a constant, from the spacings of the sorted values (Vasicek, J. R. Stat. Soc. B 38, 1976)."""
    ordered, count = np.sort(samples), samples.shape[1]
    places, reach = np.arange(count), int(count**0.5 / 2) + 1
    spacings = ordered[:, np.minimum(places + reach, count - 1)] - ordered[:, np.maximum(places - reach, 0)]
    return np.log(spacings + 1e-12).mean(axis=1)
