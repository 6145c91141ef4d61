"""Systems whose effects mostly arrive within a step, where often only the shape of the noise shows a direction."""

import numpy as np
from scipy.signal import lfilter

from causalbench.toolkit.systems import signals
from causalbench.toolkit.systems.dice import Dice, Frame, System, delayed, unit


def structural(dice: Dice, frame: Frame, count: int) -> System:
    """Any graph without a loop. Its first series may be hidden, and then drives many."""
    hidden = int(dice.chance(0.25))
    size = count + hidden
    edges = np.triu(dice.random((size, size)) < dice.between(1, 3) / size, 1)
    edges[:hidden, 1:] = dice.random((hidden, size - 1)) < dice.uniform(0.6, 1.3)
    kind = dice.pick({"normal": 3, "skewed": 2, "bounded": 1.5, "heavy": 1})
    memory, lagging = dice.choice([0, 0, 0.4, 0.9]), dice.choice([0, 0.4])
    nonlinear = dice.choice([0, 0, 0.5, 1])
    values, delays = np.zeros((size, frame.ticks)), np.full((size, size), np.inf)
    for effect in range(size):
        drive = signals.shocks(dice, frame, kind)
        for cause in np.flatnonzero(edges[:, effect]):
            delays[cause, effect] = ticks = int(dice.chance(lagging) * dice.integers(1, 4))
            push = delayed(unit(values[cause]), ticks)
            push = unit(signals.curved(dice, push)) if dice.chance(nonlinear) else push
            drive += dice.sign(0.7) * dice.between(0.3, 1.3) * push
        values[effect] = lfilter([1], [1, -memory * dice.random()], drive)
    return System(values, delays, np.arange(size) < hidden, np.zeros(size, bool))
