"""Whether a slope is the same in the first half of each trial as in the second."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from causalbench.toolkit.effects.regression import Fit, Inputs, Kind
from causalbench.toolkit.effects.sample import Sample


class Halves:
    def __init__(self, sample: Sample) -> None:
        calendar = sample.series.calendar
        trials, steps = np.unique(calendar.trials[sample.rows], return_inverse=True)[1], calendar.steps[sample.rows]
        middles = np.bincount(trials, steps) / np.bincount(trials)
        self._late = (steps > middles[trials])[:, None] - 0.5
        self.exist = bool(np.ptp(self._late))
        """False if every trial has only one window."""

    def changes(self, fit: Fit, lines: np.ndarray) -> Iterator[tuple[float, float]]:
        """For the line at each of these positions: how much steeper it is in the second half, and the p-value.

        Only the part of the cause that the other inputs leave open is split, so a change in another edge is not taken
        for one in this.
        """
        design = fit.design
        own_parts = (design.influence(line) / design.inverse[line, line] for line in lines[:, None])
        offers = chain([self._late], (self._late * own_part for own_part in own_parts))
        rests = design.unexplained(Inputs.of(offer, Kind.NUISANCE) for offer in offers)
        stepped = fit.remainder().extended(next(rests))
        for split in map(stepped.extended, rests):
            yield split.coefficients[1], split.p_value(np.array([1]))
