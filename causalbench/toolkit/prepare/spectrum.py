"""The periods that are worth testing as cycles."""

from collections.abc import Sequence

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from causalbench.toolkit.least_squares import NEGLIGIBLE, surprise
from causalbench.toolkit.prepare.nuisance import Cycle
from causalbench.toolkit.prepare.timeline import Timeline

_CALENDAR_SECONDS = {"day": 86_400.0, "week": 604_800.0, "year": 31_556_952.0}
_FEWEST_REPEATS = 3
"""Fewer are a trend. A calendar's period needs no search, and one and a half will do."""
_OVERSAMPLING, _NEIGHBOURS = 4, 6
_MOST_VALUES = 2_000_000


def calendar_cycles(timeline: Timeline) -> list[Cycle]:
    step = timeline.calendar.step_seconds
    periods = {name: seconds / step for name, seconds in _CALENDAR_SECONDS.items()} if step else {}
    longest = np.ptp(timeline.steps) / (_FEWEST_REPEATS / 2)
    return [Cycle(period, name=name) for name, period in periods.items() if 2 <= period <= longest]


def is_schedule(column: np.ndarray) -> bool:
    """Whether a standardised column repeats itself exactly. Its own past then predicts it, and no cycle is needed."""
    seen, size = ~np.isnan(column), next_fast_len(2 * len(column))
    values, squares, present = rfft([np.where(seen, column, 0), np.where(seen, column**2, 0), seen], size)
    differences = irfft(2 * (squares * present.conj()).real - 2 * np.abs(values) ** 2, size)
    overlaps = irfft(np.abs(present) ** 2, size)
    lags = np.arange(1, len(column) // 2 + 1)
    return bool(((differences[lags] < 1e-9 * len(column)) & (overlaps[lags] > seen.sum() / 3)).any())


def strongest_periods(changes: np.ndarray, left: np.ndarray, known: Sequence[Cycle]) -> set[float]:
    """That of the highest line in what is `left` unpredicted, and in the columns' own changes.

    The past of all columns predicts a strong cycle so well that little of it is left, so the changes are searched too.
    """
    return {period for grid in (left, changes) if (period := _highest_line(grid, known))}


def line_evidence(grid: np.ndarray, period: float) -> np.ndarray:
    """-ln p by column. A system's own oscillation drifts in phase, so nearby frequencies are nearly as strong."""
    length = grid.shape[2]
    angles = 2 * np.pi * np.outer(np.arange(length), 1 / period + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1) / length)
    power = np.sum((grid @ np.cos(angles)) ** 2 + (grid @ np.sin(angles)) ** 2, axis=0)
    beside = (power.sum(axis=1) - power[:, _NEIGHBOURS]) / (2 * _NEIGHBOURS)
    return surprise(power[:, _NEIGHBOURS] / (beside + NEGLIGIBLE), 2, 4 * _NEIGHBOURS)


def on_grid(values: np.ndarray, timeline: Timeline) -> np.ndarray:
    """(trials, columns, steps), with 0 in the gaps. Of a long recording only the start."""
    steps, trials = timeline.calendar.steps, timeline.trials
    starts = np.full(trials.max() + 1, steps.max())
    np.minimum.at(starts, trials, steps)
    steps = steps - starts[trials]
    kept = steps < _MOST_VALUES / len(values) / len(starts)
    grid = np.zeros((len(starts), len(values), steps[kept].max() + 1))
    grid[trials[kept], :, steps[kept]] = values[:, kept].T
    return grid


def _highest_line(grid: np.ndarray, known: Sequence[Cycle]) -> float | None:
    length = grid.shape[2]
    size = next_fast_len(_OVERSAMPLING * length)
    frequencies = np.arange(size // 2 + 1) / size
    power = np.sum(np.abs(rfft(grid, size)) ** 2, axis=0)
    # A line stands out from its own part of the spectrum, which is taken in bands of growing width.
    edges = np.unique(np.geomspace(12 * _OVERSAMPLING, len(frequencies), 16).astype(int))[:-1]
    floors = [np.median(band, axis=1, keepdims=True) + 0 * band for band in np.split(power, edges, axis=1) if band.size]
    weights = 1 / (np.hstack(floors) + 1e-9 * power.max() + np.finfo(float).tiny)
    heights = np.sum(power * weights, axis=0) * (frequencies * length >= _FEWEST_REPEATS)
    for cycle in known:
        harmonics = np.clip(np.round(frequencies * cycle.period), 1, cycle.harmonics)
        heights[np.abs(frequencies - harmonics / cycle.period) * length < 2] = 0
    if not heights.any():
        return None

    frequency, weight = frequencies[heights.argmax()], weights[:, heights.argmax()]
    for reach in (0.25, 0.06, 0.015):
        tried = np.minimum(frequency + np.linspace(-reach, reach, 9) / length, 0.5)
        angles = 2 * np.pi * np.outer(np.arange(length), tried)
        frequency = tried[np.argmax(weight @ np.sum((grid @ np.cos(angles)) ** 2 + (grid @ np.sin(angles)) ** 2, 0))]
    whole = round(1 / frequency)
    # A whole number of steps is far likelier than a period that drifts from it by a tenth of a turn in all.
    return float(whole if abs(1 / whole - frequency) * length < 0.1 else 1 / frequency)
