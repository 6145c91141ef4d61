"""The response of one column to a lasting unit of another, through its own past and through other series.

The cause is set from outside, so nothing feeds back into it. The other columns follow their transfer functions, with
each curve replaced by its mean slope. Bands are the quantiles over draws of the coefficients (Krinsky and Robb,
Review of Economics and Statistics 68, 1986), which are independent from one equation to the next.
"""

import numpy as np
from scipy.special import ndtri

from causalbench.data.effect import Interval, ResponseSummary
from causalbench.toolkit.effects.block import UPPER_QUANTILE
from causalbench.toolkit.effects.draws import FEWEST_DRAWS, MOST_DRAWS, band, may_not_settle
from causalbench.toolkit.effects.system import MOST_MEDIATORS, System
from causalbench.toolkit.least_squares import NEGLIGIBLE
from causalbench.toolkit.model.terms import Shape

_DRAWN_VALUES = 100_000
"""Fewer draws of a large system keep its time in bounds."""
_SETTLED = 0.05
"""A response has settled if it stays this near to its gain, as a share of the largest value that it took."""
_LONGEST = 5000
_FIRST_STEPS = 20
"""After the cause's last direct lag and the mediators' last, so many more steps are searched for a peak."""
_CLEAR, _REAL_TURN = 3.0, 0.1
"""A swing to the other side of 0 counts if it is so many standard errors, and this share of the largest value."""
_HUGE = 1e100
"""An explosive response is cut off here, short of overflow."""


class Dynamics:
    """Between two columns. The nodes are those two, first, and then the columns between them."""

    def __init__(self, system: System, cause: int, effect: int) -> None:
        source, target = int(system.owners[cause]), int(system.owners[effect])
        self.mediators = system.mediators(source, target)
        between = [target, *self.mediators[:MOST_MEDIATORS]]
        passes = system.carries.copy()
        passes[source, target] = system.lags[source, target] >= 0
        on_paths = np.isin(system.owners, between)
        if system.is_whole:
            passes = system.lags >= 0
            between = [one for one in np.flatnonzero(passes.any(axis=0)).tolist() if one != source]
        np.fill_diagonal(passes, True)
        nodes = list(dict.fromkeys([cause, effect, *np.flatnonzero(np.isin(system.owners, between)).tolist()]))
        self._count, self._on_paths = len(nodes), on_paths[nodes]
        place = np.full(len(system.owners), -1)
        place[nodes] = np.arange(len(nodes))

        transfers = [system.transfer(one, source if system.owners[one] == target else None) for one in nodes[1:]]
        wanted = [
            (one.shapes == Shape.RECORDED)
            & (place[one.columns] >= 0)
            & passes[system.owners[one.columns], system.owners[one.column]]
            for one in transfers
        ]
        draws = int(np.clip(_DRAWN_VALUES // max(sum(map(np.sum, wanted)), 1), FEWEST_DRAWS, MOST_DRAWS))
        targets, sources, lags, weights = [], [], [], []
        for transfer, kept in zip(transfers, wanted, strict=True):
            stretches = system.equations.stretches(transfer.column)
            ratios = stretches[transfer.column] / stretches[transfer.columns[kept]]
            targets.append(np.full(kept.sum(), place[transfer.column]))
            sources.append(place[transfer.columns[kept]])
            lags.append(transfer.lags[kept])
            weights.append(transfer.coefficients(draws)[kept] * ratios[:, None])
        self._targets, self._sources, self._lags, self._weights = map(np.concatenate, (targets, sources, lags, weights))
        units = system.equations.design.basis.units
        self._unit, self._rows = units[effect] / units[cause], len(system.prepared.timeline)

    def _solved(self, terms: np.ndarray, draws: slice) -> np.ndarray:
        """(draws, node, node): the inverse of the identity less the coefficients of these terms."""
        weights = self._weights[terms, draws]
        summed = np.zeros((self._count, self._count, weights.shape[1]))
        np.add.at(summed, (self._targets[terms], self._sources[terms]), weights)
        # An exact unit root would make it singular.
        return np.linalg.inv((1 + NEGLIGIBLE**1.5) * np.eye(self._count) - summed.transpose(2, 0, 1))

    def path(self, steps: int, draws: slice = slice(None)) -> np.ndarray:
        """(1 + steps, 1 + draws), in the user's units."""
        past = self._lags > 0
        within = None if past.all() else self._solved(~past, draws)
        weights, lags, sources = self._weights[past, draws], self._lags[past], self._sources[past]
        adding = (np.arange(self._count)[:, None] == self._targets[past]).astype(float)
        recent = np.zeros((lags.max(initial=0) + 1, self._count, weights.shape[1]))
        path = np.empty((steps + 1, weights.shape[1]))
        for step in range(steps + 1):
            now = adding @ (weights * recent[(step - lags) % len(recent), sources])
            now[0] = 1
            if within is not None:
                now = np.einsum("dts,sd->td", within, now)
            recent[step % len(recent)] = now = now.clip(-_HUGE, _HUGE)
            path[step] = now[1]
        return path * self._unit

    def summary(self, *, turns: bool) -> ResponseSummary:
        """`turns` says that the direct effect both rises and falls with the cause's value."""
        direct, onward = self._sources == 0, (self._sources > 1) & (self._sources != self._targets)
        horizon = int(self._lags[direct].max(initial=0) + self._lags[onward].max(initial=0)) + _FIRST_STEPS
        estimates, lows, highs = bands = band(self.path(horizon))
        nearer = np.maximum(lows, -highs)
        clarity = ndtri(UPPER_QUANTILE) * np.abs(estimates) / np.maximum(np.abs(estimates) - nearer, _HUGE**-1)
        gain, half_time = self._long_run(horizon)
        # A response that does not settle is largest wherever the search ends, and has gathered the most bias there.
        step = int(nearer.argmax() if gain and nearer.max() > 0 else clarity.argmax())
        sign = np.sign(gain.estimate if gain and gain.excludes_zero else estimates[step])
        opposed = (clarity > _CLEAR) & (sign * estimates < -_REAL_TURN * np.abs(estimates).max())
        peak = Interval(*bands[:, step].tolist())
        return ResponseSummary(gain, half_time, peak, step, 0 if turns or opposed.any() else int(sign), turns)

    def _long_run(self, horizon: int) -> tuple[Interval | None, int | None]:
        """The gain and the steps to half of it, if the response settles within the length of the recording."""
        lasting = self._solved(np.ones(len(self._lags), bool), slice(None))
        if may_not_settle(1 / lasting.diagonal(0, 1, 2).T[self._on_paths]):
            return None, None
        gain = Interval(*band(lasting[:, 1, 0] * self._unit).tolist())
        steps, longest = 2 * max(horizon, int(self._lags.max())), min(self._rows, _LONGEST)
        while True:
            path = self.path(steps, slice(1))[:, 0]
            if np.abs(path[-steps // 4 :] - gain.estimate).max() <= _SETTLED * np.abs(path).max():
                return gain, int(np.argmax(path / gain.estimate >= 0.5)) if gain.excludes_zero else None
            exploded = np.abs(path).max() * NEGLIGIBLE > max(abs(gain.estimate), self._unit)
            if exploded or steps >= longest:
                return None, None
            steps *= 4
