"""Systems with feedback, simulated tick by tick:

    x(t) = memory · x(t - 1) + gain · squash(sum of terms + jitter(t)) + forcing(t)

A term is a function of one series some ticks ago, perhaps times that of another.
"""

from dataclasses import replace

import numpy as np

from causalbench.toolkit.compiled import compiled
from causalbench.toolkit.systems import signals
from causalbench.toolkit.systems.dice import Dice, Frame, System, delayed

_LINE, _SATURATING, _FLOOR, _V, _STEP, _WAVE, _EXPONENTIAL, _SOFT_FLOOR, _LOGISTIC = range(9)
_ALONE = -1
_BOUND = 30.0


class _Network:
    def __init__(self, dice: Dice, frame: Frame, size: int) -> None:
        self.dice, self.frame, self.size = dice, frame, size
        self.memory, self.gain, self.bias = np.zeros(size), np.ones(size), np.zeros(size)
        self.squash, self.forcing = np.full(size, _LINE), np.zeros((size, frame.ticks))
        self.jitter = np.zeros((size, frame.ticks))
        self.start = 0.0
        """The spread of the state from which each trial starts, or 0 if trials are cut from one long run."""
        self._terms: list[tuple[int, int, int, int, int]] = []
        self._weights: list[float] = []

    def add(
        self, cause: int, effect: int, weight: float, ticks: int = 1, curve: int = _LINE, times: int = _ALONE
    ) -> None:
        self._terms.append((cause, effect, ticks, curve, times))
        self._weights.append(weight)

    def relax(self, rows: np.ndarray) -> None:
        """Gives each series a time constant."""
        self.memory = np.exp(-1 / (rows * self.frame.pace))
        self.gain = 1 - self.memory

    def stir(self, sizes: np.ndarray | float) -> None:
        """Adds noise that on its own would give each series this standard deviation."""
        kind = signals.shock_kind(self.dice)
        noise = np.array([signals.shocks(self.dice, self.frame, kind) for _ in range(self.size)])
        if self.dice.chance(0.25):
            factors = np.array([signals.shocks(self.dice, self.frame, kind) for _ in range(self.dice.integers(1, 4))])
            noise += (
                self.dice.between(0.3, 1.5)
                * self.dice.normal(self.dice.choice([0, 1]), 0.6, (self.size, len(factors)))
                @ factors
            )
            noise /= noise.std(axis=1, keepdims=True)
        self.forcing += noise * (sizes * np.sqrt(np.maximum(1 - self.memory**2, 0.01 / self.frame.pace)))[:, None]

    def run_driven(self, count: int) -> System:
        """With hidden drivers, quick or slow, that reach each series after a delay of its own."""
        dice, frame, more = self.dice, self.frame, self.dice.pick({1: 3, 2: 1})
        rows, reach, longest = dice.choice([0.1, dice.between(0.5, 40)]), dice.uniform(0.4, 1.3), dice.choice([1, 1, 3])
        drivers = np.array([signals.wander(dice, frame, rows) for _ in range(more)])
        sizes = self.forcing.std(axis=1) * dice.between(0.4, 1.8) * dice.uniform(0.5, 1, self.size)
        delays, positive = np.full((more, self.size), np.inf), dice.choice([0.5, 1])
        for driver, effect in np.argwhere(dice.random(delays.shape) < reach):
            ticks = int(dice.integers(longest * frame.pace + 1))
            self.forcing[effect] += dice.sign(positive) * sizes[effect] * delayed(drivers[driver], ticks)
            delays[driver, effect] = ticks / frame.pace
        return _with_hidden(self.run(count), drivers, delays)

    def run(self, count: int) -> System:
        frame, terms = self.frame, np.array(self._terms, np.int64).reshape(-1, 5)
        restarts = np.zeros(frame.ticks, bool)
        restarts[frame.ticks - frame.rows * frame.pace :: frame.trial_rows * frame.pace] = self.start > 0
        self.forcing[:, restarts] = self.dice.normal(0, self.start, (self.size, restarts.sum()))
        forcing, bias = np.ascontiguousarray(self.forcing.T), np.ascontiguousarray(self.jitter.T + self.bias)
        values = _advance(forcing, restarts, self.memory, self.gain, bias, self.squash, terms, np.array(self._weights))
        delays = np.full((self.size, self.size), np.inf)
        for cause, effect, ticks, _, times in self._terms:
            delays[[cause, cause if times == _ALONE else times], effect] = ticks / frame.pace
        np.fill_diagonal(delays, np.inf)
        return System(values.T, delays, self.dice.permutation(self.size) >= count, np.zeros(self.size, bool))


def _with_hidden(system: System, drivers: np.ndarray, delays: np.ndarray) -> System:
    """`delays` are from each driver to each series of the system."""
    delays = np.pad(np.vstack([system.delays, delays]), ((0, 0), (0, len(drivers))), constant_values=np.inf)
    hidden = np.append(system.hidden, [True] * len(drivers))
    return System(np.vstack([system.values, drivers]), delays, hidden, np.zeros(len(hidden), bool))


def correlated(dice: Dice, frame: Frame, count: int) -> System:
    """A linear autoregression whose normal noise is correlated. An edge within a step would look just the same."""
    net = _Network(dice, frame, count)
    net.memory[:] = dice.pick({0: 1, 0.6: 1.5, 0.95: 1.5}) * dice.uniform(0.3, 1, dice.choice([1, count]))
    edges = (dice.random((count, count)) < dice.choice([0, 0.5, 1.2]) / count) & ~np.eye(count, dtype=bool)
    weights = edges * dice.uniform(0.1, 0.7, edges.shape) * dice.choice([-1, 1], edges.shape)
    weights /= max(np.abs(np.linalg.eigvals(np.abs(weights) / (1 - net.memory))).max() / 0.95, 1)
    for cause, effect in np.argwhere(edges):
        net.add(cause, effect, weights[cause, effect], dice.pick({1: 4, 2: 1, 3: 1}))
    drivers = dice.standard_normal((dice.integers(1, count // 2 + 1), frame.ticks))
    delays = np.full((len(drivers), count), np.inf)
    net.forcing += dice.standard_normal(net.forcing.shape)
    for driver, own in zip(drivers, delays, strict=True):
        size, positive = dice.between(0.5, 2), dice.choice([0.5, 1])
        for effect in dice.permutation(count)[: 2 if dice.chance(0.65) else dice.integers(2, count + 1)]:
            net.forcing[effect] += dice.sign(positive) * size * dice.uniform(0.7, 1.3) * driver
            own[effect] = 0
    net.forcing /= net.forcing.std(axis=1, keepdims=True)
    return _with_hidden(net.run(count), drivers, delays)


def textbook(dice: Dice, frame: Frame, count: int) -> System:
    """As people simulate them to compare methods."""
    if frame.pace > 3:
        return exchanges(dice, frame, count)
    return network(dice, frame, count, dense=0.35, squashing=0.45)


def driven(dice: Dice, frame: Frame, count: int) -> System:
    """A sparse network under hidden drivers."""
    return network(dice, frame, count, dense=0, squashing=0.1, hidden=1)


def network(
    dice: Dice, frame: Frame, count: int, dense: float = 0.2, squashing: float = 0.3, hidden: float = 0.27
) -> System:
    """Any graph: of genes, brain regions, prices or symptoms. The last three arguments are chances."""
    net = _Network(dice, frame, count + dice.pick({0: 8, 1: 1.5, 2: 0.5, count // 3: 1}))
    size, discrete = net.size, frame.pace == 1
    parents = min(dice.between(0.5, 3) if dice.chance(1 - dense) else size * dice.uniform(0.15, 0.6), 0.7 * size)
    popularity = dice.lognormal(0, dice.choice([0, 0, 1.3]), size)
    edges = dice.random((size, size)) < parents * popularity[:, None] / popularity.sum()
    edges = np.triu(edges | edges.T, 1) if dice.chance(0.25) else edges | (edges.T & dice.chance(0.12))
    np.fill_diagonal(edges, False)
    net.relax(dice.between(0.2, 4 if discrete else 10) * dice.lognormal(0, dice.uniform(0, 0.7), size))
    squashed = dice.chance(squashing)
    net.squash[:], net.bias = dice.choice([_SOFT_FLOOR, _LOGISTIC, _SATURATING]) * squashed, dice.normal(0, 0.5, size)
    strength = dice.between(0.25, 2.5) * (2 if squashed else 1) / max(parents, 1) ** dice.uniform(0.2, 0.5)
    if discrete:
        net.gain = np.sqrt(net.gain)
        strength /= 1.5
    nonlinear, paired, positive = (
        dice.choice([0, 0.5, 1]),
        dice.choice([0, 0, 0, 0.3, 0.8]),
        dice.choice([0.5, 0.5, 0.9]),
    )
    longest, spread = (
        min(dice.pick({1: 6, 2: 2, 3: 3, 6: 1.5, 30: 0.4}), frame.trial_rows // 5 + 1),
        dice.uniform(0.1, 1),
    )
    weights = (
        edges * strength * dice.lognormal(0, spread, edges.shape) * np.where(dice.random(edges.shape) < positive, 1, -1)
    )
    # Unbounded loops must lose strength on each round.
    loop_gain = np.abs(np.linalg.eigvals(weights * net.gain / (1 - net.memory))).max()
    saturates = squashed or dice.chance(0.3)
    weights /= 1 if saturates else max(loop_gain / dice.uniform(0.6, 0.95), 1)
    lags_each = dice.choice([1, 1, 1, 2, 3])
    for cause, effect in np.argwhere(edges):
        curve = int(dice.integers(_SATURATING, _WAVE + 1)) if dice.chance(nonlinear) else _LINE
        curve = _SATURATING if saturates and curve in (_LINE, _FLOOR, _V) and dice.chance(0.9) else curve
        times = dice.choice(np.flatnonzero(edges[:, effect])) if dice.chance(paired) else _ALONE
        for share in np.append(1, dice.normal(0, 0.6, lags_each - 1)) / lags_each**0.5:
            ticks = int(dice.integers(1, (longest - 1) * frame.pace + 2))
            net.add(
                cause, effect, share * weights[cause, effect], ticks, curve if times == _ALONE else _SATURATING, times
            )
    net.start = dice.between(0.7, 2) if frame.trial_rows < 60 and dice.chance(0.6) else 0
    net.stir(dice.between(0.01, 1.2) if net.start else dice.uniform(0.5, 1.3) * dice.lognormal(0, 0.3, size))
    return net.run_driven(count) if count > 2 and dice.chance(hidden) else net.run(count)


def populations(dice: Dice, frame: Frame, count: int) -> System:
    """Species that eat or compete with each other. The state is the logarithm of their numbers."""
    net = _Network(dice, frame, count + dice.pick({0: 3, 1: 1}))
    speed = min(dice.between(0.15, 1.2) / frame.pace, 0.4)
    net.memory[:], net.gain[:] = 1, speed
    for species in range(net.size):
        net.add(species, species, -dice.between(0.03, 0.6), 1, _EXPONENTIAL)
        if species and dice.chance(0.85):
            other, preys = int(dice.integers(species)), dice.chance(0.75)
            late = 1 + int(dice.chance(0.5) * dice.uniform(0, 0.3) / speed)
            net.add(other, species, dice.between(0.4, 1.3) if preys else -dice.between(0.1, 0.4), late, _EXPONENTIAL)
            if dice.chance(0.85):
                net.add(species, other, -dice.between(0.4, 1.3) if preys else -dice.between(0.05, 0.3), 1, _EXPONENTIAL)
    net.stir(dice.between(0.3, 3))
    system = net.run(count)
    return System(np.exp(system.values.clip(-5, 4)), system.delays, system.hidden, system.exact)


def exchanges(dice: Dice, frame: Frame, count: int) -> System:
    """Flows in which pairs trade energy, as oscillators and eddies do, some at a rate that a third series sets."""
    net = _Network(dice, frame, count)
    speed, eddies = min(dice.between(0.1, 1.5) / frame.pace, 0.12), dice.choice([0, 0.5, 1]) * (count > 2)
    net.memory[:], net.gain[:] = 1 - speed * dice.between(0.1, 0.8) - speed**2, speed
    net.bias[:] = dice.uniform(0, 3) * eddies
    for first in np.tile(dice.permutation(count), 2)[: round(count * dice.uniform(0.6, 1.3))]:
        second, *others = dice.permutation(np.delete(np.arange(count), first))
        rate, times = dice.sign() * dice.uniform(0.5, 1.3), others[0] if dice.chance(eddies) else _ALONE
        net.add(first, second, rate, times=times)
        net.add(second, first, -rate, times=times)
    net.stir(dice.between(0.2, 1.5))
    return net.run(count)


def controlled(dice: Dice, frame: Frame, count: int) -> System:
    """Loops of a set point, a controller, and a chain of stages whose last is fed back. They may disturb each other."""
    net = _Network(dice, frame, max(count, 3) + dice.pick({0: 3, 1: 1, 2: 1}))
    rows = dice.between(0.5, 20) * dice.lognormal(0, 0.6, net.size)
    loops = np.array_split(np.arange(net.size), max(1, net.size // int(dice.integers(3, 7))))
    rows[[loop[1] for loop in loops]] *= dice.between(0.02, 0.5)
    net.relax(rows)
    net.stir(dice.between(0.01, 0.6) * dice.lognormal(0, 0.7, net.size))
    for set_point, controller, *stages in loops:
        net.memory[set_point] = 0
        net.forcing[set_point] = signals.unit(signals.designed(dice, frame, rows[stages].sum() * dice.between(1, 8)))
        gain = dice.between(0.5, 5) / len(stages)
        net.add(set_point, controller, gain)
        net.add(stages[-1], controller, -gain)
        for cause, effect in zip([controller, *stages], stages, strict=False):
            late = 1 + int(dice.chance(0.4) * dice.uniform(0, 0.4) * rows[effect] * frame.pace)
            net.add(cause, effect, 1.3, late, _SATURATING if dice.chance(0.5) else _LINE)
            if dice.chance(0.3) and (other := int(dice.integers(net.size))) != effect:
                net.add(other, effect, dice.normal(0, 0.5), 1, _SATURATING)
        net.squash[controller] = _SATURATING
    return net.run(count)


def machine(dice: Dice, frame: Frame, count: int) -> System:
    """Switches that each fill and drain a store, as in thermostats, pumps and games. Other series tally events."""
    net = _Network(dice, frame, count + dice.pick({0: 2, 1: 1, count // 2: 2}))
    stores = np.arange(0, 2 * max(1, round(net.size * dice.uniform(0.25, 0.49))), 2)
    net.squash[:], net.bias[:] = _STEP, 0.3
    net.squash[stores], net.bias[stores], net.memory[stores] = _LINE, -0.75, 1
    net.jitter = dice.between(0.02, 0.6) * dice.standard_normal(net.jitter.shape)
    net.jitter[stores] *= dice.choice([0, 0.2, 1])
    for store in stores.tolist():
        band, net.gain[store] = dice.between(0.1, 2), dice.between(0.03, 0.6) / frame.pace
        net.add(store + 1, store, 1)
        net.add(store, store + 1, -1)
        net.add(store + 1, store + 1, band / 0.75)
        net.bias[store + 1] -= band
        if dice.chance(0.3):  # Somebody moves its set point.
            net.jitter[store + 1] += signals.unit(signals.designed(dice, frame, dice.between(3, 100)))
    for tally in range(stores[-1] + 2, net.size):
        net.memory[tally], net.gain[tally] = dice.choice([0, 0, 0.8, 0.995]), 0.3
        net.bias[tally] -= dice.uniform(0, 0.8)
    coupled = dice.uniform(0.3, 1.5)
    for effect in range(net.size):
        is_tally = int(effect > stores[-1] + 1)
        others = np.setdiff1d(np.arange(net.size), [effect, effect if is_tally else effect ^ 1])
        causes = dice.permutation(others)[: dice.poisson(coupled * (0.3 if effect in stores else 1)) + is_tally]
        for cause in causes:
            weight = dice.sign(0.9 if is_tally else 0.5) * dice.between(0.4, 1.3) * (0.3 if effect in stores else 1)
            times = dice.choice(causes) if dice.chance(0.3) else _ALONE
            net.add(cause, effect, weight, 1, dice.choice([_SATURATING, _SATURATING, _STEP]), times)
    return replace(net.run(count), exact=(net.squash == _STEP) | dice.chance(0.5))


@compiled()
def _curved(value: float, curve: int) -> float:
    if curve == _LINE:
        return value
    if curve == _SATURATING:
        return 1.5 * np.tanh(value / 1.2)
    if curve == _FLOOR:
        return max(value, 0.0)
    if curve == _V:
        return abs(value) - 0.8
    if curve == _STEP:
        return 1.5 * (value > 0.3)
    if curve == _WAVE:
        return np.cos(1.6 * value + 0.5)
    if curve == _EXPONENTIAL:
        return np.expm1(min(value, 3.0))
    return np.logaddexp(0.0, value) if curve == _SOFT_FLOOR else 3 / (1 + np.exp(-value)) - 1.5


@compiled()
def _advance(
    forcing: np.ndarray,
    restarts: np.ndarray,
    memory: np.ndarray,
    gain: np.ndarray,
    bias: np.ndarray,
    squash: np.ndarray,
    terms: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    values, start = forcing.copy(), 0
    for tick in range(1, len(values)):
        if restarts[tick]:
            start = tick
            continue
        drive = bias[tick].copy()
        for number in range(len(terms)):
            cause, effect, ticks, curve, times = terms[number]
            past = values[max(tick - ticks, start)]
            drive[effect] += (
                weights[number]
                * _curved(past[cause], curve)
                * (1.0 if times == _ALONE else _curved(past[times], curve))
            )
        for one in range(len(drive)):
            value = (
                values[tick, one] + memory[one] * values[tick - 1, one] + gain[one] * _curved(drive[one], squash[one])
            )
            values[tick, one] = min(max(value, -_BOUND), _BOUND)
    return values
