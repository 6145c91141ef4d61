"""Quick linear views of a recording: forwards and backwards in time, with and without nuisance, fine and coarse.

Pair features are (cause, effect) arrays. A signed one changes its sign with that of either column.
"""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from scipy.fft import next_fast_len, rfft, rfftfreq

from causalbench.toolkit.least_squares import Regression
from causalbench.toolkit.prepare.columns import fading_sums, standard
from causalbench.toolkit.prepare.timeline import Timeline

LAG_GROUPS = ((1, 1), (2, 2), (3, 3), (4, 6), (7, 12), (13, 30))
MOST_ROWS, _MOST_INPUTS, _ROWS_PER_INPUT = 20_000, 1200, 4
_BAND_EDGES = 1 / np.array([np.inf, 200, 64, 24, 12, 6, 3, 1.99])
"""In cycles a step."""


@dataclass
class Features:
    pairs: list[np.ndarray] = field(default_factory=list)
    signed: list[np.ndarray] = field(default_factory=list)
    columns: list[np.ndarray] = field(default_factory=list)

    def add(self, pairs: object = (), signed: object = (), columns: object = ()) -> None:
        for kept, more in zip(vars(self).values(), (pairs, signed, columns), strict=True):
            kept += [np.nan_to_num(one).clip(-8, 8).astype(np.float16) for one in more]  # type: ignore[attr-defined]


def squashed(values: np.ndarray) -> np.ndarray:
    """Linear near 0 and logarithmic far from it."""
    return np.arcsinh(values) / 2


def add_autoregression(
    features: Features, values: np.ndarray, timeline: Timeline, groups: int, stride: int = 1
) -> np.ndarray:
    """Of the mean of the next `stride` rows on means over groups of lags. It returns the standardised residuals."""
    rows, count = timeline.rows(MOST_ROWS), len(values)
    independent = max(len(rows) / stride, 8)
    groups = int(np.clip(min(independent / _ROWS_PER_INPUT, _MOST_INPUTS) // count, 1, groups))
    sums = np.pad(values.cumsum(axis=1), ((0, 0), (1, 0)))

    def mean_between(first: np.ndarray, last: np.ndarray) -> np.ndarray:
        return standard((sums.take(last + 1, axis=1) - sums.take(first, axis=1)) / (last + 1 - first))

    spans = [(last * stride, (first - 1) * stride + 1) for first, last in LAG_GROUPS[:groups]]
    past = np.stack([mean_between(*(timeline.before(rows, lag) for lag in span)) for span in spans], axis=1)
    present = mean_between(rows, np.minimum(rows + stride - 1, timeline.ends[rows]))

    # The ridge matters where the inputs are many for the rows.
    inputs, size = past.reshape(-1, len(rows)), count * groups
    products, overlaps = inputs @ inputs.T / len(rows), inputs @ present.T / len(rows)
    inverse = np.linalg.inv(products + (1e-7 + (size / independent) ** 2 / 4) * np.eye(size))
    slopes = inverse @ overlaps
    residuals = present - slopes.T @ inputs
    covariance = residuals @ residuals.T / len(rows) / max(1 - size / independent, 0.2) + 1e-8 * np.eye(count)
    variances = np.diag(covariance)
    precision = np.linalg.inv(covariance + (1e-4 + count / independent) * np.diag(variances))
    blocks = inverse.reshape(count, groups, count, groups)[np.arange(count), :, np.arange(count)]

    # Given the other columns' past, and then also given their present, in which the source's own is left out.
    with_present = slopes @ precision / np.sqrt(np.diag(precision))
    for weights in (slopes / np.sqrt(variances), with_present):
        weights = weights.reshape(count, groups, count)
        _add_strength(features, np.sum(weights * np.linalg.solve(blocks, weights), axis=1), groups, independent)
        features.add(signed=[squashed(weights[:, 0] * np.sqrt(independent / blocks[:, :1, 0]))])
        features.add(signed=[squashed(weights.sum(axis=1) * np.sqrt(independent / blocks.sum(axis=(1, 2))[:, None]))])
    alone, own_variances = _pairwise(products, overlaps, groups)
    _add_strength(features, alone, groups, independent)
    partial = -precision / np.sqrt(np.outer(np.diag(precision), np.diag(precision)))
    correlations = covariance / np.sqrt(np.outer(variances, variances))
    features.add(signed=[np.arctanh(0.999 * correlations), 2 * partial], columns=np.log([variances, own_variances]) / 4)
    return standard(residuals)


def _add_strength(features: Features, shares: np.ndarray, tested: int, rows: float) -> None:
    """How far a Wald statistic passes chance, and how large the effect is beside the target's largest."""
    excess = np.maximum(shares - tested / rows, 0) * (1 - np.eye(len(shares)))
    features.add(
        [squashed((shares * rows - tested) / np.sqrt(2 * tested)), np.sqrt(excess / (excess.max(axis=0) + 5 / rows))]
    )


def _pairwise(products: np.ndarray, overlaps: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """What each source explains given the target's own past alone, and what that past leaves."""
    count = overlaps.shape[1]
    by_column, ridge = products.reshape(count, groups, count, groups), 1e-7 * np.eye(groups)
    blocks = by_column[np.arange(count), :, np.arange(count)] + ridge
    shares, variances = np.zeros((count, count)), np.zeros(count)
    for target, pulls in enumerate(overlaps.T.reshape(count, count, groups)):
        weights = by_column[:, :, target] @ np.linalg.inv(blocks[target])
        left = (pulls - weights @ pulls[target])[:, :, None]
        gains = np.sum(left * np.linalg.solve(blocks - weights @ by_column[:, :, target].mT, left), axis=(1, 2))
        variances[target] = max(1 - pulls[target] @ np.linalg.solve(blocks[target], pulls[target]), 1e-8)
        shares[:, target] = np.maximum(gains, 0) / np.maximum(variances[target] - gains, 1e-8)
    return shares, variances


def add_leads(features: Features, values: np.ndarray, timeline: Timeline, lags: tuple[int, ...]) -> None:
    """The cross-correlation at lag 0, and how much more it is with the cause ahead by each lag than behind by it."""
    rows = timeline.rows(MOST_ROWS)
    present = standard(values.take(rows, axis=1))
    level = present @ present.T / len(rows)
    features.add(signed=[np.arctanh(0.999 * level)])
    best = np.zeros(level.shape)
    for lag in lags:
        led = standard(values.take(timeline.before(rows, lag), axis=1)) @ present.T / len(rows)
        lead = (led - led.T) / np.sqrt(np.outer(*[1.001 - np.diag(led) ** 2] * 2) ** 0.5)
        features.add(signed=[squashed(8 * lead)], columns=[np.arctanh(0.9999 * np.diag(led)) / 2])
        best = np.maximum(best, np.abs(led))
    features.add([squashed(10 * (best - np.abs(level)))])


def add_innovations(features: Features, values: np.ndarray, timeline: Timeline) -> None:
    """How what is new in the cause, given its own past alone, goes with what is new in the effect, at each lag."""
    rows, news = np.arange(len(timeline)), np.empty(values.shape)
    for column, out in zip(values, news, strict=True):
        past = [np.ones(len(rows)), *(column[timeline.before(rows, lag)] for lag in (1, 2, 3))]
        out[:] = Regression(np.array(past)).residuals(column) * (timeline.depth > 0)
    news, rows = standard(standard(news).clip(-5, 5)), timeline.rows(MOST_ROWS)
    sums, present = np.pad(news.cumsum(axis=1), ((0, 0), (1, 0))), news.take(rows, axis=1)
    for first, last in ((0, 0), *LAG_GROUPS):
        earlier = sums.take(timeline.before(rows, first) + 1, axis=1) - sums.take(timeline.before(rows, last), axis=1)
        features.add(signed=[squashed(standard(earlier) @ present.T / np.sqrt(len(rows)))])


def less_common_shock(values: np.ndarray, residuals: np.ndarray, timeline: Timeline) -> np.ndarray:
    """Less all that follows from the past of the residuals' leading component, as a hidden driver's effects would."""
    shock, rows = np.zeros(len(timeline)), np.arange(len(timeline))
    shock[timeline.rows(MOST_ROWS)] = np.linalg.eigh(residuals @ residuals.T)[1][:, -1] @ residuals
    past = [shock[timeline.before(rows, lag)] for lag in (1, 2, 3)]
    past += [fading_sums(past[0], memory) for memory in (0.6, 0.85, 0.96)]
    return Regression(np.array([np.ones(len(rows)), *past])).residuals(values)


def add_spectra(features: Features, values: np.ndarray, timeline: Timeline) -> None:
    """In each band of frequencies: the coherency in phase, alone and given the rest, and by how much the cause leads.

    A filter that all columns share changes none of these.
    """
    changes = (np.diff(values) * (timeline.depth[1:] > 0))[:, :MOST_ROWS]
    size = next_fast_len(changes.shape[1], real=True)
    waves, starts = rfft(standard(changes), size), np.searchsorted(rfftfreq(size), _BAND_EDGES, side="right")
    for first, last in pairwise(starts):
        count, band = max(last - first, 1), waves[:, first:last]
        cross = band @ band.conj().T / (count * size) + 1e-9 * np.eye(len(band))
        power = cross.diagonal().real
        coherency = cross / np.sqrt(np.outer(power, power)) * count / (count + 0.5)
        precision = np.linalg.inv(coherency + len(band) / count / 2 * np.eye(len(band))).real
        partial = -precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
        lead = coherency.imag * np.sqrt(2 * count / (1 - np.abs(coherency) ** 2))
        features.add(signed=[np.arctanh(coherency.real), 2 * partial, squashed(lead)])
        features.add(columns=[np.log(power) / 4 * (last > first)])
