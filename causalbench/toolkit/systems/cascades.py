"""Systems in which influence mostly runs one way: plants under test, what the weather drives, chains of events."""

from dataclasses import dataclass, replace

import numpy as np

from causalbench.toolkit.systems import signals
from causalbench.toolkit.systems.dice import Dice, Frame, System, delayed, unit


@dataclass(frozen=True)
class _Style:
    """What the parts of one system have in common. Times are in rows."""

    designed: float
    """The chance that a root is set by somebody, and `events` that a series counts events."""
    events: float
    noise: float
    slowness: float
    longest_delay: float
    nonlinear: float
    positive: float
    shocks: str
    seasonal: float


def plant(dice: Dice, frame: Frame, count: int) -> System:
    """Test signals drive outputs with little noise. Outputs may act on each other, or watch one hidden state."""
    roots = int(np.clip(round(count * dice.uniform(0.15, 0.6)), 1, count - 1))
    hidden = dice.pick({0: 5, 1: 2, 2: 1, 3: 0.5})
    size = count + hidden
    edges = np.triu(dice.random((size, size)) < dice.choice([0, 0.5, 1.5, 3]) / size, 1)
    edges[:roots] |= dice.random((roots, size)) < dice.uniform(0.3, 1) * min(1, 4 / roots)
    inner = roots + np.arange(hidden)
    edges[inner] |= dice.random((hidden, size)) < 0.6
    edges = _connected(dice, np.triu(edges, 1), roots)
    style = _style(
        dice, designed=dice.choice([0.3, 0.8, 1]), noise=dice.between(0.005, 1), slowness=dice.between(0.3, 25)
    )
    return _simulate(dice, frame, edges, np.isin(np.arange(size), inner), style)


def outdoors(dice: Dice, frame: Frame, count: int) -> System:
    """Hidden weather moves several recorded drivers together, and these drive the rest."""
    hidden, drivers = int(dice.integers(1, 4)), int(np.clip(round(count * dice.uniform(0.3, 0.8)), 1, count - 1))
    size, first = count + hidden, hidden + drivers
    edges = np.triu(dice.random((size, size)) < dice.uniform(0, 1.5) / count, 1)
    edges[:hidden, hidden:first] |= dice.random((hidden, drivers)) < dice.uniform(0.3, 0.9)
    edges[:hidden, first:] |= dice.random((hidden, size - first)) < dice.choice([0, 0.2, 0.6])
    edges[hidden:first, first:] |= dice.random((drivers, size - first)) < dice.uniform(0.3, 0.9) * min(1, 4 / drivers)
    edges = _connected(dice, edges, first) | (edges & (np.arange(size) < first))
    style = _style(dice, designed=0.3, noise=dice.between(0.1, 2), slowness=dice.between(0.1, 12), seasonal=0.85)
    return _simulate(dice, frame, edges, np.arange(size) < hidden, style)


def web(dice: Dice, frame: Frame, count: int) -> System:
    """Any graph without a loop, with some of its series hidden."""
    size = count + dice.pick({0: 6, 1: 2, 2: 1, count // 2: 1.5})
    edges = np.triu(dice.random((size, size)) < min(dice.between(1, 6) / size, 0.9), 1)
    hidden = dice.permutation(size) >= count
    if size > count and dice.chance(0.5):
        edges[0, 1:] |= dice.random(size - 1) < dice.uniform(0.3, 1)
        hidden = np.append(True, dice.permutation(size - 1) >= count)
    style = _style(dice, events=dice.pick({0: 8, 0.3: 1, 1: 1.2}), noise=dice.between(0.1, 4))
    return _simulate(dice, frame, edges, hidden, style)


def strangers(dice: Dice, frame: Frame, count: int) -> System:
    """No edges. The series may still share a season, or a hidden driver."""
    hidden = dice.pick({0: 3, 1: 2, 2: 0.5})
    edges = np.zeros((count + hidden,) * 2, bool)
    edges[:hidden, hidden:] = dice.random((hidden, count)) < dice.uniform(0.5, 1.3)
    return _simulate(dice, frame, edges, np.arange(len(edges)) < hidden, _style(dice, noise=dice.between(0.2, 3)))


def _style(dice: Dice, **fixed: float) -> _Style:
    drawn = {
        "designed": dice.choice([0, 0, 0.3]),
        "events": 0,
        "slowness": dice.between(0.2, 15),
        "longest_delay": dice.pick({0: 3, 1: 4, 3: 4, 8: 2, 25: 1, 80: 0.3}),
        "nonlinear": dice.choice([0, 0.3, 0.7]),
        "positive": dice.choice([0.5, 0.75, 0.95]),
        "seasonal": dice.uniform(0.2, 1),
    }
    return _Style(**drawn | fixed, shocks=signals.shock_kind(dice))


def _connected(dice: Dice, edges: np.ndarray, roots: int) -> np.ndarray:
    """With no edge into the first series, and one into nearly each of the others."""
    edges = edges & (np.arange(len(edges)) >= roots)
    for orphan in np.flatnonzero(~edges.any(axis=0))[roots:]:
        edges[dice.integers(orphan), orphan] = dice.chance(0.9)
    return edges


def _simulate(dice: Dice, frame: Frame, edges: np.ndarray, hidden: np.ndarray, style: _Style) -> System:
    values, delays, exact = (
        np.zeros((len(edges), frame.ticks)),
        np.full(edges.shape, np.inf),
        np.zeros(len(edges), bool),
    )
    longest, noon = min(style.longest_delay, frame.trial_rows / 6), dice.random()
    least = int(frame.pace == 1 and longest > 0 and dice.chance(0.7))
    for effect, causes in enumerate(map(np.flatnonzero, edges.T)):
        rows = min(style.slowness * dice.lognormal(0, 0.9), frame.rows / 8)
        if not len(causes) and not hidden[effect] and dice.chance(style.designed):
            values[effect] = signals.designed(dice, frame, rows * dice.between(0.5, 12) + dice.between(1, 8))
            exact[effect] = dice.chance(0.7)
            continue
        ticks = np.maximum((longest * frame.pace * dice.random(len(causes)) ** 1.5).round().astype(int), least)
        delays[causes, effect] = ticks / frame.pace
        pushes = [delayed(unit(values[cause]), delay) for cause, delay in zip(causes, ticks, strict=True)]
        season = None
        if frame.period and dice.chance(style.seasonal):
            season = signals.cycle(dice, frame, noon + dice.normal(0, 0.1) if dice.chance(0.7) else None)
        if dice.chance(style.events):
            values[effect], exact[effect] = _events(dice, frame, pushes, season), True
        else:
            values[effect] = _marked(dice, _response(dice, frame, pushes, season, rows, style), len(causes) > 0)
    return System(values, delays, hidden, exact)


def _response(
    dice: Dice, frame: Frame, pushes: list[np.ndarray], season: np.ndarray | None, rows: float, style: _Style
) -> np.ndarray:
    noise = signals.shocks(dice, frame, style.shocks if dice.chance(0.7) else signals.shock_kind(dice))
    if not pushes:
        own = signals.natural(dice, frame, noise, rows)
        if season is not None and dice.chance(0.25):  # Such as sunlight through clouds.
            return (season - season.min()) * (1.1 + np.tanh(dice.between(0.3, 1.5) * own))
        return own if season is None else own + dice.between(0.2, 4) * season

    pushes = [unit(signals.curved(dice, push)) if dice.chance(style.nonlinear) else push for push in pushes]
    drive = np.zeros(frame.ticks)
    for push in pushes:
        if dice.chance(style.nonlinear / 3):  # Its gain follows another cause, or the time of day.
            gate = season if season is not None and dice.chance(0.5) else pushes[dice.integers(len(pushes))]
            push = unit(push * (dice.uniform(0, 2) + gate.clip(-3, 3)))
        if dice.chance(0.25):
            push = unit(signals.smoothed(push, rows * frame.pace * dice.between(0.2, 3)))
        drive += dice.sign(style.positive) * dice.lognormal(0, 0.6) * push
    size = style.noise * dice.lognormal(0, 0.5)
    if dice.chance(0.2):
        rows = 0.05  # It follows its causes at once.
    if dice.chance(0.55):
        state = unit(signals.respond(dice, frame, unit(drive) + size * noise, rows))
    else:
        disturbance = signals.natural(dice, frame, noise, rows * dice.between(0.2, 5) + dice.between(0.1, 3))
        state = unit(unit(signals.respond(dice, frame, drive, rows)) + size * disturbance)
    if frame.period > 20 and dice.chance(style.seasonal / 4):  # What people do also follows the week.
        week = replace(frame, period=7 if frame.period > 300 else 7 * frame.period)
        state = state + dice.between(0.2, 1.5) * signals.cycle(dice, week)
    return state if season is None else state + dice.between(0.1, 2.5) * season


def _marked(dice: Dice, state: np.ndarray, driven: bool) -> np.ndarray:
    """The state as its effects feel it: often a positive amount, and sometimes nothing for long, like rain."""
    state = unit(state).clip(-12, 12)
    match dice.pick({"plain": 14, "positive": 3, "intermittent": 0.8 if driven else 2, "bounded": 1, "on or off": 0.5}):
        case "positive":
            return np.exp(dice.uniform(0.3, 1.1) * state.clip(-5, 5))
        case "intermittent":
            return np.maximum(state - dice.uniform(-0.5, 1), 0) ** dice.uniform(1, 2)
        case "bounded":
            return np.tanh(state + dice.normal(0, 0.5))
        case "on or off":
            return 1.0 * (state > dice.uniform(0, 1))
    return state


def _events(dice: Dice, frame: Frame, pushes: list[np.ndarray], season: np.ndarray | None) -> np.ndarray:
    """Counts, of which each cause sets off a share. They may come in bursts, and their rate may drift."""
    rate = np.exp(dice.choice([0, 0.5, 1.2]) * signals.wander(dice, frame, dice.between(1, 200)))
    rate *= 1 if season is None else np.exp(dice.uniform(0.2, 1) * season.clip(-3, 3))
    rate /= rate.mean()
    for push in pushes:
        excited = signals.smoothed(push - push.min(), frame.pace * dice.between(0.02, 2))
        rate += dice.between(0.3, 5) * excited / (excited.mean() + 1e-9)
    mean = max(dice.between(0.005, 10), 12 / frame.rows) / frame.pace
    counts = dice.poisson(mean * np.maximum(rate, 0) / rate.mean())
    return 1.0 * counts * (dice.geometric(dice.uniform(0.2, 0.9), len(counts)) if dice.chance(0.4) else 1)
