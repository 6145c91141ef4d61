"""The test of dependence within a step: of what two targets' models leave unexplained in the same row."""

import numpy as np

from causalbench.toolkit.least_squares import NEGLIGIBLE, surprise
from causalbench.toolkit.model.edge_test import excess_kurtosis, tail_factor
from causalbench.toolkit.prepare.columns import standard

_CHANCE_OF_A_LINE = 0.85


def same_step_evidence(scores: np.ndarray) -> np.ndarray:
    """(cause, effect): -ln p that the effect's residual follows neither the cause's nor its size."""
    effects = standard(scores)
    line, size = _evidence(effects, effects), _evidence(standard(np.abs(effects)), effects)
    return np.logaddexp(line + np.log(_CHANCE_OF_A_LINE), size + np.log(1 - _CHANCE_OF_A_LINE))


def partial_correlations(scores: np.ndarray) -> np.ndarray:
    """Of each two, given all others."""
    (count, rows), residuals = scores.shape, standard(scores)
    precision = np.linalg.inv(residuals @ residuals.T / rows + (1e-4 + count / rows) * np.eye(count))
    return -precision / np.sqrt(np.outer(np.diag(precision), np.diag(precision)))


def direct_evidence(scores: np.ndarray, same_step: np.ndarray) -> np.ndarray:
    """Symmetric: -ln p of dependence that no other column's residual explains."""
    squares, freedom = partial_correlations(scores) ** 2, scores.shape[1] - len(scores)
    given_all = surprise(freedom * squares / np.maximum(1 - squares, NEGLIGIBLE), 1, freedom)
    return np.minimum(np.minimum(same_step, same_step.T), np.minimum(given_all, given_all.T))


def _evidence(causes: np.ndarray, effects: np.ndarray) -> np.ndarray:
    """The test of `edge_test` for one standardised term and no controls, for all pairs at once."""
    rows, squares = causes.shape[1], causes**2
    correlations, fourths = causes @ effects.T / rows, np.mean(squares**2, axis=1, keepdims=True)
    left = np.maximum(1 - correlations**2, NEGLIGIBLE)
    # The mean of cause² · (effect - correlation · cause)², multiplied out.
    noise = (squares @ (effects**2).T - 2 * correlations * ((squares * causes) @ effects.T)) / rows
    noise += correlations**2 * fourths
    tails = tail_factor(rows * correlations**2, excess_kurtosis(effects) * fourths / rows)
    return surprise((rows - 2) * correlations**2 / np.maximum(noise, left) * tails, 1, rows - 2)
