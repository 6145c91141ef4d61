"""Cells that somebody filled in by a straight line between two readings.

Such a line carries the later reading into the past, which reverses edges. Its cells lie on it to the last digit, far
more often than they lie in an equally narrow band beside it. Each such line has a slope of its own, whereas a set
point or a counter keeps returning to one slope, often 0. A value that is merely held tells nothing of the future, and
cannot be told from a price or a setting, so it counts as recorded.
"""

import numpy as np

from causalbench.toolkit.prepare.columns import resolution
from causalbench.toolkit.prepare.timeline import Timeline

_SIX_DIGITS = 1e-5
"""What writing a standardised value with six significant digits may lose."""
_CHANCE_SHARE = 0.1
"""Cells count as filled in if at most this share of those on a line would lie there by chance."""
_BANDS = 12
"""Chance is measured over this many bands beside the line. Rounded smooth series fill them, and filled ones do not."""


def find_filled(column: np.ndarray, timeline: Timeline) -> np.ndarray:
    """For each row of a standardised column."""
    before, after = np.roll(column, 1), np.roll(column, -1)
    sloping = (timeline.depth > 0) & (np.roll(timeline.depth, -1) > 0) & (before != after)
    misses = np.where(sloping, np.abs(before - 2 * column + after), np.nan)
    band = 2.01 * max(resolution(column), _SIX_DIGITS)
    on_line, beside = misses <= band, (misses > band) & (misses <= _BANDS * band)
    slopes = np.round((column - before) / band)
    values, counts = np.unique(slopes, return_counts=True, equal_nan=False)
    usual = slopes == values[counts.argmax()]
    corners, programmed = misses > _BANDS * band, usual | np.roll(usual, -1)
    readings = np.count_nonzero(corners & ~programmed) - np.count_nonzero(corners & programmed)
    by_chance = (beside.sum() + _BANDS) / (_BANDS - 1)
    return on_line & (by_chance <= _CHANCE_SHARE * on_line.sum()) & (readings > 2 * beside.sum())
