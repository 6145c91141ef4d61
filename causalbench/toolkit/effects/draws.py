"""What draws of the coefficients say. Arrays have the estimate and then its draws on their last axis."""

import numpy as np
from scipy.special import ndtri

from causalbench.toolkit.effects.block import UPPER_QUANTILE

MOST_DRAWS, FEWEST_DRAWS = 2000, 200
_UNIT_ROOT = 3.41
"""Dickey and Fuller's 5% critical value, with a constant and a trend."""


def band(drawn: np.ndarray) -> np.ndarray:
    """(3, ...): the estimate and the ends of its 95% interval."""
    return np.array([drawn[..., 0], *np.quantile(drawn[..., 1:], [1 - UPPER_QUANTILE, UPPER_QUANTILE], axis=-1)])


def may_not_settle(shed: np.ndarray) -> bool:
    """From the share of a disturbance that is shed in a step, which is 0 for a unit root."""
    (_, low, high), reach = band(shed), ndtri(UPPER_QUANTILE)
    return bool(np.any(low < (_UNIT_ROOT - reach) * (high - low) / 2 / reach))
