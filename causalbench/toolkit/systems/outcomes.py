"""Records that are read more slowly than their causes act: sales, demand, health or pollution, by the day or month.

Weather, prices and the calendar drive them as they do in the regressions that people fit to such records: along curves,
often by a factor, and on top of habits and levels of the outcome's own.
"""

from dataclasses import dataclass, replace

import numpy as np

from causalbench.toolkit.systems import signals
from causalbench.toolkit.systems.dice import Dice, Frame, System, delayed, unit

_WEATHER, _MOOD = 0, 1
"""The hidden series: what the kinds of weather have in common, and what the outcomes have."""
_ROWS_A_DAY = (24, 48, 96, 288)


@dataclass(frozen=True)
class _Place:
    """What all series of one system share. The arrays are by tick."""

    sun: np.ndarray
    """The day or the year, or zeros."""
    climate: np.ndarray
    """What changes more slowly than the recording is long."""
    day: int
    """In rows, or 0 if rows are longer than days."""
    memory: float
    """Of the weather, in rows."""
    noise: float


def outcomes(dice: Dice, frame: Frame, count: int) -> System:
    place, unrecorded = _place(dice, frame), dice.pick({0: 5, 1: 2, 2: 1})
    size, drivers = 2 + count + unrecorded, int(np.clip(round(count * dice.uniform(0.25, 0.8)), 1, count - 1))
    first_outcome = 2 + unrecorded + drivers
    values, delays = np.zeros((size, frame.ticks)), np.full((size, size), np.inf)
    exact = np.zeros(size, bool)
    values[_WEATHER] = signals.wander(dice, frame, place.memory)
    mood = signals.shocks(dice, frame, signals.shock_kind(dice))
    values[_MOOD] = signals.natural(dice, frame, mood, place.memory * dice.between(0.2, 5))

    natural, alike = dice.pick({1: 4, 0.6: 3, 0: 2}), dice.pick({0: 1, 0.5: 2, 1.2: 2})
    for driver in range(2, first_outcome):
        if not dice.chance(natural):
            values[driver], exact[driver] = _decided(dice, frame, place), True
            continue
        swing = signals.natural(dice, frame, dice.standard_normal(frame.ticks), place.memory * dice.lognormal(0, 0.5))
        if alike and dice.chance(0.8):
            swing, delays[_WEATHER, driver] = swing + dice.normal(0, alike) * values[_WEATHER], 0
        values[driver] = _weather(dice, frame, place, unit(swing))

    reach, chained = dice.uniform(0.3, 0.9) * min(1, 3 / drivers), dice.choice([0, 0.15, 0.4])
    moody = dice.pick({0: 3, 0.7: 1.5, 2: 1})
    for effect in range(first_outcome, size):
        chances = np.where(np.arange(2, effect) < first_outcome, reach, chained)
        causes = 2 + np.flatnonzero(dice.random(effect - 2) < chances)
        if not len(causes) and dice.chance(0.75):
            causes = dice.integers(2 + unrecorded, effect, 1)
        late = (dice.random(len(causes)) < 0.12) * dice.integers(1, 3 * frame.pace, len(causes))
        delays[causes, effect] = late / frame.pace
        pushes = [delayed(values[cause], ticks) for cause, ticks in zip(causes, late, strict=True)]
        noise = _noise(dice, frame, place)
        if moody and dice.chance(0.8):
            noise, delays[_MOOD, effect] = unit(noise + moody * dice.lognormal(0, 0.4) * values[_MOOD]), 0
        values[effect] = _outcome(dice, frame, place, pushes, noise)
    return System(values, delays, np.arange(size) < 2 + unrecorded, exact)


def _place(dice: Dice, frame: Frame) -> _Place:
    day = int(frame.period) if frame.period in _ROWS_A_DAY else int(frame.period in (7, 365.25))
    period = 365.25 if day == 1 else frame.period
    time = np.arange(frame.ticks) / frame.pace
    sun = np.cos(2 * np.pi * (time / period + dice.random())) if period else 0 * time
    climate = np.cos(dice.between(0.5, 7) * time / frame.rows + dice.uniform(0, 7))
    if day > 1:  # Days grow longer and shorter.
        sun = sun * (1 + dice.uniform(0, 0.5) * climate) + dice.uniform(0, 0.5) * climate
    memory = day * dice.between(0.1, 1.5) if day > 1 else dice.between(0.7, 4) if day else dice.between(0.2, 3)
    return _Place(sun, climate, day, memory, dice.between(0.1, 2.5))


def _weather(dice: Dice, frame: Frame, place: _Place, swing: np.ndarray) -> np.ndarray:
    season = delayed(place.sun, round(frame.period * frame.pace * dice.uniform(0, 0.15)))
    level = swing + dice.normal(0, 0.8) * season
    match dice.pick({"warmth": 4, "sunlight": 2, "rain": 2, "wind": 2, "humidity": 1.5}):
        case "sunlight":
            clear = np.maximum(place.sun + (dice.uniform(-0.2, 0.3) if place.day > 1 else dice.uniform(1.2, 3)), 0)
            return clear * (dice.uniform(1.2, 2) + np.tanh(swing + dice.uniform(0, 1.2)))
        case "rain":
            return np.maximum(level - dice.uniform(-1 if place.day else -2.5, 1), 0) ** dice.uniform(1.3, 2.2)
        case "wind":
            return np.exp(dice.uniform(0.2, 0.55) * level.clip(-4, 4))
        case "humidity":
            return 1 + np.tanh(0.5 * level + dice.uniform(0, 0.7))
    warming = dice.choice([0, 0.3, 3 * (place.day > 1)]) * place.climate
    return swing * np.exp(dice.uniform(-0.4, 0.2) * season) + dice.between(0.7, 7) * season + warming


def _decided(dice: Dice, frame: Frame, place: _Place) -> np.ndarray:
    """What people set, or what the calendar does."""
    rows = np.arange(frame.ticks) // frame.pace
    spells = np.cumsum(dice.random(rows[-1] + 1) < dice.between(0.1, 1))[rows]
    draws, level = dice.random(spells[-1] + 1)[spells], signals.wander(dice, frame, dice.between(3, frame.rows))
    kinds = {"price": 2, "spending": 1.5, "economy": 2.5, "weekend": 2 * bool(place.day), "holidays": 1, "plan": 2}
    match dice.pick(kinds):
        case "price":
            offers = np.maximum(1 - draws / dice.uniform(0.1, 0.6), 0)
            return level[np.searchsorted(spells, spells)] - dice.between(1, 10) * offers
        case "spending":
            return np.maximum(draws - dice.uniform(-0.3, 0.6), 0) * np.exp(dice.uniform(0, 0.6) * level)
        case "economy":
            return unit(signals.smoothed(level, dice.between(0.2, 5) * frame.pace)) + dice.normal(0, 2) * place.climate
        case "weekend":
            return 1.0 * ((rows // place.day + dice.integers(7)) % 7 < 2)
        case "holidays":
            days = rows // max(place.day, 1)
            return 1.0 * (dice.random(days[-1] + 1) < dice.between(0.02, 0.2))[days]
    return signals.designed(dice, frame, dice.between(3, frame.rows))


def _noise(dice: Dice, frame: Frame, place: _Place) -> np.ndarray:
    """From row to row, and in a level that wanders."""
    shocks = signals.shocks(dice, frame, dice.pick({"normal": 5, "heavy": 3, "skewed": 1, "restless": 1}))
    quick = signals.natural(dice, frame, shocks, dice.between(0.1, 2 * place.memory))
    slow = signals.wander(dice, frame, dice.between(5, 2 * frame.rows))
    return unit(quick + dice.chance(0.6) * dice.between(0.3, 4) * slow)


def _outcome(dice: Dice, frame: Frame, place: _Place, pushes: list[np.ndarray], noise: np.ndarray) -> np.ndarray:
    size = place.noise * dice.lognormal(0, 0.6)
    if pushes and dice.chance(0.15):  # A bill follows what was used, and a panel's power the light.
        factors = 0.25 * min(size, 2) * (noise + sum(dice.normal() * unit(push) for push in pushes[:-1]))
        return (pushes[-1] - min(pushes[-1].min(), 0)) * np.exp(factors.clip(-3, 3))

    state = size * noise
    for push in pushes:
        felt = unit(_curved(dice, unit(push)))
        if dice.chance(0.5):  # Some of the effect lingers, or is made up for later.
            later = signals.smoothed(delayed(felt, frame.pace), frame.pace * dice.between(0.3, 8))
            felt = felt + dice.sign(0.85) * dice.between(0.15, 2.5) * later
        state = state + dice.sign(0.6) * dice.lognormal(0, 0.6) * unit(felt)
    if frame.period and dice.chance(0.55):
        state = state + dice.between(0.2, 2.5) * signals.cycle(dice, frame)
    if dice.chance(0.3):
        state = state + dice.normal(0, 1.5) * place.sun + dice.normal(0, 1.5) * place.climate
    if place.day and dice.chance(0.4):
        state = state + dice.between(0.2, 1.5) * signals.cycle(dice, replace(frame, period=7 * place.day))

    state = unit(state).clip(-6, 6)
    match dice.pick({"sum": 4, "product": 4, "count": 1.5, "floor": 0.6, "ceiling": 0.4}):
        case "product":
            return np.exp(dice.between(0.1, 1) * state)
        case "count":
            return 1.0 * dice.poisson(dice.between(2, 1000) * np.exp(dice.between(0.15, 0.8) * state))
        case "floor":
            return np.logaddexp(0, dice.between(1, 6) * (state + dice.normal(0.3, 0.5)))
        case "ceiling":
            return np.minimum(state, dice.uniform(0, 1.5))
    return state


def _curved(dice: Dice, cause: np.ndarray) -> np.ndarray:
    match dice.pick({"line": 5, "threshold": 2, "comfort": 1, "diminishing": 1.5}):
        case "threshold":
            return np.logaddexp(0, dice.sign() * dice.between(1, 8) * (cause - dice.normal(0, 0.5)))
        case "comfort":
            return np.hypot(cause - dice.normal(0, 0.7), dice.between(0.2, 2))
        case "diminishing":
            return np.log(cause - cause.min() + dice.between(0.2, 2))
    return cause
