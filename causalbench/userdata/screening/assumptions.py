"""Signs that the data breaks what the methods assume."""

import numpy as np

from causalbench.data.graph import Graph
from causalbench.data.series import Series
from causalbench.notices import flag, listed, notice
from causalbench.userdata.screening.length import note_dropped_windows
from causalbench.userdata.screening.recording import Recording

_LAGS, _FEWEST_WINDOWS = 3, 30
_MOST_VALUES = 2_000_000
_DICKEY_FULLER_5_PERCENT = -2.86
"""The critical value with a constant and no trend, for long series (Fuller 1976)."""
_PERSISTENT = 0.8
_TREND_SHARE = 0.3
_SAME_STEP = 0.6


def note_assumptions(analysed: Recording, graph: Graph, depth: int, *, differenced: bool) -> None:
    """Warn of what a method cannot allow for if it takes no terms."""
    note_dropped_windows(analysed, depth)
    standard = analysed.series.standardized()
    stride = 1 + standard.count_windows(_LAGS) * standard.n_columns // _MOST_VALUES
    pieces = [(past[::stride].copy(), present[::stride].copy()) for past, present in standard.iter_windows(_LAGS)]
    if sum(len(present) for _, present in pieces) < _FEWEST_WINDOWS:
        return
    past, present = map(np.concatenate, zip(*pieces, strict=True))
    statistics, surprises = dickey_fuller(past, present)
    # The test has little power in a short series, so a failure to reject is not enough.
    persistent = np.mean((present - past[:, :, 0]) ** 2, axis=0) < 2 * (1 - _PERSISTENT) * present.var(axis=0)
    drifting = (persistent & (statistics > _DICKEY_FULLER_5_PERCENT)) | (_trend_shares(standard) > _TREND_SHARE)
    measured, names = np.array(standard.types) != "categorical", np.array(standard.names, object)
    if some := listed(names[drifting & measured]):
        option = flag("difference", True)
        advice = f"this is so even after {option}" if differenced else f"{option} uses the changes instead"
        notice(f"a trend or unit root in {some} can make unrelated variables look linked; {advice}")
    if not graph.looks_within_steps:
        # The columns of one categorical variable exclude each other, which is no finding.
        varying = measured & (np.linalg.norm(surprises, axis=0) > 1e-6)
        _note_same_step(surprises[:, varying], names[varying])


def _note_same_step(surprises: np.ndarray, names: np.ndarray) -> None:
    scaled = surprises / np.linalg.norm(surprises, axis=0)
    correlations = np.triu(scaled.T @ scaled, 1)
    if strong := np.count_nonzero(np.abs(correlations) > _SAME_STEP):
        pair = np.unravel_index(np.abs(correlations).argmax(), correlations.shape)
        one, other = sorted(names[[*pair]])
        others = f", the strongest of {strong} such pairs" if strong > 1 else ""
        notice(
            f"{one!r} and {other!r} have a strong same-step correlation ({correlations[pair]:.2f}){others}: "
            "a common cause, or an effect faster than one step, which a lagged method cannot orient"
        )


def dickey_fuller(past: np.ndarray, present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's augmented Dickey-Fuller statistic, and the part of it that its own past does not predict."""
    inputs = np.concatenate([past[:, :, :1], -np.diff(past, axis=2)], axis=2).swapaxes(0, 1)
    changes = (present - past[:, :, 0]).T[:, :, None]
    inputs, changes = inputs - inputs.mean(axis=1, keepdims=True), changes - changes.mean(axis=1, keepdims=True)
    inverse = np.linalg.pinv(inputs.mT @ inputs, hermitian=True)
    weights = inverse @ (inputs.mT @ changes)
    residuals = (changes - inputs @ weights)[:, :, 0]
    variances = np.sum(residuals**2, axis=1) / (len(present) - past.shape[2] - 1) * inverse[:, 0, 0]
    return weights[:, 0, 0] / np.sqrt(np.maximum(variances, np.finfo(float).tiny)), residuals.T


def _trend_shares(standard: Series) -> np.ndarray:
    """The share of each column's variance that a straight line through the rows explains."""
    shares = []
    for column in np.concatenate(standard.trajectories).T:
        steps = np.flatnonzero(~np.isnan(column))
        shares.append(np.mean(column[steps] * (steps - steps.mean())) ** 2 / steps.var())
    return np.array(shares)
