"""Networks that carry flow: each gauge passes on what comes from above, and adds its own share of the same rain."""

from dataclasses import replace

import numpy as np

from causalbench.toolkit.systems import signals
from causalbench.toolkit.systems.dice import Dice, Frame, System, delayed, unit

_STORM_CENTRES = 12


def flood(dice: Dice, frame: Frame, count: int) -> System:
    """A few storms, read many times a day. A gauge reads the stage in steps, so most readings repeat the last."""
    system = river(dice, frame, count, frame.ticks / dice.between(10, 80))
    if dice.chance(0.15):
        return system
    stages = np.sqrt(system.values.clip(0))
    steps = stages.std(axis=1, keepdims=True) * dice.between(0.015, 0.15) * dice.lognormal(0, 0.6, (len(stages), 1))
    stages += steps * dice.between(0.02, 0.3) * dice.standard_normal(stages.shape)
    return replace(system, values=(steps * np.round(stages / steps)) ** 2, exact=np.ones(len(stages), bool))


def river(dice: Dice, frame: Frame, count: int, day: float = 0) -> System:
    """`day` is in ticks."""
    size = count + dice.pick({0: 2, count // 3 + 1: 2, count + 1: 1})
    below, places = _courses(dice, size)
    finely_read = day > 0
    if not finely_read:
        day = frame.pace * dice.pick({1: 5, dice.between(0.05, 1): 1.5, dice.between(1, 100): 4})
        day = min(day, frame.ticks / 25)

    def swings(rows: float) -> np.ndarray:
        """What takes rows in a daily record takes as many days in a fine one, and is smooth there."""
        if finely_read:
            return unit(signals.smoothed(signals.wander(dice, frame, rows * day / 2), day / 2))
        return signals.wander(dice, frame, rows)

    rain = _rain(dice, frame, places, day)
    travel, slowness, regulated = day * dice.between(0.04, 0.7), day * dice.between(0.3, 3), dice.between(0.005, 0.2)
    flows, delays = np.zeros((size, frame.ticks)), np.full((size, size), np.inf)
    unlike = dice.uniform(0.6, 2)
    for gauge in reversed(range(size)):
        headwater = not flows[gauge].any()
        # A brook may join a great river, and the larger a catchment is, the more slowly it drains.
        area = dice.lognormal(0, unlike) * (1 if headwater else dice.between(0.15, 1.5))
        sluggish = (flows[gauge].mean() + area) ** 0.4
        flows[gauge] += area * _runoff(dice, frame, rain[gauge], slowness * sluggish * dice.lognormal(0, 0.3))
        # Weirs and dams disturb the flow itself, and a gauge's rating only its reading.
        flows[gauge] *= np.exp(regulated / max(sluggish, 0.5) * dice.lognormal(0, 0.7) * swings(dice.between(0.3, 5)))
        if below[gauge] >= 0:
            ticks = travel * dice.lognormal(0, 0.7)
            lake = 15 if dice.chance(0.07) else 1
            flows[below[gauge]] += signals.smoothed(
                delayed(flows[gauge], round(0.7 * ticks)), lake * 0.4 * ticks + 0.01
            )
            delays[gauge, below[gauge]] = ticks / frame.pace
        flows[gauge] *= np.exp(dice.between(0.005, 0.08) * swings(dice.between(0.2, 50)))
    return System(flows, delays, dice.permutation(size) >= count, np.zeros(size, bool))


def _courses(dice: Dice, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The gauge below each, or -1 at a mouth, and their places on a map of radius about 1."""
    below, places, headings = np.full(size, -1), np.zeros(size, complex), dice.uniform(0, 2 * np.pi, size)
    straight, mouths = dice.uniform(0.2, 0.8), dice.choice([0, 0, 0.1])
    for gauge in range(1, size):
        if dice.chance(mouths):
            places[gauge] = dice.normal(0, 2) + 2j * dice.normal()
            continue
        parent = below[gauge] = gauge - 1 if dice.chance(straight) else dice.integers(gauge)
        headings[gauge] = headings[parent] + dice.normal(0, 0.4 if parent == gauge - 1 else 1.3)
        places[gauge] = places[parent] + dice.lognormal(0, 0.5) * np.exp(1j * headings[gauge])
    return below, (places - places.mean()) / places.std()


def _rain(dice: Dice, frame: Frame, places: np.ndarray, day: float) -> np.ndarray:
    """(gauges, ticks): storms that cover several valleys, and take time to cross them."""
    centres = dice.normal(0, 1, _STORM_CENTRES) + 1j * dice.normal(0, 1, _STORM_CENTRES)
    reach = np.exp(-np.abs(places[:, None] - centres) / dice.between(0.3, 2))
    rows = day / frame.pace * dice.between(0.2, 1.5)
    regional = reach @ [signals.wander(dice, frame, rows) for _ in centres]
    everywhere = dice.between(0.5, 3) * signals.wander(dice, frame, 2 * rows)
    crossing = (places * np.exp(2j * np.pi * dice.random())).real * day * dice.uniform(0, 0.2)
    local, dryness, power = dice.between(0.1, 0.8), dice.uniform(0, 1.3), dice.uniform(1, 2)
    fields = [unit(everywhere + unit(one) + local * signals.wander(dice, frame, rows)) for one in regional]
    fields = [delayed(one, round(late)) for one, late in zip(fields, crossing - crossing.min(), strict=True)]
    rain = np.maximum(np.array(fields) - dryness, 0) ** power + 1e-6
    if frame.period:
        thaw = dice.random()
        rain *= np.exp([dice.uniform(0, 0.7) * signals.cycle(dice, frame, thaw + 0.1 * place.real) for place in places])
    return rain / rain.mean(axis=1, keepdims=True)


def _runoff(dice: Dice, frame: Frame, rain: np.ndarray, ticks: float) -> np.ndarray:
    """Wet ground sheds more. Some runs off at once, and the rest seeps out slowly."""
    shed = rain * np.abs(signals.smoothed(rain, 12 * ticks)) ** dice.uniform(0, 1.2)
    quick = signals.smoothed(signals.smoothed(shed, ticks), ticks * dice.between(0.05, 0.6))
    flow = quick + dice.between(0.3, 3) * signals.smoothed(shed, ticks * dice.between(10, 60))
    return flow / flow.mean() + dice.uniform(0.02, 0.4)
