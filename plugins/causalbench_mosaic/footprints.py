"""What a direction leaves in the data: how well the classical causal models fit if one column is the cause."""

from collections.abc import Sequence

import numpy as np

from causalbench.toolkit.pairs.columns import thinned
from causalbench.toolkit.pairs.outliers import without_outliers
from causalbench_mosaic.distributions import (
    TINY,
    Column,
    Summary,
    Variable,
    centred,
    co_movement,
    correlation,
    dependence,
)

MAX_ROWS, MOST_DRAWS = 1000, 4
PENALTIES = np.logspace(-3, 3, 13)[:, None]
WARP_KNOTS = np.linspace(0.05, 0.95, 7)
WARP_UPDATES = 15

# Places in a row of footprints.
HEAPS = slice(3, 6)
"""The square roots of the shares of rows that repeat the column's commonest, lowest and highest value."""
RECORDING = 6
"""So many come first, and say only how the column was recorded."""


class Smoother:
    """Penalised regression on one variable, with the penalty chosen by generalised cross-validation."""

    def __init__(self, values: np.ndarray, ranks: np.ndarray) -> None:
        # Halfway between values and ranks, the bumps follow the data and still reach into the tails.
        position = ((values - values.min(axis=1, keepdims=True)) / np.ptp(values, axis=1, keepdims=True) + ranks) / 2
        position = position[:, None].astype(np.float32)
        bumps = []
        for count, weight in ((6, 1), (16, 0.25)):
            distances = (position * (count - 1) - np.arange(count, dtype=np.float32)[:, None]) / 1.2
            bumps.append(weight * np.exp(-0.5 * np.minimum(distances**2, 50)))
        design = centred(np.concatenate([3 * values[:, None], *bumps], axis=1))
        strengths, directions = np.linalg.eigh(design @ design.mT)
        strengths = np.maximum(strengths, 1e-6)[:, None]
        self.basis = (directions / np.sqrt(strengths)).mT @ design
        self.shrinkages = strengths / (strengths + PENALTIES)
        # Counting each degree of freedom 1.4 times is the usual guard against undersmoothing.
        self.spare = np.maximum(values.shape[1] - 1.4 * (1 + self.shrinkages.sum(axis=2)), 1)

    def fit(self, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The fitted values, and the degrees of freedom they took."""
        deviations = centred(target)
        loadings = self.basis @ deviations[:, :, None]
        explained = (self.shrinkages * (2 - self.shrinkages)) @ loadings**2
        errors = np.vecdot(deviations, deviations)[:, None] - explained[:, :, 0]
        shrinkage = self.shrinkages[np.arange(len(target)), np.argmin(errors / self.spare**2, axis=1)]
        fitted = ((shrinkage[:, None] * loadings.mT) @ self.basis)[:, 0]
        return target.mean(axis=1, keepdims=True) + fitted, shrinkage.sum(axis=1)


def _noise_model(cause: Variable, smoother: Smoother, effect: np.ndarray, log_slope: np.ndarray | float) -> Summary:
    """Fit additive and location-scale noise to a transformed effect; `log_slope` is the transform's mean.

    Rows are in the order of the cause.
    """
    mean, freedom = smoother.fit(effect)
    residual = Variable(effect - mean)
    sizes = np.abs(residual.values)
    log_scale, scale_freedom = smoother.fit(np.log(sizes + 0.3 * sizes.mean(axis=1, keepdims=True) + TINY))
    scaled = Variable(residual.values * np.exp(-log_scale))

    # Entropy of the cause plus that of the noise, in the data's own units: lower is a likelier model.
    log_noise = np.log(residual.spread + 1e-3)
    base = cause.entropy + log_noise - log_slope
    scaled_base = base + log_scale.mean(axis=1) + np.log(scaled.spread + 1e-3)

    stations = np.linspace(0, cause.rows - 1, 17).round().astype(int)
    rises, runs = np.diff(mean[:, stations]), np.diff(cause.sorted[:, stations]) + 1e-3
    steepness = np.log(np.abs(rises) / runs + 0.02)
    return [
        log_noise,
        log_noise - np.log(np.ptp(effect, axis=1)),
        log_noise + np.log(sizes.mean(axis=1) + 1e-3),
        np.log1p(freedom),
        np.log1p(scale_freedom),
        base + residual.entropy,
        scaled_base,
        scaled_base + scaled.entropy,
        residual.entropy,
        scaled.entropy,
        *residual.moments(),
        *scaled.moments(),
        *dependence(cause, residual),
        *dependence(cause, scaled),
        log_scale.std(axis=1),
        correlation(log_scale, mean),
        correlation(log_scale, cause.surprise),
        correlation(log_scale[:, (stations[1:] + stations[:-1]) // 2], steepness),
        correlation(steepness, np.log(runs)),
        steepness.mean(axis=1),
        steepness.std(axis=1),
        np.abs(rises.sum(axis=1)) / (np.abs(rises).sum(axis=1) + 1e-3),
    ]


def unwarped(smoother: Smoother, effect: Variable) -> tuple[np.ndarray, np.ndarray]:
    """The increasing transform of the effect that best fits additive Gaussian noise, and its mean log slope."""
    values, knots = effect.values[:, None], effect.quantiles(*WARP_KNOTS)
    widths = np.gradient(knots, axis=1)[:, :, None] + 0.02
    steps = np.tanh(((values - knots[:, :, None]) / widths).astype(np.float32))
    softness = np.sqrt(1 + values**2)
    pieces = centred(np.concatenate([values, softness + values, values - softness, steps], axis=1))
    slopes = np.concatenate(
        [np.ones_like(values), 1 + values / softness, 1 - values / softness, (1 - steps**2) / widths], axis=1
    )
    loadings, shrinkage = pieces @ smoother.basis.mT, smoother.shrinkages[:, None, len(PENALTIES) // 3]
    errors = (pieces @ pieces.mT - (loadings * shrinkage * (2 - shrinkage)) @ loadings.mT) / effect.rows
    errors += 1e-7 * np.eye(pieces.shape[1])
    raising, lowering = np.maximum(errors, 0), np.maximum(-errors, 0)

    # Multiplicative updates of the concave likelihood −a·errors·a / 2 + mean log(a·slopes) keep every weight positive.
    weights = np.tile(np.r_[1, np.full(pieces.shape[1] - 1, 0.1)], (len(pieces), 1, 1))
    for _ in range(WARP_UPDATES):
        weights /= np.sqrt(weights @ errors @ weights.mT)
        pull = (1 / (weights @ slopes)) @ slopes.mT / effect.rows
        weights *= np.sqrt((pull + weights @ lowering) / (weights @ raising))
    transformed = (weights @ pieces)[:, 0]
    spread = transformed.std(axis=1, keepdims=True)
    return transformed / spread, np.log((weights @ slopes)[:, 0] / spread).mean(axis=1)


def footprints(samples: Sequence[np.ndarray]) -> np.ndarray:
    """(samples, 2, features) for samples of one length: a row for each column as the cause."""
    columns = [Column.read(column) for sample in samples for column in sample.T]
    values, ranks, steps, coarseness = map(np.array, zip(*columns, strict=True))
    as_cause, as_effect = values + steps[:, None] * np.random.default_rng(0).uniform(-0.5, 0.5, (2, 1, values.shape[1]))
    partners, order = np.arange(len(columns)) ^ 1, np.argsort(as_cause)
    cause, effect = (Variable(np.take_along_axis(one, order, axis=1)) for one in (as_cause, as_effect[partners]))
    # The regression sees the ties, so that it cannot fit the jitter.
    smoother = Smoother(*(np.take_along_axis(one, order, axis=1) for one in (values, ranks)))
    slope = correlation(cause.values, effect.values)
    linear = Variable(effect.values - slope[:, None] * cause.values)
    summary = [
        *coarseness.T,
        np.full(len(columns), cause.rows**-0.5),
        *cause.outline(),
        slope,
        np.log(linear.spread + 1e-3),
        cause.entropy + linear.entropy + np.log(linear.spread + 1e-3),
        *dependence(cause, linear),
        *co_movement(cause, effect)[:, *np.triu_indices(4)].T,
        *_noise_model(cause, smoother, effect.values, 0),
        *_noise_model(cause, smoother, effect.normal_scores, np.log(2 * np.pi * np.e) / 2 - effect.entropy),
        *_noise_model(cause, smoother, *unwarped(smoother, effect)),
    ]
    return np.stack(summary, axis=1).reshape(len(samples), 2, -1)


def read_pair(sample: np.ndarray) -> np.ndarray:
    """The (2, features) footprints of any pair. A long one is read as several subsamples, and these are averaged."""
    sample = without_outliers(sample)
    draws = 1 if len(sample) <= MAX_ROWS else min(2 * len(sample) // MAX_ROWS, MOST_DRAWS)
    return np.mean([footprints([thinned(sample, MAX_ROWS, draw)])[0] for draw in range(draws)], axis=0)
