"""From a system's ticks to the rows that somebody recorded."""

import numpy as np
from scipy.signal import butter, sosfiltfilt

from causalbench.toolkit.systems import signals
from causalbench.toolkit.systems.dice import Dice, Frame, delayed, unit


def record(dice: Dice, frame: Frame, values: np.ndarray, exact: np.ndarray, natural: bool) -> np.ndarray:
    """(series, rows). `natural` series are amounts that have their own seasons and skew already."""
    values = values / (values.std(axis=1, keepdims=True) + 1e-12)
    measured = np.flatnonzero(~exact)
    if not natural and dice.chance(0.06):  # The system moves the rates of growth, and the levels are recorded.
        growth = dice.choice([0, 0.5]) * dice.lognormal(0, 0.5, (len(measured), 1)) / frame.pace**0.5
        levels = np.cumsum(values[measured] - values[measured].mean(axis=1, keepdims=True) + growth, axis=1)
        values[measured] = levels / (dice.between(3, 100) * frame.pace)
    if dice.chance(0.1):  # Slow sensors, such as the flow of blood in the brain.
        ticks, unlike = frame.pace * dice.between(0.3, 3), dice.choice([0.1, 0.5])
        for one in measured:
            own = ticks * dice.lognormal(0, unlike)
            values[one] = signals.smoothed(signals.smoothed(values[one], own), own)
            values[one] /= values[one].std() + 1e-12
    if not natural:
        values[measured] += _surroundings(dice, frame, len(measured))
    ticks = values[:, -frame.rows * frame.pace :].reshape(len(values), frame.rows, frame.pace)
    averaged = exact | (dice.random(len(values)) < dice.choice([0, 1, 1, 0.5]))
    rows = np.where(averaged[:, None], ticks.mean(axis=2), ticks[:, :, dice.choice([0, -1])])

    noise = dice.pick({0: 4, 0.01: 2, 0.05: 2.5, 0.2: 2.5, 0.6: 1.5}) * (0.1 if natural else 1)
    rows[measured] += (
        noise * dice.lognormal(0, 0.6, (len(measured), 1)) * dice.standard_normal((len(measured), frame.rows))
    )
    if dice.chance(0.08):  # Noise that the sensors share.
        rows[measured] += (
            dice.between(0.02, 0.6) * dice.normal(0.7, 0.5, (len(measured), 1)) * dice.standard_normal(frame.rows)
        )
    if dice.chance(0.09):
        sections = butter(dice.integers(2, 6), dice.between(0.12, 0.6), output="sos")
        rows[measured] = sosfiltfilt(sections, rows[measured], padlen=10)
    if frame.trial_rows < frame.rows:
        rows[measured] += _trial_effects(dice, frame, len(measured))

    faults = [fault for fault, chance in _FAULTS.items() if dice.chance(chance * (0.4 if natural else 1))]
    for fault in faults:
        for one in measured[dice.random(len(measured)) < dice.choice([0.3, 1])]:
            rows[one] = fault(dice, rows[one])
    if dice.chance(0.15):
        for one in np.flatnonzero(dice.random(len(rows)) < dice.choice([0.3, 1])):
            run = int(dice.choice([1, dice.between(1, frame.rows / 20 + 1)]))
            rows[one, np.repeat(dice.random(frame.rows) < dice.between(0.003, 0.25), run)[: frame.rows]] = np.nan
    return rows


def _surroundings(dice: Dice, frame: Frame, count: int) -> np.ndarray:
    """What adds to the readings without passing through the system."""
    added = np.zeros((count, frame.ticks))
    sizes = dice.between(0.2, 2) * dice.normal(dice.choice([0, 1]), 0.7, (4, count, 1))
    time = np.linspace(0, 1, frame.ticks)
    if frame.period and dice.chance(0.4):
        added += sizes[0] * np.reshape([signals.cycle(dice, frame) for _ in range(count)], added.shape)
    if dice.chance(0.15):
        drifts = [unit(time), signals.wander(dice, frame, frame.rows), unit(np.sin(dice.uniform(2, 12) * time))]
        added += sizes[1] * (dice.standard_normal((count, 3)) @ drifts)
    if dice.chance(0.1):
        added += sizes[2] * np.reshape([signals.wander(dice, frame, frame.rows / 5) for _ in range(count)], added.shape)
    if dice.chance(0.08):
        moments = dice.uniform(0.2, 1, (dice.integers(1, 5), 1))
        added += (
            dice.normal(0, 2, (count, len(moments)))
            * (dice.random((count, 1)) < dice.uniform(0.2, 1.5))
            @ (time > moments)
        )
    if dice.chance(0.07):
        driver = signals.wander(dice, frame, dice.between(1, 50))
        added += sizes[3] * np.reshape(
            [delayed(driver, int(dice.integers(3 * frame.pace))) for _ in range(count)], added.shape
        )
    return added


def _trial_effects(dice: Dice, frame: Frame, count: int) -> np.ndarray:
    trials, steps = np.divmod(np.arange(frame.rows), frame.trial_rows)
    levels = dice.standard_normal((count, trials[-1] + 1)) + dice.standard_normal((count, 1)) * dice.standard_normal(
        trials[-1] + 1
    )
    shared = unit(signals.smoothed(dice.standard_normal(frame.trial_rows + 3), dice.between(0.3, 8)))
    responses = dice.normal(0.5, 1, (count, 1)) * shared[steps + dice.integers(4, size=(count, 1))]
    return dice.chance(0.5) * dice.between(0.3, 3) * levels[:, trials] + dice.chance(0.25) * responses


def _skewed(dice: Dice, column: np.ndarray) -> np.ndarray:
    return np.exp(dice.uniform(0.3, 1.5) * unit(column).clip(-5, 5))


def _counted(dice: Dice, column: np.ndarray) -> np.ndarray:
    return 1.0 * dice.poisson(dice.between(0.5, 200) * np.exp(dice.uniform(0.3, 1) * unit(column).clip(-4, 4)))


def _clipped(dice: Dice, column: np.ndarray) -> np.ndarray:
    return np.maximum(column, np.quantile(column, dice.uniform(0.05, 0.5)))


def _spiked(dice: Dice, column: np.ndarray) -> np.ndarray:
    hit = dice.random(len(column)) < dice.between(0.001, 0.02)
    return column + hit * column.std() * dice.normal(0, dice.between(3, 15), len(column))


def _rounded(dice: Dice, column: np.ndarray) -> np.ndarray:
    return np.round(unit(column) * dice.between(1, 50))


def _read_seldom(dice: Dice, column: np.ndarray) -> np.ndarray:
    """And then held, or joined by lines."""
    rows, every = np.arange(len(column)), int(dice.integers(2, 7))
    return column[rows // every * every] if dice.chance(0.5) else np.interp(rows, rows[::every], column[::every])


_FAULTS = {_skewed: 0.1, _counted: 0.08, _clipped: 0.05, _spiked: 0.08, _rounded: 0.25, _read_seldom: 0.04}
