"""What drives a system from outside, and how its parts respond."""

import numpy as np
from scipy.signal import lfilter

from causalbench.toolkit.systems.dice import Dice, Frame, unit

_CURVES = (
    lambda cause: np.tanh(1.5 * cause),
    lambda cause: np.maximum(cause, 0),
    lambda cause: np.minimum(cause, 0.3),
    lambda cause: np.abs(cause - 0.3),
    lambda cause: np.minimum(cause**2, 12),
    lambda cause: np.exp(np.minimum(0.7 * cause, 3)),
    lambda cause: 1.0 * (cause > 0.4),
    lambda cause: np.cos(1.7 * cause + 1),
)


def curved(dice: Dice, cause: np.ndarray) -> np.ndarray:
    return _CURVES[dice.choice(len(_CURVES))](cause)


def smoothed(values: np.ndarray, ticks: float) -> np.ndarray:
    """Through a first-order lag with this time constant, from rest at the mean."""
    memory, mean = np.exp(-1 / ticks), values.mean()
    return mean + lfilter([1 - memory], [1, -memory], values - mean)


def wander(dice: Dice, frame: Frame, rows: float) -> np.ndarray:
    """Noise of variance 1 that forgets in about so many rows."""
    return unit(smoothed(dice.standard_normal(frame.ticks), rows * frame.pace))


def respond(dice: Dice, frame: Frame, drive: np.ndarray, rows: float) -> np.ndarray:
    """The drive through a random linear response that takes about so many rows."""
    ticks = rows * frame.pace
    first = smoothed(drive, ticks)
    match dice.pick({"lag": 10, "two lags": 4, "quick and slow": 3, "resonance": 2, "adapting": 1, "store": 0.7}):
        case "two lags":
            return smoothed(first, ticks * dice.between(0.1, 1))
        case "quick and slow":
            return unit(first) + dice.between(0.3, 2) * unit(smoothed(drive, ticks * dice.between(4, 40)))
        case "resonance":
            angle = 2 * np.pi / max(ticks * dice.between(2, 12), 2.5 * frame.pace)
            memory = np.exp(-angle * dice.between(0.02, 0.6))
            return lfilter([1], [1, -2 * memory * np.cos(angle), memory**2], drive - drive.mean())
        case "adapting":
            return first - dice.uniform(0.5, 1) * smoothed(first, ticks * dice.between(2, 10))
        case "store":
            return smoothed(drive, frame.ticks * dice.between(0.05, 1))
    return first


def shocks(dice: Dice, frame: Frame, kind: str) -> np.ndarray:
    """White noise of variance 1."""
    normal = dice.standard_normal(frame.ticks)
    match kind:
        case "heavy":
            return unit(dice.standard_t(dice.uniform(2.5, 6), frame.ticks))
        case "skewed":
            return unit(dice.gamma(dice.between(0.3, 6) / frame.pace, size=frame.ticks))
        case "bounded":
            return unit(dice.random(frame.ticks))
        case "restless":
            return unit(normal * np.exp(dice.uniform(0.3, 1) * wander(dice, frame, dice.between(3, 100))))
    return normal


def shock_kind(dice: Dice) -> str:
    return dice.pick({"normal": 5, "heavy": 2, "skewed": 2, "bounded": 0.4, "restless": 2})


def cycle(dice: Dice, frame: Frame, phase: float | None = None) -> np.ndarray:
    """A wave of the frame's period and of variance 1, whose size may wander as the weather's does."""
    phase = dice.random() if phase is None else phase
    turns = np.arange(frame.ticks) / (frame.period * frame.pace) - phase
    roughness = dice.uniform(0, 1)
    wave = np.cos(2 * np.pi * turns)
    for harmonic in (2, 3, 4):
        wave += roughness * dice.normal() / harmonic * np.cos(2 * np.pi * (harmonic * turns + dice.random()))
    if dice.chance(0.25):
        wave = np.maximum(wave, dice.uniform(-0.4, 0.4))
    if dice.chance(0.5):
        wave = (wave - wave.min()) * np.exp(
            dice.uniform(0, 0.5) * wander(dice, frame, frame.period * dice.between(0.3, 30))
        )
    return unit(wave)


def natural(dice: Dice, frame: Frame, noise: np.ndarray, rows: float) -> np.ndarray:
    """What nature makes of white noise: memory on one time scale or on several."""
    if dice.chance(0.35):
        parts = [dice.between(0.2, 1) * unit(smoothed(noise, rows * frame.pace * times)) for times in (0.2, 1, 8)]
        return unit(np.sum(parts, axis=0))
    return unit(respond(dice, frame, noise, rows))


def designed(dice: Dice, frame: Frame, rows: float) -> np.ndarray:
    """An input that somebody sets, or that comes as events. It changes about every so many rows."""
    time = np.arange(frame.ticks) // frame.pace - (frame.ticks // frame.pace - frame.rows)
    hold = int(np.clip(rows, 1, frame.rows / 3))
    beat = (time - time[0]) // hold
    changes = dice.random(time[-1] - time[0] + 1) < 1 / (hold + 1)
    changes[dice.integers(frame.rows // 4, 3 * frame.rows // 4) - time[0]] = True
    spell = changes.cumsum()[time - time[0]]
    kinds = {"switch": 3, "levels": 3, "beat": 2, "blocks": 1.5, "step": 0.7, "pulses": 2, "tones": 1, "ramps": 0.7}
    match dice.pick(kinds):
        case "switch":
            return spell % 2.0
        case "levels":
            return dice.standard_normal(spell[-1] + 1)[spell]
        case "beat":
            levels = dice.standard_normal(beat[-1] + 1)
            return (np.sign(levels) if dice.chance(0.5) else levels)[beat]
        case "blocks":
            period = round(frame.period * dice.choice([1, 7])) if frame.period and dice.chance(0.6) else 2 * hold + 2
            period = min(period, frame.rows // 2)
            return 1.0 * ((time + dice.integers(period)) % period < max(period * dice.uniform(0.2, 0.6), 1))
        case "step":
            return 1.0 * (time > frame.rows * dice.uniform(0.15, 0.85))
        case "pulses":
            sizes = dice.exponential(size=len(changes)) if dice.chance(0.5) else 1
            pulses = np.convolve(changes * sizes, np.ones(int(dice.between(1, hold / 4 + 2))))[time - time[0]]
            return unit(pulses) + dice.choice([0, 0, 0.1]) * dice.standard_normal(frame.ticks)
        case "tones":
            turns = np.arange(frame.ticks) / (frame.pace * (3 * hold + 2))
            sweep = 1 + dice.chance(0.5) * np.linspace(-0.9, 0, frame.ticks)
            tones = [np.sin(2 * np.pi * (turns * sweep * dice.between(0.1, 1) + dice.random())) for _ in range(12)]
            return np.sum(tones[: dice.integers(1, 13)], axis=0)
    return smoothed(dice.standard_normal(spell[-1] + 1)[spell], hold * frame.pace * dice.between(0.05, 0.6))
