"""Views of what is not linear or not normal in one row. Within a step, little else shows a direction."""

import numpy as np

from causalbench.toolkit.model.curves import Hinges
from causalbench.toolkit.prepare.columns import standard
from causalbench.toolkit.prepare.timeline import Timeline
from causalbench_ciln.judge.views import MOST_ROWS, Features, squashed

_HINGES = 3


def add_moments(features: Features, residuals: np.ndarray) -> None:
    """Of some residuals (Hyvärinen and Smith, JMLR 14, 2013)."""
    residuals = standard(residuals.clip(-8, 8))
    rows, squares, soft = residuals.shape[1], residuals**2, np.tanh(residuals)
    correlations, skews = residuals @ residuals.T / rows, np.mean(squares * residuals, axis=1)
    # What the cause's residual leaves of the effect's should follow neither its square, nor its tails, nor its size.
    third = squares @ residuals.T / rows - correlations * skews[:, None]
    odd = soft @ residuals.T / rows - correlations * np.mean(soft * residuals, axis=1)[:, None]
    left, sizes = np.sqrt(np.maximum(1 - correlations**2, 1e-4)), standard(np.abs(residuals))
    fourths = np.mean(squares**2, axis=1)
    spread = (squares @ squares.T - 2 * correlations * ((squares * residuals) @ residuals.T)) / rows
    spread = (spread + correlations**2 * fourths[:, None]) / left**2
    features.add(
        [
            squashed(third / left * np.sign(skews) * np.sqrt(rows) / 2),
            squashed(np.abs(third) / left * np.sqrt(rows / (fourths[:, None] + 1e-6))),
            np.log(np.maximum(spread, 0.1)),
            2 * sizes @ sizes.T / rows,
        ],
        [squashed(odd / left * np.sqrt(rows) * 4)],
        [squashed(np.abs(skews)), np.log(fourths / 3 + 0.1)],
    )


def add_curves(features: Features, values: np.ndarray, timeline: Timeline) -> None:
    """What a curve in the cause adds to a line, among the values and among their changes."""
    rows = timeline.rows(MOST_ROWS)
    curves = np.array([np.vstack([column, Hinges(column, _HINGES)(column)]) for column in values])
    present = curves.take(rows, axis=2)
    for terms in (present, present - curves.take(rows - 1, axis=2)):
        terms = standard(terms)
        overlaps = terms @ terms[:, 0].T / len(rows)
        products = terms @ terms.mT / len(rows) + 1e-6 * np.eye(1 + _HINGES)
        by_line, by_curve = overlaps[:, 0] ** 2, np.sum(overlaps * np.linalg.solve(products, overlaps), axis=1)
        features.add([squashed(20 * np.sqrt(np.maximum(by_curve - by_line, 0) / (1.001 - by_line)))])
        add_moments(features, terms[:, 0])
