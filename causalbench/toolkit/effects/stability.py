"""Whether a slope is the same in the first half of each trial as in the second."""

from collections.abc import Iterator, Sequence

import numpy as np

from causalbench.toolkit.effects.equation import Equation
from causalbench.toolkit.model.terms import MANY_LAGS, NUISANCE, Shape, Terms


def changes_between_halves(equation: Equation, influences: Sequence[np.ndarray]) -> Iterator[tuple[float, float]]:
    """For lines with these weights on the outcome: how much steeper each is in the second half, and the p-value.

    Only the part of the cause that the other terms leave open is split, so a change in another edge is not taken for
    one in this. There is no answer if every trial has only one row.
    """
    rows, roots = equation.design.rows, equation.roots
    trials, steps = rows.timeline.trials[rows.rows], rows.timeline.calendar.steps[rows.rows]
    middles = np.bincount(trials, steps) / np.maximum(np.bincount(trials), 1)
    late = (steps > middles[trials]) - 0.5
    if not (influences and np.ptp(late)):
        return
    own_parts = (one / (one @ one) / np.where(roots > 0, roots, np.inf) for one in influences)
    splits = [Terms.of(np.array([late, late * one]), NUISANCE, MANY_LAGS, Shape.OF_TIME, 1.0) for one in own_parts]
    for block in equation.with_more([(np.empty(0, int), split) for split in splits]):
        yield block.estimates[1], block.p_value(np.array([1]))
